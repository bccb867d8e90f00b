//! Sticky assignment when subscriptions differ: place what has no owner, then move partitions while that evens the load.

use crate::assignor::claims::Claims;
use crate::assignor::group::{Group, Member, Owners, Partition, Topic};
use crate::protocol::{TopicPartition, java_hash_code};

pub fn assign(group: &Group, claims: &Claims) -> Owners {
    // Topics with the fewest subscribers have the least choice, so they go first.
    let mut topics: Vec<&Topic> = group.topics.iter().collect();
    topics.sort_by_key(|topic| topic.subscribers.len());
    let all: Vec<(&Topic, Partition)> =
        topics.iter().flat_map(|&topic| topic.partitions.clone().map(move |partition| (topic, partition))).collect();

    let mut plan =
        Plan { group, owners: vec![None; all.len()], origins: Owners::new(), loads: vec![0; group.members.len()] };
    let mut unowned = Vec::new();
    let mut revocation_required = false;
    for &(topic, partition) in &all {
        match claims.owners[partition] {
            Some(member) if topic.has_subscriber(member) => plan.give(partition, member),
            unsubscribed => {
                revocation_required |= unsubscribed.is_some();
                unowned.push((topic, partition));
            }
        }
    }
    for &(topic, partition) in &unowned {
        plan.give(partition, plan.least_loaded(topic));
    }
    plan.origins = plan.owners.clone();

    // Moving only what was just placed disturbs nobody, which is worth a try unless someone must revoke anyway.
    if !revocation_required {
        while plan.sweep(&unowned, claims) {}
    }
    while plan.sweep(&all, claims) {}
    plan.owners
}

struct Plan<'a> {
    group: &'a Group<'a>,
    owners: Owners,
    /// The owners before any sweep.
    origins: Owners,
    /// How many partitions each member has.
    loads: Vec<usize>,
}

impl Plan<'_> {
    fn give(&mut self, partition: Partition, member: Member) {
        if let Some(old) = self.owners[partition].replace(member) {
            self.loads[old] -= 1;
        }
        self.loads[member] += 1;
    }

    /// Ties go to the lowest member id.
    fn least_loaded(&self, topic: &Topic) -> Member {
        topic.subscribers.iter().copied().min_by_key(|&member| self.loads[member]).unwrap_or_default()
    }

    /// Tells whether anything moved. Each move lowers the sum of the squared loads, so sweeping comes to an end.
    fn sweep(&mut self, partitions: &[(&Topic, Partition)], claims: &Claims) -> bool {
        let mut moved = false;
        for &(topic, partition) in partitions {
            let Some(owner) = self.owners[partition] else { continue };
            // Unlike Kafka, never return a partition to a previous owner that has since unsubscribed.
            let previous = claims.previous_owners[partition].filter(|&member| topic.has_subscriber(member));
            let mut takers = previous.into_iter().chain([self.least_loaded(topic)]);
            if let Some(taker) = takers.find(|&member| self.loads[member] + 1 < self.loads[owner]) {
                self.give(self.opposite_move(topic, partition, taker).unwrap_or(partition), taker);
                moved = true;
            }
        }
        moved
    }

    /// A partition that went from `taker` to where `partition` began. Giving it back spares the two members a swap.
    ///
    /// Kafka gives it back even when that does not even the load. We make the plain move then, so that sweeps end.
    fn opposite_move(&self, topic: &Topic, partition: Partition, taker: Member) -> Option<Partition> {
        let origin = self.origins[partition].filter(|&origin| self.loads[taker] + 1 < self.loads[origin])?;
        let went = |&other: &Partition| self.origins[other] == Some(taker) && self.owners[other] == Some(origin);
        topic.partitions.clone().filter(went).min_by_key(|&other| hash_set_bucket(&self.group.partitions[other]))
    }
}

/// Where a small Java `HashSet` keeps a `TopicPartition`. Kafka takes the first of such a set.
fn hash_set_bucket(TopicPartition { topic, partition }: &TopicPartition) -> u32 {
    let hash = partition.wrapping_add(31).wrapping_mul(31).wrapping_add(java_hash_code(topic)).cast_unsigned();
    (hash ^ (hash >> 16)) % 16
}
