//! A checked scenario as the runner takes it.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::app::{ClientSpec, CommitStyle, Keys, SeekTo, Source, Steer};
use crate::config::{Access, Acl, Library, Login, Scope, Settings};
use crate::node::{Election, Fault, OnError};
use crate::protocol::{Millis, Name, OFFSETS_TOPIC, Pattern};
use crate::scenario::{Action, BrokerVerb, Event, FORWARDED_KEYS, Scenario, Target, TopicSpec};
use crate::sim::World;

/// Kafka's own minimum. A topic goes below it through a setting that Kafka keeps for its tests.
pub const MIN_SEGMENT_BYTES: i64 = 1 << 20;

/// When the two runs are compared: wherever the scenario expects something, and at its end.
pub fn moments(scenario: &Scenario) -> Vec<Millis> {
    let expected = scenario.expectations.iter().filter_map(|expectation| expectation.at);
    let mut moments: Vec<_> = expected.filter(|at| *at < scenario.duration).chain([scenario.duration]).collect();
    moments.sort_unstable();
    moments.dedup();
    moments
}

/// Those that happen before the run ends.
pub fn events(scenario: &Scenario) -> &[Event] {
    &scenario.events[..scenario.events.partition_point(|event| event.at <= scenario.duration)]
}

/// Every client, in every form that it takes.
pub fn clients(scenario: &Scenario) -> impl Iterator<Item = &ClientSpec> {
    scenario.clients.iter().chain(events(scenario).iter().filter_map(|event| match &event.action {
        Action::Add(spec) | Action::SetClient(spec) => Some(spec),
        _ => None,
    }))
}

/// Every topic, in every form that it takes.
pub fn topics(scenario: &Scenario) -> impl Iterator<Item = &TopicSpec> {
    let later = events(scenario).iter().filter_map(|event| match &event.action {
        Action::CreateTopic(topic) | Action::SetTopic(topic) | Action::AddPartitions(topic) => Some(topic),
        _ => None,
    });
    scenario.topics.iter().chain(later).map(|topic| &**topic)
}

/// Such a scenario needs a cluster to itself.
pub fn disturbs_brokers(scenario: &Scenario) -> bool {
    events(scenario).iter().any(|event| matches!(event.action, Action::Broker { .. } | Action::ElectLeaders(_)))
}

/// Whether leaders may change or logs lose records. If so, each report reads the replicas' files.
pub fn is_inspected(scenario: &Scenario) -> bool {
    let sheds = |topic: &TopicSpec| {
        let (config, history) = (&topic.config, topic.prefill.as_ref().map_or(0, |prefill| prefill.over));
        config.cleanup_policy.compact
            || config.retention_bytes >= 0
            || (0..=history + scenario.duration).contains(&config.retention_ms)
    };
    disturbs_brokers(scenario)
        || topics(scenario).any(sheds)
        || events(scenario).iter().any(|event| matches!(event.action, Action::DeleteTopic(_)))
}

pub fn library(spec: &ClientSpec) -> Library {
    spec.client_config().library
}

pub fn login(spec: &ClientSpec) -> Option<&Login> {
    spec.client_config().login.as_deref()
}

/// `None` for a cluster that has no use for SASL or an authorizer.
pub fn security(scenario: &Scenario) -> Option<Value> {
    let access = &*scenario.cluster.config.access;
    (*access != Access::default() || clients(scenario).any(|spec| login(spec).is_some())).then(|| {
        json!({
            "users": access.users, "acls": access.acls.as_ref().map(|acls| acls.iter().map(acl).collect::<Value>()),
            "super_users": access.super_users, "allow_everyone": access.allow_everyone_if_no_acl_found,
        })
    })
}

fn acl(acl: &Acl) -> Value {
    json!({
        "principal": acl.principal, "allows": acl.allows, "operation": acl.operation.name(),
        "kind": acl.resource.kind.name(), "name": acl.resource.name, "prefixed": acl.prefixed,
    })
}

/// The ACLs that only the first has.
fn acls_without(access: &Access, other: &Access) -> Value {
    access.acls.iter().flatten().filter(|own| other.acls.iter().flatten().all(|it| it != *own)).map(acl).collect()
}

/// As it can follow the run's prefix.
pub fn unanchored(pattern: &Pattern) -> &str {
    pattern.text.strip_prefix('^').unwrap_or(&pattern.text)
}

/// The indexes of the starts that need a process of their own: to be killed or frozen, or because it is not a JVM.
pub fn processes(scenario: &Scenario) -> impl Iterator<Item = usize> {
    let events = events(scenario);
    let mut needed_until = BTreeMap::new();
    for (index, event) in events.iter().enumerate() {
        if let Action::Crash(id) | Action::Strike { target: id, .. } = &event.action {
            needed_until.insert(id, index);
        }
    }
    for spec in clients(scenario) {
        let crashes = matches!(spec, ClientSpec::Consumer(spec) if spec.on_error == OnError::Crash);
        if crashes || library(spec) == Library::Librdkafka {
            needed_until.insert(spec.id(), events.len());
        }
    }
    (0..events.len())
        .filter(move |index| matches!(&events[*index].action, Action::Start(id) if needed_until.get(id) > Some(index)))
}

