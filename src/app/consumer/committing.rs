//! What each of a consumer's commit styles does once a poll's records are done.

use super::{Activity, ConsumerApp, POLL_TIMEOUT_MS, container};
use crate::app::job::Store;
use crate::app::{CommitStyle, JobKind};
use crate::node::Cx;
use crate::protocol::{Millis, Offsets};

impl ConsumerApp {
    /// It names the offsets that it commits, where the other styles commit the position.
    pub(super) fn commits_finished(&self) -> bool {
        (self.spec.commit == CommitStyle::Each && self.container.is_none())
            || (self.spec.commit == CommitStyle::Finished && self.has_pool())
    }

    pub(super) fn may_commit_each(&self) -> bool {
        self.spec.commit == CommitStyle::Each
            || self.spec.container.as_ref().is_some_and(|spec| spec.ack_mode.counts() || spec.ack_mode.times())
    }

    pub(super) fn commit(&mut self, store: &mut Store, cx: &mut Cx) {
        self.owes_commit = false;
        if let Some(job) = self.job.as_mut().filter(|_| self.spec.job() == Some(JobKind::Database)) {
            job.save_to_database(store, &mut self.consumer, cx);
        }
        match self.spec.commit {
            _ if self.container.is_some() => self.process_commits(cx),
            _ if self.commits_finished() => {
                let mut finished = std::mem::take(&mut self.finished);
                finished.retain(|partition, _| !self.has_pool() || self.consumer.position(partition).is_some());
                self.consumer.commit_sync(Some(finished.into_iter().collect()), cx);
            }
            CommitStyle::Sync | CommitStyle::Finished => self.consumer.commit_sync(None, cx),
            CommitStyle::Async => self.consumer.commit_async(None, cx),
            CommitStyle::Transaction => {
                let finished: Offsets = std::mem::take(&mut self.finished).into_iter().collect();
                if let Some(pipeline) = self.pipeline.as_mut().filter(|_| !finished.is_empty()) {
                    pipeline.commit(finished, cx);
                }
            }
            CommitStyle::Auto | CommitStyle::Each | CommitStyle::Before | CommitStyle::Never => {}
        }
    }

    /// When the present poll returns empty, if there is finished work to commit then.
    pub(super) fn next_idle_commit(&self) -> Option<Millis> {
        let timeout = if self.container.is_some() { container::POLL_TIMEOUT_MS } else { POLL_TIMEOUT_MS };
        (self.activity == Activity::Polling && (!self.finished.is_empty() || self.container_waits()))
            .then_some(self.polling_since + timeout)
    }
}
