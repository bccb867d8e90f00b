//! The sender thread: which batches go when, their sequence numbers, and what follows an error.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::accumulator::{News, ProducerBatch, Queue};
use super::transaction::Transaction;
use super::{Call, Producer, ProducerId};
use crate::client::backoff;
use crate::client::network::Route;
use crate::config::Library;
use crate::node::{ClientFact, Cx, earliest};
use crate::protocol::*;

impl Producer {
    pub fn run_sender(&mut self, cx: &mut Cx) {
        self.metadata.refresh_if_due(&mut self.network, Call::Metadata, &self.config.client, cx);
        if matches!(self.producer_id, ProducerId::Needed(at) if at <= cx.now) {
            self.producer_id = ProducerId::Requested;
            let (route, timeout) = (self.network.least_loaded(cx), self.config.client.request_timeout_ms);
            self.network.send(route, Request::InitProducerId, Call::InitProducerId, timeout, cx);
        }
        let buffered = self.buffered();
        if self.next_check.is_some_and(|at| at <= cx.now) {
            self.expire_batches(cx);
        }
        while self.send_round(cx) {}
        self.flushing &= !self.is_flushed();
        self.run_transaction(cx);
        // Space was freed without a response (acks=0, or expiry), so nothing else would wake a blocked send().
        if self.is_blocked() && self.buffered() != buffered {
            self.next_check = Some(cx.now);
        }
    }

    /// `delivery.timeout.ms` also ends batches in flight, so a timeout does not prove a write was lost.
    fn expire_batches(&mut self, cx: &mut Cx) {
        let born_by = cx.now - self.config.delivery_timeout_ms;
        let mut expired = Vec::new();
        for queue in self.accumulator.queues.values_mut() {
            for batches in [&mut queue.in_flight, &mut queue.waiting] {
                expired.extend(std::iter::from_fn(|| batches.pop_front_if(|batch| batch.created <= born_by)));
            }
        }
        for batch in expired {
            self.fail(&batch, Exception::TIMEOUT, cx);
        }
    }

    /// Sends one request to each broker that has a sendable partition. Says whether there was any.
    fn send_round(&mut self, cx: &mut Cx) -> bool {
        let hurry = self.flushing || self.is_blocked() || self.transaction.as_ref().is_some_and(Transaction::is_ending);
        let (news, linger) = (std::mem::take(&mut self.accumulator.news), self.config.linger_ms);
        // Most turns only add records to batches that go on lingering, and then the queues need no looking through.
        if let News::Lingering(Reverse(since)) = news {
            self.next_check = earliest([self.next_check, Some(since + linger.min(self.config.delivery_timeout_ms))]);
        }
        if !hurry && news != News::Other && self.next_check.is_none_or(|at| at > cx.now) {
            return false;
        }
        let mut ready = BTreeSet::new();
        let mut next_check = None;
        for (partition, queue) in &self.accumulator.queues {
            let oldest = earliest([queue.in_flight.front(), queue.waiting.front()].map(|batch| Some(batch?.created)));
            next_check = earliest([next_check, oldest.map(|created| created + self.config.delivery_timeout_ms)]);
            let Some(first) = queue.waiting.front() else { continue };
            let full = hurry || queue.waiting.len() > 1 || first.is_full();
            let due = first.retry_at.unwrap_or(if full {
                cx.now
            } else {
                first.created.saturating_add(self.config.linger_ms)
            });
            if due > cx.now {
                next_check = earliest([next_check, Some(due)]);
                continue;
            }
            // Whatever holds it back may end without a change to the queues.
            self.accumulator.news = News::Other;
            if self.may_drain(partition, queue, cx.now) {
                match self.metadata.leader(partition) {
                    Some(leader) => _ = ready.insert(leader),
                    None => self.metadata.request_update(),
                }
            }
        }
        let reconnects = ready.iter().filter_map(|broker| self.network.reconnects_at(*broker, cx.now));
        self.next_check = earliest([reconnects.min(), next_check]);
        let limit = self.config.max_in_flight_requests_per_connection;
        ready.retain(|broker| {
            self.network.is_ready(*broker, cx) && (self.network.in_flight(Route::Broker(*broker)) as i64) < limit
        });
        for broker in &ready {
            self.drain(*broker, cx);
        }
        !ready.is_empty()
    }

