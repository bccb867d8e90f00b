//! The producer: `send()` picks a partition and adds the record to a batch; the sender ships batches
//! when they are full or have lingered, and retries them.

mod accumulator;
mod partitioner;
mod sender;
mod transaction;

use std::collections::BTreeMap;

use accumulator::{Accumulator, ProducerBatch};
use partitioner::StickyPartitioner;
pub use transaction::Failure;
use transaction::Transaction;

use super::Bootstrap;
use super::metadata::Metadata;
use super::network::Network;
use crate::config::ProducerConfig;
use crate::node::{ClientFact, Connection, Cx, Input, earliest};
use crate::protocol::*;

#[derive(Clone, Copy, Debug)]
pub struct ProducerRecord<'a> {
    pub topic: &'a Name,
    pub partition: Option<i32>,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
    pub headers: Headers<'a>,
}

impl ProducerRecord<'_> {
    /// The client's pessimistic guess at a batch that holds only this record.
    fn upper_bound(self) -> i64 {
        BatchBuilder::upper_bound(self.key, self.value) + (self.headers.0.len() - Headers::NONE.0.len()) as i64
    }
}

#[derive(Clone, Debug)]
enum Call {
    Metadata,
    InitProducerId,
    Transaction,
    Produce(Vec<(TopicPartition, i64)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ProducerId {
    NotIdempotent,
    /// To be asked for from this time on.
    Needed(Millis),
    Requested,
    Held {
        id: i64,
        epoch: i16,
    },
}

#[derive(Clone, Debug)]
pub struct Producer {
    config: ProducerConfig,
    network: Network<Call>,
    metadata: Metadata,
    accumulator: Accumulator,
    partitioners: BTreeMap<Name, StickyPartitioner>,
    producer_id: ProducerId,
    /// Set while `send()` is blocked: when `max.block.ms` runs out.
    blocked_until: Option<Millis>,
    /// `flush()` or `close()` is waiting for it, so nothing lingers.
    flushing: bool,
    transaction: Option<Transaction>,
    /// When a batch will next have lingered, backed off or expired.
    next_check: Option<Millis>,
    /// Where each broker's last request stopped, so that a full request starves no partition.
    drained_to: BTreeMap<BrokerId, TopicPartition>,
}

impl Producer {
    pub fn new(config: ProducerConfig, bootstrap: Bootstrap) -> Self {
        Self {
            network: Network::new(bootstrap, &config.client),
            metadata: Metadata::new(true),
            accumulator: Accumulator::new(bootstrap.process),
            partitioners: BTreeMap::new(),
            producer_id: match config.transactional_id {
                Some(_) => ProducerId::Requested,
                None if config.enable_idempotence => ProducerId::Needed(0),
                None => ProducerId::NotIdempotent,
            },
            blocked_until: None,
            flushing: false,
            transaction: config.transactional_id.clone().map(Transaction::new),
            next_check: None,
            drained_to: BTreeMap::new(),
            config,
        }
    }

    /// Returns the record's partition.
    /// `None` while the call is blocked, on metadata or on buffer space: the application must offer the
    /// same record again after the next input.
    pub fn send(&mut self, record: ProducerRecord, cx: &mut Cx) -> Option<Result<i32, Exception>> {
        let result = self.append(record, cx);
        if let Err(exception) = result {
            let until = cx.now.saturating_add(self.config.max_block_ms);
            if exception.is_timeout() && cx.now < *self.blocked_until.get_or_insert(until) {
                return None;
            }
            cx.note(ClientFact::SendFailed { count: 1, exception });
        }
        if let Some(transaction) = &mut self.transaction {
            match result {
                Ok(_) => transaction.add_record(),
                Err(exception) => transaction.fail(exception),
            }
        }
        self.blocked_until = None;
        Some(result)
    }

    /// The error is what `send()` would fail with if it stopped waiting now.
    fn append(&mut self, record: ProducerRecord, cx: &mut Cx) -> Result<i32, Exception> {
        let partitions = self.metadata.partitions(record.topic).map_or(&[][..], |partitions| partitions);
        let count = partitions.len() as i32;
        if record.partition.unwrap_or(0) >= count {
            self.metadata.want(record.topic, cx.now);
            self.metadata.request_update();
            return Err(if self.metadata.is_unauthorized() {
                ErrorCode::TopicAuthorizationFailed.into()
            } else {
                Exception::TIMEOUT
            });
        }
        if record.upper_bound() > self.config.max_request_size.min(self.config.buffer_memory) {
            return Err(Exception::RECORD_TOO_LARGE);
        }
        if self.config.queue_buffering_max_messages.is_some_and(|most| self.buffered().0 >= most) {
            return Err(Exception::QUEUE_FULL);
        }
        if let Some(partition) = record.partition.or_else(|| self.config.partitioner.partition(record.key, count)) {
            return self
                .accumulator
                .append(TopicPartition::new(record.topic, partition), record, &self.config, cx.now)
                .map(|_| partition);
        }
        let sticky = self.partitioners.entry(record.topic.clone()).or_default();
        let partition = sticky.choose(record.topic, partitions, &self.accumulator, &self.config, cx);
        let index = partition.partition;
        sticky.produced(self.accumulator.append(partition, record, &self.config, cx.now)?);
        Ok(index)
    }

    /// Takes an input. Call [`Producer::run_sender`] afterwards, once the application has had its turn.
    pub fn handle(&mut self, input: Input, cx: &mut Cx) {
        self.network.handle(input, cx);
        while self.network.next_lost().is_some() {
            self.metadata.request_update();
        }
        while let Some((call, response)) = self.network.next_finished() {
            match (call, response) {
                (Call::Metadata, response) => {
                    self.metadata.update(response, &mut self.network, &self.config.client, cx)
                }
                (Call::InitProducerId, Response::Producer(ProducerEpoch { id, epoch })) => {
                    self.producer_id = ProducerId::Held { id, epoch };
                }
                (Call::Transaction, response) => self.transaction_answered(response, cx),
                (Call::InitProducerId, response) => {
                    if let Response::Error(error @ ErrorCode::ClusterAuthorizationFailed) = response {
                        self.fail_unsent(error.into(), cx);
                    }
                    self.producer_id = ProducerId::Needed(cx.now.saturating_add(
                        self.config.client.retry_backoff_ms.min(self.config.client.retry_backoff_max_ms),
                    ));
                }
                (Call::Produce(sent), response) => self.produce_answered(sent, response, cx),
            }
        }
    }

    /// Stops lingering, until it [`is_flushed`](Producer::is_flushed).
    pub fn flush(&mut self) {
        self.flushing = true;
        self.blocked_until = None;
    }

    pub fn is_flushed(&self) -> bool {
        self.accumulator.is_empty()
    }

    pub fn is_blocked(&self) -> bool {
        self.blocked_until.is_some()
    }

    pub fn connections(&self) -> impl Iterator<Item = Connection> {
        self.network.connections()
    }

    pub fn disconnect(&mut self, cx: &mut Cx) {
        self.network.disconnect_all(cx);
    }

    /// The records that are not acknowledged yet, and their bytes.
    pub fn buffered(&self) -> (i64, i64) {
        (self.accumulator.records, self.accumulator.bytes)
    }

    pub fn deadline(&self, now: Millis) -> Option<Millis> {
        let needs_id = if let ProducerId::Needed(at) = self.producer_id { Some(at) } else { None };
        let retry = self.transaction.as_ref().and_then(|transaction| transaction.deadline(now));
        earliest([
            self.network.deadline(),
            self.metadata.deadline(),
            self.next_check,
            self.blocked_until,
            needs_id,
            retry,
        ])
    }

    fn fail(&mut self, batch: &ProducerBatch, exception: Exception, cx: &mut Cx) {
        cx.note(ClientFact::SendFailed { count: batch.count(), exception });
        self.accumulator.release(batch);
        self.transaction.iter_mut().for_each(|transaction| transaction.fail(exception));
    }

    fn fail_unsent(&mut self, exception: Exception, cx: &mut Cx) {
        let mut unsent = Vec::new();
        for queue in self.accumulator.queues.values_mut() {
            let sent = queue.waiting.partition_point(|batch| batch.sent().is_some());
            unsent.extend(queue.waiting.drain(sent..));
        }
        unsent.iter().for_each(|batch| self.fail(batch, exception, cx));
    }
}
