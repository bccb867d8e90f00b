//! What a real cluster, or the runner, cannot do.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::plan::{MIN_SEGMENT_BYTES, clients, events, library, login, processes, security, topics, unanchored};
use crate::app::{ClientSpec, Source, Steer};
use crate::config::Library;
use crate::node::{Fault, LinkFault};
use crate::protocol::{Millis, Name};
use crate::scenario::{Action, BrokerVerb, Event, Scenario, TopicSpec};

const MAX_TOPIC_NAME: usize = 249;
/// `brokerlab-`, eight hex digits and a dash.
const PREFIX_LENGTH: usize = 19;
// A run takes real time, and its journal has a line for every record.
const MAX_DURATION: Millis = 3_600_000;
const MAX_RATE: i64 = 2000;
const MAX_RECORDS: i64 = 1_000_000;
const MAX_PROCESSES: usize = 24;
const NOT_IN_PYTHON: &str = "the runner's librdkafka application cannot do that";
const NOT_IN_SPRING: &str = "the runner's Spring listener cannot do that";
const NO_NETWORK: &str = "the runner has no hold on the network";
const UNDISTURBED: &str = "your brokers are never disturbed";

/// What cannot be done on a real cluster, each by its name in the scenario.
pub fn refusals(scenario: &Scenario, remote: bool) -> BTreeSet<String> {
    let mut refusals = BTreeSet::new();
    let mut refuse = |why: String| _ = refusals.insert(why);
    if scenario.cluster.latency != 1 {
        refuse("`latency`: the network is as fast as it is".into());
    }
    if scenario.cluster.config.offsets_topic_segment_bytes < MIN_SEGMENT_BYTES {
        refuse(format!("`offsets.topic.segment.bytes` below {MIN_SEGMENT_BYTES}: Kafka does not allow it"));
    }
    if remote && security(scenario).is_some() {
        refuse("`[security]` or `sasl`: your cluster keeps its own users and ACLs".into());
    }
    let mut cluster = &scenario.cluster;
    for spec in clients(scenario).filter(|spec| cluster.config.access.acls.is_some() && login(spec).is_none()) {
        refuse(format!("{} without `sasl`: the runner's own connection is the anonymous one", spec.id()));
    }
    for Event { at, action } in events(scenario) {
        match action {
            Action::Reboot => refuse(format!("`reboot` at {at} ms: it stands for reloading the page")),
            Action::CommitOffsets { .. } => {
                refuse(format!("`offsets` of the `reset_offsets` at {at} ms: the runner takes only `topic` and `to`"));
            }
            Action::Steer { target, .. } if clients(scenario).any(|spec| spec.id() == target && is_spring(spec)) => {
                refuse(format!("`seek`, `pause` or `resume` of {target} at {at} ms: {NOT_IN_SPRING}"));
            }
            Action::SetCluster(changed) => {
                let old = std::mem::replace(&mut cluster, changed);
                if old.config.access == changed.config.access {
                    refuse(format!("`set` of `cluster` at {at} ms: brokers keep their settings"));
                }
            }
            Action::Strike { fault: Fault::Isolate, .. } => {
                refuse(format!("`isolate` at {at} ms: {NO_NETWORK}"));
            }
            Action::Steer { target, steer: Steer::Seek(_), .. }
                if clients(scenario).any(|spec| spec.id() == target && library(spec) == Library::Librdkafka) =>
            {
                refuse(format!("`seek` of {target} at {at} ms: {NOT_IN_PYTHON}"));
            }
            Action::Link { fault, .. } => {
                let name = match fault {
                    LinkFault::Cut => "`cut` or `isolate`",
                    LinkFault::DropResponses => "`drop_responses`",
                    LinkFault::Slow(_) => "`slow`",
                };
                refuse(format!("{name} at {at} ms: {NO_NETWORK}"));
            }
            Action::Broker { verb: BrokerVerb::PowerLoss, .. } => {
                refuse(format!("`power_loss` at {at} ms: the runner cannot take back what is in the page cache"));
            }
            Action::Broker { target, verb } if remote => {
                let name = match verb {
                    BrokerVerb::Start => "start",
                    BrokerVerb::Stop => "stop",
                    BrokerVerb::Crash | BrokerVerb::PowerLoss => "crash",
                    BrokerVerb::Freeze(_) => "freeze",
                };
                refuse(format!("`{name}` of {target} at {at} ms: {UNDISTURBED}"));
            }
            Action::ElectLeaders(_) if remote => refuse(format!("`elect_leaders` at {at} ms: {UNDISTURBED}")),
            Action::DeleteTopic(topic) if remote => {
                refuse(format!("`delete_topic` of {topic} at {at} ms: your cluster might create it again by itself"));
            }
            Action::Start(id) if remote => missing_topics(scenario, id, *at).for_each(|topic| {
                refuse(format!(
                    "{id} starts before any `create_topic` of {topic}: your cluster might create it by itself"
                ));
            }),
            _ => {}
        }
    }
    clients(scenario).flat_map(|spec| of_client(spec, remote)).for_each(&mut refuse);
    for topic @ TopicSpec { name, .. } in topics(scenario) {
        if name.len() + PREFIX_LENGTH > MAX_TOPIC_NAME {
            refuse(format!("topic {name}: with a prefix its name would pass {MAX_TOPIC_NAME} characters"));
        }
        if remote && topic.replicas.is_some() {
            refuse(format!("`replicas` of topic {name}: your brokers have their own numbers"));
        }
        if remote && topic.config.segment_bytes < MIN_SEGMENT_BYTES {
            refuse(format!("`segment.bytes` of topic {name}: on your cluster it must be at least {MIN_SEGMENT_BYTES}"));
        }
    }
    let (rate, records) = volume(scenario);
    let limits = [
        (scenario.duration > MAX_DURATION, "`duration` over 1h: the run takes real time; try --until".into()),
        (rate > MAX_RATE * 1000, format!("`rate` over {MAX_RATE} in all: the runner follows every record")),
        (records > MAX_RECORDS, format!("over {MAX_RECORDS} records in all: the runner follows every record")),
        (
            processes(scenario).count() > MAX_PROCESSES,
            format!(
                "over {MAX_PROCESSES} starts of clients that `crash`, `freeze` or use librdkafka: each is a process"
            ),
        ),
    ];
    limits.into_iter().filter(|(passed, _)| *passed).for_each(|(_, why)| refuse(why));
    refusals
}

