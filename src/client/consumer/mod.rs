//! The classic consumer. Almost everything happens inside `poll()`, on the application's thread:
//! joining, auto-commit, finding positions and fetching. Only heartbeats go on in the background.
//!
//! A blocking call is a method that returns `None` until it is done; the application calls it again
//! after each input.

mod commits;
mod fetcher;
mod heartbeat;
mod membership;
mod positions;

use std::collections::BTreeMap;
use std::ops::Range;

use commits::{Commit, Commits};
use fetcher::Fetcher;
use heartbeat::Coordinator;
use membership::Membership;
use positions::Position;

use super::Bootstrap;
use super::metadata::Metadata;
use super::network::{Network, Route};
use crate::config::ConsumerConfig;
use crate::node::{ClientFact, Cx, Input, earliest};
use crate::protocol::*;

const CLOSE_TIMEOUT_MS: Millis = 30_000;

#[derive(Clone, Debug)]
enum Call {
    Metadata,
    FindCoordinator,
    /// JoinGroup or SyncGroup.
    Join,
    Heartbeat(Generation),
    LeaveGroup,
    OffsetCommit(Commit),
    OffsetFetch,
    ListOffsets(Vec<(TopicPartition, OffsetSpec)>),
    Fetch(BrokerId),
}

#[derive(Clone, Copy, Debug)]
enum Closing {
    Committing { until: Millis },
    Leaving { until: Millis },
}

#[derive(Clone, Debug)]
pub struct Consumer {
    config: ConsumerConfig,
    network: Network<Call>,
    metadata: Metadata,
    /// Empty after `assign()`.
    subscription: Vec<Name>,
    assignment: BTreeMap<TopicPartition, Position>,
    /// Partitions gained since the application last asked: its `onPartitionsAssigned`.
    newly_assigned: Vec<TopicPartition>,
    coordinator: Coordinator,
    membership: Membership,
    commits: Commits,
    fetcher: Fetcher,
    /// When `poll()` last returned; `None` while it is running.
    left_poll: Option<Millis>,
    closing: Option<Closing>,
}

/// What a consumer's own metrics could tell an onlooker.
#[derive(Clone, Debug)]
pub struct ConsumerStatus {
    pub joining: bool,
    pub buffered: Vec<(TopicPartition, Range<Offset>)>,
    pub next_auto_commit: Option<Millis>,
    pub poll_deadline: Option<Millis>,
}

impl Consumer {
    pub fn new(config: ConsumerConfig, bootstrap: Bootstrap, now: Millis) -> Self {
        Self {
            network: Network::new(bootstrap),
            metadata: Metadata::default(),
            subscription: Vec::new(),
            assignment: BTreeMap::new(),
            newly_assigned: Vec::new(),
            coordinator: Coordinator::default(),
            membership: Membership::default(),
            commits: Commits::new(&config, now),
            fetcher: Fetcher::default(),
            left_poll: None,
            closing: None,
            config,
        }
    }

    /// Joins nothing yet: that begins in `poll()`.
    pub fn subscribe(&mut self, topics: &[Name], cx: &mut Cx) {
        self.subscription = topics.to_vec();
        topics.iter().for_each(|topic| self.metadata.want(topic, cx.now));
        cx.note(ClientFact::Subscribed { group: self.group(), topics: topics.to_vec() });
    }

    pub fn assign(&mut self, partitions: &[TopicPartition], cx: &mut Cx) {
        partitions.iter().for_each(|partition| self.metadata.want(&partition.topic, cx.now));
        self.gain(partitions);
        cx.note(ClientFact::SelfAssigned { group: self.config.group_id.clone(), partitions: partitions.to_vec() });
    }

    fn gain(&mut self, partitions: &[TopicPartition]) {
        self.assignment.extend(partitions.iter().map(|partition| (partition.clone(), Position::Unknown)));
        self.newly_assigned.extend_from_slice(partitions);
    }

    fn group(&self) -> Name {
        self.config.group_id.clone().unwrap_or_default()
    }

