//! The inspector: the facts, settings and console of whatever is selected.

use super::console::{self, preview};
use super::stage::Readers;
use super::{Density, Life, RecordState, broker_list, bytes, rate};
use crate::app::{AckMode, App, ClientSpec, CommitStyle, ConsumerSpec, Delivery, Keys, ProducerSpec, Source};
use crate::config::{Kind, Scope, Settings};
use crate::log::{ChunkStore, Missing};
use crate::node::OnError;
use crate::observe::{Audience, Line, join};
use crate::protocol::*;
use crate::sim::{Client, ClientState, World};

const VALUE_CHARACTERS: usize = 2000;
/// Under the `consumer` protocol these are the broker's to decide.
const CLASSIC_ONLY: [&str; 3] = ["session.timeout.ms", "heartbeat.interval.ms", "partition.assignment.strategy"];
/// Settings that are listed even while they stand at their default.
const ESSENTIAL: [&str; 12] = [
    "min.insync.replicas",
    "cleanup.policy",
    "retention.ms",
    "acks",
    "linger.ms",
    "batch.size",
    "auto.offset.reset",
    "auto.commit.interval.ms",
    "session.timeout.ms",
    "max.poll.records",
    "segment.bytes",
    "group.initial.rebalance.delay.ms",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    Cluster,
    Client(Name),
    Partition(TopicPartition),
    Record(TopicPartition, Offset),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inspection {
    pub subject: Subject,
    /// Text keys, each with its value.
    pub facts: Vec<(&'static str, String)>,
    /// What a `set` event names to change `fields`.
    pub target: String,
    pub fields: Vec<Field>,
    /// Newest first.
    pub console: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Cluster,
    /// `stale`: it was started before its settings last changed.
    Client {
        id: Name,
        producer: bool,
        state: ClientState,
        stale: bool,
        group: Option<Name>,
    },
    Partition {
        partition: TopicPartition,
        end: Offset,
    },
    Record {
        partition: TopicPartition,
        offset: Offset,
        end: Offset,
        state: RecordState,
        repeated: bool,
        life: Life,
    },
}

/// Something that a `set` event can change.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: &'static str,
    pub value: String,
    /// Empty for free text.
    pub choices: Vec<&'static str>,
    /// For Kafka's settings, as against the application's own fields.
    pub setting: Option<Setting>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setting {
    pub default: &'static str,
    pub help: &'static str,
    pub differs: bool,
    pub essential: bool,
}

/// Everything that can be selected by name. A topic is reached through its first partition.
pub fn selectable(world: &World) -> Vec<(Name, Selection)> {
    let clients = world.clients().map(|client| (client.spec.id().clone(), Selection::Client(client.spec.id().clone())));
    let topics = world
        .topics()
        .iter()
        .map(|topic| (topic.name.clone(), Selection::Partition(TopicPartition::new(&topic.name, 0))));
    clients.chain(topics).collect()
}

impl Inspection {
    /// `None` if the selection no longer exists. Only a record may need chunks.
    pub fn new(
        world: &World,
        store: &ChunkStore,
        selection: &Selection,
        audience: Option<&Audience>,
    ) -> Result<Option<Self>, Missing> {
        Ok(match selection {
            Selection::Cluster => Some(cluster(world, audience)),
            Selection::Client(id) => {
                world.clients().find(|client| client.spec.id() == id).map(|client| match &client.spec {
                    ClientSpec::Producer(spec) => producer(world, client, spec),
                    ClientSpec::Consumer(spec) => consumer(world, client, spec),
                })
            }
            Selection::Partition(partition) => partition_of(world, partition, audience),
            Selection::Record(partition, offset) => record(world, store, partition, *offset, audience)?,
        })
    }
}

fn own(name: &'static str, value: impl ToString) -> Field {
    Field { name, value: value.to_string(), choices: Vec::new(), setting: None }
}

/// `implied` are values that follow from others, and win over the defaults.
fn settings(scope: Scope, set: &Settings, implied: &[(&str, String)]) -> impl Iterator<Item = Field> {
    scope.keys().iter().map(move |key| {
        let implied = implied.iter().find(|(name, _)| *name == key.name).map(|(_, value)| value.as_str());
        let value = set.get(key.name).or(implied).unwrap_or(key.default).to_owned();
        let choices = match key.kind {
            Kind::Boolean => vec!["true", "false"],
            Kind::Choice(choices) => choices.to_vec(),
            Kind::Synonyms(words) => words.iter().map(|names| names[0]).collect(),
            Kind::Strategies => [key.default].into_iter().chain(Strategy::ALL.map(Strategy::name)).collect(),
            Kind::Number { .. } | Kind::Ratio | Kind::Text => Vec::new(),
        };
        // A name has no default to differ from.
        let differs = value != key.default && key.kind != Kind::Text;
        let setting = Setting {
            default: key.default,
            help: key.help,
            differs,
            essential: differs
                || ESSENTIAL.contains(&key.name)
                || (key.name == "group.instance.id" && !value.is_empty()),
        };
        Field { name: key.name, value, choices, setting: Some(setting) }
    })
}

fn broker_name(id: BrokerId) -> String {
    if id == NO_LEADER { "–".into() } else { format!("broker-{id}") }
}

fn or_none(value: Option<impl ToString>) -> String {
    value.map_or("none".into(), |value| value.to_string())
}

fn client_inspection(
    world: &World,
    client: &Client,
    stale: bool,
    mut facts: Vec<(&'static str, String)>,
    fields: Vec<Field>,
) -> Inspection {
    let id = client.spec.id();
    let errors = world.observer().ledger.tally(id).map(|tally| &tally.errors).filter(|errors| !errors.is_empty());
    facts.extend(
        errors.map(|errors| ("fact.errors", join(errors.iter().map(|(name, count)| format!("{name} × {count}"))))),
    );
    let subject = Subject::Client {
        id: id.clone(),
        producer: matches!(client.spec, ClientSpec::Producer(_)),
        state: client.state,
        stale,
        group: if let ClientSpec::Consumer(spec) = &client.spec { spec.config.group_id.clone() } else { None },
    };
    Inspection { subject, facts, target: id.to_string(), fields, console: console::lines(world, id) }
}

fn producer(world: &World, client: &Client, spec: &ProducerSpec) -> Inspection {
    let (sent, acked, failed) =
        world.observer().ledger.tally(&spec.id).map_or((0, 0, 0), |tally| (tally.sent, tally.acked, tally.failed));
    let facts = vec![("fact.topic", spec.topic.to_string()), ("fact.sends", format!("{sent} / {acked} / {failed}"))];
    let keys = match &spec.keys {
        Keys::Null => "none".into(),
        Keys::Numbered(count) => count.to_string(),
        Keys::Listed(keys) => keys.join(", "),
    };
    let mut fields = vec![
        own("rate", rate(spec.milli_rate)),
        own("keys", keys),
        own("skew", rate(spec.milli_skew)),
        own("value_size", spec.value_size),
        own("partition", or_none(spec.partition)),
        own("count", or_none(spec.count)),
    ];
    let implied =
        [("enable.idempotence", spec.config.enable_idempotence.to_string()), ("client.id", spec.id.to_string())];
    fields.extend(settings(spec.config.client.library.producer(), &spec.settings, &implied));
    let stale = matches!(client.app(), Some(App::Producer(app)) if app.settings != spec.settings);
    client_inspection(world, client, stale, facts, fields)
}

fn consumer(world: &World, client: &Client, spec: &ConsumerSpec) -> Inspection {
    let app = if let Some(App::Consumer(app)) = client.app() { Some(app) } else { None };
    let source = match &spec.source {
        Source::Subscribe(topics) => ("fact.subscribed", join(topics.iter())),
        Source::Pattern(pattern) => ("fact.subscribed", pattern.text.to_string()),
        Source::Assign(partitions) => ("fact.self-assigned", join(partitions.iter())),
    };
    let owned = join(app.into_iter().flat_map(|app| app.consumer.assignment()));
    let processed = world.observer().ledger.tally(&spec.id).map_or(0, |tally| tally.processed);
    let facts = vec![
        source,
        ("fact.owns", if owned.is_empty() { "–".into() } else { owned }),
        ("fact.processed", processed.to_string()),
    ];
    let commit = Field { choices: CommitStyle::ALL.map(CommitStyle::name).into(), ..own("commit", spec.commit.name()) };
    let on_error = Field { choices: OnError::ALL.map(OnError::name).into(), ..own("on_error", spec.on_error.name()) };
    let mut fields = vec![own("work", format!("{}ms", spec.work)), commit, own("workers", spec.workers), on_error];
    if let Some(container) = &spec.container {
        let mode = container.ack_mode;
        fields.truncate(1);
        fields.push(Field { choices: AckMode::ALL.map(AckMode::name).into(), ..own("ack_mode", mode.name()) });
        fields.extend(mode.counts().then(|| own("ack_count", container.ack_count)));
        fields.extend(mode.times().then(|| own("ack_time", format!("{}ms", container.ack_time))));
        let choices = [OnError::Skip, OnError::DeadLetter].map(OnError::name).into();
        fields.push(Field { choices, ..own("on_error", spec.on_error.name()) });
    }
    let implied =
        [("enable.auto.commit", spec.config.enable_auto_commit.to_string()), ("client.id", spec.id.to_string())];
    fields.extend(settings(spec.config.client.library.consumer(), &spec.settings, &implied));
    let commits_itself = spec.commit == CommitStyle::Transaction
        || spec.job().is_some()
        || spec.delivery() == Some(Delivery::PushPrefetch);
    fields.retain(|field| match field.name {
        "commit" => !commits_itself,
        "workers" => spec.technique.is_none(),
        "auto.offset.reset" => spec.job().is_none(),
        _ => true,
    });
    if spec.config.group_protocol == GroupProtocol::Consumer {
        fields.retain(|field| !CLASSIC_ONLY.contains(&field.name));
    }
    let at_start = |spec: &ConsumerSpec| (spec.commit, spec.workers, spec.on_error, spec.container.clone());
    let stale = app.is_some_and(|app| app.spec.config != spec.config || at_start(&app.spec) != at_start(spec));
    client_inspection(world, client, stale, facts, fields)
}

fn cluster(world: &World, audience: Option<&Audience>) -> Inspection {
    let cluster = world.cluster();
    let mut facts = vec![("fact.brokers", cluster.brokers.to_string())];
    if let Some(Audience::Group(group)) = audience {
        let (partition, broker) = world.coordinator_of(group);
        facts.extend([
            ("fact.group", group.to_string()),
            ("fact.coordinator", broker_name(broker)),
            ("fact.offsets-in", partition.to_string()),
        ]);
    }
    let mut fields = vec![own("latency", format!("{}ms", cluster.latency))];
    let implied = [("offsets.topic.replication.factor", cluster.config.offsets_topic_replication_factor.to_string())];
    fields.extend(settings(Scope::Broker, &cluster.settings, &implied));
    Inspection { subject: Subject::Cluster, facts, target: "cluster".into(), fields, console: Vec::new() }
}

fn partition_of(world: &World, partition: &TopicPartition, audience: Option<&Audience>) -> Option<Inspection> {
    let (metadata, log) = (world.metadata(partition)?, world.leader_log(partition)?);
    let topic = world.topics().iter().find(|topic| topic.name == partition.topic)?;
    let tape = Readers::new(world, audience).tape(partition.clone(), Density::Bars, 0);
    let replica =
        |id: &BrokerId| format!("broker-{id} @ {}", world.broker(*id).log(partition).map_or(0, |log| log.end().offset));
    let dash = |value: Option<i64>| value.map_or("–".into(), |value| value.to_string());
    let facts = vec![
        ("fact.leader", broker_name(metadata.leader)),
        ("fact.isr", broker_list(&metadata.isr)),
        ("fact.replicas", join(metadata.replicas.iter().map(replica))),
        ("fact.high-watermark", log.high_watermark().offset.to_string()),
        ("fact.segments", log.segment_count().to_string()),
        ("fact.owner", tape.owner.map_or("–".into(), |owner| owner.id.to_string())),
        ("fact.position", dash(tape.position)),
        ("fact.committed", dash(tape.committed)),
        ("fact.lag", dash(tape.lag)),
    ];
    let fields = settings(Scope::Topic, &topic.settings, &[]).collect();
    let subject = Subject::Partition { partition: partition.clone(), end: tape.end };
    Some(Inspection { subject, facts, target: format!("topic:{}", topic.name), fields, console: Vec::new() })
}

fn record(
    world: &World,
    store: &ChunkStore,
    partition: &TopicPartition,
    offset: Offset,
    audience: Option<&Audience>,
) -> Result<Option<Inspection>, Missing> {
    let Some(log) = world.leader_log(partition) else { return Ok(None) };
    let (mark, end) = (log.locate(offset, store)?, log.end().offset);
    let batches = log.read(mark, end, 0, true, store)?;
    let found =
        batches.first().and_then(|batch| Some((batch, batch.records().find(|record| record.offset == offset)?)));
    let Some((batch, record)) = found else { return Ok(partition_of(world, partition, audience)) };
    let ledger = &world.observer().ledger;
    let reading = audience.and_then(|audience| ledger.books(audience)?.delivery.partitions.get(partition));
    let position = Readers::new(world, audience).tape(partition.clone(), Density::Bars, 0).position;
    let facts = vec![
        ("fact.key", preview(record.key, VALUE_CHARACTERS)),
        ("fact.value", preview(record.value, VALUE_CHARACTERS)),
        ("fact.value-size", bytes(record.value.map_or(0, |value| value.len() as i64))),
        ("fact.batch", format!("{}–{}, {}", batch.base_offset(), batch.last_offset(), bytes(batch.size()))),
        ("fact.file", format!("{:020}.log @ {}", mark.segment, mark.position)),
    ];
    let (state, repeated) = (
        RecordState::special(ledger, partition, offset)
            .unwrap_or_else(|| RecordState::of(offset, log, reading, position)),
        reading.is_some_and(|reading| reading.repeated.contains(offset)),
    );
    let sent = (record.timestamp - timestamp(0), ledger.client_of_process(batch.identity.origin));
    let life = Life::new(world, audience, (partition, offset), sent);
    let subject = Subject::Record { partition: partition.clone(), offset, end, state, repeated, life };
    Ok(Some(Inspection { subject, facts, target: String::new(), fields: Vec::new(), console: Vec::new() }))
}
