//! The facts of brokers, their coordinators, the controller and the network.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::config::{Denial, Operation, Resource};
use crate::node::{Effect, MetadataRecord};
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