    /// One turn of the loop inside `poll()`. `on_assigned` is the rebalance listener, which may seek.
    /// No records means that `poll()` is still waiting; its timeout is the caller's business.
    pub fn poll(
        &mut self,
        mut on_assigned: impl FnMut(&mut Self, &TopicPartition, &mut Cx),
        cx: &mut Cx,
    ) -> Result<Vec<Records>, Exception> {
        self.left_poll = None;
        self.run_commit_callbacks(cx);
        self.read_join_response(cx);
        let active = self.subscription.is_empty() || self.ensure_active_group(cx)?;
        for partition in std::mem::take(&mut self.newly_assigned) {
            on_assigned(self, &partition, cx);
        }
        if active {
            self.auto_commit_if_due(cx);
            self.update_positions(cx)?;
        }
        let records = self.collect_fetch();
        if active && records.is_empty() {
            // The buffer may have held an OFFSET_OUT_OF_RANGE.
            self.update_positions(cx)?;
        }
        // Also when returning records, so that the next ones travel while these are processed.
        self.send_fetches(cx);
        self.metadata.refresh_if_due(&mut self.network, Call::Metadata, &self.config.client, cx);
        if !records.is_empty() {
            self.left_poll = Some(cx.now);
            cx.note(ClientFact::Polled(records.iter().map(Records::count).sum()));
        }
        Ok(records)
    }

    /// Auto-commits, gives up its partitions and leaves the group. Says whether it has finished.
    pub fn close(&mut self, cx: &mut Cx) -> bool {
        let mut closing = self.closing.unwrap_or_else(|| {
            cx.note(ClientFact::Closing);
            let timeout = CLOSE_TIMEOUT_MS.min(self.config.client.request_timeout_ms);
            self.auto_commit_on_close(timeout, cx);
            if self.config.enable_auto_commit {
                self.read_join_response(cx);
            }
            Closing::Committing { until: cx.now + timeout }
        });
        if let Closing::Committing { until } = closing
            && (self.commits_settled(cx) || cx.now >= until)
        {
            self.give_up_on_close(cx);
            self.leave_group(RebalanceReason::MemberLeft, cx);
            closing = Closing::Leaving { until };
        }
        self.closing = Some(closing);
        matches!(closing, Closing::Leaving { until } if !self.awaits_coordinator() || cx.now >= until)
    }

    pub fn disconnect(&mut self, cx: &mut Cx) {
        self.network.disconnect_all(cx);
    }

    pub fn handle(&mut self, input: Input, cx: &mut Cx) {
        self.network.handle(input, cx);
        self.handle_responses(cx);
        self.metadata.refresh_if_due(&mut self.network, Call::Metadata, &self.config.client, cx);
        self.run_heartbeat_thread(cx);
        // Giving up on the coordinator fails whatever was in flight to it.
        self.handle_responses(cx);
        self.send_queued_commits(cx);
    }

    fn handle_responses(&mut self, cx: &mut Cx) {
        while let Some(route) = self.network.next_lost() {
            if let Route::Broker(broker) = route {
                self.connection_lost(broker);
            }
        }
        while let Some((call, response)) = self.network.next_finished() {
            let to_coordinator =
                matches!(call, Call::Join | Call::Heartbeat(_) | Call::OffsetCommit(_) | Call::OffsetFetch);
            if to_coordinator && matches!(response, Response::Error(error) if error.is_retriable()) {
                self.mark_coordinator_unknown(cx);
            }
            match call {
                Call::Metadata => {
                    self.metadata.update(response, &self.config.client, cx);
                    self.assign_if_metadata_ready(cx);
                }
                Call::FindCoordinator => self.coordinator_found(response, cx),
                Call::Join => self.join_answered(response, cx),
                Call::Heartbeat(generation) => self.heartbeat_answered(&generation, response, cx),
                Call::LeaveGroup => {}
                Call::OffsetCommit(commit) => self.commit_answered(commit, response, cx),
                Call::OffsetFetch => self.committed_offsets_fetched(response, cx),
                Call::ListOffsets(asked) => self.offsets_listed(asked, response, cx),
                Call::Fetch(broker) => self.fetch_answered(broker, response, cx),
            }
        }
    }

    pub fn deadline(&self, now: Millis) -> Option<Millis> {
        let close = self.closing.map(|(Closing::Committing { until } | Closing::Leaving { until })| until);
        // What waits for poll() has no timer while the application is elsewhere, and none once it is overdue.
        let in_poll = [self.commits.next_auto_commit, self.membership.retry_at, self.fetcher.retry_at];
        let in_poll = earliest(in_poll.map(|at| at.filter(|at| *at > now && self.left_poll.is_none())));
        earliest([
            self.network.deadline(),
            self.metadata.deadline(),
            self.heartbeat_deadline(),
            self.commits.deadline(now),
            in_poll,
            close,
        ])
    }

    pub fn assignment(&self) -> impl Iterator<Item = &TopicPartition> {
        self.assignment.keys()
    }

    pub fn status(&self) -> ConsumerStatus {
        ConsumerStatus {
            joining: !self.subscription.is_empty() && !self.membership.is_stable(),
            buffered: self.fetcher.buffered(),
            next_auto_commit: self.commits.next_auto_commit,
            poll_deadline: self.poll_deadline(),
        }
    }
}
