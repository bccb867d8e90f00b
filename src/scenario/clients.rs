//! Reads producers and consumers, and the fields of the events that change or command them.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::reader::{Checked, Field, Table};
use super::settings::{Given, Warnings};
use super::topics::Topics;
use super::{duration, limits};
use crate::app::{ClientSpec, CommitStyle, ConsumerSpec, Keys, ProducerSpec, SeekTo, SendSpec, Source};
use crate::config::wording::{thousands, whole_number};
use crate::config::{ConsumerConfig, ProducerConfig, Scope, Settings};
use crate::protocol::{Millis, Name, TopicPartition};

pub const DEFAULT_VALUE_SIZE: i64 = 100;
const AUTO_COMMIT: &str = "enable.auto.commit";
/// The word by which a `set` takes back `count`, `keys` or `partition`.
const NONE: &str = "none";

/// A client as the document has described it so far.
#[derive(Clone)]
pub struct Client {
    pub spec: ClientSpec,
    /// The `commit` that was written, as opposed to one that follows from the settings.
    commit: Option<CommitStyle>,
}

impl Client {
    pub fn producer(table: Table, topics: &Topics, warnings: &mut Warnings) -> Checked<Self> {
        table.only(&[
            "id",
            "topic",
            "rate",
            "count",
            "keys",
            "value_size",
            "partition",
            "start",
            "client",
            "config",
        ])?;
        let (id, settings) = (identity(table)?, Settings::default());
        let blank = ProducerSpec {
            topic: topics.named(table.require("topic")?)?.name.clone(),
            milli_rate: 0,
            count: None,
            keys: Keys::Null,
            value_size: DEFAULT_VALUE_SIZE,
            partition: None,
            config: ProducerConfig::new(&id, &settings).expect("the defaults agree"),
            settings,
            id,
        };
        change_producer(&blank, table, topics, warnings)
    }

    pub fn consumer(table: Table, topics: &Topics, warnings: &mut Warnings) -> Checked<Self> {
        table.only(&["id", "subscribe", "assign", "work", "start", "start_from", "commit", "client", "config"])?;
        let (id, settings) = (identity(table)?, Settings::default());
        let blank = ConsumerSpec {
            source: source(table, topics)?,
            work: 0,
            commit: CommitStyle::Never,
            start_from: table.optional("start_from", seek_to)?,
            config: ConsumerConfig::new(&id, &settings).expect("the defaults agree"),
            settings,
            id,
        };
        change_consumer(&blank, None, table, warnings)
    }

    /// The fields that a `set` event may give for this client.
    pub fn settable(&self) -> &'static [&'static str] {
        match self.spec {
            ClientSpec::Producer(_) => &["config", "rate", "count", "keys", "value_size", "partition"],
            ClientSpec::Consumer(_) => &["config", "work", "commit"],
        }
    }

    pub fn change(&self, event: Table, topics: &Topics, warnings: &mut Warnings) -> Checked<Self> {
        match &self.spec {
            ClientSpec::Producer(old) => change_producer(old, event, topics, warnings),
            ClientSpec::Consumer(old) => change_consumer(old, self.commit, event, warnings),
        }
    }

    pub fn milli_rate(&self) -> i64 {
        match &self.spec {
            ClientSpec::Producer(producer) => producer.milli_rate,
            ClientSpec::Consumer(_) => 0,
        }
    }
}

fn change_producer(old: &ProducerSpec, table: Table, topics: &Topics, warnings: &mut Warnings) -> Checked<Client> {
    let given = Given::read(table, Scope::Producer, warnings)?;
    let settings = old.settings.merged(&given.settings);
    let count = |field: Field| (!field.is(NONE)).then(|| field.integer(0, limits::COUNT)).transpose();
    let partition = |field: Field| (!field.is(NONE)).then(|| topics.partition_of(&old.topic, field)).transpose();
    let spec = ProducerSpec {
        id: old.id.clone(),
        topic: old.topic.clone(),
        milli_rate: table.optional("rate", milli_rate)?.unwrap_or(old.milli_rate),
        count: table.optional("count", count)?.unwrap_or(old.count),
        keys: table.optional("keys", keys)?.unwrap_or_else(|| old.keys.clone()),
        value_size: table.optional("value_size", value_size)?.unwrap_or(old.value_size),
        partition: table.optional("partition", partition)?.unwrap_or(old.partition),
        config: ProducerConfig::new(&old.id, &settings).map_err(|conflict| given.blame(conflict))?,
        settings,
    };
    Ok(Client { spec: ClientSpec::Producer(Rc::new(spec)), commit: None })
}

