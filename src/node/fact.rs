//! What nodes say has happened. Facts feed the audit, the narration and the digest; they hold no prose
//! and never steer the run.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Effect, MetadataRecord};
use crate::config::{Denial, Library, Operation, Resource};
use crate::protocol::*;

#[derive(Clone, Debug, Hash)]
pub enum ClusterFact {
    TopicCreated {
        topic: Name,
        partitions: i32,
    },
    PartitionsAdded {
        topic: Name,
        added: Range<i32>,
    },
    /// A leader stored a batch.
    Appended {
        partition: TopicPartition,
        batch: Batch,
    },
    /// A leader turned a batch away, or it was lost on its way and nobody waits for it.
    Refused {
        partition: TopicPartition,
        batch: Batch,
    },
    HighWatermark {
        partition: TopicPartition,
        offset: Offset,
    },
    /// The log that counts no longer has these offsets, and other records will take them.
    Truncated {
        partition: TopicPartition,
        lost: Range<Offset>,
        why: Loss,
    },
    Group {
        group: Name,
        fact: GroupFact,
    },
    Transaction {
        id: Name,
        fact: TransactionFact,
    },
    SignInRefused {
        process: u32,
    },
    Denied {
        process: u32,
        principal: Name,
        operation: Operation,
        resource: Resource,
        why: Denial,
    },
    Rebooted,
    /// Before a `Truncated`: one of the batches that it loses.
    Unwritten {
        partition: TopicPartition,
        batch: Batch,
        why: Loss,
    },
    /// A broker that no longer leads, and does not know it, stored a batch.
    Strayed {
        partition: TopicPartition,
        batch: Batch,
        broker: BrokerId,
    },
    /// The log that counts now starts here: retention has deleted what came before.
    LogStart {
        partition: TopicPartition,
        offset: Offset,
    },
    Compacted {
        partition: TopicPartition,
        removed: Vec<Range<Offset>>,
    },
    TopicDeleted(Name),
    Metadata(MetadataRecord),
    Broker {
        broker: BrokerId,
        fact: BrokerFact,
    },
    /// Between two ends, or between one and everybody.
    LinkStruck {
        ends: (Name, Option<Name>),
        fault: LinkFault,
        lasts: Millis,
    },
    /// An event found nothing to act on: its `do`, its target, and what was the matter with that.
    Ignored(&'static str, Name, Obstacle),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Obstacle {
    NotRunning,
    NoLeader,
    Exists,
    Absent,
    TooFewBrokers,
}

/// Why the log that counts lacks records that it had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Loss {
    /// The browser's storage gave back a damaged chunk.
    Damage,
    Power(BrokerId),
    Failover {
        from: BrokerId,
        to: BrokerId,
        unclean: bool,
    },
}

