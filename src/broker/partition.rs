//! One replica of a partition, and on its leader the high watermark and those who wait for it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use super::Broker;
use super::group::Completion;
use super::producer_state::ProducerState;
use crate::log::{ChunkStore, Log};
use crate::node::{ClusterFact, Connection, Cx, TopicImage};
use crate::protocol::*;

#[derive(Clone, Debug)]
pub(super) struct Partition {
    pub topic: Rc<TopicImage>,
    index: usize,
    pub log: Log,
    pub producers: ProducerState,
    /// Each follower's log end, known from the offset of its latest fetch.
    pub follower_ends: BTreeMap<BrokerId, Offset>,
    /// Connections whose fetch session has this partition.
    pub watchers: BTreeSet<Connection>,
    /// Who goes on once the high watermark reaches an offset, lowest first.
    pub waiting: VecDeque<(Offset, Waiter)>,
}

#[derive(Clone, Debug)]
pub(super) enum Waiter {
    Produce(Connection),
    Group(Name, Completion),
}

impl Partition {
    pub fn new(topic: Rc<TopicImage>, index: i32, log: Log) -> Self {
        Self {
            topic,
            index: index as usize,
            log,
            producers: ProducerState::default(),
            follower_ends: BTreeMap::new(),
            watchers: BTreeSet::new(),
            waiting: VecDeque::new(),
        }
    }

    pub fn metadata(&self) -> &PartitionMetadata {
        &self.topic.partitions[self.index]
    }

    pub fn append(&mut self, batch: Batch, store: &mut ChunkStore) {
        self.producers.record(&batch);
        self.log.append(batch, &self.topic.config, store);
    }

    /// The lowest log end in the ISR.
    fn replicated_to(&self) -> Offset {
        let metadata = self.metadata();
        let followers = metadata.isr.iter().filter(|broker| **broker != metadata.leader);
        followers
            .map(|broker| self.follower_ends.get(broker).copied().unwrap_or(0))
            .fold(self.log.end().offset, i64::min)
    }
}

impl Broker {
    /// Gives a batch its offsets and appends it. A retry of a stored batch gets its old offset instead.
    /// The caller queues its waiter and then calls [`Broker::advance_high_watermark`].
    pub(super) fn append_as_leader(
        &mut self,
        partition: &TopicPartition,
        batch: Batch,
        cx: &mut Cx,
        store: &mut ChunkStore,
    ) -> Result<Offset, ErrorCode> {
        let replica = self.led(partition)?;
        if batch.size() > replica.topic.config.max_message_bytes {
            return Err(ErrorCode::MessageTooLarge);
        }
        if batch.size() > replica.topic.config.segment_bytes {
            return Err(ErrorCode::RecordListTooLarge);
        }
        if let Some(original) = replica.producers.check(&batch)? {
            return Ok(original);
        }
        let base_offset = replica.log.end().offset;
        let batch = batch.placed(base_offset, replica.metadata().leader_epoch);
        cx.note(ClusterFact::Appended { partition: partition.clone(), batch: batch.clone() });
        self.replica(partition).append(batch, store);
        self.wake_fetches(partition, true);
        Ok(base_offset)
    }

    pub(super) fn await_high_watermark(&mut self, partition: &TopicPartition, offset: Offset, waiter: Waiter) {
        let waiting = &mut self.replica(partition).waiting;
        waiting.insert(waiting.partition_point(|(earlier, _)| *earlier <= offset), (offset, waiter));
    }

    pub(super) fn advance_high_watermark(&mut self, partition: &TopicPartition, cx: &mut Cx, store: &mut ChunkStore) {
        let replica = self.replica(partition);
        let moved = replica.log.raise_high_watermark(replica.replicated_to());
        let offset = replica.log.high_watermark().offset;
        if moved {
            cx.note(ClusterFact::HighWatermark { partition: partition.clone(), offset });
            self.wake_fetches(partition, false);
        }
        while let Some((_, waiter)) = self.replica(partition).waiting.pop_front_if(|(needed, _)| *needed <= offset) {
            match waiter {
                Waiter::Produce(connection) => self.produce_replicated(connection, cx),
                Waiter::Group(group, completion) => self.complete_group_write(group, completion, Ok(()), cx, store),
            }
        }
    }

    pub(super) fn replica(&mut self, partition: &TopicPartition) -> &mut Partition {
        self.partitions.get_mut(partition).expect("the caller has checked that this broker holds the partition")
    }
}
