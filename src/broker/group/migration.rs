//! Changing protocol while running: up when the first `consumer` member joins, down when the last one goes.

use super::classic::{self, ClassicGroup};
use super::consumer::{self, ConsumerGroup};
use super::records::{GroupRecord, RecordKey};
use super::{Completion, GroupCx};
use crate::node::GroupFact;
use crate::protocol::*;

pub fn upgrade(mut old: ClassicGroup, cx: &mut GroupCx) -> ConsumerGroup {
    let mut group =
        ConsumerGroup::new(if old.members.is_empty() { ConsumerGroup::FIRST_EPOCH } else { old.generation });
    if old.generation > 0 || !old.members.is_empty() || !old.pending_members.is_empty() {
        group.records.push(GroupRecord::Tombstone(RecordKey::GroupMetadata));
    }
    if old.members.is_empty() {
        return group;
    }
    cx.note(GroupFact::Migrated(GroupProtocol::Consumer.name()));
    old.answer_syncs(Err(ErrorCode::RebalanceInProgress), cx);
    for member in old.members {
        if let Some(connection) = member.awaiting_join {
            cx.reply(connection, Err(ErrorCode::RebalanceInProgress));
        }
        let (id, epoch) = (member.id().clone(), old.generation);
        let assigned = member.assignment.iter().map(|partition| (partition.clone(), epoch)).collect();
        let blank = consumer::Member::new(id.clone()).speaking_classic(member.joined, member.instance_id);
        group.insert(consumer::Member { epoch, previous_epoch: epoch, assigned, target: member.assignment, ..blank });
        group.restart_session(&id, cx);
    }
    group.look_up_topics(true, cx);
    group.records.extend([group.epoch_record(), group.target_epoch_record()]);
    group
}

/// `old` has only classic members, or none.
pub fn downgrade(old: &ConsumerGroup, cx: &mut GroupCx) -> ClassicGroup {
    let (mut group, mut records): (_, Vec<_>) = (ClassicGroup::default(), old.tombstones().collect());
    for member in old.members.values() {
        let Some(joined) = member.classic.clone() else { continue };
        let blank = classic::Member::new(joined, member.about.instance_id.clone());
        blank.restart_session(&mut group.timers, cx.now);
        group.members.push(classic::Member { assignment: member.target.clone(), ..blank });
    }
    if let Some(first) = group.members.first() {
        cx.note(GroupFact::Migrated(GroupProtocol::Classic.name()));
        (group.state, group.generation, group.leader) = (GroupState::Stable, old.epoch, Some(first.id().clone()));
        group.protocol = group.vote();
    }
    records.push(group.present_metadata(cx.now));
    cx.write(records, Completion::Nothing);
    if let Some((reason, member_id)) = &old.last_departure {
        group.rebalance(*reason, member_id, cx);
    } else if let Some(leader) = group.leader.clone().filter(|_| old.target_epoch < old.epoch) {
        group.rebalance(RebalanceReason::MemberRejoined, &leader, cx);
    } else if old.rebalancing {
        let assignment = group.members.iter().map(|member| (member.id().clone(), member.assignment.clone())).collect();
        cx.note(GroupFact::RebalanceEnded {
            generation: old.epoch,
            assignor: group.protocol.map(Strategy::name),
            assignment,
        });
    }
    group
}
