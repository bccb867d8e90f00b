//! The client-side assignors: pure functions from members and partitions to an assignment.
//!
//! They follow Kafka 4.2.1's Java client, for dynamic members without racks. `sticky/general.rs` notes two departures.

mod claims;
mod cooperative_sticky;
mod group;
mod range;
mod round_robin;
mod sticky;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use self::claims::Claims;
use self::group::Group;
use crate::protocol::{Name, Strategy, Subscription, TopicPartition};

/// Every member's partitions, sorted, by member id.
pub type Assignment = BTreeMap<Name, Vec<TopicPartition>>;

/// What the group's leader computes in one round. `members` come in JoinGroup response order;
/// a subscribed topic that `partition_counts` lacks does not exist yet.
pub fn assign(
    strategy: Strategy,
    partition_counts: &BTreeMap<Name, i32>,
    members: &[(Name, Subscription)],
) -> Assignment {
    let group = Group::new(partition_counts, members);
    let owners = match strategy {
        Strategy::Range => range::assign(&group),
        Strategy::RoundRobin => round_robin::assign(&group),
        Strategy::Sticky => sticky::assign(&group, &Claims::new(&group)),
        Strategy::CooperativeSticky => cooperative_sticky::assign(&group, &Claims::new(&group)),
    };
    group.assignment(&owners)
}
