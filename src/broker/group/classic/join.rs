//! JoinGroup: collect every member, then start a generation and tell its leader who is in it.

use super::{ClassicGroup, InitialDelay, Member, Timer};
use crate::broker::group::{Caller, Completion, GroupCx};
use crate::node::GroupFact;
use crate::protocol::*;

/// How long a member that has never been in a generation may wait for its first.
const NEW_MEMBER_JOIN_TIMEOUT_MS: Millis = 300_000;

impl ClassicGroup {
    pub fn join(&mut self, caller: &Caller, mut request: JoinGroupRequest, cx: &mut GroupCx) -> Result<(), ErrorCode> {
        if !request.protocols.iter().any(|(protocol, _)| self.all_support(*protocol)) {
            return Err(ErrorCode::InconsistentGroupProtocol);
        }
        if let Some(instance_id) = caller.instance_id.as_ref().filter(|_| request.member_id.is_empty()) {
            // Its instance id tells a retry from a newcomer, so it need not come back with an id.
            request.member_id = format!("{instance_id}-{}", cx.rng.uuid()).into();
            cx.note_issued(&request.member_id, caller);
            match self.index_of_instance(instance_id) {
                Some(index) => self.replace_static_member(index, caller.connection, request, cx),
                None => self.add_member(caller, request, cx),
            }
        } else if request.member_id.is_empty() {
            let member_id: Name = format!("{}-{}", request.client_id, cx.rng.uuid()).into();
            self.pending_members.insert(member_id.clone());
            self.timers.set(Timer::Session(member_id.clone()), cx.now + request.session_timeout_ms);
            cx.reply(caller.connection, Ok(Response::MemberIdRequired(member_id)));
        } else if self.pending_members.remove(&request.member_id) {
            self.add_member(caller, request, cx);
        } else {
            self.rejoin(caller, request, cx)?;
        }
        Ok(())
    }

    fn add_member(&mut self, caller: &Caller, request: JoinGroupRequest, cx: &mut GroupCx) {
        let member_id = request.member_id.clone();
        let member = Member::new(request, caller.instance_id.clone());
        self.members.push(Member { awaiting_join: Some(caller.connection), is_new: true, ..member });
        self.leader.get_or_insert(member_id.clone());
        if let Some(delay) = &mut self.initial_delay {
            delay.member_added = true;
        }
        self.timers.set(Timer::Session(member_id.clone()), cx.now + NEW_MEMBER_JOIN_TIMEOUT_MS);
        if self.state == GroupState::PreparingRebalance {
            cx.note(GroupFact::MemberAdded { member_id: member_id.clone() });
        }
        self.rebalance(RebalanceReason::MemberJoined, &member_id, cx);
    }

    fn rejoin(&mut self, caller: &Caller, request: JoinGroupRequest, cx: &mut GroupCx) -> Result<(), ErrorCode> {
        let (member_id, reason) = (request.member_id.clone(), request.reason);
        let index = self.identify(caller, &member_id)?;
        let unchanged = self.members[index].joined.protocols == request.protocols;
        // A stable group's leader rejoins when it sees new partitions, which its subscription does not show.
        let repeat = match self.state {
            GroupState::CompletingRebalance => unchanged,
            GroupState::Stable => unchanged && !self.is_leader(&member_id),
            _ => false,
        };
        if repeat {
            cx.reply(caller.connection, self.join_response(&member_id));
        } else {
            self.members[index].joined = request;
            self.members[index].awaiting_join = Some(caller.connection);
            self.rebalance(reason, &member_id, cx);
        }
        Ok(())
    }

    /// The initial delay starts over for as long as members keep arriving; any other wait just ends.
    pub fn join_timer_expired(&mut self, cx: &mut GroupCx) {
        match self.initial_delay {
            Some(InitialDelay { window, remaining, member_added: true }) if remaining > 0 => {
                let next = cx.config.group_initial_rebalance_delay_ms.min(remaining);
                let remaining = (remaining - window).max(0);
                self.initial_delay = Some(InitialDelay { window: next, remaining, member_added: false });
                self.timers.set(Timer::Join, cx.now + next);
            }
            _ => self.complete_join(cx),
        }
    }