    fn may_drain(&self, partition: &TopicPartition, queue: &Queue, now: Millis) -> bool {
        let Some(first) = queue.waiting.front().filter(|first| first.retry_at.is_none_or(|at| at <= now)) else {
            return false;
        };
        // A new leader could be sent the next batch first. Java prevents that if one request is allowed at a time,
        // and librdkafka with idempotence too.
        let awaits_old_leader = self.config.client.library == Library::Librdkafka
            && self.config.enable_idempotence
            && queue.sent_to != self.metadata.leader(partition);
        if (self.config.max_in_flight_requests_per_connection == 1 || awaits_old_leader) && !queue.in_flight.is_empty()
        {
            return false;
        }
        match self.producer_id {
            ProducerId::NotIdempotent => true,
            ProducerId::Needed(_) | ProducerId::Requested => false,
            // Retries go one at a time and in order, and a new epoch waits for the old one's answers.
            ProducerId::Held { .. } => {
                !(queue.needs_new_epoch || first.sent().is_some())
                    || queue.in_flight.iter().all(|other| !queue.needs_new_epoch && other.serial > first.serial)
            }
        }
    }

    /// One sendable partition takes along the oldest batch of the broker's others, lingering or not.
    fn drain(&mut self, broker: BrokerId, cx: &mut Cx) {
        let eligible = |(partition, queue): &(&TopicPartition, &Queue)| {
            self.may_drain(partition, queue, cx.now) && self.metadata.leader(partition) == Some(broker)
        };
        let mut partitions: Vec<_> =
            self.accumulator.queues.iter().filter(eligible).map(|(name, _)| name.clone()).collect();
        let resume = partitions.partition_point(|partition| Some(partition) <= self.drained_to.get(&broker));
        partitions.rotate_left(resume);

        let mut batches: Vec<(TopicPartition, Batch)> = Vec::new();
        let mut size = 0;
        for partition in partitions {
            let queue = self.accumulator.queue(&partition);
            queue.last_size = queue.waiting[0].size();
            size += queue.last_size;
            if size > self.config.max_request_size && !batches.is_empty() {
                break;
            }
            let Some(batch) = take_sequenced(queue, &mut self.producer_id) else { continue };
            let batch = if self.transaction.is_some() { batch.transactional() } else { batch };
            cx.note(ClientFact::ProduceSent { partition: partition.clone(), count: batch.count() });
            batches.extend(batch.sent().map(|sent| (partition.clone(), sent.clone())));
            queue.in_flight.insert(queue.in_flight.partition_point(|other| other.serial < batch.serial), batch);
            queue.sent_to = Some(broker);
            self.drained_to.insert(broker, partition);
        }

        let sent: Vec<_> =
            batches.iter().map(|(partition, batch)| (partition.clone(), batch.identity.serial)).collect();
        let (acks, transactional_id) = (self.config.acks, self.config.transactional_id.clone());
        let (route, request) = (Route::Broker(broker), Request::Produce { acks, transactional_id, batches });
        if self.config.acks == Acks::None {
            self.network.send_unanswered(route, request, cx);
            sent.into_iter().for_each(|(partition, serial)| self.complete(partition, serial, Ok(None), cx));
        } else {
            self.network.send(route, request, Call::Produce(sent), self.config.client.request_timeout_ms, cx);
        }
    }

