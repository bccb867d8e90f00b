//! A member's side of the `consumer` protocol (KIP-848). Heartbeats go on in the background and bring it new
//! assignments. It takes one up inside `poll()`, and acknowledges it in a heartbeat at once.

use super::{Call, Consumer};
use crate::client::backoff;
use crate::node::{Callback, ClientFact, Cx, earliest};
use crate::protocol::{ConsumerGroupHeartbeatRequest as Heartbeat, *};

#[derive(Clone, Debug)]
pub(super) struct Reconciler {
    /// It makes its own id, and keeps it for life. Its epoch is -1 while it is out of the group.
    pub member: Generation,
    /// The last assignment that the coordinator sent, until it has been taken up.
    target: Option<Vec<TopicPartition>>,
    /// The one that it is committing before it takes it up.
    pub taking_up: Option<Vec<TopicPartition>>,
    /// The last one that it took up.
    current: Option<Vec<TopicPartition>>,
    /// The next heartbeat need not wait, since it joins or acknowledges.
    urgent: bool,
    /// The next heartbeat says everything, as when joining.
    full: bool,
    in_flight: bool,
    interval_ms: Millis,
}

impl Reconciler {
    pub fn new(member_id: Name) -> Self {
        let member = Generation { id: -1, member_id };
        Self {
            member,
            target: None,
            taking_up: None,
            current: None,
            urgent: false,
            full: true,
            in_flight: false,
            interval_ms: 0,
        }
    }

    pub fn is_member(&self) -> bool {
        self.member.id >= Heartbeat::JOIN_EPOCH
    }

    pub fn has_assignment(&self) -> bool {
        self.current.is_some()
    }

    /// The claim that a commit makes.
    pub fn claim(&self) -> Generation {
        Generation { id: if self.member.id > 0 { self.member.id } else { -1 }, ..self.member.clone() }
    }

    fn drop_out(&mut self) {
        *self = Self { in_flight: self.in_flight, ..Self::new(self.member.member_id.clone()) };
    }
}

impl Consumer {
    /// The part of `poll()` that joins, and takes up assignments.
    pub(super) fn reconcile(&mut self, cx: &mut Cx) {
        if self.reconciler.as_ref().is_some_and(|reconciler| !reconciler.is_member()) {
            self.join_consumer_group(cx);
        }
        let Some(reconciler) = &mut self.reconciler else { return };
        if reconciler.taking_up.is_none() {
            reconciler.taking_up = reconciler.target.take();
        }
        if reconciler.taking_up.is_none() || !self.commit_before_rejoin(cx) {
            return;
        }
        let Some(target) = self.reconciler.as_mut().and_then(|reconciler| reconciler.taking_up.take()) else { return };
        let revoked: Vec<_> = self.assignment().filter(|owned| target.binary_search(owned).is_err()).cloned().collect();
        if !revoked.is_empty() {
            self.give_up(Callback::Revoked, revoked, cx);
        }
        let added: Vec<_> = target.iter().filter(|given| !self.assignment.contains_key(given)).cloned().collect();
        self.gain(&added);
        cx.note(ClientFact::Listener(Callback::Assigned, added));
        self.restart_auto_commit(cx.now);
        if let Some(reconciler) = &mut self.reconciler {
            reconciler.target.take_if(|next| *next == target);
            (reconciler.current, reconciler.urgent) = (Some(target), true);
        }
        self.run_consumer_heartbeats(cx);
    }

    fn join_consumer_group(&mut self, cx: &mut Cx) {
        if !self.assignment.is_empty() {
            self.give_up(Callback::Lost, self.assignment().cloned().collect(), cx);
        }
        self.abandon_commit_before_rejoin();
        if let Some(reconciler) = &mut self.reconciler {
            (reconciler.member.id, reconciler.urgent) = (Heartbeat::JOIN_EPOCH, true);
            cx.note(ClientFact::GivenMemberId(reconciler.member.member_id.clone()));
        }
        self.run_consumer_heartbeats(cx);
    }

    pub(super) fn run_consumer_heartbeats(&mut self, cx: &mut Cx) {
        let is_member = self.reconciler.as_ref().is_some_and(Reconciler::is_member);
        let wanted = is_member || self.coordinator.look_at.is_some();
        if !wanted || !self.ensure_coordinator(cx) || !is_member {
            return;
        }
        if self.poll_deadline().is_some_and(|deadline| cx.now > deadline) {
            self.leave_for_want_of_polls(cx);
        } else if self.next_consumer_heartbeat().is_some_and(|at| at <= cx.now) {
            self.send_consumer_heartbeat(RebalanceReason::MemberJoined, cx);
        }
    }

