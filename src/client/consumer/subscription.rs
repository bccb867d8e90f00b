//! What the consumer reads: subscribing, assigning, pausing, and gaining and giving up partitions.

use super::Consumer;
use super::positions::Position;
use super::reconciler::Reconciler;
use crate::node::{Callback, ClientFact, CommitKind, Cx};
use crate::protocol::*;

impl Consumer {
    /// Joins nothing yet: that begins in `poll()`.
    pub fn subscribe(&mut self, topics: &[Name], cx: &mut Cx) {
        self.become_subscriber(cx);
        self.set_subscription(topics.to_vec(), cx);
    }

    /// The client matches the pattern itself, so it sees a new topic only when it refreshes its metadata.
    pub fn subscribe_to_pattern(&mut self, pattern: &Pattern, cx: &mut Cx) {
        self.become_subscriber(cx);
        self.set_subscription(Vec::new(), cx);
        self.metadata.want_matching(pattern, cx.now);
        self.awaits_topics = true;
    }

    fn become_subscriber(&mut self, cx: &mut Cx) {
        self.subscribes = true;
        if self.config.group_protocol == GroupProtocol::Consumer {
            self.reconciler = Some(Reconciler::new(cx.rng.kafka_uuid().into()));
        }
    }

    fn set_subscription(&mut self, topics: Vec<Name>, cx: &mut Cx) {
        topics.iter().for_each(|topic| self.metadata.want(topic, cx.now));
        self.subscription = topics.clone();
        cx.note(ClientFact::Subscribed { group: self.group(), topics });
    }

    pub(super) fn match_pattern(&mut self, cx: &mut Cx) {
        let Some(topics) = self.metadata.matching() else { return };
        self.awaits_topics = false;
        if topics != self.subscription {
            self.set_subscription(topics, cx);
        }
    }

    pub fn assign(&mut self, partitions: &[TopicPartition], cx: &mut Cx) {
        partitions.iter().for_each(|partition| self.metadata.want(&partition.topic, cx.now));
        self.gain(partitions);
        cx.note(ClientFact::SelfAssigned { group: self.config.group_id.clone(), partitions: partitions.to_vec() });
    }

    pub fn assignment(&self) -> impl Iterator<Item = &TopicPartition> {
        self.assignment.keys()
    }

    /// `pause()` or `resume()`. It lasts only for as long as the partition stays assigned.
    pub fn set_paused(&mut self, partitions: Vec<TopicPartition>, paused: bool, cx: &mut Cx) -> Result<(), Exception> {
        if !partitions.iter().all(|partition| self.assignment.contains_key(partition)) {
            return Err(Exception::ILLEGAL_STATE);
        }
        self.paused.retain(|partition| !partitions.contains(partition));
        if paused {
            self.paused.extend(partitions.iter().cloned());
        }
        cx.note(if paused { ClientFact::Paused(partitions) } else { ClientFact::Resumed(partitions) });
        Ok(())
    }

    pub fn is_paused(&self, partition: &TopicPartition) -> bool {
        self.paused.contains(partition)
    }

    pub(super) fn gain(&mut self, partitions: &[TopicPartition]) {
        self.assignment.extend(partitions.iter().map(|partition| (partition.clone(), Position::Unknown)));
        self.newly_assigned.extend_from_slice(partitions);
    }

    pub(super) fn give_up(&mut self, callback: Callback, partitions: Vec<TopicPartition>, cx: &mut Cx) {
        // It need not wait for the answer: whatever it sends next follows on the same connection.
        let acknowledged = std::mem::take(&mut self.acknowledged).into_iter().collect();
        self.commit_in_background(acknowledged, CommitKind::Async, cx);
        for partition in &partitions {
            self.assignment.remove(partition);
            self.paused.remove(partition);
            self.stored.remove(partition);
        }
        self.newly_assigned.retain(|partition| self.assignment.contains_key(partition));
        cx.note(ClientFact::Listener(callback, partitions));
    }

    /// Between the last commit of a partition and giving it up, nothing more of it is handed out.
    pub(super) fn is_pending_revocation(&self, partition: &TopicPartition) -> bool {
        match &self.reconciler {
            Some(reconciler) => {
                reconciler.taking_up.as_ref().is_some_and(|target| target.binary_search(partition).is_err())
            }
            None if self.is_librdkafka() && self.subscribes && self.membership.generation.id < 0 => true,
            None if self.is_cooperative() => false,
            None => self.commits.rejoining || (self.is_librdkafka() && self.subscribes && !self.membership.is_steady()),
        }
    }
}