/// Why a real cluster could not give the report that the simulation has given here.
pub fn unanswerable(report: &Value) -> Option<String> {
    let (at, is_running) = (&report["time_ms"], |broker: &Value| broker["state"] == "running");
    if !report["brokers"].as_object()?.values().any(is_running) {
        return Some(format!("a report at {at} ms: no broker is running to give it"));
    }
    let is_orphan = |group: &Value| !is_running(&report["brokers"][format!("broker-{}", group["coordinator"])]);
    let (name, _) = report["groups"].as_object()?.iter().find(|(_, group)| is_orphan(group))?;
    Some(format!("a report at {at} ms: group {name} has no running coordinator to give it"))
}

fn is_spring(spec: &ClientSpec) -> bool {
    matches!(spec, ClientSpec::Consumer(spec) if spec.container.is_some())
}

fn of_client(spec: &ClientSpec, remote: bool) -> Vec<String> {
    let (id, librdkafka) = (spec.id(), library(spec) == Library::Librdkafka);
    let mut refusals = Vec::new();
    if librdkafka && remote {
        refusals.push(format!("`client = \"librdkafka\"` of {id}: --command-config is in Java's terms"));
    }
    if librdkafka && login(spec).is_some() {
        refusals.push(format!("`sasl` of {id}: {NOT_IN_PYTHON}"));
    }
    if remote && spec.transactional_id().is_some() {
        refusals.push(format!("`transactional.id` of {id}: it could not be removed from your cluster afterwards"));
    }
    if spec.is_console() {
        refusals.push(format!("`console` of {id}: the runner has no terminal"));
    }
    let ClientSpec::Consumer(spec) = spec else { return refusals };
    if spec.container.is_some() && spec.start_from.is_some() {
        refusals.push(format!("`start_from` of {id}: {NOT_IN_SPRING}"));
    }
    for (field, used) in [("job", spec.job().is_some()), ("delivery", spec.delivery().is_some())] {
        if used {
            refusals.push(format!("`{field}` of {id}: it is a model of a technique, and not part of Kafka"));
        }
    }
    let forwards = ("forward_to", spec.forwards().is_some());
    for (field, used) in [("workers", spec.workers > 0), ("start_from", spec.start_from.is_some()), forwards] {
        if librdkafka && used {
            refusals.push(format!("`{field}` of {id}: {NOT_IN_PYTHON}"));
        }
    }
    if let Source::Pattern(pattern) = &spec.source {
        let text = unanchored(pattern).replace("[^", "[");
        if ["^", "\\A", "\\b", "\\B"].iter().any(|anchor| text.contains(anchor)) {
            refusals.push(format!("`pattern` of {id}: an anchor inside it would not match after the topics' prefix"));
        }
    }
    refusals
}

/// Those that a client names, and that the scenario has not made before `at`.
fn missing_topics<'a>(scenario: &'a Scenario, id: &'a Name, at: Millis) -> impl Iterator<Item = &'a Name> {
    let named = clients(scenario).filter(move |spec| spec.id() == id).flat_map(|spec| match spec {
        ClientSpec::Producer(spec) => vec![&spec.topic],
        ClientSpec::Consumer(spec) => match &spec.source {
            Source::Subscribe(topics) => topics.iter().collect(),
            Source::Assign(partitions) => partitions.iter().map(|partition| &partition.topic).collect(),
            Source::Pattern(_) => Vec::new(),
        },
    });
    let later = events(scenario).iter().filter_map(move |event| match &event.action {
        Action::CreateTopic(topic) if event.at < at => Some(topic),
        _ => None,
    });
    let made: BTreeSet<_> = scenario.topics.iter().chain(later).map(|topic| &topic.name).collect();
    named.filter(move |name| !made.contains(name))
}

/// At most how fast records are made, per 1,000 seconds, and how many.
fn volume(scenario: &Scenario) -> (i64, i64) {
    let mut peaks: BTreeMap<&Name, (i64, i64)> = BTreeMap::new();
    for spec in clients(scenario) {
        let ClientSpec::Producer(spec) = spec else { continue };
        let made = (spec.milli_rate.saturating_mul(scenario.duration) / 1_000_000).min(spec.count.unwrap_or(i64::MAX));
        let peak = peaks.entry(&spec.id).or_default();
        *peak = (peak.0.max(spec.milli_rate), peak.1.max(made));
    }
    let sent =
        events(scenario).iter().map(|event| if let Action::Send(_, send) = &event.action { send.count } else { 0 });
    let history = scenario.topics.iter().filter_map(|topic| Some(topic.prefill.as_ref()?.records));
    let records = peaks.values().map(|peak| peak.1).chain(sent).chain(history).fold(0, i64::saturating_add);
    (peaks.values().map(|peak| peak.0).sum(), records)
}