/// Without its name and prefix, which differ from run to run.
pub fn plan(scenario: &Scenario) -> Value {
    let killable: Vec<_> = processes(scenario).collect();
    let mut specs: BTreeMap<_, _> = scenario.clients.iter().map(|spec| (spec.id(), spec)).collect();
    let describe = |action, spec: &ClientSpec| json!({ "action": action, "target": spec.id(), "client": client(spec) });
    let mut timeline: Vec<_> = scenario.clients.iter().map(|spec| (0, describe("add", spec))).collect();
    let mut access = &*scenario.cluster.config.access;
    for (index, Event { at, action }) in events(scenario).iter().enumerate() {
        let event = match action {
            Action::Add(spec) | Action::SetClient(spec) => {
                describe(if specs.insert(spec.id(), spec).is_some() { "set" } else { "add" }, spec)
            }
            Action::Start(id) => {
                let mut start = describe("start", specs[id]);
                start["process"] = json!(killable.binary_search(&index).ok().map(|place| place + 1));
                start
            }
            Action::Stop(id) => json!({ "action": "stop", "target": id }),
            Action::Crash(id) => json!({ "action": "crash", "target": id }),
            Action::Remove(id) => json!({ "action": "remove", "target": id }),
            Action::Send(id, send) => {
                let mut request = json!({
                    "key": send.key, "value": send.value, "tombstone": send.tombstone,
                    "partition": send.partition, "count": send.count,
                });
                unless_default(&mut request, "poison", send.mark.poison, false);
                unless_default(&mut request, "work", send.mark.work, None);
                json!({ "action": "send", "target": id, "send": request })
            }
            Action::Steer { target, partition, steer: Steer::Seek(to) } => {
                json!({ "action": "seek", "target": target, "partition": partition, "to": position(*to) })
            }
            Action::Steer { target, partition, steer } => {
                json!({ "action": steer.name(), "target": target, "partition": partition })
            }
            Action::Strike { target, fault: Fault::Freeze, lasts } => {
                json!({ "action": "freeze", "target": target, "lasts": lasts })
            }
            Action::ResetOffsets { group, topic, to } => {
                json!({ "action": "reset_offsets", "reset": { "group": group, "topic": topic }, "to": position(*to) })
            }
            Action::AddPartitions(spec) => json!({ "action": "add_partitions", "topic": topic(spec) }),
            Action::SetTopic(spec) => json!({ "action": "set_topic", "topic": topic(spec) }),
            Action::CreateTopic(spec) => json!({ "action": "create_topic", "topic": topic(spec) }),
            Action::DeleteTopic(name) => json!({ "action": "delete_topic", "deleted": name }),
            Action::Broker { target, verb } => broker_event(target, *verb),
            Action::ElectLeaders(election) => {
                json!({ "action": "elect_leaders", "unclean": matches!(election, Election::Unclean) })
            }
            Action::SetCluster(cluster) => {
                let old = std::mem::replace(&mut access, &cluster.config.access);
                let acls = json!({ "added": acls_without(access, old), "removed": acls_without(old, access) });
                json!({ "action": "change_acls", "acls": acls })
            }
            Action::Link { .. }
            | Action::Reboot
            | Action::CommitOffsets { .. }
            | Action::Strike { fault: Fault::Isolate, .. } => {
                unreachable!("it has been refused")
            }
        };
        timeline.push((*at, event));
    }
    timeline.iter_mut().for_each(|(at, event)| event["at"] = json!(at));
    let mut plan = json!({
        "moments": moments(scenario),
        "processes": killable.len(),
        "topics": scenario.topics.iter().map(|spec| topic(spec)).collect::<Vec<_>>(),
        "events": timeline.into_iter().map(|(_, event)| event).collect::<Vec<_>>(),
    });
    unless_default(&mut plan, "inspected", is_inspected(scenario), false);
    if disturbs_brokers(scenario) {
        place_as_simulated(&mut plan, scenario);
    }
    plan
}

/// What a broker's failure does depends on what it holds, so that is not left to Kafka's draw.
fn place_as_simulated(plan: &mut Value, scenario: &Scenario) {
    let world = World::new(scenario.clone());
    let replicas = |topic: &Name| world.partitions(topic).map(|(_, it)| json!(it.replicas)).collect::<Value>();
    plan["offsets_replicas"] = replicas(&OFFSETS_TOPIC.into());
    for (index, topic) in scenario.topics.iter().enumerate() {
        plan["topics"][index]["replicas"] = replicas(&topic.name);
    }
}

