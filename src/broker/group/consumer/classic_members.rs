//! Classic members of a `consumer` group, as during a rolling upgrade. Their requests are answered from the same
//! reconciliation: a join is a heartbeat, the generation is the member's epoch, and none of them is ever leader.

use super::{ConsumerGroup, Member, Timer};
use crate::broker::group::records::{ClassicMemberMetadata, ConsumerMember, MemberState, subscription_bytes};
use crate::broker::group::{Caller, GroupCx};
use crate::protocol::*;

impl Member {
    pub fn speaking_classic(self, joined: JoinGroupRequest, instance_id: Option<Name>) -> Self {
        let stored = |(protocol, subscription): &(Strategy, _)| {
            (protocol.name().into(), subscription_bytes(subscription, *protocol))
        };
        let protocols = joined.protocols.iter().map(stored).collect();
        let about = ConsumerMember {
            instance_id,
            client_id: joined.client_id.clone(),
            topics: joined.protocols[0].1.topics.clone(),
            rebalance_timeout_ms: joined.rebalance_timeout_ms,
            server_assignor: None,
            classic: Some(ClassicMemberMetadata { session_timeout_ms: joined.session_timeout_ms, protocols }),
        };
        Self { about, classic: Some(joined), ..self }
    }
}

impl ConsumerGroup {
    pub fn classic_join(
        &mut self,
        caller: &Caller,
        mut request: JoinGroupRequest,
        cx: &mut GroupCx,
    ) -> Result<Response, ErrorCode> {
        let others = self.members.values().filter_map(|member| member.classic.as_ref());
        let shared =
            |protocol| others.clone().all(|other| other.protocols.iter().any(|(offered, _)| *offered == protocol));
        if !request.protocols.iter().any(|(protocol, _)| shared(*protocol)) {
            return Err(ErrorCode::InconsistentGroupProtocol);
        }
        match (&caller.instance_id, request.member_id.is_empty()) {
            (None, true) => return Ok(Response::MemberIdRequired(cx.rng.kafka_uuid().into())),
            (None, false) => {}
            (Some(instance_id), false) => _ = self.identify(Some(instance_id), &request.member_id)?,
            (Some(instance_id), true) => {
                request.member_id = cx.rng.kafka_uuid().into();
                cx.note_issued(&request.member_id, caller);
                if let Some(holder) = self.holder_of(instance_id) {
                    self.replace(holder.id.clone(), &request.member_id, cx);
                }
            }
        }
        let (id, (protocol, subscription)) = (request.member_id.clone(), request.protocols[0].clone());
        // What the eager sticky assignor lists is only its memory.
        let owned = if protocol == Strategy::Sticky { Vec::new() } else { subscription.owned };
        let deadline = cx.now + request.rebalance_timeout_ms;
        let member = self.members.get(&id).cloned().unwrap_or_else(|| Member::new(id.clone()));
        self.update(member.speaking_classic(request, caller.instance_id.clone()), Some(&owned), cx);
        self.restart_session(&id, cx);
        self.timers.set(Timer::Rebalance(id.clone()), deadline);
        Ok(Response::JoinGroup(Box::new(JoinGroupResponse {
            generation: Generation { id: self.members[&id].epoch, member_id: id },
            protocol,
            leader: Name::default(),
            members: Vec::new(),
            skip_assignment: false,
        })))
    }

    pub fn classic_sync(
        &mut self,
        caller: &Caller,
        claim: &Generation,
        cx: &mut GroupCx,
    ) -> Result<Response, ErrorCode> {
        let member = self.validate_classic(caller, claim)?;
        if member.epoch < self.target_epoch && member.state != MemberState::UnrevokedPartitions {
            return self.ask_to_rejoin(&claim.member_id, cx);
        }
        let assignment = member.assigned.keys().cloned().collect();
        self.timers.cancel(&Timer::Rebalance(claim.member_id.clone()));
        self.restart_session(&claim.member_id, cx);
        Ok(Response::SyncGroup(assignment))
    }

    pub fn classic_heartbeat(
        &mut self,
        caller: &Caller,
        claim: &Generation,
        cx: &mut GroupCx,
    ) -> Result<Response, ErrorCode> {
        let member = self.validate_classic(caller, claim)?;
        let is_ready = |partition| member.assigned.contains_key(partition) || !self.taken.contains(partition);
        let behind = member.epoch < self.target_epoch
            || member.state == MemberState::UnrevokedPartitions
            || (member.state == MemberState::UnreleasedPartitions && member.target.iter().all(is_ready));
        self.restart_session(&claim.member_id, cx);
        if behind { self.ask_to_rejoin(&claim.member_id, cx) } else { Ok(Response::Done) }
    }

    pub fn classic_leave(
        &mut self,
        member_id: &Name,
        reason: RebalanceReason,
        cx: &mut GroupCx,
    ) -> Result<Response, ErrorCode> {
        self.identify(None, member_id)?;
        self.remove(member_id, reason, cx);
        Ok(Response::Done)
    }

    fn validate_classic(&self, caller: &Caller, claim: &Generation) -> Result<&Member, ErrorCode> {
        let member = self.identify(caller.instance_id.as_ref(), &claim.member_id)?;
        if member.epoch == claim.id { Ok(member) } else { Err(ErrorCode::IllegalGeneration) }
    }

    fn ask_to_rejoin(&mut self, id: &Name, cx: &GroupCx) -> Result<Response, ErrorCode> {
        let timer = Timer::Rebalance(id.clone());
        if self.timers.get(&timer).is_none() {
            self.timers.set(timer, cx.now + self.members[id].about.rebalance_timeout_ms);
        }
        Err(ErrorCode::RebalanceInProgress)
    }
}
