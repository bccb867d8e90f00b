//! A member's side of a classic rebalance: give up partitions, JoinGroup, (as leader) assign, SyncGroup, take up
//! the new ones. The listener runs only inside `poll()`.

use std::collections::{BTreeMap, BTreeSet};

use super::{Call, Consumer};
use crate::assignor;
use crate::config::Library;
use crate::node::{Callback, ClientFact, Cx};
use crate::protocol::*;

/// librdkafka leaves this long between two joins.
const JOIN_INTERVAL_MS: Millis = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum MemberState {
    Unjoined,
    PreparingRebalance,
    CompletingRebalance,
    Stable,
}

#[derive(Clone, Debug)]
enum Join {
    Idle,
    /// JoinGroup or SyncGroup is in flight.
    Waiting,
    /// The JoinGroup response came while the application was working. The heartbeat thread is off during a join,
    /// so nobody reads it, and the session that it began runs down.
    Unread(Response),
    /// Elected leader, and looking up topics that only others subscribe to.
    NeedsMetadata(Box<JoinGroupResponse>),
    /// For the next `poll()` to act on.
    Done(Result<Vec<TopicPartition>, ErrorCode>),
}

#[derive(Clone, Debug)]
pub(super) struct Membership {
    state: MemberState,
    pub generation: Generation,
    protocol: Option<Strategy>,
    rejoin: Option<RebalanceReason>,
    /// It has committed and given up what it must for the join under way.
    prepared: bool,
    join: Join,
    pub retry_at: Option<Millis>,
    /// The eager sticky assignor's memory of its last assignment and generation.
    last_sticky: Option<(Vec<TopicPartition>, i32)>,
    /// As leader: the partition counts it assigned from, `None` for a topic that did not exist.
    assigned_from: BTreeMap<Name, Option<i32>>,
    /// The topics that its last JoinGroup named.
    joined_with: Vec<Name>,
}

impl Default for Membership {
    fn default() -> Self {
        Self {
            state: MemberState::Unjoined,
            generation: Generation::none(),
            protocol: None,
            rejoin: Some(RebalanceReason::MemberJoined),
            prepared: false,
            join: Join::Idle,
            retry_at: None,
            last_sticky: None,
            assigned_from: BTreeMap::new(),
            joined_with: Vec::new(),
        }
    }
}

impl Membership {
    pub fn is_stable(&self) -> bool {
        self.state == MemberState::Stable
    }

    pub fn has_joined(&self) -> bool {
        matches!(self.state, MemberState::CompletingRebalance | MemberState::Stable)
    }

    pub fn is_rebalancing(&self) -> bool {
        matches!(self.state, MemberState::PreparingRebalance | MemberState::CompletingRebalance)
    }

    /// It is in the group, and no rebalance is waiting for it.
    pub fn is_steady(&self) -> bool {
        self.is_stable() && self.rejoin.is_none() && matches!(self.join, Join::Idle)
    }

    pub fn request_rejoin(&mut self, reason: RebalanceReason) {
        self.rejoin.get_or_insert(reason);
    }

    /// It is no longer in the group. After ILLEGAL_GENERATION its id is still good.
    pub fn reset(&mut self, error: ErrorCode) {
        self.state = MemberState::Unjoined;
        self.generation.id = -1;
        if error != ErrorCode::IllegalGeneration {
            self.generation = Generation::none();
        }
        self.prepared = false;
        self.request_rejoin(RebalanceReason::MemberRejoined);
    }
}

impl Consumer {
    /// A client rebalances cooperatively only if every assignor in its own list can.
    pub(super) fn is_cooperative(&self) -> bool {
        self.config.partition_assignment_strategy.iter().all(|strategy| *strategy == Strategy::CooperativeSticky)
    }

    fn partition_count(&self, topic: &str) -> Option<i32> {
        self.metadata.partitions(topic).map(|partitions| partitions.len() as i32)
    }

    /// Takes any rebalance as far as it goes without waiting. Says whether none is left. Outside `poll()`, which
    /// is where librdkafka calls it from too, it stops short of the listener.
    pub(super) fn ensure_active_group(&mut self, cx: &mut Cx) -> Result<bool, Exception> {
        loop {
            if !self.ensure_coordinator(cx) {
                return Ok(false);
            }
            match std::mem::replace(&mut self.membership.join, Join::Idle) {
                done @ Join::Done(Ok(_)) if self.left_poll.is_some() => {
                    self.membership.join = done;
                    return Ok(false);
                }
                Join::Done(Ok(assignment)) if self.membership.is_stable() => self.on_join_complete(assignment, cx),
                Join::Done(Ok(_)) => self.membership.reset(ErrorCode::UnknownMemberId),
                Join::Done(Err(error)) => self.on_join_failed(error, cx)?,
                Join::Idle => {
                    if self.assigned_from_old_metadata() {
                        self.membership.request_rejoin(RebalanceReason::MetadataChanged);
                    }
                    if self.membership.joined_with != self.subscription {
                        self.membership.request_rejoin(RebalanceReason::SubscriptionChanged);
                    }
                    let Some(reason) = self.membership.rejoin else { return Ok(true) };
                    if self.membership.retry_at.is_none_or(|at| at <= cx.now) && self.on_join_prepare(cx) {
                        self.send_join(reason, cx);
                    }
                    return Ok(false);
                }
                waiting => {
                    self.membership.join = waiting;
                    return Ok(false);
                }
            }
        }
    }

