//! The assignors: pure functions from members and partitions to an assignment.
//!
//! The coordinator's are in [`server`], and librdkafka has a sticky one of its own. The rest follow Kafka 4.4.0's Java
//! client without racks, its mistakes included.

mod claims;
mod cooperative_sticky;
mod group;
mod librdkafka;
mod range;
mod round_robin;
pub mod server;
mod sticky;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use self::claims::Claims;
use self::group::Group;
use crate::protocol::{Name, Strategy, Subscription, TopicPartition};

/// Every member's partitions, sorted, by member id.
pub type Assignment = BTreeMap<Name, Vec<TopicPartition>>;

type Members = [(Name, Subscription)];

/// What the group's leader computes in one round. `members` come in JoinGroup response order;
/// a subscribed topic that `partition_counts` lacks does not exist yet.
pub fn assign(strategy: Strategy, partition_counts: &BTreeMap<Name, i32>, members: &Members) -> Assignment {
    as_kafka(strategy, partition_counts, members).unwrap_or_else(|| mended(strategy, partition_counts, members))
}

/// What a leader that runs librdkafka computes. Its eager assignors give Java's answers.
pub fn as_librdkafka(strategy: Strategy, partition_counts: &BTreeMap<Name, i32>, members: &Members) -> Assignment {
    if strategy != Strategy::CooperativeSticky {
        return assign(strategy, partition_counts, members);
    }
    let group = Group::new(strategy, partition_counts, members, true);
    group.assignment(librdkafka::assign(&group))
}

/// Kafka's answer, or `None` where its sticky assignors throw or never return.
pub fn as_kafka(strategy: Strategy, partition_counts: &BTreeMap<Name, i32>, members: &Members) -> Option<Assignment> {
    run(strategy, &Group::new(strategy, partition_counts, members, false))
}

/// The answer without the steps that can make Kafka fail, which [`Group::mended`] lists.
pub fn mended(strategy: Strategy, partition_counts: &BTreeMap<Name, i32>, members: &Members) -> Assignment {
    run(strategy, &Group::new(strategy, partition_counts, members, true)).expect("no step that can fail is left")
}

fn run(strategy: Strategy, group: &Group) -> Option<Assignment> {
    let shares = match strategy {
        Strategy::Range => range::assign(group),
        Strategy::RoundRobin => round_robin::assign(group),
        Strategy::Sticky => sticky::assign(group, &Claims::new(group))?,
        Strategy::CooperativeSticky => cooperative_sticky::assign(group, &Claims::new(group))?,
    };
    Some(group.assignment(shares))
}
