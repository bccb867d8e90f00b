//! What an application is told to do: the checked form of a scenario's producers and consumers.

use std::rc::Rc;

use crate::config::{ClientConfig, ConsumerConfig, ProducerConfig, Settings};
use crate::node::OnError;
use crate::protocol::{Millis, Name, Offset, Pattern, TopicPartition};

/// Where `on_error = "dead-letter"` writes.
pub const DEAD_LETTER_TOPIC: &str = "dead-letters";

#[derive(Clone, Debug, PartialEq)]
pub enum ClientSpec {
    Producer(Rc<ProducerSpec>),
    Consumer(Rc<ConsumerSpec>),
}

impl ClientSpec {
    pub fn id(&self) -> &Name {
        match self {
            Self::Producer(spec) => &spec.id,
            Self::Consumer(spec) => &spec.id,
        }
    }

    pub fn client_config(&self) -> &ClientConfig {
        match self {
            Self::Producer(spec) => &spec.config.client,
            Self::Consumer(spec) => &spec.config.client,
        }
    }

    /// The id of its process, which the threads of a Spring container share.
    pub fn application(&self) -> &Name {
        match self {
            Self::Consumer(spec) if let Some(container) = &spec.container => &container.application,
            _ => self.id(),
        }
    }

    pub fn is_console(&self) -> bool {
        matches!(self, Self::Consumer(spec) if matches!(spec.technique, Some(Technique::Console { .. })))
    }

