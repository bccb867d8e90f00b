//! What an application is told to do: the checked form of a scenario's producers and consumers.

use std::rc::Rc;

use crate::config::{ConsumerConfig, ProducerConfig, Settings};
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
    pub settings: Settings,
    pub config: ProducerConfig,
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
    pub settings: Settings,
    pub config: ConsumerConfig,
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