    /// Only the leader can tell. To it, a topic that its pattern has newly matched is such a change too.
    fn assigned_from_old_metadata(&self) -> bool {
        let known = &self.membership.assigned_from;
        known.iter().any(|(topic, count)| self.partition_count(topic) != *count)
            || (!known.is_empty() && self.subscription.iter().any(|topic| !known.contains_key(topic)))
    }

    fn on_join_prepare(&mut self, cx: &mut Cx) -> bool {
        if self.membership.prepared {
            return true;
        }
        let keeps_all = self.is_cooperative() && self.membership.generation.id >= 0;
        // librdkafka commits only what it gives up, so a cooperative member rejoins without its application.
        if !(keeps_all && self.is_librdkafka()) && (self.left_poll.is_some() || !self.commit_before_rejoin(cx)) {
            return false;
        }
        let owned: Vec<_> = self.assignment.keys().cloned().collect();
        if self.membership.generation.id < 0 {
            if !owned.is_empty() {
                self.give_up(Callback::Lost, owned, cx);
            }
        } else if !self.is_cooperative() {
            self.give_up(Callback::Revoked, owned, cx);
        }
        self.membership.assigned_from.clear();
        self.membership.prepared = true;
        true
    }

    fn send_join(&mut self, reason: RebalanceReason, cx: &mut Cx) {
        let subscription = |strategy: &Strategy| {
            let (owned, generation) = match (strategy, &self.membership.last_sticky) {
                (Strategy::Sticky, Some(last)) => last.clone(),
                _ => (self.assignment.keys().cloned().collect(), self.membership.generation.id),
            };
            let (topics, current_generation) = (self.subscription.clone(), self.membership.generation.id);
            let group_instance_id = self.config.group_instance_id.clone();
            (*strategy, Subscription { topics, owned, generation, current_generation, group_instance_id })
        };
        let request = JoinGroupRequest {
            client_id: self.config.client.client_id.clone(),
            member_id: self.membership.generation.member_id.clone(),
            session_timeout_ms: self.config.session_timeout_ms,
            rebalance_timeout_ms: self.config.max_poll_interval_ms,
            protocols: self.config.partition_assignment_strategy.iter().map(subscription).collect(),
            reason,
        };
        (self.membership.state, self.membership.joined_with) =
            (MemberState::PreparingRebalance, self.subscription.clone());
        self.membership.retry_at = self.is_librdkafka().then_some(cx.now + JOIN_INTERVAL_MS);
        self.send_join_step(GroupRequest::JoinGroup(request), cx);
        cx.note(ClientFact::JoinSent);
    }

    fn send_join_step(&mut self, request: GroupRequest, cx: &mut Cx) {
        let sent = self.send_to_coordinator(request, Call::Join, cx);
        self.membership.join = if sent { Join::Waiting } else { Join::Done(Err(ErrorCode::NotCoordinator)) };
    }

    /// Any call of the application's that touches the network does this.
    pub(super) fn read_join_response(&mut self, cx: &mut Cx) {
        match std::mem::replace(&mut self.membership.join, Join::Waiting) {
            Join::Unread(response) => self.on_join_response(response, cx),
            other => self.membership.join = other,
        }
    }

    pub(super) fn join_answered(&mut self, response: Response, cx: &mut Cx) {
        let in_library = self.left_poll.is_none() || self.is_committing() || self.closing.is_some();
        if in_library || self.is_librdkafka() || self.membership.has_joined() {
            self.on_join_response(response, cx);
        } else {
            self.membership.join = Join::Unread(response);
        }
    }

    fn on_join_response(&mut self, response: Response, cx: &mut Cx) {
        let membership = &mut self.membership;
        let outcome = match (response, membership.state) {
            (Response::MemberIdRequired(member_id), _) => {
                cx.note(ClientFact::GivenMemberId(member_id.clone()));
                (membership.generation, membership.retry_at) = (Generation { id: -1, member_id }, None);
                Err(ErrorCode::MemberIdRequired)
            }
            (Response::JoinGroup(joined), MemberState::PreparingRebalance) => return self.joined(joined, cx),
            (Response::SyncGroup(assignment), MemberState::CompletingRebalance) => {
                (membership.state, membership.rejoin) = (MemberState::Stable, None);
                if self.config.client.library == Library::Librdkafka {
                    self.coordinator.session_ends = cx.now + self.config.session_timeout_ms;
                }
                Ok(assignment)
            }
            (Response::Error(error @ (ErrorCode::UnknownMemberId | ErrorCode::IllegalGeneration)), _) => {
                membership.reset(error);
                Err(error)
            }
            (Response::Error(error), _) => Err(error),
            // It left the group while the request was in flight.
            _ => Err(ErrorCode::IllegalGeneration),
        };
        membership.join = Join::Done(outcome);
    }

