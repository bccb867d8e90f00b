//! Heartbeat, LeaveGroup and the timers: how a coordinator learns who is still there.

use super::{ClassicGroup, Timer};
use crate::broker::group::{Caller, GroupCx};
use crate::node::GroupFact;
use crate::protocol::*;

impl ClassicGroup {
    pub fn heartbeat(&mut self, caller: &Caller, claim: &Generation, cx: &mut GroupCx) -> Result<(), ErrorCode> {
        let index = self.validate(caller, claim)?;
        self.members[index].restart_session(&mut self.timers, cx.now);
        // This error is the only way that a member hears of a rebalance.
        if self.state == GroupState::PreparingRebalance {
            return Err(ErrorCode::RebalanceInProgress);
        }
        cx.reply(caller.connection, Ok(Response::Done));
        Ok(())
    }

    pub fn leave(
        &mut self,
        caller: &Caller,
        member_id: &Name,
        reason: RebalanceReason,
        cx: &mut GroupCx,
    ) -> Result<(), ErrorCode> {
        if self.index_of(member_id).is_none() && !self.pending_members.contains(member_id) {
            return Err(ErrorCode::UnknownMemberId);
        }
        cx.reply(caller.connection, Ok(Response::Done));
        self.evict(member_id, reason, cx);
        Ok(())
    }

    pub fn expire_timers(&mut self, cx: &mut GroupCx) {
        while let Some(timer) = self.timers.pop_due(cx.now) {
            match timer {
                Timer::Join => self.join_timer_expired(cx),
                Timer::Session(member_id) => self.session_expired(&member_id, cx),
                Timer::Sync => {
                    let late = self.members.iter().filter(|member| member.owes_sync);
                    for member_id in late.map(|member| member.id().clone()).collect::<Vec<_>>() {
                        self.time_out(&member_id, RebalanceReason::RebalanceTimeout, self.rebalance_timeout(), cx);
                    }
                }
            }
        }
    }

    fn session_expired(&mut self, member_id: &Name, cx: &mut GroupCx) {
        match self.index_of(member_id).map(|index| &self.members[index]) {
            // It cannot heartbeat while the coordinator itself keeps it waiting.
            Some(member) if !member.is_new && member.awaiting_join.or(member.awaiting_sync).is_some() => return,
            Some(member) => {
                self.time_out(member_id, RebalanceReason::SessionTimeout, member.joined.session_timeout_ms, cx)
            }
            None => self.remove(member_id, cx),
        }
        self.complete_join_if_all_joined(cx);
    }

    fn time_out(&mut self, member_id: &Name, reason: RebalanceReason, timeout_ms: Millis, cx: &mut GroupCx) {
        cx.note(GroupFact::Evicted { member_id: member_id.clone(), reason, timeout_ms });
        self.evict(member_id, reason, cx);
    }

    fn evict(&mut self, member_id: &Name, reason: RebalanceReason, cx: &mut GroupCx) {
        self.remove(member_id, cx);
        if self.state == GroupState::PreparingRebalance {
            cx.note(GroupFact::MemberRemoved { reason, member_id: member_id.clone() });
        }
        if self.state != GroupState::Empty {
            self.rebalance(reason, member_id, cx);
        }
    }
}
