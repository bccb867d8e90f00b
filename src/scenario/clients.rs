//! Reads producers and consumers, and the `set` events that change them.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::reader::{Checked, Field, Table};
use super::settings::{Given, Warnings};
use super::topics::Topics;
use super::{commands, duration, limits, security, spring, techniques};
use crate::app::{ClientSpec, CommitStyle, ConsumerSpec, ContainerSpec, Keys, ProducerSpec, Source};
use crate::config::wording::{thousands, whole_number};
use crate::config::{ConsumerConfig, Library, ProducerConfig, Settings};
use crate::node::OnError;
use crate::protocol::{Millis, Name, Pattern};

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
    /// How many clients there were before it.
    pub order: usize,
}

impl Client {
    pub fn producer(table: Table, topics: &Topics, warnings: &mut Warnings) -> Checked<Self> {
        table.only(&[
            "id",
            "topic",
            "rate",
            "count",
            "keys",
            "skew",
            "value_size",
            "partition",
            "transaction",
            "start",
            "client",
            "sasl",
            "config",
        ])?;
        let (id, settings) = (identity(table)?, Settings::default());
        let blank = ProducerSpec {
            milli_skew: 0,
            topic: topics.named(table.require("topic")?)?.name.clone(),
            milli_rate: 0,
            count: None,
            keys: Keys::Null,
            value_size: DEFAULT_VALUE_SIZE,
            partition: None,
            transaction: None,
            config: ProducerConfig::new(&id, library(table)?, &settings).expect("the defaults agree"),
            settings,
            id,
        };
        change_producer(&blank, table, topics, warnings)
    }

    /// More than one for a Spring container with `concurrency`.
    pub fn consumers(table: Table, topics: &Topics, warnings: &mut Warnings) -> Checked<Vec<Self>> {
        const FIELDS: [&str; 13] = [
            "id",
            "subscribe",
            "pattern",
            "assign",
            "work",
            "workers",
            "on_error",
            "start",
            "start_from",
            "commit",
            "client",
            "sasl",
            "config",
        ];
        table.only(&[&FIELDS[..], &techniques::FIELDS, &spring::FIELDS].concat())?;
        let consumer = |(id, container): (Name, Option<ContainerSpec>)| {
            let settings = Settings::default();
            let mut config = ConsumerConfig::new(&id, Library::Java, &settings).expect("the defaults agree");
            config.client.library = library(table)?;
            let mut blank = ConsumerSpec {
                technique: None,
                source: source(table, topics)?,
                work: 0,
                workers: 0,
                on_error: if container.is_some() { OnError::Skip } else { OnError::Retry },
                commit: CommitStyle::Never,
                start_from: table.optional("start_from", commands::seek_to)?,
                container,
                config,
                settings,
                id,
            };
            blank.technique = techniques::read(table, &blank, topics)?;
            change_consumer(&blank, None, table, warnings)
        };
        spring::threads(table, identity(table)?)?.into_iter().map(consumer).collect()
    }

    pub fn numbered(self, order: usize) -> Self {
        Self { order, ..self }
    }

    /// The fields that a `set` event may give for this client.
    pub fn settable(&self) -> &'static [&'static str] {
        match &self.spec {
            ClientSpec::Producer(_) => {
                &["config", "rate", "count", "keys", "skew", "value_size", "partition", "transaction", "sasl"]
            }
            ClientSpec::Consumer(spec) if spec.container.is_some() => {
                &["config", "work", "ack_mode", "ack_count", "ack_time", "on_error", "sasl"]
            }
            ClientSpec::Consumer(_) => &["config", "work", "commit", "workers", "on_error", "sasl"],
        }
    }

    pub fn change(&self, event: Table, topics: &Topics, warnings: &mut Warnings) -> Checked<Self> {
        let changed = match &self.spec {
            ClientSpec::Producer(old) => change_producer(old, event, topics, warnings),
            ClientSpec::Consumer(old) => change_consumer(old, self.commit, event, warnings),
        };
        Ok(changed?.numbered(self.order))
    }

    pub fn milli_rate(&self) -> i64 {
        match &self.spec {
            ClientSpec::Producer(producer) => producer.milli_rate,
            ClientSpec::Consumer(_) => 0,
        }
    }
}

