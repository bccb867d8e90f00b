//! A scenario after checking: every name resolves and every default is filled in.

use std::fmt;
use std::rc::Rc;

use crate::app::{ClientSpec, Keys, SeekTo, SendSpec, Steer};
use crate::config::{BrokerConfig, Settings, TopicConfig};
use crate::node::{Election, Fault, LinkFault};
use crate::protocol::{BrokerId, Millis, Name, Offsets, TopicPartition};

/// A checked scenario, with the text it came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    pub(crate) text: String,
    pub(crate) title: Option<String>,
    pub(crate) seed: u64,
    /// Where a headless run ends.
    pub(crate) duration: Millis,
    pub(crate) cluster: Rc<ClusterSpec>,
    pub(crate) topics: Vec<Rc<TopicSpec>>,
    /// Producers, then consumers, each in document order. None runs until a `Start`.
    pub(crate) clients: Vec<ClientSpec>,
    /// By time. At one time, the `Start`s that `start` fields of `clients` imply come first, then
    /// document order; so adding events at or after a time never moves those before it.
    pub(crate) events: Vec<Event>,
    pub(crate) expectations: Vec<Expectation>,
    pub(crate) warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ClusterSpec {
    pub brokers: i32,
    /// One way; at least 1.
    pub latency: Millis,
    pub settings: Settings,
    pub config: BrokerConfig,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TopicSpec {
    pub name: Name,
    pub partitions: i32,
    pub replication_factor: i32,
    /// An explicit placement: a list of brokers per partition.
    pub replicas: Option<Rc<[Vec<BrokerId>]>>,
    pub prefill: Option<Prefill>,
    pub settings: Settings,
    pub config: TopicConfig,
}

/// History that is already in a topic at time 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Prefill {
    pub records: i64,
    /// The stretch of the past that the timestamps are spread over.
    pub over: Millis,
    pub keys: Keys,
    pub value_size: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub at: Millis,
    pub action: Action,
}

/// A `Set...` or `AddPartitions` holds the whole new specification, earlier changes included. A `rolling_restart` has
/// become the stops, sets and starts that it consists of.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Start(Name),
    Stop(Name),
    Crash(Name),
    /// Followed by a `Start` of its own, unless its `start` is "manual".
    Add(ClientSpec),
    Remove(Name),
    Send(Name, SendSpec),
    /// `seek`, `pause` or `resume`.
    Steer {
        target: Name,
        partition: Option<TopicPartition>,
        steer: Steer,
    },
    /// `freeze` or `isolate`.
    Strike {
        target: Name,
        fault: Fault,
        lasts: Millis,
    },
    ResetOffsets {
        group: Name,
        topic: Name,
        to: SeekTo,
    },
    /// A `reset_offsets` that gives them.
    CommitOffsets {
        group: Name,
        offsets: Offsets,
    },
    AddPartitions(Rc<TopicSpec>),
    SetClient(ClientSpec),
    SetTopic(Rc<TopicSpec>),
    SetCluster(Rc<ClusterSpec>),
    CreateTopic(Rc<TopicSpec>),
    DeleteTopic(Name),
    /// The target is never a client or the controller.
    Broker {
        target: Target,
        verb: BrokerVerb,
    },
    /// Between two ends, or between one and everybody.
    Link {
        ends: (Target, Option<Target>),
        fault: LinkFault,
        lasts: Millis,
    },
    ElectLeaders(Election),
    Reboot,
}

/// A leader or a coordinator is whoever the controller says it is when the event happens.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Client(Name),
    Broker(BrokerId),
    Leader(TopicPartition),
    Coordinator(Name),
    Controller,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BrokerVerb {
    Start,
    Stop,
    Crash,
    PowerLoss,
    Freeze(Millis),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Client(id) => write!(f, "{id}"),
            Self::Broker(id) => write!(f, "broker-{id}"),
            Self::Leader(partition) => write!(f, "leader:{partition}"),
            Self::Coordinator(group) => write!(f, "coordinator:{group}"),
            Self::Controller => write!(f, "controller"),
        }
    }
}

impl TopicSpec {
    /// A topic that nobody has described, with every default.
    pub fn implied(name: &str, partitions: i32, replication_factor: i32) -> Self {
        let (settings, config) = (Settings::default(), TopicConfig::default());
        Self { name: name.into(), partitions, replication_factor, replicas: None, prefill: None, settings, config }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    /// Absent: at the end of the run.
    pub at: Option<Millis>,
    pub path: String,
    pub equals: Option<serde_json::Value>,
    pub min: Option<f64>,
    pub max: Option<f64>,
}