    pub fn transactional_id(&self) -> Option<&Name> {
        match self {
            Self::Producer(spec) => spec.config.transactional_id.as_ref(),
            Self::Consumer(spec) => spec.forwards()?.1.transactional_id.as_ref(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ProducerSpec {
    pub id: Name,
    pub topic: Name,
    /// Records per 1,000 seconds, so that `rate = 0.5` stays an integer.
    pub milli_rate: i64,
    /// How many records the rate yields in all; `send` events come on top.
    pub count: Option<i64>,
    pub keys: Keys,
    /// Of every 1,000 records, how many take the first key. The other keys share the rest.
    pub milli_skew: i64,
    pub value_size: i64,
    pub partition: Option<i32>,
    /// Exactly when it has a `transactional.id`.
    pub transaction: Option<TransactionSpec>,
    pub settings: Settings,
    pub config: ProducerConfig,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TransactionSpec {
    pub records: i64,
    pub abort_every: Option<i64>,
}

/// The keys that records take in turn.
#[derive(Clone, Debug, PartialEq)]
pub enum Keys {
    Null,
    /// `key-0` to `key-(N-1)`, with N at least 1.
    Numbered(i64),
    /// Never empty.
    Listed(Rc<[Name]>),
}

/// Records sent on request, beside the producer's rate. What is absent comes from the producer.
#[derive(Clone, Debug, PartialEq)]
pub struct SendSpec {
    pub key: Option<Name>,
    pub value: Option<Name>,
    pub tombstone: bool,
    pub partition: Option<i32>,
    pub count: i64,
    pub mark: Mark,
}

/// What makes a record special to whoever processes it. It travels in the record's headers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    pub poison: bool,
    /// In place of the consumer's own.
    pub work: Option<Millis>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConsumerSpec {
    pub id: Name,
    pub source: Source,
    pub work: Millis,
    /// 0 if the polling thread does the work itself.
    pub workers: i64,
    pub on_error: OnError,
    /// As it ends up: `Auto` exactly when `config.enable_auto_commit`, `Never` without a group.
    pub commit: CommitStyle,
    pub start_from: Option<SeekTo>,
    pub technique: Option<Technique>,
    pub container: Option<ContainerSpec>,
    pub settings: Settings,
    pub config: ConsumerConfig,
}

/// What a consumer's application does besides polling, working and committing.
#[derive(Clone, Debug, PartialEq)]
pub enum Technique {
    /// It writes a record to this topic for each one that it processes, with a producer of its own.
    Forward(Name, Box<ProducerConfig>),
    /// It keeps a count for each key, and saves that every so often.
    Job(JobKind, Millis),
    /// With how many records the consumer may be holding.
    Delivery(Delivery, i64),
    /// It prints what it reads, until it has this many records or has waited this long for one.
    Console { max_messages: Option<i64>, timeout: Option<Millis> },
}

/// One thread of a Spring Kafka listener container. `commit` is then only the style that is nearest to its ack mode.
#[derive(Clone, Debug, PartialEq)]
pub struct ContainerSpec {
    /// The `id` that all its threads were given.
    pub application: Name,
    pub thread: i64,
    pub ack_mode: AckMode,
    pub ack_count: i64,
    pub ack_time: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AckMode {
    Batch,
    Record,
    Time,
    Count,
    CountTime,
    Manual,
    ManualImmediate,
}

impl AckMode {
    pub const ALL: [Self; 7] =
        [Self::Batch, Self::Record, Self::Time, Self::Count, Self::CountTime, Self::Manual, Self::ManualImmediate];

    pub fn name(self) -> &'static str {
        ["batch", "record", "time", "count", "count_time", "manual", "manual_immediate"][self as usize]
    }

    pub fn commits_each(self) -> bool {
        matches!(self, Self::Record | Self::ManualImmediate)
    }

    pub fn counts(self) -> bool {
        matches!(self, Self::Count | Self::CountTime)
    }

    pub fn times(self) -> bool {
        matches!(self, Self::Time | Self::CountTime)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    Checkpoint,
    Receiver,
    ReceiverWal,
    Direct,
    Database,
}

impl JobKind {
    pub const ALL: [Self; 5] = [Self::Checkpoint, Self::Receiver, Self::ReceiverWal, Self::Direct, Self::Database];

    pub fn name(self) -> &'static str {
        ["checkpoint", "receiver", "receiver-wal", "direct", "database"][self as usize]
    }

    /// It goes on from the offsets that Kafka has for it, not from those that it saved with its counts.
    pub fn is_receiver(self) -> bool {
        matches!(self, Self::Receiver | Self::ReceiverWal)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    BusyPoll,
    BackoffPoll,
    LongPoll,
    PushPrefetch,
    PushUnlimited,
}

impl Delivery {
    pub const ALL: [Self; 5] =
        [Self::BusyPoll, Self::BackoffPoll, Self::LongPoll, Self::PushPrefetch, Self::PushUnlimited];

    pub fn name(self) -> &'static str {
        ["busy-poll", "backoff-poll", "long-poll", "push-prefetch", "push-unlimited"][self as usize]
    }

    pub fn is_push(self) -> bool {
        matches!(self, Self::PushPrefetch | Self::PushUnlimited)
    }
}

impl ConsumerSpec {
    pub fn job(&self) -> Option<JobKind> {
        if let Some(Technique::Job(kind, _)) = self.technique { Some(kind) } else { None }
    }

    pub fn delivery(&self) -> Option<Delivery> {
        if let Some(Technique::Delivery(delivery, _)) = self.technique { Some(delivery) } else { None }
    }

    /// Its own producer's topic and settings.
    pub fn forwards(&self) -> Option<(&Name, &ProducerConfig)> {
        if let Some(Technique::Forward(topic, config)) = &self.technique { Some((topic, config)) } else { None }
    }

    /// The threads that work while the polling thread polls on.
    pub fn pool(&self) -> i64 {
        let streams =
            self.job().is_some_and(|kind| kind != JobKind::Database) || self.delivery().is_some_and(Delivery::is_push);
        self.workers.max(streams.into())
    }

    /// Whose store a job saves to. The members of a group share one database.
    pub fn store_name(&self) -> String {
        match (self.job(), &self.config.group_id) {
            (Some(JobKind::Database), Some(group)) => format!("group:{group}"),
            _ => format!("client:{}", self.id),
        }
    }
}

/// A list is sorted, without repeats, and never empty.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Subscribe(Rc<[Name]>),
    Pattern(Pattern),
    Assign(Rc<[TopicPartition]>),
}

impl Source {
    /// It is a member of its group.
    pub fn subscribes(&self) -> bool {
        !matches!(self, Self::Assign(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommitStyle {
    Auto,
    Sync,
    Async,
    Each,
    /// Up to the oldest record that a worker has yet to finish.
    Finished,
    Before,
    Never,
    /// Its producer commits for it. Nobody writes this one.
    Transaction,
}

impl CommitStyle {
    pub const ALL: [Self; 7] =
        [Self::Auto, Self::Sync, Self::Async, Self::Each, Self::Finished, Self::Before, Self::Never];

    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Sync => "sync",
            Self::Async => "async",
            Self::Each => "each",
            Self::Finished => "finished",
            Self::Before => "before",
            Self::Never => "never",
            Self::Transaction => "transaction",
        }
    }
}

/// What an application does to its consumer between two polls: to one partition, or to all that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Steer {
    Seek(SeekTo),
    Pause,
    Resume,
}

impl Steer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Seek(_) => "seek",
            Self::Pause => "pause",
            Self::Resume => "resume",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeekTo {
    Offset(Offset),
    Earliest,
    Latest,
    /// Counted from time 0; negative is before it.
    Time(Millis),
}
