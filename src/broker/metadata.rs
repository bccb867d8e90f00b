//! What a broker knows of the cluster: taking it from the controller, and answering Metadata requests.

use std::rc::Rc;

use super::partition::Partition;
use super::{Broker, Work};
use crate::log::Log;
use crate::node::{Cx, TopicImage};
use crate::protocol::*;

impl Broker {
    /// Takes on the replicas that are placed here. `open` finds the log of one that is new to this process.
    pub fn apply_metadata(&mut self, topic: Rc<TopicImage>, mut open: impl FnMut(&TopicPartition) -> Log) {
        for (index, metadata) in (0..).zip(topic.partitions.iter()) {
            let partition = TopicPartition::new(&topic.name, index);
            if let Some(replica) = self.partitions.get_mut(&partition) {
                replica.topic = topic.clone();
            } else if metadata.replicas.contains(&self.id) {
                self.partitions.insert(partition.clone(), Partition::new(topic.clone(), index, open(&partition)));
                if metadata.leader != self.id {
                    self.fetchers.entry(metadata.leader).or_default().changed.push(partition);
                } else if &*topic.name == OFFSETS_TOPIC {
                    self.work.push_back(Work::LoadGroups(partition, 0));
                }
            }
        }
        self.topics.insert(topic.name.clone(), topic);
    }

    /// Starts fetching from every leader that it is not fetching from yet.
    pub fn follow(&mut self, cx: &mut Cx) {
        for leader in self.fetchers.keys().copied().collect::<Vec<_>>() {
            self.fetch_from_leader(leader, cx);
        }
    }

    pub(super) fn metadata(&self, mut topics: Vec<Name>, all: bool) -> Response {
        if all {
            topics.extend(self.topics.keys().cloned());
        }
        let describe = |name: Name| {
            let partitions = self.topics.get(&name).map(|topic| topic.partitions.clone());
            (name, partitions)
        };
        Response::Metadata(topics.into_iter().map(describe).collect())
    }

    /// The partition of `__consumer_offsets` that a group hashes to, and its leader.
    pub fn coordinator_of(&self, group: &str) -> (TopicPartition, BrokerId) {
        let topic = &self.topics[OFFSETS_TOPIC];
        let index = partition_for_group(group, topic.partitions.len() as i32);
        (TopicPartition::new(&topic.name, index), topic.partitions[index as usize].leader)
    }
}