fn change_producer(old: &ProducerSpec, table: Table, topics: &Topics, warnings: &mut Warnings) -> Checked<Client> {
    let library = old.config.client.library;
    let given = Given::read(table, library.producer(), warnings)?;
    let settings = old.settings.merged(&given.settings);
    let count = |field: Field| (!field.is(NONE)).then(|| field.integer(0, limits::COUNT)).transpose();
    let partition = |field: Field| (!field.is(NONE)).then(|| topics.partition_of(&old.topic, field)).transpose();
    let mut config = ProducerConfig::new(&old.id, library, &settings).map_err(|conflict| given.blame(conflict))?;
    config.client.login = table.optional("sasl", security::login)?.or(old.config.client.login.clone());
    let spec = ProducerSpec {
        id: old.id.clone(),
        topic: old.topic.clone(),
        milli_rate: table.optional("rate", milli_rate)?.unwrap_or(old.milli_rate),
        count: table.optional("count", count)?.unwrap_or(old.count),
        keys: table.optional("keys", keys)?.unwrap_or_else(|| old.keys.clone()),
        milli_skew: table.optional("skew", milli_skew)?.unwrap_or(old.milli_skew),
        value_size: table.optional("value_size", value_size)?.unwrap_or(old.value_size),
        partition: table.optional("partition", partition)?.unwrap_or(old.partition),
        transaction: techniques::transaction(table, old.transaction, &config)?,
        config,
        settings,
    };
    if spec.keys == Keys::Null && spec.milli_skew > 0 && table.get("skew").is_some() {
        return Err(
            table.fault_at("skew", "`skew` is the share of records that take the first key, so it needs `keys`")
        );
    }
    Ok(Client { spec: ClientSpec::Producer(Rc::new(spec)), commit: None, order: 0 })
}

fn change_consumer(
    old: &ConsumerSpec,
    old_commit: Option<CommitStyle>,
    table: Table,
    warnings: &mut Warnings,
) -> Checked<Client> {
    let library = old.config.client.library;
    let given = Given::read(table, library.consumer(), warnings)?;
    let mut settings = old.settings.clone();
    // A new protocol supersedes the older settings that it forbids.
    given.settings.get("group.protocol").into_iter().for_each(|protocol| settings.fit_protocol(protocol));
    let mut settings = settings.merged(&given.settings);
    let written = reconcile_commit(old_commit, table, &given.settings, &mut settings)?;
    let mut config = ConsumerConfig::new(&old.id, library, &settings).map_err(|conflict| given.blame(conflict))?;
    config.client.login = table.optional("sasl", security::login)?.or(old.config.client.login.clone());
    let commit = match (&config.group_id, written) {
        (None, _) if old.source.subscribes() => {
            let field = if matches!(old.source, Source::Pattern(_)) { "pattern" } else { "subscribe" };
            let message = format!("`{field}` needs a `group.id` in `config`; to read without a group, use `assign`");
            return Err(table.fault_at(field, message));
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
    let on_error = |field: Field| Ok(OnError::ALL[field.choice(&OnError::ALL.map(OnError::name))?]);
    let mut spec = ConsumerSpec {
        work: table.optional("work", Field::duration)?.unwrap_or(old.work),
        workers: table.optional("workers", |field| field.integer(0, limits::WORKERS))?.unwrap_or(old.workers),
        on_error: table.optional("on_error", on_error)?.unwrap_or(old.on_error),
        commit,
        settings,
        config,
        ..old.clone()
    };
    techniques::apply(&mut spec, written).map_err(|(field, message)| table.fault_at(field, message))?;
    spring::apply(&mut spec, table)?;
    Ok(Client { spec: ClientSpec::Consumer(Rc::new(spec)), commit: written, order: 0 })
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

/// Spring is the Java client underneath.
fn library(table: Table) -> Checked<Library> {
    let names = [Library::Java.name(), Library::Librdkafka.name(), spring::CLIENT];
    Ok(Library::ALL[table.optional("client", |field| field.choice(&names))?.unwrap_or(0) % Library::ALL.len()])
}

fn identity(table: Table) -> Checked<Name> {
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
    if let Some(field) = table.get("pattern") {
        return match table.get("subscribe").or(table.get("assign")) {
            Some(other) => Err(other.fault(format!("a consumer takes `pattern` or `{}`, not both", other.name))),
            None => pattern(field).map(Source::Pattern),
        };
    }
    match (table.get("subscribe"), table.get("assign")) {
        (Some(field), None) => {
            sorted(field, "one or more topics", |item| Ok(topics.named(item)?.name.clone())).map(Source::Subscribe)
        }
        (None, Some(field)) => {
            sorted(field, "one or more partitions", |item| topics.topic_partition(item)).map(Source::Assign)
        }
        (Some(_), Some(field)) => Err(field.fault("a consumer takes `subscribe` or `assign`, not both")),
        (None, None) => Err(table.fault("a consumer needs `subscribe` (topics), `pattern` or `assign` (partitions)")),
    }
}

fn pattern(field: Field) -> Checked<Pattern> {
    let text = field.text()?;
    if !(1..=limits::PATTERN_CHARS).contains(&text.chars().count()) {
        return Err(field.expected(&format!(
            "a regular expression of 1 to {} characters",
            thousands(limits::PATTERN_CHARS as i64)
        )));
    }
    Pattern::new(text).map_err(|why| {
        field.fault(format!("`pattern` must be a regular expression, but {} is not: {why}", field.found()))
    })
}

fn milli_skew(field: Field) -> Checked<i64> {
    let share = field.parsed(|text| duration::scaled(text, 1000)).filter(|share| *share <= 1000);
    share.ok_or_else(|| field.expected("a share from 0 to 1, in steps of 0.001"))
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
