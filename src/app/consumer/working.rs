//! Feeding a consumer's pool, and what follows when a record is done with.

use super::ConsumerApp;
use crate::app::CommitStyle;
use crate::app::job::Store;
use crate::app::pipeline::Pipeline;
use crate::app::workers::Task;
use crate::node::{ClientFact, Cx, Exit, OnError};

impl ConsumerApp {
    pub(super) fn run_pool(&mut self, store: &mut Store, cx: &mut Cx) -> Result<(), Exit> {
        loop {
            if self.stopping {
                self.workers.give_up_retries();
            }
            self.feed_pool(store, cx);
            self.workers.begin(self.spec.pool(), self.work, true, cx);
            if !(self.finish_next(cx)? || (self.stopping && self.workers.give_up_retries())) {
                return Ok(());
            }
        }
    }

    fn feed_pool(&mut self, store: &mut Store, cx: &mut Cx) {
        match &mut self.courier {
            Some(_) if self.stopping => self.workers.abandon_held(),
            Some(courier) => courier.push(&mut self.workers, cx),
            None => {}
        }
        let Some(job) = &mut self.job else { return };
        job.cut_if_due(self.stopping, &mut self.workers, cx.now);
        // Kafka is told too, but only so that its tools can show the lag.
        if job.save_at_barrier(store, &self.workers, cx)
            && self.spec.commit == CommitStyle::Never
            && self.spec.config.group_id.is_some()
        {
            self.consumer.commit_async(Some(job.state.offsets.clone().into_iter().collect()), cx);
        }
    }

    /// Says whether the time of a task had come.
    pub(super) fn finish_next(&mut self, cx: &mut Cx) -> Result<bool, Exit> {
        let on_error = match (&self.container, self.workers.next_to_finish()) {
            (Some(container), Some(task)) => container.on_error(&task.records, self.spec.on_error),
            _ => self.spec.on_error,
        };
        let Some(task) = self.workers.finish_next(self.work, on_error, cx) else { return Ok(false) };
        if task.mark.poison && on_error == OnError::Crash {
            return Err(Exit::Crashed);
        }
        self.listened(&task, on_error, cx);
        self.after(task, on_error, cx);
        Ok(true)
    }

    /// What follows when a record is done with, one way or the other.
    fn after(&mut self, Task { records, mark, .. }: Task, on_error: OnError, cx: &mut Cx) {
        let (partition, mut next) = (records.partition.clone(), Some(records.offsets.end));
        self.job.iter_mut().for_each(|job| job.finished(&records, !mark.poison));
        match (mark.poison, &mut self.dead_letters, &mut self.pipeline) {
            (true, ..) if on_error == OnError::Retry => self.workers.hold_again(records),
            (true, ..) if on_error == OnError::Redeliver => {}
            (true, Some(outlet), _) | (false, _, Some(Pipeline { outlet, .. })) => outlet.send(records, cx),
            _ => {}
        }
        if self.has_pool() {
            let oldest = self.workers.oldest_unfinished(&partition);
            cx.note(ClientFact::Unfinished(partition.clone(), oldest));
            // After a rebalance the pool may hold records that lie beyond the position.
            next = self.consumer.position(&partition).map(|position| oldest.unwrap_or(position).min(position));
        }
        let Some(next) = next else { return };
        if !self.spec.config.enable_auto_offset_store {
            self.consumer.store_offset(&partition, next);
        }
        if self.commits_finished() || self.spec.commit == CommitStyle::Transaction {
            self.finished.insert(partition, next);
        }
    }
}
