//! A client's picture of the topics it uses, refreshed when it is old or has proved wrong.

use std::collections::BTreeMap;

use super::backoff;
use super::network::Network;
use crate::config::ClientConfig;
use crate::node::{ClientFact, Cx};
use crate::protocol::*;

#[derive(Clone, Debug)]
enum Topic {
    NotAsked,
    Unknown,
    Known(TopicMetadata),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Metadata {
    topics: BTreeMap<Name, Topic>,
    /// Any topic that matches is wanted too.
    pattern: Option<Pattern>,
    answered: bool,
    /// `None` while a request is in flight, or no topic is wanted.
    next_refresh: Option<Millis>,
    in_flight: bool,
    /// Asking again sooner than this would only hammer the broker.
    not_before: Millis,
    failures: i64,
}

impl Metadata {
    pub fn want(&mut self, topic: &Name, now: Millis) {
        if !self.topics.contains_key(topic) {
            self.topics.insert(topic.clone(), Topic::NotAsked);
            self.next_refresh = (!self.in_flight).then_some(now);
        }
    }

    pub fn want_matching(&mut self, pattern: &Pattern, now: Millis) {
        (self.pattern, self.next_refresh) = (Some(pattern.clone()), Some(now));
    }

    /// The topics that match the pattern, once a broker has listed them.
    pub fn matching(&self) -> Option<Vec<Name>> {
        let pattern = self.pattern.as_ref().filter(|_| self.answered)?;
        Some(
            self.topics
                .keys()
                .filter(|name| self.partitions(name).is_some() && pattern.matches(name))
                .cloned()
                .collect(),
        )
    }

    pub fn request_update(&mut self) {
        self.next_refresh = self.next_refresh.map(|at| at.min(self.not_before));
    }

    /// A broker has said, of every wanted topic, what it is or that it does not exist.
    pub fn is_complete(&self) -> bool {
        !self.topics.values().any(|topic| matches!(topic, Topic::NotAsked))
    }

    pub fn partitions(&self, topic: &str) -> Option<&TopicMetadata> {
        match self.topics.get(topic)? {
            Topic::Known(partitions) => Some(partitions),
            Topic::NotAsked | Topic::Unknown => None,
        }
    }

    pub fn leader(&self, partition: &TopicPartition) -> Option<BrokerId> {
        Some(self.partitions(&partition.topic)?.get(partition.partition as usize)?.leader)
    }

    pub fn deadline(&self) -> Option<Millis> {
        self.next_refresh
    }

    pub fn refresh_if_due<C>(&mut self, network: &mut Network<C>, call: C, config: &ClientConfig, cx: &mut Cx) {
        if self.next_refresh.take_if(|at| *at <= cx.now).is_some() {
            self.in_flight = true;
            let request =
                Request::Metadata { topics: self.topics.keys().cloned().collect(), all: self.pattern.is_some() };
            network.send(network.least_loaded(cx), request, call, config.request_timeout_ms, cx);
        }
    }

    pub fn update(&mut self, response: Response, config: &ClientConfig, cx: &mut Cx) {
        let Response::Metadata(mut topics) = response else { return self.schedule(true, config, cx) };
        topics.retain(|(name, _)| {
            self.topics.contains_key(name) || self.pattern.as_ref().is_some_and(|pattern| pattern.matches(name))
        });
        self.answered = true;
        let failed = topics.iter().any(|(_, partitions)| partitions.is_none());
        if failed {
            cx.note(ClientFact::Logged(ErrorCode::UnknownTopicOrPartition.into()));
        }
        self.topics.extend(topics.into_iter().map(|(name, found)| (name, found.map_or(Topic::Unknown, Topic::Known))));
        self.schedule(failed, config, cx);
    }

    fn schedule(&mut self, failed: bool, config: &ClientConfig, cx: &mut Cx) {
        self.in_flight = false;
        self.failures = if failed { self.failures + 1 } else { 0 };
        self.not_before = cx.now + backoff(config, self.failures - 1, cx.rng);
        let age = if failed || !self.is_complete() { 0 } else { config.metadata_max_age_ms };
        self.next_refresh = Some(self.not_before.max(cx.now.saturating_add(age)));
    }
}