#[derive(Clone, Debug, Hash)]
pub enum BrokerFact {
    Started,
    /// Its last process's session has yet to expire.
    RegistrationRefused,
    Stopping,
    Stopped,
    Crashed,
    PowerLost,
    Frozen(Millis),
    Thawed,
    /// As a follower it has cut off what its leader does not have.
    Diverged {
        partition: TopicPartition,
        cut: Range<Offset>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LinkFault {
    Cut,
    /// Those for a client, or those from a broker to its clients.
    DropResponses,
    /// Each message takes this much longer.
    Slow(Millis),
}

#[derive(Clone, Debug, Hash)]
pub enum GroupFact {
    /// The coordinator made up this id for that process, without telling it first.
    IdIssued {
        member_id: Name,
        process: u32,
    },
    /// A static member took the place of the last one with its `group.instance.id`.
    Replaced {
        old: Name,
        new: Name,
    },
    /// One of the coordinator's timers ran out on a member. What follows from that is noted next.
    Evicted {
        member_id: Name,
        reason: RebalanceReason,
        timeout_ms: Millis,
    },
    RebalanceStarted {
        reason: RebalanceReason,
        member_id: Name,
        pace: Pace,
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
        assignor: Option<&'static str>,
        assignment: Vec<(Name, Vec<TopicPartition>)>,
    },
    /// These offsets are in `__consumer_offsets`, below its high watermark.
    Committed(Offsets),
    /// These are all the offsets that a coordinator found when it read its log.
    Loaded(Offsets),
    /// An administrator is committing these offsets.
    OffsetsReset(Offsets),
    /// An administrator tried to, but the group has members.
    ResetRefused,
    /// A group with members changed to this `group.protocol`.
    Migrated(&'static str),
    /// A new coordinator has read the group from its log, and goes on with its members.
    TakenOver {
        rebalancing: bool,
        members: Vec<Name>,
    },
    /// These offsets have expired, or their topic is gone.
    OffsetsDeleted(Vec<TopicPartition>),
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum TransactionFact {
    /// Its record has been replicated.
    Entered(TransactionState, ProducerEpoch),
    /// The coordinator is aborting it, because a new producer has come with its id or because this time has passed.
    Superseded,
    TimedOut(Millis),
}

/// What a rebalance has to wait for.
#[derive(Clone, Copy, Debug, Hash)]
pub enum Pace {
    /// Every member's JoinGroup.
    Joins,
    InitialDelay(Millis),
    /// Under the `consumer` protocol, whose timers are the broker's.
    Heartbeats {
        interval_ms: Millis,
        session_ms: Millis,
    },
}

/// How a consumer's application is set up, as far as that explains what befalls its records.
#[derive(Clone, Debug, Hash)]
pub struct Profile {
    pub library: Library,
    /// The name of its commit style.
    pub commit: &'static str,
    pub work: Millis,
    pub workers: i64,
    pub subscribes: bool,
    pub is_static: bool,
    pub classic: bool,
    pub auto_commit_interval_ms: Millis,
    pub session_timeout_ms: Millis,
    pub heartbeat_interval_ms: Millis,
    pub max_poll_interval_ms: Millis,
    pub metadata_max_age_ms: Millis,
    pub auto_offset_reset: String,
    pub read_committed: bool,
    /// A relay reads for it.
    pub is_pushed: bool,
}

/// What an application does about a record that it cannot process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OnError {
    Retry,
    Skip,
    DeadLetter,
    Crash,
    /// Spring's error handler seeks back to it. Nobody writes this one.
    Redeliver,
}

impl OnError {
    pub const ALL: [Self; 4] = [Self::Retry, Self::Skip, Self::DeadLetter, Self::Crash];

    pub fn name(self) -> &'static str {
        match self {
            Self::Retry => "retry",
            Self::Skip => "skip",
            Self::DeadLetter => "dead-letter",
            Self::Crash => "crash",
            Self::Redeliver => "redeliver",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// The process stands still.
    Freeze,
    /// It runs, but reaches nobody.
    Isolate,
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
    Struck {
        fault: Fault,
        lasts: Millis,
    },
    Recovered(Fault),
    /// An event found the client not running.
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
    /// `commitTransaction()` or `abortTransaction()` has returned. It had sent this many records.
    TransactionEnded(Outcome, i64),

    Configured(Box<Profile>),
    /// Again whenever a pattern matches more.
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
    Paused(Vec<TopicPartition>),
    Resumed(Vec<TopicPartition>),
    /// `poll()` returned these records.
    Polled(Vec<(TopicPartition, Range<Offset>)>),
    /// The oldest record of a partition that a worker pool has yet to finish.
    Unfinished(TopicPartition, Option<Offset>),
    /// Work has begun on a record that takes its own time.
    SlowRecord {
        partition: TopicPartition,
        offset: Offset,
        work: Millis,
    },
    /// Processing a record threw, and this is what the application does about it.
    Poisoned {
        partition: TopicPartition,
        offset: Offset,
        then: OnError,
    },
    Processed(Records),
    CommitSent {
        offsets: Offsets,
        how: CommitKind,
    },
    CommitDone {
        offsets: Offsets,
        how: CommitKind,
    },

    /// The application gives up over this error, and is about to close.
    Failing(Exception),
    /// A job has saved its counts, which add up to this; or has gone back to the ones that it saved last.
    StateSaved(i64),
    StateRestored(i64),
    /// A consumer that is pushed to has had its buffer thrown away.
    Dropped(TopicPartition, Range<Offset>),
    /// It has more records in its memory than ever before.
    PeakBuffer(i64),
    /// A console consumer wrote them to its terminal.
    Printed(Records),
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
    /// Back to where the leader's log parts from what it has read.
    Truncation,
    /// Back to where a transaction began that has been aborted.
    Abort,
    /// To an offset that the application keeps outside Kafka.
    Stored,
    /// Back to records that it was handed and has not dealt with.
    Redelivery,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CommitKind {
    /// Auto-commit, inside `poll()`.
    Auto,
    /// librdkafka's auto-commit, from its own thread.
    Background,
    /// Auto-commit, before rejoining the group or giving up partitions.
    BeforeRejoin,
    /// Auto-commit, inside `close()`.
    OnClose,
    Sync,
    Async,
}

impl ClusterFact {
    /// What follows when a request never arrives. Only under acks=0 does nobody else find out.
    pub fn of_lost(request: Request) -> impl Iterator<Item = Self> {
        let batches =
            if let Request::Produce { acks: Acks::None, batches, .. } = request { batches } else { Vec::new() };
        batches.into_iter().map(|(partition, batch)| Self::Refused { partition, batch })
    }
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
