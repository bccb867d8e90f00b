//! The facts of producers, consumers and the applications round them.

use std::ops::Range;

use crate::config::Library;
use crate::node::Effect;
use crate::protocol::*;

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

impl From<ClientFact> for Effect {
    fn from(fact: ClientFact) -> Self {
        Self::Client(fact)
    }
}