fn broker_event(target: &Target, verb: BrokerVerb) -> Value {
    let broker = match target {
        Target::Broker(id) => json!({ "id": id }),
        Target::Leader(partition) => json!({ "leader_of": partition }),
        Target::Coordinator(group) => json!({ "coordinator_of": group }),
        Target::Client(_) | Target::Controller => unreachable!("it is not a broker"),
    };
    match verb {
        BrokerVerb::Start => json!({ "action": "start_broker", "broker": broker }),
        BrokerVerb::Stop => json!({ "action": "stop_broker", "broker": broker }),
        BrokerVerb::Crash => json!({ "action": "crash_broker", "broker": broker }),
        BrokerVerb::Freeze(lasts) => json!({ "action": "freeze_broker", "broker": broker, "lasts": lasts }),
        BrokerVerb::PowerLoss => unreachable!("it has been refused"),
    }
}

/// Only what the scenario sets, so that the real client's defaults are put to the test too.
pub fn explicit(scope: Scope, settings: &Settings) -> BTreeMap<&'static str, String> {
    scope.keys().iter().filter_map(|key| Some((key.name, settings.get(key.name)?.to_owned()))).collect()
}

/// A recording holds a hash of its plan, which a field that the scenario does not use must not change.
fn unless_default<T: PartialEq + Serialize>(object: &mut Value, field: &str, value: T, default: T) {
    if value != default {
        object[field] = json!(value);
    }
}

fn topic(spec: &TopicSpec) -> Value {
    let mut config = explicit(Scope::Topic, &spec.settings);
    if spec.config.segment_bytes < MIN_SEGMENT_BYTES {
        let bytes = config.remove("segment.bytes");
        config.extend(bytes.map(|bytes| ("internal.segment.bytes", bytes)));
    }
    let prefill = spec.prefill.as_ref().map(|prefill| {
        json!({
            "records": prefill.records, "over": prefill.over,
            "keys": keys(&prefill.keys), "value_size": prefill.value_size,
        })
    });
    json!({
        "name": spec.name, "partitions": spec.partitions, "replication_factor": spec.replication_factor,
        "replicas": spec.replicas, "config": config, "prefill": prefill,
    })
}

fn client(spec: &ClientSpec) -> Value {
    let library = library(spec);
    let (mut client, mut config) = match spec {
        ClientSpec::Producer(spec) => {
            let mut producer = json!({
                "topic": spec.topic, "milli_rate": spec.milli_rate, "count": spec.count,
                "keys": keys(&spec.keys), "value_size": spec.value_size, "partition": spec.partition,
            });
            unless_default(&mut producer, "milli_skew", spec.milli_skew, 0);
            if let Some(transaction) = spec.transaction {
                producer["transaction"] =
                    json!({ "records": transaction.records, "abort_every": transaction.abort_every });
            }
            (json!({ "producer": producer }), explicit(library.producer(), &spec.settings))
        }
        ClientSpec::Consumer(spec) => {
            let (subscribe, assign) = match &spec.source {
                Source::Subscribe(topics) => (&topics[..], &[][..]),
                Source::Pattern(_) => (&[][..], &[][..]),
                Source::Assign(partitions) => (&[][..], &partitions[..]),
            };
            let mut consumer = json!({
                "subscribe": subscribe, "assign": assign, "work": spec.work,
                "commit": spec.commit.name(), "start_from": spec.start_from.map(position),
            });
            if let Source::Pattern(pattern) = &spec.source {
                consumer["pattern"] = json!(unanchored(pattern));
            }
            unless_default(&mut consumer, "workers", spec.workers, 0);
            unless_default(&mut consumer, "on_error", spec.on_error.name(), OnError::Retry.name());
            if let Some((topic, _)) = spec.forwards() {
                let mut own = explicit(Scope::Producer, &spec.settings);
                own.retain(|key, _| FORWARDED_KEYS.contains(key));
                consumer["forward"] = json!({ "topic": topic, "config": own });
            }
            let mut config = explicit(library.consumer(), &spec.settings);
            if let Some(container) = &spec.container {
                consumer["container"] = json!({
                    "thread": container.thread, "ack_mode": container.ack_mode.name(),
                    "ack_count": container.ack_count, "ack_time": container.ack_time,
                });
                config.entry("client.id").or_insert_with(|| container.application.to_string());
            } else if spec.commit != CommitStyle::Auto {
                config.insert("enable.auto.commit", "false".into());
            }
            (json!({ "consumer": consumer }), config)
        }
    };
    config.entry("client.id").or_insert_with(|| spec.id().to_string());
    client["config"] = json!(config);
    if let Some(Login { mechanism, user, password }) = login(spec) {
        client["sasl"] = json!({ "mechanism": mechanism.name(), "user": user, "password": password });
    }
    unless_default(&mut client, "librdkafka", library == Library::Librdkafka, false);
    client
}

fn keys(keys: &Keys) -> Value {
    match keys {
        Keys::Null => Value::Null,
        Keys::Numbered(count) => json!({ "numbered": count }),
        Keys::Listed(list) => json!({ "listed": list }),
    }
}

fn position(to: SeekTo) -> Value {
    match to {
        SeekTo::Offset(offset) => json!({ "offset": offset }),
        SeekTo::Time(at) => json!({ "time": at }),
        SeekTo::Earliest => json!({ "end": "earliest" }),
        SeekTo::Latest => json!({ "end": "latest" }),
    }
}
