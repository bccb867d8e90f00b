//! What an application is told to do: the checked form of a scenario's producers and consumers.

use std::rc::Rc;

use crate::config::{ConsumerConfig, ProducerConfig, Settings};
use crate::protocol::{Millis, Name, Offset, TopicPartition};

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
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConsumerSpec {
    pub id: Name,
    pub source: Source,
    pub work: Millis,
    /// As it ends up: `Auto` exactly when `config.enable_auto_commit`, `Never` without a group.
    pub commit: CommitStyle,
    pub start_from: Option<SeekTo>,
    pub settings: Settings,
    pub config: ConsumerConfig,
}

/// Sorted, without repeats, never empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Subscribe(Rc<[Name]>),
    Assign(Rc<[TopicPartition]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommitStyle {
    Auto,
    Sync,
    Async,
    Each,
    Before,
    Never,
}

impl CommitStyle {
    pub const ALL: [Self; 6] = [Self::Auto, Self::Sync, Self::Async, Self::Each, Self::Before, Self::Never];

    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Sync => "sync",
            Self::Async => "async",
            Self::Each => "each",
            Self::Before => "before",
            Self::Never => "never",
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
