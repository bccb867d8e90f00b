//! The classic protocol's heartbeat thread. It keeps the session alive, and leaves the group when the application
//! stops calling `poll()`.

use super::{Call, Consumer};
use crate::client::backoff;
use crate::node::{ClientFact, Cx, earliest};
use crate::protocol::*;

impl Consumer {
    /// A JoinGroup response starts all three of the thread's timers afresh.
    pub(super) fn start_heartbeats(&mut self, now: Millis) {
        self.coordinator.next_heartbeat = now + self.config.heartbeat_interval_ms;
        self.coordinator.session_ends = now + self.config.session_timeout_ms;
        self.left_poll = self.left_poll.map(|_| now);
    }

    pub(super) fn run_heartbeat_thread(&mut self, cx: &mut Cx) {
        // librdkafka does not wait to be told that its session has ended, but it keeps count only once it is in.
        if self.is_librdkafka() && cx.now >= self.coordinator.session_ends {
            if self.membership.is_stable() {
                self.membership.reset(ErrorCode::UnknownMemberId);
            }
            self.coordinator.session_ends = cx.now + self.config.session_timeout_ms;
        }
        let wanted = self.membership.has_joined() || self.coordinator.look_at.is_some();
        if !wanted || !self.ensure_coordinator(cx) || !self.membership.has_joined() {
            return;
        }
        if cx.now >= self.coordinator.session_ends {
            self.mark_coordinator_unknown(cx);
        } else if self.poll_deadline().is_some_and(|deadline| cx.now > deadline) {
            self.leave_for_want_of_polls(cx);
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
            Response::Error(error @ ErrorCode::FencedInstanceId) => {
                self.membership.reset(error);
                self.fatal = Some(error.into());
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
            let gives_up = self.is_librdkafka() && self.membership.has_joined();
            return earliest([coordinator.look_at, gives_up.then_some(coordinator.session_ends)]);
        }
        let poll_overdue = self.poll_deadline().map(|deadline| deadline + 1);
        earliest([Some(coordinator.next_heartbeat), Some(coordinator.session_ends), poll_overdue])
    }
}
