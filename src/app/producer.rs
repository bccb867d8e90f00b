//! A program that sends records at a steady rate, and others on request.

use std::collections::VecDeque;
use std::rc::Rc;

use super::{Keys, ProducerSpec, Progress, SendSpec, TransactionSpec};
use crate::client::{Bootstrap, Failure, Producer, ProducerRecord};
use crate::config::Settings;
use crate::node::{ClientFact, Cx, Exit, Input, earliest};
use crate::protocol::{Exception, Headers, Millis, Outcome, TopicPartition};

/// A burst yields to the rest of the world after this much, so that no single step is huge.
const BYTES_PER_TURN: i64 = 8 * 1024 * 1024;
/// Milliseconds in the 1,000 seconds that `milli_rate` counts over.
const RATE_PERIOD: i64 = 1_000_000;

#[derive(Clone, Debug)]
pub struct ProducerApp {
    pub(super) spec: Rc<ProducerSpec>,
    /// The settings that this process started with.
    pub settings: Settings,
    pub transaction: Option<TransactionSpec>,
    pub producer: Producer,
    /// When the present rate began, and how many records it has yielded since.
    pace_since: Millis,
    paced: i64,
    requested: VecDeque<SendSpec>,
    pub(super) stopping: bool,
}

impl Keys {
    /// Writes the `n`th key. Says whether there is one.
    pub fn write(&self, n: i64, out: &mut Vec<u8>) -> bool {
        out.clear();
        match self {
            Self::Null => return false,
            Self::Numbered(count) => {
                out.extend_from_slice(b"key-");
                out.extend_from_slice(itoa::Buffer::new().format(n % count).as_bytes());
            }
            Self::Listed(keys) => out.extend_from_slice(keys[(n % keys.len() as i64) as usize].as_bytes()),
        }
        true
    }
}

impl ProducerSpec {
    /// Which key the `n`th record takes. The first key's share is spread evenly through the stream.
    fn key_number(&self, n: i64) -> i64 {
        let others = match &self.keys {
            Keys::Null => 0,
            Keys::Numbered(count) => count - 1,
            Keys::Listed(keys) => keys.len() as i64 - 1,
        };
        let hot = |n: i64| n * self.milli_skew / 1000;
        match self.milli_skew {
            0 => n,
            _ if others == 0 || hot(n + 1) > hot(n) => 0,
            _ => 1 + (n - hot(n)) % others,
        }
    }
}

/// A value that says where it came from, padded with spaces or cut to its size.
pub fn write_value(source: &str, n: i64, size: i64, out: &mut Vec<u8>) {
    out.clear();
    out.extend_from_slice(source.as_bytes());
    out.extend_from_slice(b" #");
    out.extend_from_slice(itoa::Buffer::new().format(n).as_bytes());
    out.resize(size as usize, b' ');
}

impl ProducerApp {
    pub(super) fn new(spec: Rc<ProducerSpec>, bootstrap: Bootstrap, now: Millis) -> Self {
        let (producer, settings) = (Producer::new(spec.config.clone(), bootstrap), spec.settings.clone());
        Self {
            transaction: spec.transaction,
            spec,
            settings,
            producer,
            pace_since: now,
            paced: 0,
            requested: VecDeque::new(),
            stopping: false,
        }
    }

    pub fn request(&mut self, send: SendSpec) {
        if send.count > 0 {
            self.requested.push_back(send);
        }
    }

    pub(super) fn update(&mut self, spec: Rc<ProducerSpec>, now: Millis) {
        if (spec.milli_rate, spec.count) != (self.spec.milli_rate, self.spec.count) {
            (self.pace_since, self.paced) = (now, 0);
        }
        self.spec = spec;
    }

    pub(super) fn stop(&mut self) {
        self.stopping = true;
    }

    /// When the next record is due. After a blocked `send()` that may be in the past, and it catches up.
    fn next_due(&self, progress: &Progress) -> Option<Millis> {
        if !self.requested.is_empty() {
            return Some(0);
        }
        let more =
            !self.stopping && self.spec.milli_rate > 0 && self.spec.count.is_none_or(|count| progress.paced < count);
        more.then(|| self.pace_since + self.paced * RATE_PERIOD / self.spec.milli_rate)
    }

