//! Working through records: a queue, and the threads that take from it. Without a pool, the polling thread is the
//! only one.

use std::collections::{BTreeMap, VecDeque};

use super::Mark;
use super::marks::Marks;
use crate::node::{ClientFact, Cx, OnError};
use crate::protocol::*;

const RETRY_AFTER_MS: Millis = 1000;

#[derive(Clone, Debug)]
pub struct Job {
    pub records: Records,
    pub mark: Mark,
    /// It has failed, and is being tried again.
    pub retrying: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Workers {
    pub queue: VecDeque<Records>,
    /// By when they end, then by when they began.
    running: BTreeMap<(Millis, u64), Job>,
    begun: u64,
    marks: Marks,
    /// How many pieces, queued or running, begin at each offset. After a rebalance one can be there twice.
    unfinished: BTreeMap<TopicPartition, BTreeMap<Offset, u32>>,
    pub bytes: i64,
}

impl Workers {
    pub fn is_idle(&self) -> bool {
        self.queue.is_empty() && self.running.is_empty()
    }

    pub fn running(&self) -> impl Iterator<Item = &Job> + Clone {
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
        self.queue.push_back(records);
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
            self.run(Job { records, mark, retrying: false }, cx.now + mark.work.unwrap_or(work));
        }
    }

    fn run(&mut self, job: Job, until: Millis) {
        self.begun += 1;
        self.running.insert((until, self.begun), job);
    }

    /// Ends the next job whose time has come, unless it has failed and is to be tried again.
    pub(super) fn finish_next(&mut self, work: Millis, on_error: OnError, cx: &mut Cx) -> Option<Job> {
        loop {
            let job = self.running.first_entry().filter(|first| first.key().0 <= cx.now)?.remove();
            if job.mark.poison {
                let (partition, offset) = (job.records.partition.clone(), job.records.offsets.start);
                cx.note(ClientFact::Error(Exception::POISON_RECORD));
                cx.note(ClientFact::Poisoned { partition, offset, then: on_error });
            } else {
                cx.note(ClientFact::Processed(job.records.clone()));
            }
            if !job.mark.poison || on_error != OnError::Retry {
                self.count(&job.records, false);
                return Some(job);
            }
            let until = cx.now + RETRY_AFTER_MS + job.mark.work.unwrap_or(work);
            self.run(Job { retrying: true, ..job }, until);
        }
    }

    /// Stops retrying. Those records stay unfinished. Says whether there were any.
    pub(super) fn give_up_retries(&mut self) -> bool {
        self.running.extract_if(.., |_, job| job.retrying).count() > 0
    }
}
