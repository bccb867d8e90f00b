//! What a real cluster, or the runner, cannot do.

use std::collections::{BTreeMap, BTreeSet};

use super::plan::{MIN_SEGMENT_BYTES, clients, events, library, processes, topics, unanchored};
use crate::app::{ClientSpec, Source, Steer};
use crate::config::Library;
use crate::node::Fault;
use crate::protocol::{Millis, Name};
use crate::scenario::{Action, Event, Scenario, TopicSpec};

const MAX_TOPIC_NAME: usize = 249;
/// `brokerlab-`, eight hex digits and a dash.
const PREFIX_LENGTH: usize = 19;
// A run takes real time, and its journal has a line for every record.
const MAX_DURATION: Millis = 3_600_000;
const MAX_RATE: i64 = 2000;
const MAX_RECORDS: i64 = 1_000_000;
const MAX_PROCESSES: usize = 24;
const NOT_IN_PYTHON: &str = "the runner's librdkafka application cannot do that";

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
    for Event { at, action } in events(scenario) {
        match action {
            Action::Reboot => refuse(format!("`reboot` at {at} ms: it stands for reloading the page")),
            Action::SetCluster(_) => refuse(format!("`set` of `cluster` at {at} ms: brokers keep their settings")),
            Action::Strike { fault: Fault::Isolate, .. } => {
                refuse(format!("`isolate` at {at} ms: the runner has no hold on the network"));
            }
            Action::Steer { target, steer: Steer::Seek(_), .. }
                if clients(scenario).any(|spec| spec.id() == target && library(spec) == Library::Librdkafka) =>
            {
                refuse(format!("`seek` of {target} at {at} ms: {NOT_IN_PYTHON}"));
            }
            Action::CreateTopic(topic) if remote && is_written_before(scenario, &topic.name, *at) => refuse(format!(
                "`create_topic` of {} after a producer of it has started: your cluster might create it by itself",
                topic.name
            )),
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

fn of_client(spec: &ClientSpec, remote: bool) -> Vec<String> {
    let (id, librdkafka) = (spec.id(), library(spec) == Library::Librdkafka);
    let mut refusals = Vec::new();
    if librdkafka && remote {
        refusals.push(format!("`client = \"librdkafka\"` of {id}: --command-config is in Java's terms"));
    }
    let ClientSpec::Consumer(spec) = spec else { return refusals };
    for (field, used) in [("workers", spec.workers > 0), ("start_from", spec.start_from.is_some())] {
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

fn is_written_before(scenario: &Scenario, topic: &Name, at: Millis) -> bool {
    let writes = |id| {
        clients(scenario)
            .any(|spec| matches!(spec, ClientSpec::Producer(producer) if producer.id == id && producer.topic == *topic))
    };
    events(scenario)
        .iter()
        .any(|event| event.at <= at && matches!(&event.action, Action::Start(id) if writes(id.clone())))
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
