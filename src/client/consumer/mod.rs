//! The consumer. In Java almost everything happens inside `poll()`, on the application's thread: joining, auto-commit,
//! finding positions and fetching. Only heartbeats go on in the background.
//!
//! A blocking call is a method that returns `None` until it is done; the application calls it again
//! after each input.

mod commits;
mod coordinator;
mod fetcher;
mod heartbeat;
mod librdkafka;
mod membership;
mod positions;
mod reconciler;
mod subscription;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use commits::{Commit, Commits};
use coordinator::Coordinator;
use fetcher::Fetcher;
use membership::Membership;
use positions::Position;
use reconciler::Reconciler;

use super::Bootstrap;
use super::metadata::Metadata;
use super::network::{Network, Route};
use crate::config::ConsumerConfig;
use crate::node::{Callback, ClientFact, Connection, Cx, Input, earliest};
use crate::protocol::*;

const CLOSE_TIMEOUT_MS: Millis = 30_000;

#[derive(Clone, Debug)]
enum Call {
    Metadata,
    FindCoordinator,
    /// JoinGroup or SyncGroup.
    Join,
    Heartbeat(Generation),
    /// With the epoch that it carried.
    ConsumerGroupHeartbeat(i32),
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
    /// False after `assign()`.
    subscribes: bool,
    subscription: Vec<Name>,
    /// It has a pattern, and no topics to match it against yet.
    awaits_topics: bool,
    paused: BTreeSet<TopicPartition>,
    /// librdkafka's stored offsets, as far as they are not committed yet.
    stored: BTreeMap<TopicPartition, Offset>,
    /// Spring's container runs it. Its listener commits a position that `latest` has given it, and what was
    /// `acknowledged` as it gives partitions up. It unsubscribes before `close()`, which then has nothing to commit.
    pub in_container: bool,
    pub acknowledged: BTreeMap<TopicPartition, Offset>,
    assignment: BTreeMap<TopicPartition, Position>,
    /// Partitions gained since the application last asked: its `onPartitionsAssigned`.
    newly_assigned: Vec<TopicPartition>,
    coordinator: Coordinator,
    membership: Membership,
    /// Under the `consumer` protocol, it takes the place of `membership`.
    reconciler: Option<Reconciler>,
    /// What the background has met, for the next `poll()` to throw.
    fatal: Option<Exception>,
    /// librdkafka has left the group, and the next `poll()` says so.
    max_poll_exceeded: bool,
    commits: Commits,
    fetcher: Fetcher,
    /// When `poll()` last returned; `None` while it is running.
    left_poll: Option<Millis>,
    closing: Option<Closing>,
}

