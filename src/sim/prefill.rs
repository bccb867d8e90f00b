//! Writing the history that a topic has at time 0, a little in each step, so that it can be saved as it
//! grows and may be larger than memory.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::World;
use crate::app::write_value;
use crate::log::ChunkStore;
use crate::node::ClusterFact;
use crate::protocol::*;
use crate::scenario::TopicSpec;

const BYTES_PER_STEP: i64 = 256 * 1024;
// History is batched as a producer with Kafka's default batch.size and linger.ms would have.
const BATCH_BYTES: i64 = 16_384;
const LINGER_MS: Millis = 5;

/// Part of the workspace format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Prefilling {
    topic: Name,
    written: i64,
}

impl Prefilling {
    pub fn start(topic: &TopicSpec) -> Option<Self> {
        topic.prefill.as_ref().map(|_| Self { topic: topic.name.clone(), written: 0 })
    }
}

impl World {
    pub fn is_prefilling(&self) -> bool {
        !self.prefilling.is_empty()
    }

    /// The topic that is being filled, and how many records it has so far.
    pub fn prefill_progress(&self) -> Option<(&Name, i64)> {
        self.prefilling.front().map(|prefilling| (&prefilling.topic, prefilling.written))
    }

    pub(super) fn prefill(&mut self, store: &mut ChunkStore) {
        let Some(Prefilling { topic: name, written }) = self.prefilling.pop_front() else { return };
        let Some(topic) = self.topics.iter().find(|topic| topic.name == name).cloned() else { return };
        let Some(prefill) = &topic.prefill else { return };
        let limit = BATCH_BYTES.min(topic.config.segment_bytes).min(topic.config.max_message_bytes);
        let (mut key, mut value) = (Vec::new(), Vec::new());
        let mut open: BTreeMap<TopicPartition, (Timestamp, BatchBuilder)> = BTreeMap::new();
        let (mut n, mut bytes) = (written, 0);
        while n < prefill.records && bytes < BYTES_PER_STEP {
            let key = prefill.keys.write(n, &mut key).then_some(&key[..]);
            write_value("history", n, prefill.value_size, &mut value);
            let at = timestamp(
                (i128::from(prefill.over) * i128::from(n) / i128::from(prefill.records)) as Millis - prefill.over,
            );
            let index =
                key.map_or((n % i64::from(topic.partitions)) as i32, |key| partition_for_key(key, topic.partitions));
            let partition = TopicPartition::new(&name, index);
            let fits = open.get_mut(&partition).is_some_and(|(since, builder)| {
                at - *since < LINGER_MS && builder.try_push(limit, at, key, Some(&value))
            });
            if !fits {
                if let Some((_, full)) = open.remove(&partition) {
                    self.write_history(&partition, full, store);
                }
                let serial = self.leader_log(&partition).map_or(0, |log| log.end().offset);
                let mut builder = BatchBuilder::new(Identity { origin: 0, serial }, at);
                builder.try_push(limit, at, key, Some(&value));
                open.insert(partition, (at, builder));
            }
            bytes += BatchBuilder::upper_bound(key, Some(&value));
            n += 1;
        }
        for (partition, (_, builder)) in open {
            self.write_history(&partition, builder, store);
        }
        if n < prefill.records {
            self.prefilling.push_front(Prefilling { topic: name, written: n });
        }
    }

    fn write_history(&mut self, partition: &TopicPartition, builder: BatchBuilder, store: &mut ChunkStore) {
        let batch = builder.build(ProducerStamp::NONE);
        let base_offset = batch.identity.serial;
        let batch = batch.placed(base_offset, 0);
        for host in &mut self.brokers {
            host.broker.prefill(partition, batch.clone(), store);
        }
        let offset = batch.next_offset();
        self.observer.cluster(self.now, ClusterFact::Appended { partition: partition.clone(), batch });
        self.observer.cluster(self.now, ClusterFact::HighWatermark { partition: partition.clone(), offset });
    }
}
