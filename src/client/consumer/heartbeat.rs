//! Finding the coordinator, and the background thread that keeps the session alive. That thread also
//! leaves the group when the application stops calling `poll()`.

use super::{Call, Consumer};
use crate::client::backoff;
use crate::client::network::Route;
use crate::node::{ClientFact, Cx, earliest};
use crate::protocol::*;

#[derive(Clone, Debug, Default)]
pub(super) struct Coordinator {
    broker: Option<BrokerId>,
    looking: bool,
    /// Somebody needs the coordinator, and may look for it from this time on.
    look_at: Option<Millis>,
    failures: i64,
    next_heartbeat: Millis,
    /// Without an answer by then, the client doubts the coordinator and looks it up again.
    session_ends: Millis,
}

impl Consumer {
    /// Says whether the coordinator is known, and starts looking if not.
    pub(super) fn ensure_coordinator(&mut self, cx: &mut Cx) -> bool {
        let coordinator = &mut self.coordinator;
        if coordinator.broker.is_none() && !coordinator.looking && *coordinator.look_at.get_or_insert(cx.now) <= cx.now
        {
            (coordinator.looking, coordinator.look_at) = (true, None);
            let (route, request) = (self.network.least_loaded(cx), Request::FindCoordinator { group: self.group() });
            self.network.send(route, request, Call::FindCoordinator, self.config.client.request_timeout_ms, cx);
        }
        self.coordinator.broker.is_some()
    }

    pub(super) fn coordinator_found(&mut self, response: Response, cx: &mut Cx) {
        let coordinator = &mut self.coordinator;
        coordinator.looking = false;
        if let Response::FindCoordinator { coordinator: broker } = response {
            (coordinator.broker, coordinator.failures) = (Some(broker), 0);
            coordinator.session_ends = cx.now + self.config.session_timeout_ms;
            cx.note(ClientFact::CoordinatorFound(broker));
        } else {
            coordinator.look_at = Some(cx.now + backoff(&self.config.client, coordinator.failures, cx.rng));
            coordinator.failures += 1;
            cx.note(ClientFact::Logged(Exception::DISCONNECT));
        }
    }

    pub(super) fn mark_coordinator_unknown(&mut self, cx: &mut Cx) {
        if let Some(broker) = self.coordinator.broker.take() {
            self.network.disconnect(Route::Coordinator(broker), cx);
            self.coordinator.look_at =
                Some(cx.now + self.config.client.retry_backoff_ms.min(self.config.session_timeout_ms));
        }
    }

    pub(super) fn awaits_coordinator(&self) -> bool {
        self.coordinator.broker.is_some_and(|broker| self.network.in_flight(Route::Coordinator(broker)) > 0)
    }

    /// Says whether there was a coordinator to send to.
    pub(super) fn send_to_coordinator(&mut self, request: GroupRequest, call: Call, cx: &mut Cx) -> bool {
        let Some(broker) = self.coordinator.broker else { return false };
        let mut timeout = self.config.client.request_timeout_ms;
        if matches!(request, GroupRequest::JoinGroup(_)) {
            // The coordinator may hold it for the whole rebalance timeout.
            timeout = timeout.max(self.config.max_poll_interval_ms + 5000);
        }
        let request = Request::Group { group: self.group(), request: Box::new(request) };
        self.network.send(Route::Coordinator(broker), request, call, timeout, cx);
        true
    }

    /// A JoinGroup response starts all three of the thread's timers afresh.
    pub(super) fn start_heartbeats(&mut self, now: Millis) {
        self.coordinator.next_heartbeat = now + self.config.heartbeat_interval_ms;
        self.coordinator.session_ends = now + self.config.session_timeout_ms;
        self.left_poll = self.left_poll.map(|_| now);
    }

    pub(super) fn poll_deadline(&self) -> Option<Millis> {
        self.left_poll.filter(|_| self.membership.has_joined()).map(|left| left + self.config.max_poll_interval_ms)
    }

    pub(super) fn run_heartbeat_thread(&mut self, cx: &mut Cx) {
        let wanted = self.membership.has_joined() || self.coordinator.look_at.is_some();
        if !wanted || !self.ensure_coordinator(cx) || !self.membership.has_joined() {
            return;
        }
        if cx.now >= self.coordinator.session_ends {
            self.mark_coordinator_unknown(cx);
        } else if self.poll_deadline().is_some_and(|deadline| cx.now > deadline) {
            cx.note(ClientFact::PollTimedOut { max_poll_interval_ms: self.config.max_poll_interval_ms });
            self.leave_group(RebalanceReason::PollTimeout, cx);
        } else if cx.now >= self.coordinator.next_heartbeat {
            self.coordinator.next_heartbeat = cx.now + self.config.heartbeat_interval_ms.max(1);
            let member = self.membership.generation.clone();
            self.send_to_coordinator(GroupRequest::Heartbeat { member: member.clone() }, Call::Heartbeat(member), cx);
            cx.note(ClientFact::HeartbeatSent);
        }
    }

    pub(super) fn heartbeat_answered(&mut self, sent: &Generation, response: Response, cx: &mut Cx) {
        match response {
            Response::Error(ErrorCode::RebalanceInProgress) if self.membership.is_stable() => {
                self.membership.request_rejoin(RebalanceReason::MemberRejoined);
            }
            Response::Error(error @ (ErrorCode::UnknownMemberId | ErrorCode::IllegalGeneration))
                if *sent == self.membership.generation =>
            {
                self.membership.reset(error);
            }
            Response::Error(error) if error.is_retriable() => {
                self.coordinator.next_heartbeat = cx.now + backoff(&self.config.client, 0, cx.rng);
                return;
            }
            _ => {}
        }
        self.coordinator.session_ends = cx.now + self.config.session_timeout_ms;
    }

    pub(super) fn heartbeat_deadline(&self) -> Option<Millis> {
        let coordinator = &self.coordinator;
        if coordinator.broker.is_none() || !self.membership.has_joined() {
            return coordinator.look_at;
        }
        let poll_overdue = self.poll_deadline().map(|deadline| deadline + 1);
        earliest([Some(coordinator.next_heartbeat), Some(coordinator.session_ends), poll_overdue])
    }
}