    pub fn complete_join_if_all_joined(&mut self, cx: &mut GroupCx) {
        let all_joined = self.members.iter().all(|member| member.awaiting_join.is_some());
        if self.state == GroupState::PreparingRebalance && all_joined && self.pending_members.is_empty() {
            self.complete_join(cx);
        }
    }

    fn complete_join(&mut self, cx: &mut GroupCx) {
        self.timers.cancel(&Timer::Join);
        self.initial_delay = None;
        let absent =
            self.members.iter().filter(|member| member.awaiting_join.is_none() && member.instance_id.is_none());
        let (reason, timeout_ms) = (RebalanceReason::RebalanceTimeout, self.rebalance_timeout());
        for member_id in absent.map(|member| member.id().clone()).collect::<Vec<_>>() {
            self.remove(&member_id, cx);
            cx.note(GroupFact::Evicted { member_id: member_id.clone(), reason, timeout_ms });
            cx.note(GroupFact::MemberRemoved { reason, member_id });
        }
        if !self.members.is_empty() && !self.elect_present_leader() {
            // Only absent static members are left: wait for one to come, or for their sessions to end.
            return self.timers.set(Timer::Join, cx.now + self.rebalance_timeout());
        }
        self.generation += 1;
        self.protocol = self.vote();
        if self.members.is_empty() {
            self.state = GroupState::Empty;
            cx.note(GroupFact::RebalanceEnded { generation: self.generation, assignor: None, assignment: Vec::new() });
            cx.write(vec![self.metadata(&[], cx.now)], Completion::Nothing);
            return;
        }
        self.state = GroupState::CompletingRebalance;
        for index in 0..self.members.len() {
            let response = self.join_response(self.members[index].id());
            let member = &mut self.members[index];
            member.is_new = false;
            member.owes_sync = true;
            member.restart_session(&mut self.timers, cx.now);
            if let Some(connection) = member.awaiting_join.take() {
                cx.reply(connection, response);
            }
        }
        self.timers.set(Timer::Sync, cx.now + self.rebalance_timeout());
    }

    fn all_support(&self, protocol: Strategy) -> bool {
        self.members.iter().all(|member| member.subscription(protocol).is_some())
    }

    /// Each member votes for the first of its assignors that everyone has.
    pub fn vote(&self) -> Option<Strategy> {
        let candidates: Vec<_> = Strategy::ALL.into_iter().filter(|protocol| self.all_support(*protocol)).collect();
        let choice = |member: &Member| {
            member.joined.protocols.iter().map(|(protocol, _)| *protocol).find(|protocol| candidates.contains(protocol))
        };
        let votes: Vec<_> = self.members.iter().filter_map(choice).collect();
        let names: Vec<_> = candidates.iter().map(|protocol| protocol.name()).collect();
        let tally = |index: usize| (votes.iter().filter(|vote| **vote == candidates[index]).count(), candidates[index]);
        // Reversed, because Java's `max` keeps the first of equals and Rust's the last.
        let winner = hash_map_order(&names).into_iter().rev().map(tally).max_by_key(|(count, _)| *count);
        winner.filter(|(count, _)| *count > 0).map(|(_, protocol)| protocol)
    }

    pub fn join_response(&self, member_id: &Name) -> Result<Response, ErrorCode> {
        let (protocol, leader) = self.protocol.zip(self.leader.clone()).ok_or(ErrorCode::InconsistentGroupProtocol)?;
        let describe = |member: &Member| Some((member.id().clone(), member.subscription(protocol)?.clone()));
        let members =
            if leader == *member_id { self.in_hash_order().filter_map(describe).collect() } else { Vec::new() };
        let generation = Generation { id: self.generation, member_id: member_id.clone() };
        let skip_assignment = leader == *member_id && self.state == GroupState::Stable;
        Ok(Response::JoinGroup(Box::new(JoinGroupResponse { generation, protocol, leader, members, skip_assignment })))
    }
}