    pub(super) fn produce_answered(&mut self, sent: Vec<(TopicPartition, i64)>, response: Response, cx: &mut Cx) {
        let (results, error): (BTreeMap<_, _>, _) = match response {
            Response::Produce(results) => (results.into_iter().collect(), ErrorCode::UnknownServerError),
            Response::Error(error) => (BTreeMap::new(), error),
            _ => (BTreeMap::new(), ErrorCode::UnknownServerError),
        };
        for (partition, serial) in sent {
            let result = results.get(&partition).copied().unwrap_or(Err(error));
            self.complete(partition, serial, result.map(Some), cx);
        }
    }

    fn complete(
        &mut self,
        partition: TopicPartition,
        serial: i64,
        result: Result<Option<Offset>, ErrorCode>,
        cx: &mut Cx,
    ) {
        let queue = self.accumulator.queue(&partition);
        let index = queue.in_flight.iter().position(|batch| batch.serial == serial);
        // It is gone if it expired while in flight.
        let Some(mut batch) = index.and_then(|index| queue.in_flight.remove(index)) else { return };
        let error = match result {
            Ok(base_offset) => {
                queue.acked_to = queue.acked_to.max(serial + batch.count());
                cx.out.extend(
                    batch.sent().map(|sent| ClientFact::Acked { partition, batch: sent.clone(), base_offset }.into()),
                );
                return self.accumulator.release(&batch);
            }
            Err(error) => error,
        };
        if error == ErrorCode::MessageTooLarge && batch.count() > 1 {
            cx.note(ClientFact::Logged(error.into()));
            return self.accumulator.split(&partition, &batch);
        }
        let out_of_order = error == ErrorCode::OutOfOrderSequenceNumber;
        let is_oldest = queue.in_flight.iter().chain(&queue.waiting).all(|other| other.serial > serial);
        // Only the end of a transaction brings its producer a new epoch.
        let may_renumber = self.transaction.is_none();
        if batch.failures >= self.config.retries
            || !(error.is_retriable() || (out_of_order && (may_renumber || !is_oldest)))
        {
            // After a timeout the batch may be stored, and so may those behind it. They keep their numbers
            // until the broker reports a gap, or it would not know them for retries.
            queue.needs_new_epoch |= may_renumber && !error.is_retriable();
            return self.fail(&batch, error.into(), cx);
        }
        // With no earlier batch left to fill it, the gap in the sequence is there to stay. But a batch that a later one
        // has overtaken may be stored already, so it keeps its numbers until it times out.
        queue.needs_new_epoch |= out_of_order && is_oldest && serial >= queue.acked_to;
        cx.note(ClientFact::Logged(error.into()));
        batch.retry_at = Some(cx.now + backoff(&self.config.client, batch.failures, cx.rng));
        batch.failures += 1;
        queue.requeue(batch);
        if !out_of_order {
            self.metadata.request_update();
        }
    }
}

/// Takes the oldest waiting batch and numbers it. A retry keeps its numbers, which is how the broker
/// knows it, unless the partition has started over in a new epoch.
fn take_sequenced(queue: &mut Queue, producer_id: &mut ProducerId) -> Option<ProducerBatch> {
    let batch = queue.waiting.pop_front()?;
    let ProducerId::Held { id, epoch } = producer_id else { return Some(batch.closed(ProducerStamp::NONE)) };
    if std::mem::take(&mut queue.needs_new_epoch) {
        // Kafka asks for a new id when epochs run out; any unused one does the same.
        (*id, *epoch) = epoch.checked_add(1).map_or((*id + (1 << 40), 0), |next| (*id, next));
        queue.sequence = None;
    }
    let next = queue.sequence.get_or_insert(ProducerStamp { id: *id, epoch: *epoch, base_sequence: 0 });
    if batch.sent().is_some_and(|sent| (sent.stamp().id, sent.stamp().epoch) == (next.id, next.epoch)) {
        return Some(batch);
    }
    let stamp = *next;
    next.base_sequence = stamp.next_sequence(batch.count());
    Some(batch.closed(stamp))
}