    fn next_consumer_heartbeat(&self) -> Option<Millis> {
        let reconciler =
            self.reconciler.as_ref().filter(|reconciler| reconciler.is_member() && !reconciler.in_flight)?;
        Some(if reconciler.urgent { 0 } else { self.coordinator.next_heartbeat })
    }

    pub(super) fn consumer_heartbeat_deadline(&self) -> Option<Millis> {
        if self.coordinator.broker.is_none() {
            return self.coordinator.look_at;
        }
        earliest([self.next_consumer_heartbeat(), self.poll_deadline().map(|deadline| deadline + 1)])
    }

    fn send_consumer_heartbeat(&mut self, reason: RebalanceReason, cx: &mut Cx) {
        let Some(reconciler) = &mut self.reconciler else { return };
        let (full, urgent) = (std::mem::take(&mut reconciler.full), std::mem::take(&mut reconciler.urgent));
        let member = reconciler.member.clone();
        let request = Heartbeat {
            client_id: self.config.client.client_id.clone(),
            member: member.clone(),
            rebalance_timeout_ms: self.config.max_poll_interval_ms,
            topics: self.subscription.clone(),
            server_assignor: self.config.group_remote_assignor,
            owned: (full || urgent).then(|| reconciler.current.clone().unwrap_or_default()),
            full,
            reason,
        };
        self.coordinator.next_heartbeat = cx.now + reconciler.interval_ms;
        reconciler.in_flight |= reconciler.is_member();
        cx.note(if member.id == Heartbeat::JOIN_EPOCH { ClientFact::JoinSent } else { ClientFact::HeartbeatSent });
        let call = if reconciler.is_member() { Call::ConsumerGroupHeartbeat(member.id) } else { Call::LeaveGroup };
        self.send_to_coordinator(GroupRequest::ConsumerGroupHeartbeat(request), call, cx);
    }

    pub(super) fn consumer_heartbeat_answered(&mut self, sent_epoch: i32, response: Response, cx: &mut Cx) {
        let is_librdkafka = self.is_librdkafka();
        let Some(reconciler) = &mut self.reconciler else { return };
        reconciler.in_flight = false;
        // It has left since, and may even have begun to join again.
        if sent_epoch != reconciler.member.id {
            return;
        }
        match response {
            Response::ConsumerGroupHeartbeat(answer) => {
                if std::mem::replace(&mut reconciler.interval_ms, answer.heartbeat_interval_ms)
                    != reconciler.interval_ms
                {
                    self.coordinator.next_heartbeat = cx.now + reconciler.interval_ms;
                }
                if std::mem::replace(&mut reconciler.member.id, answer.member_epoch) != answer.member_epoch {
                    cx.note(ClientFact::Joined { generation: answer.member_epoch, leader: false });
                }
                // Unlike Java, it does not tell the listener of a first assignment that is empty.
                if is_librdkafka && answer.assignment.as_ref().is_some_and(Vec::is_empty) {
                    reconciler.current.get_or_insert_default();
                }
                match answer.assignment {
                    None => {}
                    same if same == reconciler.current && reconciler.taking_up.is_none() => {
                        (reconciler.target, reconciler.urgent) = (None, true);
                    }
                    new => reconciler.target = new,
                }
            }
            Response::Error(ErrorCode::UnknownMemberId | ErrorCode::FencedMemberEpoch) => reconciler.drop_out(),
            Response::Error(error) if !error.is_retriable() => {
                reconciler.drop_out();
                self.fatal = Some(error.into());
            }
            _ => {
                reconciler.full = true;
                self.coordinator.next_heartbeat = cx.now + backoff(&self.config.client, 0, cx.rng);
            }
        }
    }

    pub(super) fn leave_consumer_group(&mut self, reason: RebalanceReason, cx: &mut Cx) {
        let Some(reconciler) = self.reconciler.as_mut().filter(|reconciler| reconciler.is_member()) else { return };
        let is_static = self.config.group_instance_id.is_some();
        reconciler.member.id = if is_static { Heartbeat::STATIC_LEAVE_EPOCH } else { Heartbeat::LEAVE_EPOCH };
        self.send_consumer_heartbeat(reason, cx);
        self.reconciler.iter_mut().for_each(Reconciler::drop_out);
    }
}