fn change_consumer(
    old: &ConsumerSpec,
    old_commit: Option<CommitStyle>,
    table: Table,
    warnings: &mut Warnings,
) -> Checked<Client> {
    let given = Given::read(table, Scope::Consumer, warnings)?;
    let mut settings = old.settings.merged(&given.settings);
    let written = reconcile_commit(old_commit, table, &given.settings, &mut settings)?;
    let mut config = ConsumerConfig::new(&old.id, &settings).map_err(|conflict| given.blame(conflict))?;
    let commit = match (&config.group_id, written) {
        (None, _) if matches!(old.source, Source::Subscribe(_)) => {
            let message = "`subscribe` needs a `group.id` in `config`; to read without a group, use `assign`";
            return Err(table.fault_at("subscribe", message));
        }
        (None, None | Some(CommitStyle::Never)) => CommitStyle::Never,
        (None, Some(style)) => {
            let message = format!("`commit` must be `never` without a `group.id` in `config`, not `{}`", style.name());
            return Err(table.fault_at("commit", message));
        }
        (Some(_), Some(style)) => style,
        (Some(_), None) if config.enable_auto_commit => CommitStyle::Auto,
        (Some(_), None) => CommitStyle::Sync,
    };
    config.enable_auto_commit = commit == CommitStyle::Auto;
    let work = table.optional("work", Field::duration)?.unwrap_or(old.work);
    let (id, source) = (old.id.clone(), old.source.clone());
    let spec = ConsumerSpec { id, source, work, commit, start_from: old.start_from, settings, config };
    Ok(Client { spec: ClientSpec::Consumer(Rc::new(spec)), commit: written })
}

/// `commit` and `enable.auto.commit` say the same thing twice. Where they disagree, the older one is forgotten;
/// if they stand in one table, neither is older. Returns the `commit` that is left.
fn reconcile_commit(
    old: Option<CommitStyle>,
    table: Table,
    given: &Settings,
    merged: &mut Settings,
) -> Checked<Option<CommitStyle>> {
    let disagrees = |style, settings: &Settings| {
        settings.get(AUTO_COMMIT).is_some_and(|on| (on == "true") != (style == CommitStyle::Auto))
    };
    let Some(field) = table.get("commit") else { return Ok(old.filter(|&style| !disagrees(style, given))) };
    let style = CommitStyle::ALL[field.choice(&CommitStyle::ALL.map(CommitStyle::name))?];
    if disagrees(style, given) {
        let (name, on) = (style.name(), style != CommitStyle::Auto);
        return Err(field.fault(format!("`commit = \"{name}\"` contradicts `{AUTO_COMMIT} = {on}`; leave one out")));
    }
    if disagrees(style, merged) {
        merged.remove(AUTO_COMMIT);
    }
    Ok(Some(style))
}

/// The id, once it and the client library are found to be valid.
fn identity(table: Table) -> Checked<Name> {
    table.optional("client", |field| field.choice(&["java"]))?;
    let field = table.require("id")?;
    let id = field.text()?;
    if !(1..=limits::NAME_CHARS).contains(&id.chars().count()) {
        return Err(field.expected(&format!("text of 1 to {} characters", limits::NAME_CHARS)));
    }
    if is_reserved(id) {
        return Err(field.fault(format!(
            "`id` cannot be {}: events keep `cluster`, `broker-N` and names that begin with `topic:`, `leader:` or \
             `coordinator:` for other targets",
            field.found()
        )));
    }
    Ok(id.into())
}

/// Whether a name has the shape of a target that is not a client.
pub fn is_reserved(name: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    name == "cluster"
        || name.strip_prefix("broker-").is_some_and(is_number)
        || ["topic:", "leader:", "coordinator:"].iter().any(|prefix| name.starts_with(prefix))
}

/// When a client that exists from `since` starts by itself; `None` if it waits for a `start` event.
pub fn start(table: Table, since: Millis) -> Checked<Option<Millis>> {
    let Some(field) = table.get("start") else { return Ok(Some(since)) };
    if field.is("manual") {
        return Ok(None);
    }
    let at = field.duration().map_err(|_| field.expected(&format!("`manual` or {}", duration::FORMS)))?;
    if at < since {
        let since = duration::format(since);
        return Err(field.expected(&format!("a time on the run's clock, no earlier than the `add` at {since}")));
    }
    Ok(Some(at))
}

