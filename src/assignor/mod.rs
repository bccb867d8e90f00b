//! The client-side assignors: pure functions from members and partitions to an assignment.

use std::collections::BTreeMap;

use crate::protocol::{Name, Strategy, Subscription, TopicPartition};

/// Every member's partitions, sorted, by member id.
pub type Assignment = BTreeMap<Name, Vec<TopicPartition>>;

/// What the group's leader computes in one round. `members` come in JoinGroup response order;
/// a subscribed topic that `partition_counts` lacks does not exist yet.
pub fn assign(strategy: Strategy, partition_counts: &BTreeMap<Name, i32>, members: &[(Name, Subscription)]) -> Assignment {
    todo!()
}
