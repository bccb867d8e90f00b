//! What onlookers may see of the world. None of it changes anything.

use std::rc::Rc;

use super::World;
use crate::broker::{Broker, GroupDescription, TransactionMetadata};
use crate::controller::Controller;
use crate::log::{ChunkId, Log};
use crate::observe::Observer;
use crate::protocol::*;
use crate::scenario::{ClusterSpec, Scenario, TopicSpec};

impl World {
    pub fn now(&self) -> Millis {
        self.now
    }

    pub fn scenario(&self) -> &Rc<Scenario> {
        &self.scenario
    }

    pub fn cluster(&self) -> &Rc<ClusterSpec> {
        &self.cluster
    }

    /// The users' topics, oldest first.
    pub fn topics(&self) -> &[Rc<TopicSpec>] {
        &self.topics
    }

    pub fn partitions<'a>(
        &'a self,
        topic: &Name,
    ) -> impl Iterator<Item = (TopicPartition, &'a PartitionMetadata)> + use<'a> {
        let image = self.controller.image().topics.get(topic);
        image
            .into_iter()
            .flat_map(|image| (0..).map(|index| TopicPartition::new(&image.name, index)).zip(image.partitions.iter()))
    }

    pub fn metadata(&self, partition: &TopicPartition) -> Option<&PartitionMetadata> {
        self.controller.image().partition(partition)
    }

    pub fn broker(&self, id: BrokerId) -> &Broker {
        &self.brokers[id as usize - 1].broker
    }

    /// The [log that counts](Self::keeper). `None` until a new topic's leader has heard of it.
    pub fn leader_log(&self, partition: &TopicPartition) -> Option<&Log> {
        self.broker(self.keeper(partition)?).log(partition)
    }

    /// A group's partition of `__consumer_offsets`, and the broker that leads it or [`NO_LEADER`].
    pub fn coordinator_of(&self, group: &str) -> (TopicPartition, BrokerId) {
        self.controller.image().coordinator_of(group)
    }

    pub fn controller(&self) -> &Controller {
        &self.controller
    }

    pub fn is_coordinated(&self, group: &str) -> bool {
        let partition = self.coordinator_of(group).0;
        self.keeper(&partition).is_some_and(|id| self.broker(id).leads(&partition))
    }

    /// `None` too while it has no coordinator.
    pub fn describe_group(&self, group: &str) -> Option<GroupDescription<'_>> {
        self.broker(self.keeper(&self.coordinator_of(group).0)?).describe_group(group)
    }

    /// Those that some coordinator knows, in no order.
    pub fn groups(&self) -> impl Iterator<Item = &Name> {
        let known = (1..).zip(&self.brokers).flat_map(|(id, host)| host.broker.groups().map(move |group| (id, group)));
        known.filter(|(id, group)| self.keeper(&self.coordinator_of(group).0) == Some(*id)).map(|(_, group)| group)
    }

    pub(super) fn transaction_keeper(&self, id: &str) -> Option<BrokerId> {
        self.keeper(&self.controller.image().transaction_coordinator_of(id)?.0)
    }

    pub fn describe_transaction(&self, id: &str) -> Option<&TransactionMetadata> {
        self.broker(self.transaction_keeper(id)?).describe_transaction(id)
    }

    /// The partition and the segment's base offset that a chunk belongs to.
    pub fn segment_with(&self, chunk: ChunkId) -> Option<(&TopicPartition, Offset)> {
        let mut logs = self.brokers.iter().flat_map(|host| host.broker.logs());
        logs.find_map(|(partition, log)| Some((partition, log.segment_with(chunk)?)))
    }

    pub fn observer(&self) -> &Observer {
        &self.observer
    }

    /// Bytes of records that have not reached a log: in producers' buffers, or on their way.
    pub fn buffered_bytes(&self) -> i64 {
        self.buffered_bytes + self.network.unacknowledged_bytes
    }
}
