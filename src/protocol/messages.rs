//! Requests and responses, with the fields of Kafka's own that the simulation acts on.

use std::rc::Rc;

use super::*;

#[derive(Clone, Debug)]
pub enum Request {
    Metadata {
        topics: Vec<Name>,
    },
    InitProducerId,
    Produce {
        acks: Acks,
        batches: Vec<(TopicPartition, Batch)>,
    },
    Fetch(FetchRequest),
    ListOffsets(Vec<(TopicPartition, OffsetSpec)>),
    FindCoordinator {
        group: Name,
    },
    /// The requests that a group's coordinator serves.
    Group {
        group: Name,
        request: Box<GroupRequest>,
    },
}

#[derive(Clone, Debug)]
pub enum GroupRequest {
    JoinGroup(JoinGroupRequest),
    SyncGroup { member: Generation, assignments: Vec<(Name, Vec<TopicPartition>)> },
    Heartbeat { member: Generation },
    LeaveGroup { member_id: Name, reason: RebalanceReason },
    OffsetCommit { member: Generation, offsets: Offsets },
    OffsetFetch { partitions: Vec<TopicPartition> },
}

#[derive(Clone, Debug)]
pub enum Response {
    /// `None` is UNKNOWN_TOPIC_OR_PARTITION.
    Metadata(Vec<(Name, Option<TopicMetadata>)>),
    InitProducerId {
        producer_id: i64,
    },
    /// The base offset that each batch was given.
    Produce(Vec<(TopicPartition, Result<Offset, ErrorCode>)>),
    Fetch(Vec<(TopicPartition, Result<FetchedPartition, ErrorCode>)>),
    /// `None`: no record is as recent as the timestamp.
    ListOffsets(Vec<(TopicPartition, Result<Option<Offset>, ErrorCode>)>),
    FindCoordinator {
        coordinator: BrokerId,
    },
    JoinGroup(Box<JoinGroupResponse>),
    /// JoinGroup's MEMBER_ID_REQUIRED, with the id to come back with.
    MemberIdRequired(Name),
    SyncGroup(Vec<TopicPartition>),
    OffsetFetch(Vec<(TopicPartition, Option<Offset>)>),
    /// Heartbeat, LeaveGroup or OffsetCommit succeeded.
    Done,
    /// The request failed as a whole.
    Error(ErrorCode),
}

pub type Offsets = Rc<[(TopicPartition, Offset)]>;

/// A topic's partitions, in order.
pub type TopicMetadata = Rc<[PartitionMetadata]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PartitionMetadata {
    pub leader: BrokerId,
    pub leader_epoch: i32,
    pub replicas: Vec<BrokerId>,
    pub isr: Vec<BrokerId>,
}

/// An incremental fetch. The session lasts as long as the connection, and a request lists only
/// what differs from the one before.
#[derive(Clone, Debug)]
pub struct FetchRequest {
    /// Set by followers, which may read past the high watermark.
    pub replica_id: Option<BrokerId>,
    pub max_wait_ms: Millis,
    pub min_bytes: i64,
    pub max_bytes: i64,
    pub partition_max_bytes: i64,
    pub partitions: Vec<(TopicPartition, Offset)>,
    pub forgotten: Vec<TopicPartition>,
}

#[derive(Clone, Debug)]
pub struct FetchedPartition {
    pub high_watermark: Offset,
    pub batches: Vec<Batch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OffsetSpec {
    Earliest,
    Latest,
    Timestamp(Timestamp),
}

/// A member's claim to a place in a group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Generation {
    pub id: i32,
    /// Empty until the coordinator has issued one.
    pub member_id: Name,
}

impl Generation {
    pub fn none() -> Self {
        Self { id: -1, member_id: "".into() }
    }
}

#[derive(Clone, Debug)]
pub struct JoinGroupRequest {
    pub client_id: Name,
    pub member_id: Name,
    pub session_timeout_ms: Millis,
    pub rebalance_timeout_ms: Millis,
    pub protocols: Vec<(Strategy, Subscription)>,
    pub reason: RebalanceReason,
}

#[derive(Clone, Debug)]
pub struct JoinGroupResponse {
    pub generation: Generation,
    pub protocol: Strategy,
    pub leader: Name,
    /// Only the leader is told.
    pub members: Vec<(Name, Subscription)>,
}

/// What set a rebalance off. Kafka passes this around as free text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RebalanceReason {
    MemberJoined,
    MemberRejoined,
    MemberLeft,
    PollTimeout,
    SessionTimeout,
    RebalanceTimeout,
    PartitionsRevoked,
    MetadataChanged,
    StoreFailed,
}

impl RebalanceReason {
    pub fn is_departure(self) -> bool {
        matches!(self, Self::MemberLeft | Self::PollTimeout | Self::SessionTimeout | Self::RebalanceTimeout)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::MemberJoined => "member-joined",
            Self::MemberRejoined => "member-rejoined",
            Self::MemberLeft => "member-left",
            Self::PollTimeout => "poll-timeout",
            Self::SessionTimeout => "session-timeout",
            Self::RebalanceTimeout => "rebalance-timeout",
            Self::PartitionsRevoked => "partitions-revoked",
            Self::MetadataChanged => "metadata-changed",
            Self::StoreFailed => "store-failed",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GroupState {
    Empty,
    PreparingRebalance,
    CompletingRebalance,
    Stable,
    /// Also how Kafka describes a group that it has never heard of.
    Dead,
}

impl GroupState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Empty => "Empty",
            Self::PreparingRebalance => "PreparingRebalance",
            Self::CompletingRebalance => "CompletingRebalance",
            Self::Stable => "Stable",
            Self::Dead => "Dead",
        }
    }
}