fn source(table: Table, topics: &Topics) -> Checked<Source> {
    fn sorted<T: Ord>(field: Field, allowed: &str, read: impl Fn(Field) -> Checked<T>) -> Checked<Rc<[T]>> {
        let items: BTreeSet<T> = field.one_or_more(allowed)?.into_iter().map(read).collect::<Checked<_>>()?;
        Ok(items.into_iter().collect())
    }
    match (table.get("subscribe"), table.get("assign")) {
        (Some(field), None) => {
            sorted(field, "one or more topics", |item| Ok(topics.named(item)?.name.clone())).map(Source::Subscribe)
        }
        (None, Some(field)) => {
            sorted(field, "one or more partitions", |item| topics.topic_partition(item)).map(Source::Assign)
        }
        (Some(_), Some(field)) => Err(field.fault("a consumer takes `subscribe` or `assign`, not both")),
        (None, None) => Err(table.fault("a consumer needs `subscribe` (topics) or `assign` (partitions)")),
    }
}

fn milli_rate(field: Field) -> Checked<i64> {
    let rate = field.parsed(|text| duration::scaled(text, 1000));
    rate.filter(|&rate| rate <= limits::RECORDS_PER_SECOND * 1000).ok_or_else(|| {
        let limit = thousands(limits::RECORDS_PER_SECOND);
        field.expected(&format!("from 0 to {limit} records a second, in steps of 0.001"))
    })
}

pub fn value_size(field: Field) -> Checked<i64> {
    field.integer(0, limits::VALUE_SIZE)
}

pub fn keys(field: Field) -> Checked<Keys> {
    if field.is(NONE) {
        return Ok(Keys::Null);
    }
    match field.items().filter(|items| items.len() > 0) {
        Some(items) => items.map(|item| item.text().map(Name::from)).collect::<Checked<_>>().map(Keys::Listed),
        None => field
            .integer(1, limits::COUNT)
            .map(Keys::Numbered)
            .map_err(|_| field.expected(&format!("a list of keys, `{NONE}` or {}", whole_number(1, limits::COUNT)))),
    }
}

pub fn seek_to(field: Field) -> Checked<SeekTo> {
    if field.is("earliest") {
        Ok(SeekTo::Earliest)
    } else if field.is("latest") {
        Ok(SeekTo::Latest)
    } else if let Ok(table) = field.table("a position") {
        let time = table.only(&["time"])?.require("time")?;
        let wrong = || time.expected(&format!("{}, with `-` in front if it is before time 0", duration::FORMS));
        time.parsed(duration::parse_signed).map(SeekTo::Time).ok_or_else(wrong)
    } else {
        field.integer(0, limits::COUNT).map(SeekTo::Offset).map_err(|_| {
            let limit = thousands(limits::COUNT);
            field.expected(&format!("`earliest`, `latest`, `{{ time = \"10s\" }}` or an offset from 0 to {limit}"))
        })
    }
}

/// The partition of a `seek`, which must be one that the consumer can come to own.
pub fn seek_partition(field: Field, consumer: &ConsumerSpec, topics: &Topics) -> Checked<TopicPartition> {
    let partition = topics.topic_partition(field)?;
    let (is_read, allowed) = match &consumer.source {
        Source::Subscribe(names) => {
            (names.binary_search(&partition.topic).is_ok(), "of a topic in the consumer's `subscribe`")
        }
        Source::Assign(partitions) => (partitions.binary_search(&partition).is_ok(), "in the consumer's `assign`"),
    };
    if is_read { Ok(partition) } else { Err(field.expected(&format!("a partition {allowed}"))) }
}

pub fn send(event: Table, producer: &ProducerSpec, topics: &Topics) -> Checked<SendSpec> {
    let send = SendSpec {
        key: event.optional("key", Field::text)?.map(Name::from),
        value: event.optional("value", Field::text)?.map(Name::from),
        tombstone: event.optional("tombstone", Field::boolean)?.unwrap_or(false),
        partition: event.optional("partition", |field| topics.partition_of(&producer.topic, field))?,
        count: event.optional("count", |field| field.integer(1, limits::SEND_COUNT))?.unwrap_or(1),
    };
    if send.tombstone && send.value.is_some() {
        return Err(event.fault_at("value", "a tombstone has no value; leave out `value` or `tombstone`"));
    }
    Ok(send)
}