    pub(super) fn handle(&mut self, input: Input, progress: &mut Progress, cx: &mut Cx) -> Option<Exit> {
        self.producer.handle(input, cx);
        let before = progress.made;
        self.send_due(progress, cx);
        if progress.made > before {
            cx.note(ClientFact::Sent(progress.made - before));
        }
        let closing = self.stopping && self.requested.is_empty();
        if closing {
            self.producer.flush();
        }
        self.producer.run_sender(cx);
        if let Err(exception) = self.tend_transaction(closing, progress, cx) {
            cx.note(ClientFact::Error(exception));
            return Some(Exit::Failed(exception));
        }
        let is_done = self.producer.is_flushed() && self.producer.records_in_transaction() == 0;
        (closing && is_done).then_some(Exit::Stopped)
    }

    fn is_transaction_full(&self) -> bool {
        self.transaction.is_some_and(|spec| self.producer.records_in_transaction() >= spec.records)
    }

    /// Ends a transaction that is full or has failed. As in Kafka, closing aborts one that is neither.
    fn tend_transaction(&mut self, closing: bool, progress: &mut Progress, cx: &mut Cx) -> Result<(), Exception> {
        let outcome = match self.producer.failure() {
            Some(Failure::Fatal(exception)) => return Err(exception),
            _ if self.producer.is_busy() => return Ok(()),
            Some(Failure::Abortable(exception)) => {
                cx.note(ClientFact::Error(exception));
                Outcome::Abort
            }
            None if self.is_transaction_full() && !self.producer.is_flushed() => {
                self.producer.flush();
                self.producer.run_sender(cx);
                return Ok(());
            }
            None if self.is_transaction_full() => {
                progress.transactions += 1;
                let aborts = self
                    .transaction
                    .and_then(|spec| spec.abort_every)
                    .is_some_and(|nth| progress.transactions % nth == 0);
                if aborts { Outcome::Abort } else { Outcome::Commit }
            }
            None if closing && self.producer.is_flushed() && self.producer.records_in_transaction() > 0 => {
                Outcome::Abort
            }
            None => return Ok(()),
        };
        self.producer.end_transaction(outcome, cx);
        self.producer.run_sender(cx);
        Ok(())
    }

    /// No transactional call is in the way.
    fn may_send(&self) -> bool {
        !self.producer.is_busy() && !self.is_transaction_full() && self.producer.failure().is_none()
    }

    fn send_due(&mut self, progress: &mut Progress, cx: &mut Cx) {
        let (mut key, mut value) = (Vec::new(), Vec::new());
        let mut budget = BYTES_PER_TURN;
        while budget > 0 && self.may_send() && self.next_due(progress).is_some_and(|due| due <= cx.now) {
            let keyed = self.spec.keys.write(self.spec.key_number(progress.made), &mut key);
            write_value(&self.spec.id, progress.made, self.spec.value_size, &mut value);
            let mut record = ProducerRecord {
                topic: &self.spec.topic,
                partition: self.spec.partition,
                key: keyed.then_some(&key),
                value: Some(&value),
                headers: Headers::NONE,
            };
            let headers = self.requested.front().map(|send| send.mark.headers());
            record.headers = headers.as_deref().map_or(record.headers, Headers);
            if let Some(send) = self.requested.front() {
                record.partition = send.partition.or(record.partition);
                record.key = send.key.as_deref().map(str::as_bytes).or(record.key);
                record.value = send.value.as_deref().map(str::as_bytes).or(record.value).filter(|_| !send.tombstone);
            }
            budget -=
                (value.len() + record.value.map_or(0, <[u8]>::len) + record.key.map_or(0, <[u8]>::len)) as i64 + 64;
            let Some(result) = self.producer.send(record, cx) else { return };

            if let (Some(SendSpec { count: 1, .. }), Ok(index)) = (self.requested.front(), result) {
                let by_key = record.partition.is_none()
                    && record.key.is_some()
                    && self.spec.config.partitioner.partition(record.key, 1).is_some();
                cx.note(ClientFact::SentOnRequest { partition: TopicPartition::new(record.topic, index), by_key });
            }

            progress.made += 1;
            match self.requested.front_mut() {
                Some(send) if send.count > 1 => send.count -= 1,
                Some(_) => _ = self.requested.pop_front(),
                None => (self.paced, progress.paced) = (self.paced + 1, progress.paced + 1),
            }
            // Once told to stop, it does not wait out `max.block.ms` again for every record.
            if self.stopping && result.is_err_and(Exception::is_timeout) {
                self.requested.clear();
            }
        }
    }

    pub(super) fn deadline(&self, progress: &Progress, now: Millis) -> Option<Millis> {
        let due = self.next_due(progress).filter(|_| !self.producer.is_blocked() && self.may_send());
        earliest([self.producer.deadline(now), due.map(|due| due.max(now))])
    }
}
