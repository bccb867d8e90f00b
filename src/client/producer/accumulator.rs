//! The record accumulator: a queue of batches per partition, paid for out of `buffer.memory`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use super::ProducerRecord;
use crate::config::ProducerConfig;
use crate::protocol::*;

#[derive(Clone, Debug)]
pub(super) struct Accumulator {
    origin: u32,
    pub queues: BTreeMap<TopicPartition, Queue>,
    /// Bytes of `buffer.memory` in use. A batch takes its full size when it is opened.
    reserved: i64,
    pub records: i64,
    pub bytes: i64,
    /// Since the sender last looked.
    pub news: News,
}

/// What has happened to the queues, from the least to the most that it could mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum News {
    #[default]
    None,
    /// Batches were opened at the front of their queues, the first at this time, and have room left.
    Lingering(Reverse<Millis>),
    Other,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Queue {
    /// In the order of their records, retries included.
    pub waiting: VecDeque<ProducerBatch>,
    pub in_flight: VecDeque<ProducerBatch>,
    next_serial: i64,
    /// The producer epoch in use here, and the next sequence in it.
    pub sequence: Option<ProducerStamp>,
    /// A batch was refused for good, so the sequences after it will never be accepted.
    pub needs_new_epoch: bool,
    /// The serial number after the last record that has been acknowledged.
    pub acked_to: i64,
    /// Where its last batch went.
    pub sent_to: Option<BrokerId>,
    /// A guess at the size of the next batch.
    pub last_size: i64,
}

#[derive(Clone, Debug)]
pub(super) struct ProducerBatch {
    body: Body,
    pub serial: i64,
    capacity: i64,
    pub created: Millis,
    pub failures: i64,
    pub retry_at: Option<Millis>,
}

#[derive(Clone, Debug)]
enum Body {
    Open(BatchBuilder),
    /// It has been sent, so its records are fixed.
    Closed(Batch),
}

impl ProducerBatch {
    pub fn count(&self) -> i64 {
        match &self.body {
            Body::Open(builder) => builder.count(),
            Body::Closed(batch) => batch.count(),
        }
    }

    pub fn size(&self) -> i64 {
        match &self.body {
            Body::Open(builder) => builder.size(),
            Body::Closed(batch) => batch.size(),
        }
    }

    pub fn is_full(&self) -> bool {
        self.sent().is_some() || self.size() >= self.capacity
    }

    /// What was sent, if it has been.
    pub fn sent(&self) -> Option<&Batch> {
        match &self.body {
            Body::Open(_) => None,
            Body::Closed(batch) => Some(batch),
        }
    }

    pub fn closed(self, stamp: ProducerStamp) -> Self {
        let batch = match self.body {
            Body::Open(builder) => builder.build(stamp),
            Body::Closed(batch) => batch.stamped(stamp),
        };
        Self { body: Body::Closed(batch), ..self }
    }

    /// For one that is closed.
    pub fn transactional(self) -> Self {
        match self.body {
            Body::Closed(batch) if !batch.is_transactional() => {
                Self { body: Body::Closed(batch.transactional()), ..self }
            }
            _ => self,
        }
    }
}

impl Queue {
    /// Puts a batch back among the waiting ones, in its old place.
    pub fn requeue(&mut self, batch: ProducerBatch) {
        self.waiting.insert(self.waiting.partition_point(|other| other.serial < batch.serial), batch);
    }
}

impl Accumulator {
    pub fn new(origin: u32) -> Self {
        Self { origin, queues: BTreeMap::new(), reserved: 0, records: 0, bytes: 0, news: News::None }
    }

    /// Returns the bytes that the record added.
    pub fn append(
        &mut self,
        partition: TopicPartition,
        record: ProducerRecord,
        config: &ProducerConfig,
        now: Millis,
    ) -> Result<i64, Exception> {
        let (fields, headers) = ([record.key, record.value], record.headers);
        let queue = self.queues.entry(partition).or_default();
        let mut added = 0;
        if let Some(ProducerBatch { body: Body::Open(builder), capacity, .. }) = queue.waiting.back_mut() {
            let before = builder.size();
            builder.try_push_with(*capacity, timestamp(now), fields, headers);
            added = builder.size() - before;
            if builder.size() >= *capacity {
                self.news = News::Other;
            }
        }
        if added == 0 {
            let capacity = config.batch_size.max(record.upper_bound());
            if capacity > config.buffer_memory {
                return Err(Exception::ILLEGAL_ARGUMENT);
            }
            if capacity > config.buffer_memory - self.reserved {
                return Err(Exception::BUFFER_EXHAUSTED);
            }
            self.reserved += capacity;
            let serial = queue.next_serial;
            let mut builder = BatchBuilder::new(Identity { origin: self.origin, serial }, timestamp(now));
            builder.reserve(capacity.min(queue.last_size * 5 / 4));
            builder.try_push_with(capacity, timestamp(now), fields, headers);
            added = builder.size();
            let lingers = queue.waiting.is_empty() && added < capacity;
            self.news = self.news.max(if lingers { News::Lingering(Reverse(now)) } else { News::Other });
            let body = Body::Open(builder);
            queue.waiting.push_back(ProducerBatch {
                body,
                serial,
                capacity,
                created: now,
                failures: 0,
                retry_at: None,
            });
        }
        queue.next_serial += 1;
        self.records += 1;
        self.bytes += added;
        Ok(added)
    }

    /// Queues the halves of a batch that the broker found too large. As in Kafka they keep their sequences,
    /// and take nothing from `buffer.memory`.
    pub fn split(&mut self, partition: &TopicPartition, whole: &ProducerBatch) {
        let Some(sent) = whole.sent() else { return };
        self.release(whole);
        let records: Vec<_> = sent.records_with_headers().collect();
        let mut skipped = 0;
        for half in records.chunks(records.len().div_ceil(2)) {
            let serial = whole.serial + skipped;
            let mut builder = BatchBuilder::new(Identity { origin: self.origin, serial }, half[0].0.timestamp);
            for (record, headers) in half {
                builder.try_push_with(i64::MAX, record.timestamp, [record.key, record.value], *headers);
            }
            let stamp = match sent.stamp() {
                ProducerStamp::NONE => ProducerStamp::NONE,
                stamp => ProducerStamp { base_sequence: stamp.next_sequence(skipped), ..stamp },
            };
            skipped += builder.count();
            self.records += builder.count();
            self.bytes += builder.size();
            let (body, created) = (Body::Closed(builder.build(stamp)), whole.created);
            let half = ProducerBatch { body, serial, capacity: 0, created, failures: 0, retry_at: None };
            self.queue(partition).requeue(half);
        }
    }

    /// The batch has been acknowledged or given up.
    pub fn release(&mut self, batch: &ProducerBatch) {
        self.news = News::Other;
        self.reserved -= batch.capacity;
        self.records -= batch.count();
        self.bytes -= batch.size();
    }

    pub fn is_empty(&self) -> bool {
        self.records == 0
    }

    pub fn queue(&mut self, partition: &TopicPartition) -> &mut Queue {
        self.news = News::Other;
        self.queues.get_mut(partition).expect("a queue outlives its batches")
    }

    pub fn waiting(&self, partition: &TopicPartition) -> Option<&VecDeque<ProducerBatch>> {
        self.queues.get(partition).map(|queue| &queue.waiting)
    }
}
