//! Static members: a `group.instance.id` keeps its place in the group while processes come and go.

use super::{ClassicGroup, Timer};
use crate::broker::group::{Caller, Completion, GroupCx};
use crate::node::{Connection, GroupFact};
use crate::protocol::*;

impl ClassicGroup {
    pub fn index_of_instance(&self, instance_id: &Name) -> Option<usize> {
        self.members.iter().position(|member| member.instance_id.as_ref() == Some(instance_id))
    }

    /// The member's index, unless a newer process has taken its instance id.
    pub fn identify(&self, caller: &Caller, member_id: &Name) -> Result<usize, ErrorCode> {
        let index = match &caller.instance_id {
            Some(instance_id) => self.index_of_instance(instance_id),
            None => self.index_of(member_id),
        };
        let index = index.ok_or(ErrorCode::UnknownMemberId)?;
        if self.members[index].id() == member_id { Ok(index) } else { Err(ErrorCode::FencedInstanceId) }
    }

    /// The newcomer wins. A stable group goes on as it was, unless the vote would now go another way.
    pub fn replace_static_member(
        &mut self,
        index: usize,
        connection: Connection,
        request: JoinGroupRequest,
        cx: &mut GroupCx,
    ) {
        let (member, new) = (&mut self.members[index], request.member_id.clone());
        let old = std::mem::replace(&mut member.joined, request).member_id;
        for waiting in [member.awaiting_join.take(), member.awaiting_sync.take()].into_iter().flatten() {
            cx.reply(waiting, Err(ErrorCode::FencedInstanceId));
        }
        member.is_new = false;
        member.restart_session(&mut self.timers, cx.now);
        self.timers.cancel(&Timer::Session(old.clone()));
        if self.is_leader(&old) {
            self.leader = Some(new.clone());
        }
        cx.note(GroupFact::Replaced { old, new: new.clone() });
        if self.state == GroupState::Stable && self.vote() == self.protocol {
            let response = self.join_response(&new).unwrap_or_else(Response::Error);
            cx.write(vec![self.present_metadata(cx.now)], Completion::Reply(connection, response));
        } else {
            self.members[index].awaiting_join = Some(connection);
            self.rebalance(RebalanceReason::MemberRejoined, &new, cx);
        }
    }

    /// An absent static member stays in the group but cannot lead it. Says whether anybody can.
    pub fn elect_present_leader(&mut self) -> bool {
        let present: Vec<_> = self.in_hash_order().filter(|member| member.awaiting_join.is_some()).collect();
        let leader = present.iter().find(|member| self.is_leader(member.id())).or(present.first());
        let Some(leader) = leader.map(|member| member.id().clone()) else { return false };
        self.leader = Some(leader);
        true
    }
}
