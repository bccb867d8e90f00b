//! Spring Kafka's listener container for a listener of single records, with the default error handler.
//!
//! The listener acknowledges each record, and the ack mode says when what was acknowledged is committed.

use std::collections::BTreeMap;

use super::ConsumerApp;
use crate::app::AckMode;
use crate::app::workers::Task;
use crate::node::{Cx, OnError, PositionedBy};
use crate::protocol::*;

pub(super) const POLL_TIMEOUT_MS: Millis = 5000;
/// `DefaultErrorHandler` gives a record this many attempts, with no pause between them.
const MAX_FAILURES: i64 = 10;

#[derive(Clone, Debug, Default)]
pub(super) struct Container {
    /// Acknowledgements since the last commit by count, and the time of the last commit by time.
    count: i64,
    last: Millis,
    /// The record of each partition that is being retried, and how often it has failed.
    failures: BTreeMap<TopicPartition, (Offset, i64)>,
    /// What the commit under way holds.
    committing: Offsets,
    /// What a rebalance has refused, to be committed after the next poll.
    refused: BTreeMap<TopicPartition, Offset>,
    /// A record whose commit throws counts as failed.
    in_listener: Option<(TopicPartition, Offset)>,
}

impl Container {
    pub fn new(now: Millis) -> Self {
        Self { last: now, ..Self::default() }
    }

    /// What becomes of this record if it fails now.
    pub fn on_error(&self, records: &Records, at_last: OnError) -> OnError {
        let failures = self.failures.get(&records.partition).filter(|(offset, _)| *offset == records.offsets.start);
        if failures.is_some_and(|(_, count)| count + 1 >= MAX_FAILURES) { at_last } else { OnError::Redeliver }
    }
}

impl ConsumerApp {
    /// The listener has returned, or thrown.
    pub(super) fn listened(&mut self, Task { records, mark, .. }: &Task, then: OnError, cx: &mut Cx) {
        let (Some(container), Some(spec)) = (&mut self.container, &self.spec.container) else { return };
        let (partition, offset) = (&records.partition, records.offsets.start);
        let is_retried = mark.poison && then == OnError::Redeliver;
        match container.failures.get_mut(partition) {
            Some((failed, count)) if is_retried && *failed == offset => *count += 1,
            _ if is_retried => _ = container.failures.insert(partition.clone(), (offset, 1)),
            _ if mark.poison => _ = container.failures.remove(partition),
            _ => {}
        }
        // Under `manual_immediate` only the listener acknowledges, and it did not get that far.
        let is_acknowledged = !mark.poison || (!is_retried && spec.ack_mode != AckMode::ManualImmediate);
        if is_acknowledged && !self.spec.config.enable_auto_commit {
            self.consumer.acknowledged.insert(partition.clone(), records.offsets.end);
            container.count += records.count();
            container.in_listener = spec.ack_mode.commits_each().then(|| (partition.clone(), offset));
        }
        if mark.poison {
            self.fetch_again(is_retried.then(|| (partition.clone(), offset)), cx);
        }
    }

    /// The error handler seeks back to the rest of the poll's records, and to a failed one that is to be retried.
    fn fetch_again(&mut self, failed: Option<(TopicPartition, Offset)>, cx: &mut Cx) {
        let rest = self.workers.discard_queue().into_iter().map(|records| (records.partition, records.offsets.start));
        let first: BTreeMap<_, _> = rest.rev().chain(failed).collect();
        for (partition, offset) in first {
            self.consumer.go_to(&partition, offset, PositionedBy::Redelivery, cx);
        }
    }

    /// Commits what was acknowledged, if the ack mode says that it is time.
    pub(super) fn process_commits(&mut self, cx: &mut Cx) {
        let (Some(container), Some(spec)) = (&mut self.container, &self.spec.container) else { return };
        let by_count = spec.ack_mode.counts() && container.count >= spec.ack_count;
        let by_time = spec.ack_mode.times() && cx.now - container.last > spec.ack_time;
        if by_time || (by_count && spec.ack_mode.times()) {
            container.last = cx.now;
        }
        let is_between_polls = self.workers.is_idle();
        let is_due = match spec.ack_mode {
            AckMode::Record | AckMode::ManualImmediate => true,
            AckMode::Batch | AckMode::Manual => is_between_polls,
            AckMode::Count | AckMode::Time | AckMode::CountTime => by_count || by_time,
        };
        if is_due || (self.stopping && is_between_polls) {
            self.commit_acknowledged(cx);
        }
    }

    fn commit_acknowledged(&mut self, cx: &mut Cx) {
        let Some(container) = &mut self.container else { return };
        container.count = 0;
        container.committing = std::mem::take(&mut self.consumer.acknowledged).into_iter().collect();
        container.refused.retain(|partition, _| container.committing.iter().all(|(newer, _)| newer != partition));
        self.consumer.commit_sync(Some(container.committing.clone()), cx);
    }

    pub(super) fn container_polled(&mut self, is_empty: bool, cx: &mut Cx) {
        let (Some(container), Some(spec)) = (&mut self.container, &self.spec.container) else { return };
        let is_due = !container.refused.is_empty() || (is_empty && spec.ack_mode.counts());
        for (partition, offset) in std::mem::take(&mut container.refused) {
            if self.consumer.assignment().any(|owned| *owned == partition) {
                self.consumer.acknowledged.entry(partition).or_insert(offset);
            }
        }
        if is_due {
            self.commit_acknowledged(cx);
        }
        self.owes_commit = is_empty;
    }

    /// Its commit has returned, or thrown.
    pub(super) fn container_committed(&mut self, cx: &mut Cx) {
        let Some(container) = self.container.as_mut().filter(|_| !self.consumer.is_committing()) else { return };
        if container.committing.is_empty() {
            return;
        }
        let (offsets, in_listener) = (std::mem::take(&mut container.committing), container.in_listener.take());
        match self.consumer.commit_failure() {
            Some(exception) if exception == ErrorCode::RebalanceInProgress.into() => {
                container.refused.extend(offsets.iter().cloned())
            }
            Some(_) if in_listener.is_some() => self.fetch_again(in_listener, cx),
            _ => {}
        }
    }

    /// Whether the end of an empty poll may be the time to commit.
    pub(super) fn container_waits(&self) -> bool {
        let (Some(container), Some(spec)) = (&self.container, &self.spec.container) else { return false };
        spec.ack_mode.times() || !self.consumer.acknowledged.is_empty() || !container.refused.is_empty()
    }
}