    fn joined(&mut self, joined: Box<JoinGroupResponse>, cx: &mut Cx) {
        let leader = joined.leader == joined.generation.member_id;
        cx.note(ClientFact::Joined { generation: joined.generation.id, leader });
        self.membership.state = MemberState::CompletingRebalance;
        self.membership.generation = joined.generation.clone();
        self.membership.protocol = Some(joined.protocol);
        self.start_heartbeats(cx.now);
        if leader {
            joined
                .members
                .iter()
                .flat_map(|(_, member)| &member.topics)
                .for_each(|topic| self.metadata.want(topic, cx.now));
            self.membership.join = Join::NeedsMetadata(joined);
            self.assign_if_metadata_ready(cx);
        } else {
            self.send_sync(Vec::new(), cx);
        }
    }

    pub(super) fn assign_if_metadata_ready(&mut self, cx: &mut Cx) {
        let (Join::NeedsMetadata(joined), Some(strategy)) = (&self.membership.join, self.membership.protocol) else {
            return;
        };
        if self.metadata.is_complete() {
            let topics: BTreeSet<_> = joined.members.iter().flat_map(|(_, member)| &member.topics).collect();
            let known: BTreeMap<_, _> =
                topics.into_iter().map(|topic| (topic.clone(), self.partition_count(topic))).collect();
            let counts = known.iter().filter_map(|(topic, count)| Some((topic.clone(), (*count)?))).collect();
            let members = if joined.skip_assignment { &[][..] } else { &joined.members };
            let assign = if self.is_librdkafka() { assignor::as_librdkafka } else { assignor::assign };
            let assignments = assign(strategy, &counts, members).into_iter().collect();
            self.membership.assigned_from = known;
            self.send_sync(assignments, cx);
        }
    }

    fn send_sync(&mut self, assignments: Vec<(Name, Vec<TopicPartition>)>, cx: &mut Cx) {
        self.send_join_step(GroupRequest::SyncGroup { member: self.membership.generation.clone(), assignments }, cx);
    }

    fn on_join_failed(&mut self, error: ErrorCode, cx: &mut Cx) -> Result<(), Exception> {
        use ErrorCode::*;
        self.membership.request_rejoin(RebalanceReason::MemberRejoined);
        match error {
            MemberIdRequired | UnknownMemberId | IllegalGeneration | RebalanceInProgress => {}
            _ if error.is_retriable() => {
                cx.note(ClientFact::Logged(Exception::DISCONNECT));
                self.membership.retry_at = Some(cx.now.saturating_add(self.config.client.retry_backoff_ms));
            }
            UnknownServerError => return Err(Exception::KAFKA),
            _ => return Err(error.into()),
        }
        Ok(())
    }

    fn on_join_complete(&mut self, assignment: Vec<TopicPartition>, cx: &mut Cx) {
        self.membership.prepared = false;
        // An eager member owns nothing by now. A cooperative one learns here what must move, and rejoins
        // so that a second round can hand it on.
        let revoked: Vec<_> =
            self.assignment().filter(|owned| assignment.binary_search(owned).is_err()).cloned().collect();
        if !revoked.is_empty() {
            self.commit_stored_before_revoking(&revoked, cx);
            self.give_up(Callback::Revoked, revoked, cx);
            self.membership.request_rejoin(RebalanceReason::PartitionsRevoked);
        }
        let added: Vec<_> = assignment.iter().filter(|given| !self.assignment.contains_key(given)).cloned().collect();
        if self.membership.protocol == Some(Strategy::Sticky) {
            self.membership.last_sticky = Some((assignment, self.membership.generation.id));
        }
        self.restart_auto_commit(cx.now);
        self.gain(&added);
        cx.note(ClientFact::Listener(Callback::Assigned, added));
    }

    /// A static member says nothing, so that its place is kept until its session ends.
    pub(super) fn leave_classic_group(&mut self, reason: RebalanceReason, cx: &mut Cx) {
        let member_id = self.membership.generation.member_id.clone();
        if self.membership.state != MemberState::Unjoined
            && !member_id.is_empty()
            && self.config.group_instance_id.is_none()
        {
            self.send_to_coordinator(GroupRequest::LeaveGroup { member_id, reason }, Call::LeaveGroup, cx);
        }
        self.membership.reset(ErrorCode::UnknownMemberId);
    }
}
