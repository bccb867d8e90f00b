//! What nodes say has happened. Facts feed the audit, the narration and the digest; they hold no prose
//! and never steer the run.

use std::ops::Range;

use super::Effect;
use crate::protocol::*;

#[derive(Clone, Debug, Hash)]
pub enum ClusterFact {
    TopicCreated {
        topic: Name,
        partitions: i32,
    },
    /// A leader stored a batch.
    Appended {
        partition: TopicPartition,
        batch: Batch,
    },
    /// A leader turned a batch away.
    Refused {
        partition: TopicPartition,
        batch: Batch,
    },
    HighWatermark {
        partition: TopicPartition,
        offset: Offset,
    },
    /// Recovery cut a damaged log short.
    Truncated {
        partition: TopicPartition,
        lost: Range<Offset>,
    },
    Group {
        group: Name,
        fact: GroupFact,
    },
    Rebooted,
}

#[derive(Clone, Debug, Hash)]
pub enum GroupFact {
    RebalanceStarted {
        reason: RebalanceReason,
        member_id: Name,
    },
    /// A member joined while a rebalance was already under way.
    MemberAdded {
        member_id: Name,
    },
    /// A member was removed while a rebalance was already under way.
    MemberRemoved {
        reason: RebalanceReason,
        member_id: Name,
    },
    /// The group is Stable with this assignment, or Empty if there is none.
    RebalanceEnded {
        generation: i32,
        protocol: Option<Strategy>,
        assignment: Vec<(Name, Vec<TopicPartition>)>,
    },
    /// These offsets are in `__consumer_offsets`, below its high watermark.
    Committed(Offsets),
    /// These are all the offsets that a coordinator found when it read its log.
    Loaded(Offsets),
}

#[derive(Clone, Debug, Hash)]
pub enum ClientFact {
    Started {
        process: u32,
    },
    /// A consumer has entered `close()`.
    Closing,
    Exited(Exit),
    Removed,
    /// A `send` or `seek` event found the client not running.
    Ignored(&'static str),
    /// A call threw it, or a callback was given it.
    Error(Exception),
    /// The library dealt with it, and only the log shows it.
    Logged(Exception),

    /// The application called `send()` this many times.
    Sent(i64),
    /// Where the last record of a `send` event went.
    SentOnRequest {
        partition: TopicPartition,
        by_key: bool,
    },
    ProduceSent {
        partition: TopicPartition,
        count: i64,
    },
    /// `base_offset` is `None` under acks=0, where nobody confirms anything.
    Acked {
        partition: TopicPartition,
        batch: Batch,
        base_offset: Option<Offset>,
    },
    SendFailed {
        count: i64,
        exception: Exception,
    },

    Subscribed {
        group: Name,
        topics: Vec<Name>,
    },
    /// `assign()`: partitions without group membership.
    SelfAssigned {
        group: Option<Name>,
        partitions: Vec<TopicPartition>,
    },
    CoordinatorFound(BrokerId),
    GivenMemberId(Name),
    JoinSent,
    Joined {
        generation: i32,
        leader: bool,
    },
    HeartbeatSent,
    /// The heartbeat thread left the group because `poll()` was not called in time.
    PollTimedOut {
        max_poll_interval_ms: Millis,
    },
    /// A call of the `ConsumerRebalanceListener`.
    Listener(Callback, Vec<TopicPartition>),
    Positioned {
        partition: TopicPartition,
        offset: Offset,
        by: PositionedBy,
    },
    FetchSent {
        broker: BrokerId,
    },
    FetchAnswered {
        broker: BrokerId,
        records: Vec<(TopicPartition, Range<Offset>)>,
    },
    /// `poll()` returned this many records.
    Polled(i64),
    Processed(Records),
    CommitSent {
        offsets: Offsets,
        how: CommitKind,
    },
    CommitDone {
        offsets: Offsets,
        how: CommitKind,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exit {
    Stopped,
    Crashed,
    Failed(Exception),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callback {
    Assigned,
    Revoked,
    Lost,
}

/// Why a consumer's position is where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PositionedBy {
    Committed,
    /// `auto.offset.reset`, for want of a committed offset.
    Reset,
    /// `auto.offset.reset`, after OFFSET_OUT_OF_RANGE.
    OutOfRange,
    Seek,
    SeekToTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CommitKind {
    /// Auto-commit, inside `poll()`.
    Auto,
    /// Auto-commit, before rejoining the group.
    BeforeRejoin,
    /// Auto-commit, inside `close()`.
    OnClose,
    Sync,
    Async,
}

impl From<ClusterFact> for Effect {
    fn from(fact: ClusterFact) -> Self {
        Self::Cluster(fact)
    }
}

impl From<ClientFact> for Effect {
    fn from(fact: ClientFact) -> Self {
        Self::Client(fact)
    }
}
