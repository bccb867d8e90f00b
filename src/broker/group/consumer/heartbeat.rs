//! ConsumerGroupHeartbeat: join, stay, acknowledge or leave, by the epoch that it carries.

use std::collections::BTreeMap;

use super::{ConsumerGroup, Member};
use crate::broker::group::records::ConsumerMember;
use crate::broker::group::{Caller, GroupCx};
use crate::protocol::{ConsumerGroupHeartbeatRequest as Heartbeat, *};

impl ConsumerGroup {
    pub fn heartbeat(&mut self, caller: &Caller, request: Heartbeat, cx: &mut GroupCx) -> Result<Response, ErrorCode> {
        let (Generation { id: epoch, member_id }, instance_id) = (&request.member, caller.instance_id.as_ref());
        let heartbeat_interval_ms = cx.config.group_consumer_heartbeat_interval_ms;
        let respond = |member_epoch, assignment| {
            Ok(Response::ConsumerGroupHeartbeat(ConsumerGroupHeartbeatResponse {
                member_epoch,
                heartbeat_interval_ms,
                assignment,
            }))
        };
        let member = match *epoch {
            Heartbeat::JOIN_EPOCH => self.admit(instance_id, member_id, cx)?,
            _ => self.identify(instance_id, member_id)?.clone(),
        };
        match *epoch {
            Heartbeat::LEAVE_EPOCH => {
                self.remove(member_id, request.reason, cx);
                return respond(*epoch, None);
            }
            Heartbeat::STATIC_LEAVE_EPOCH => {
                let assigned = member.assigned.keys().map(|partition| (partition.clone(), 0)).collect();
                self.set_current(Member { epoch: *epoch, assigned, revoking: BTreeMap::new(), ..member });
                return respond(*epoch, None);
            }
            Heartbeat::JOIN_EPOCH => {}
            epoch if epoch == member.epoch || missed_an_answer(&member, &request) => {}
            _ => return Err(ErrorCode::FencedMemberEpoch),
        }
        let about = ConsumerMember {
            instance_id: caller.instance_id.clone(),
            client_id: request.client_id,
            topics: request.topics,
            rebalance_timeout_ms: request.rebalance_timeout_ms,
            server_assignor: request.server_assignor,
            classic: None,
        };
        let changed = self.update(Member { about, classic: None, ..member }, request.owned.as_deref(), cx);
        self.restart_session(member_id, cx);
        let member = &self.members[member_id];
        respond(member.epoch, (changed || request.full).then(|| member.assigned.keys().cloned().collect()))
    }

    /// Unlike under the classic protocol, a newcomer cannot take an instance id from a member that has not left.
    fn admit(&mut self, instance_id: Option<&Name>, member_id: &Name, cx: &mut GroupCx) -> Result<Member, ErrorCode> {
        if let Some(holder) = instance_id.and_then(|instance_id| self.holder_of(instance_id)) {
            if holder.classic.is_none() && holder.epoch != Heartbeat::STATIC_LEAVE_EPOCH {
                return Err(ErrorCode::UnreleasedInstanceId);
            }
            self.replace(holder.id.clone(), member_id, cx);
        }
        Ok(self.members.get(member_id).cloned().unwrap_or_else(|| Member::new(member_id.clone())))
    }
}

/// The answer that gave it its epoch may have been lost, which is harmless if it claims nothing that is not its own.
fn missed_an_answer(member: &Member, request: &Heartbeat) -> bool {
    let modest = |owned: &Vec<_>| owned.iter().all(|partition| member.assigned.contains_key(partition));
    request.member.id < member.epoch
        && request.member.id == member.previous_epoch
        && request.owned.as_ref().is_some_and(modest)
}
