//! Where librdkafka differs from Java. Its own thread joins, fetches and commits, and `poll()` only takes a record
//! from a queue. What it commits are stored offsets, and by default `poll()` stores one before the record is processed.

use super::Consumer;
use crate::config::Library;
use crate::node::{CommitKind, Cx};
use crate::protocol::*;

impl Consumer {
    pub(super) fn is_librdkafka(&self) -> bool {
        self.config.client.library == Library::Librdkafka
    }

    /// What goes on while the application is busy elsewhere.
    pub(super) fn run_background_thread(&mut self, cx: &mut Cx) {
        let classic = self.subscribes && self.reconciler.is_none();
        let outcome = if classic { self.ensure_active_group(cx) } else { Ok(true) };
        if let Err(exception) = outcome.and_then(|_| self.update_positions(cx)) {
            self.fatal = Some(exception);
        }
        self.background_commit_if_due(cx);
        self.send_fetches(cx);
    }

    /// The timer ticks from the consumer's creation, and a tick during a rebalance is passed over.
    pub(super) fn background_commit_if_due(&mut self, cx: &mut Cx) {
        let Some(at) = self.commits.next_auto_commit.as_mut().filter(|at| **at <= cx.now) else { return };
        *at = cx.now + self.config.auto_commit_interval_ms;
        let steady = match &self.reconciler {
            Some(reconciler) => reconciler.is_member() && reconciler.taking_up.is_none(),
            None => !self.subscribes || self.membership.is_steady(),
        };
        if steady {
            self.commit_in_background(self.committable(), CommitKind::Background, cx);
        }
    }

    /// `rd_kafka_offsets_store`, which is refused for a partition that is no longer assigned. A seek does not undo it.
    pub fn store_offset(&mut self, partition: &TopicPartition, offset: Offset) {
        if self.is_librdkafka() && self.assignment.contains_key(partition) {
            self.stored.insert(partition.clone(), offset);
        }
    }

    /// What a commit without arguments commits.
    pub(super) fn committable(&self) -> Offsets {
        if self.is_librdkafka() { self.stored.clone().into_iter().collect() } else { self.all_consumed() }
    }

    /// An offset that has been committed is not committed again.
    pub(super) fn forget_stored(&mut self, committed: &Offsets) {
        for (partition, offset) in committed.iter() {
            if self.stored.get(partition) == Some(offset) {
                self.stored.remove(partition);
            }
        }
    }

    pub(super) fn commit_stored_before_revoking(&mut self, revoked: &[TopicPartition], cx: &mut Cx) {
        if self.config.enable_auto_commit {
            let stored = revoked.iter().filter_map(|partition| Some((partition.clone(), *self.stored.get(partition)?)));
            self.commit_in_background(stored.collect(), CommitKind::BeforeRejoin, cx);
        }
    }
}
