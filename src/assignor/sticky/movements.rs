//! The partitions that balancing has moved, kept so that two members do not swap partitions of one topic.

use std::collections::BTreeMap;

use crate::assignor::group::{Group, Member, Partition, Topic};
use crate::protocol::{TopicPartition, hash_map_bucket, java_hash_code};

/// A topic's first partition, the member that had a partition before balancing, and the one that has it now.
type Route = (Partition, Member, Member);

pub struct Movements {
    /// Each partition's owner before balancing.
    origins: Vec<Member>,
    /// Java hash sets: the partitions in the order they came, and the most there have been.
    routes: BTreeMap<Route, (Vec<Partition>, usize)>,
}

impl Movements {
    pub fn new(origins: Vec<Member>) -> Self {
        Self { origins, routes: BTreeMap::new() }
    }

    pub fn note(&mut self, topic: &Topic, partition: Partition, from: Member, to: Member) {
        let (topic, origin) = (topic.partitions.start, self.origins[partition]);
        if let Some((moved, peak)) = self.routes.get_mut(&(topic, origin, from)) {
            moved.retain(|&other| other != partition);
            if moved.is_empty() {
                *peak = 0;
            }
        }
        if to != origin {
            let (moved, peak) = self.routes.entry((topic, origin, to)).or_default();
            moved.push(partition);
            *peak = moved.len().max(*peak);
        }
    }

    /// A partition that went from `taker` to where `partition` began. Kafka gives that one back instead, even when
    /// doing so does not even the load.
    pub fn reverse(&self, group: &Group, topic: &Topic, partition: Partition, taker: Member) -> Option<Partition> {
        let (moved, peak) = self.routes.get(&(topic.partitions.start, taker, self.origins[partition]))?;
        moved.iter().copied().min_by_key(|&other| hash_map_bucket(hash_code(&group.partitions[other]), *peak))
    }
}

fn hash_code(TopicPartition { topic, partition }: &TopicPartition) -> i32 {
    partition.wrapping_add(31).wrapping_mul(31).wrapping_add(java_hash_code(topic))
}
