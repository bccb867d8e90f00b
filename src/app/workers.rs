//! Working through records: a queue, and the threads that take from it. Without a pool, the polling thread is the
//! only one.

use std::collections::{BTreeMap, VecDeque};

use super::Mark;
use super::marks::Marks;
use crate::node::{ClientFact, Cx, OnError};
use crate::protocol::*;

const RETRY_AFTER_MS: Millis = 1000;

#[derive(Clone, Debug)]
pub struct Task {
    pub records: Records,
    pub mark: Mark,
    /// It has failed, and is being tried again.
    pub retrying: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Workers {
    /// Read, and not yet given to the threads: in a receiver's buffer, or in a relay.
    held: VecDeque<Records>,
    pub queue: VecDeque<Records>,
    /// How many records are queued or running.
    pub in_hand: i64,
    /// By when they end, then by when they began.
    running: BTreeMap<(Millis, u64), Task>,
    begun: u64,
    marks: Marks,
    /// How many pieces, queued or running, begin at each offset. After a rebalance one can be there twice.
    unfinished: BTreeMap<TopicPartition, BTreeMap<Offset, u32>>,
    pub bytes: i64,
    /// A record that fails is not tried again here, but given back to the relay.
    pub(super) rejects: bool,
}

impl Workers {
    pub fn is_idle(&self) -> bool {
        self.held.is_empty() && self.queue.is_empty() && self.running.is_empty()
    }

    pub fn running(&self) -> impl Iterator<Item = &Task> + Clone {
        self.running.values()
    }

    pub fn deadline(&self) -> Option<Millis> {
        self.running.first_key_value().map(|((until, _), _)| *until)
    }

    pub fn oldest_unfinished(&self, partition: &TopicPartition) -> Option<Offset> {
        self.unfinished.get(partition)?.first_key_value().map(|(offset, _)| *offset)
    }

    pub(super) fn add(&mut self, records: Records) {
        self.count(&records, true);
        self.in_hand += records.count();
        self.queue.push_back(records);
    }

    pub(super) fn hold(&mut self, records: Records) {
        self.count(&records, true);
        self.held.push_back(records);
    }

    /// As RabbitMQ does with a message that is rejected: it is the next to be delivered.
    pub(super) fn hold_again(&mut self, records: Records) {
        self.count(&records, true);
        self.held.push_front(records);
    }

    pub fn held_count(&self) -> i64 {
        self.held.iter().map(Records::count).sum()
    }

    pub(super) fn release(&mut self, mut most: i64) {
        while most > 0
            && let Some(mut rest) = self.held.pop_front()
        {
            self.count(&rest, false);
            let records = rest.take(most);
            most -= records.count();
            self.add(records);
            if rest.count() > 0 {
                self.hold_again(rest);
            }
        }
    }

    /// They stay unfinished.
    pub(super) fn abandon_held(&mut self) {
        self.held.clear();
    }

    pub(super) fn discard_queue(&mut self) -> VecDeque<Records> {
        let queue = std::mem::take(&mut self.queue);
        queue.iter().for_each(|records| self.count(records, false));
        self.in_hand -= queue.iter().map(Records::count).sum::<i64>();
        queue
    }

    fn count(&mut self, records: &Records, begins: bool) {
        let starts = self.unfinished.entry(records.partition.clone()).or_default();
        let pieces = starts.entry(records.offsets.start).or_default();
        *pieces = if begins { *pieces + 1 } else { *pieces - 1 };
        if *pieces == 0 {
            starts.remove(&records.offsets.start);
        }
        self.bytes += if begins { records.size() } else { -records.size() };
    }

    /// Gives work to every free thread. Records that take no time go `together`, which is the same and cheaper.
    pub(super) fn begin(&mut self, threads: i64, work: Millis, together: bool, cx: &mut Cx) {
        while (self.running.len() as i64) < threads
            && let Some(mut rest) = self.queue.pop_front()
        {
            self.count(&rest, false);
            let (records, mark) = self.marks.take(&mut rest, if together && work == 0 { i64::MAX } else { 1 });
            self.count(&records, true);
            if rest.count() > 0 {
                self.count(&rest, true);
                self.queue.push_front(rest);
            }
            if let Some(work) = mark.work {
                cx.note(ClientFact::SlowRecord {
                    partition: records.partition.clone(),
                    offset: records.offsets.start,
                    work,
                });
            }
            // A record that is rejected comes back at once, and the clock must move for all that.
            let takes = mark.work.unwrap_or(work).max(i64::from(mark.poison && self.rejects));
            self.run(Task { records, mark, retrying: false }, cx.now + takes);
        }
    }

    fn run(&mut self, task: Task, until: Millis) {
        self.begun += 1;
        self.running.insert((until, self.begun), task);
    }

    pub(super) fn next_to_finish(&self) -> Option<&Task> {
        self.running.values().next()
    }

    /// Ends the next task whose time has come, unless it has failed and is to be tried again.
    pub(super) fn finish_next(&mut self, work: Millis, on_error: OnError, cx: &mut Cx) -> Option<Task> {
        loop {
            let task = self.running.first_entry().filter(|first| first.key().0 <= cx.now)?.remove();
            if task.mark.poison {
                let (partition, offset) = (task.records.partition.clone(), task.records.offsets.start);
                cx.note(ClientFact::Error(Exception::POISON_RECORD));
                cx.note(ClientFact::Poisoned { partition, offset, then: on_error });
            } else {
                cx.note(ClientFact::Processed(task.records.clone()));
            }
            if !task.mark.poison || on_error != OnError::Retry || self.rejects {
                self.count(&task.records, false);
                self.in_hand -= task.records.count();
                return Some(task);
            }
            let until = cx.now + RETRY_AFTER_MS + task.mark.work.unwrap_or(work);
            self.run(Task { retrying: true, ..task }, until);
        }
    }

    /// Stops retrying. Those records stay unfinished. Says whether there were any.
    pub(super) fn give_up_retries(&mut self) -> bool {
        self.running.extract_if(.., |_, task| task.retrying).count() > 0
    }
}