/// Who a consumer is in its group, for a producer to commit in its name.
#[derive(Clone, Debug)]
pub struct GroupMetadata {
    pub id: Name,
    pub member: Generation,
    pub instance_id: Option<Name>,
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
            network: Network::new(bootstrap, &config.client),
            metadata: Metadata::new(config.allow_auto_create_topics),
            subscribes: false,
            subscription: Vec::new(),
            awaits_topics: false,
            paused: BTreeSet::new(),
            stored: BTreeMap::new(),
            in_container: false,
            acknowledged: BTreeMap::new(),
            assignment: BTreeMap::new(),
            newly_assigned: Vec::new(),
            coordinator: Coordinator::default(),
            membership: Membership::default(),
            reconciler: None,
            fatal: None,
            max_poll_exceeded: false,
            commits: Commits::new(&config, now),
            fetcher: Fetcher::default(),
            left_poll: None,
            closing: None,
            config,
        }
    }

    fn group(&self) -> Name {
        self.config.group_id.clone().unwrap_or_default()
    }

    pub fn group_metadata(&self) -> GroupMetadata {
        let mut member = self.reconciler.as_ref().map_or_else(|| self.membership.generation.clone(), Reconciler::claim);
        // One that has been put out must not pass for a consumer that never joins.
        member.id = member.id.max(if self.subscribes { 0 } else { -1 });
        GroupMetadata { id: self.group(), member, instance_id: self.config.group_instance_id.clone() }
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
        if let Some(exception) = self.fatal {
            return Err(exception);
        } else if self.network.is_refused {
            return Err(ErrorCode::SaslAuthenticationFailed.into());
        } else if self.metadata.is_unauthorized() {
            return Err(ErrorCode::TopicAuthorizationFailed.into());
        }
        if std::mem::take(&mut self.max_poll_exceeded) {
            cx.note(ClientFact::Error(Exception::MAX_POLL_EXCEEDED));
        }
        let active = self.advance_membership(cx)?;
        for partition in std::mem::take(&mut self.newly_assigned) {
            on_assigned(self, &partition, cx);
        }
        if self.is_librdkafka() {
            self.background_commit_if_due(cx);
        } else if active {
            self.auto_commit_if_due(cx);
        }
        if active {
            self.update_positions(cx)?;
        }
        let records = self.collect_fetch(cx)?;
        if active && records.is_empty() {
            // The buffer may have held an OFFSET_OUT_OF_RANGE.
            self.update_positions(cx)?;
        }
        // Also when returning records, so that the next ones travel while these are processed.
        self.send_fetches(cx);
        self.metadata.refresh_if_due(&mut self.network, Call::Metadata, &self.config.client, cx);
        if !records.is_empty() {
            self.left_poll = Some(cx.now);
            let mut polled: Vec<(TopicPartition, Range<Offset>)> = Vec::new();
            for Records { partition, offsets, .. } in &records {
                match polled.last_mut().filter(|(last, run)| last == partition && run.end == offsets.start) {
                    Some((_, run)) => run.end = offsets.end,
                    None => polled.push((partition.clone(), offsets.clone())),
                }
                if self.config.enable_auto_offset_store {
                    self.store_offset(partition, offsets.end);
                }
            }
            cx.note(ClientFact::Polled(polled));
        }
        Ok(records)
    }

    /// The application stops polling although the last `poll()` returned nothing.
    pub fn leave_poll(&mut self, now: Millis) {
        self.left_poll.get_or_insert(now);
    }

    /// Says whether it may look up positions and commit.
    fn advance_membership(&mut self, cx: &mut Cx) -> Result<bool, Exception> {
        self.match_pattern(cx);
        if self.awaits_topics || !self.subscribes {
            Ok(!self.subscribes)
        } else if self.reconciler.is_some() {
            self.reconcile(cx);
            Ok(true)
        } else {
            self.read_join_response(cx);
            self.ensure_active_group(cx)
        }
    }

    fn is_in_group(&self) -> bool {
        self.reconciler.as_ref().map_or(self.membership.is_stable(), Reconciler::has_assignment)
    }

    fn poll_deadline(&self) -> Option<Millis> {
        let watched = self.reconciler.as_ref().map_or(self.membership.has_joined(), Reconciler::is_member);
        self.left_poll.filter(|_| watched).map(|left| left + self.config.max_poll_interval_ms)
    }

    fn leave_for_want_of_polls(&mut self, cx: &mut Cx) {
        cx.note(ClientFact::PollTimedOut { max_poll_interval_ms: self.config.max_poll_interval_ms });
        self.max_poll_exceeded = self.is_librdkafka();
        self.leave_group(RebalanceReason::PollTimeout, cx);
    }

    fn leave_group(&mut self, reason: RebalanceReason, cx: &mut Cx) {
        if self.reconciler.is_some() {
            self.leave_consumer_group(reason, cx)
        } else {
            self.leave_classic_group(reason, cx)
        }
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
            && (self.commits_settled(cx) || cx.now >= until || self.network.is_refused)
        {
            // After a fatal error librdkafka calls no listener.
            let fenced = self.is_librdkafka() && self.fatal == Some(ErrorCode::FencedInstanceId.into());
            if self.subscribes && !self.assignment.is_empty() && !fenced {
                let callback = if self.is_in_group() { Callback::Revoked } else { Callback::Lost };
                self.give_up(callback, self.assignment().cloned().collect(), cx);
            }
            self.leave_group(RebalanceReason::MemberLeft, cx);
            closing = Closing::Leaving { until };
        }
        self.closing = Some(closing);
        matches!(closing, Closing::Leaving { until } if !self.awaits_coordinator() || cx.now >= until)
    }

    pub fn connections(&self) -> impl Iterator<Item = Connection> {
        self.network.connections()
    }

    pub fn disconnect(&mut self, cx: &mut Cx) {
        self.network.disconnect_all(cx);
    }

    pub fn handle(&mut self, input: Input, cx: &mut Cx) {
        self.network.handle(input, cx);
        self.handle_responses(cx);
        self.metadata.refresh_if_due(&mut self.network, Call::Metadata, &self.config.client, cx);
        if self.reconciler.is_some() {
            self.run_consumer_heartbeats(cx)
        } else {
            self.run_heartbeat_thread(cx)
        }
        // Giving up on the coordinator fails whatever was in flight to it.
        self.handle_responses(cx);
        if self.runs_in_background() {
            self.run_background_thread(cx);
        }
        self.send_queued_commits(cx);
    }

    fn runs_in_background(&self) -> bool {
        self.is_librdkafka() && self.left_poll.is_some() && self.closing.is_none() && self.fatal.is_none()
    }

    fn handle_responses(&mut self, cx: &mut Cx) {
        while let Some(route) = self.network.next_lost() {
            if let Route::Broker(broker) = route {
                self.connection_lost(broker);
                self.metadata.request_update();
            }
        }
        while let Some((call, response)) = self.network.next_finished() {
            let to_coordinator = matches!(
                call,
                Call::Join
                    | Call::Heartbeat(_)
                    | Call::ConsumerGroupHeartbeat(_)
                    | Call::OffsetCommit(_)
                    | Call::OffsetFetch
            );
            if to_coordinator
                && matches!(response, Response::Error(error) if error.is_retriable() && !matches!(error, ErrorCode::UnknownTopicOrPartition | ErrorCode::UnstableOffsetCommit))
            {
                self.mark_coordinator_unknown(cx);
            }
            // A refused commit fails by itself. Any other refusal ends the next `poll()`.
            if let Response::Error(error) = response
                && error.is_denial()
                && !matches!(call, Call::OffsetCommit(_) | Call::LeaveGroup)
            {
                self.fatal = Some(error.into());
            }
            match call {
                Call::Metadata => {
                    self.metadata.update(response, &mut self.network, &self.config.client, cx);
                    self.assign_if_metadata_ready(cx);
                }
                Call::FindCoordinator => self.coordinator_found(response, cx),
                Call::Join => self.join_answered(response, cx),
                Call::Heartbeat(generation) => self.heartbeat_answered(&generation, response, cx),
                Call::ConsumerGroupHeartbeat(epoch) => self.consumer_heartbeat_answered(epoch, response, cx),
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
        let attended = self.left_poll.is_none() || self.runs_in_background();
        let in_poll = earliest(in_poll.map(|at| at.filter(|at| *at > now && attended)));
        earliest([
            self.network.deadline(),
            self.metadata.deadline(),
            if self.reconciler.is_some() { self.consumer_heartbeat_deadline() } else { self.heartbeat_deadline() },
            self.commits.deadline(now),
            in_poll,
            close,
        ])
    }

    pub fn status(&self) -> ConsumerStatus {
        ConsumerStatus {
            joining: self.subscribes && !self.is_in_group(),
            buffered: self.fetcher.buffered(),
            next_auto_commit: self.commits.next_auto_commit,
            poll_deadline: self.poll_deadline(),
        }
    }
}
