//! A group as an administrator may see it.

use super::state::{Group, Members};
use super::{classic, consumer};
use crate::protocol::*;

#[derive(Clone, Copy)]
pub struct GroupDescription<'a>(pub(super) &'a Group);

/// What DescribeGroups or ConsumerGroupDescribe says of a member.
pub struct MemberDescription<'a> {
    pub id: &'a Name,
    pub client_id: &'a Name,
    pub instance_id: Option<&'a Name>,
    pub assignment: Vec<&'a TopicPartition>,
    /// These two only under the `consumer` protocol.
    pub epoch: Option<i32>,
    pub target: Vec<&'a TopicPartition>,
}

impl<'a> GroupDescription<'a> {
    pub fn descriptions(self) -> Vec<MemberDescription<'a>> {
        match &self.0.members {
            Members::Classic(group) => {
                let describe = |member: &'a classic::Member| MemberDescription {
                    id: member.id(),
                    client_id: &member.joined.client_id,
                    instance_id: member.instance_id.as_ref(),
                    // While it rebalances, the coordinator does not tell.
                    assignment: member.assignment.iter().filter(|_| group.state == GroupState::Stable).collect(),
                    epoch: None,
                    target: Vec::new(),
                };
                group.members.iter().map(describe).collect()
            }
            Members::Consumer(group) => {
                let members = group.members.values().map(|member| MemberDescription {
                    id: &member.id,
                    client_id: &member.about.client_id,
                    instance_id: member.about.instance_id.as_ref(),
                    assignment: member.assigned.keys().collect(),
                    epoch: Some(member.epoch),
                    target: member.target.iter().collect(),
                });
                members.collect()
            }
        }
    }

    /// Only under the `consumer` protocol.
    pub fn target_epoch(self) -> Option<i32> {
        if let Members::Consumer(group) = &self.0.members { Some(group.target_epoch) } else { None }
    }

    /// The partitions that it has committed.
    pub fn offsets(self) -> impl Iterator<Item = &'a TopicPartition> {
        self.0.offsets.keys()
    }

    pub fn protocol(self) -> GroupProtocol {
        match &self.0.members {
            Members::Classic(_) => GroupProtocol::Classic,
            Members::Consumer(_) => GroupProtocol::Consumer,
        }
    }

    pub fn state(self) -> GroupState {
        match &self.0.members {
            Members::Classic(group) => group.state,
            Members::Consumer(group) => group.state(),
        }
    }

    /// Under the `consumer` protocol, the group's epoch.
    pub fn generation(self) -> i32 {
        match &self.0.members {
            Members::Classic(group) => group.generation,
            Members::Consumer(group) => group.epoch,
        }
    }

    /// The assignor that a classic group has voted for.
    pub fn strategy(self) -> Option<Strategy> {
        if let Members::Classic(group) = &self.0.members { group.protocol } else { None }
    }

    pub fn assignor(self) -> Option<&'static str> {
        match &self.0.members {
            Members::Classic(group) => group.protocol.map(Strategy::name),
            Members::Consumer(group) => Some(group.assignor().name()),
        }
    }

    pub fn committed(self, partition: &TopicPartition) -> Option<Offset> {
        self.0.offsets.get(partition).copied()
    }

    /// When the member will be removed unless it is heard from.
    pub fn session_expires(self, member_id: &Name) -> Option<Millis> {
        match &self.0.members {
            Members::Classic(group) => group.timers.get(&classic::Timer::Session(member_id.clone())),
            Members::Consumer(group) => group.timers.get(&consumer::Timer::Session(member_id.clone())),
        }
    }

    /// When the wait of `group.initial.rebalance.delay.ms` ends.
    pub fn initial_delay_ends(self) -> Option<Millis> {
        let Members::Classic(group) = &self.0.members else { return None };
        group.initial_delay.and(group.timers.get(&classic::Timer::Join))
    }

    /// Each member's id, what it was last assigned, and whether it has done its part in the rebalance under way: it is
    /// waiting in JoinGroup or, under the `consumer` protocol, for others to let go.
    pub fn members(self) -> Vec<(&'a Name, Vec<&'a TopicPartition>, bool)> {
        match &self.0.members {
            Members::Classic(group) => {
                let members = group.members.iter();
                members
                    .map(|member| (member.id(), member.assignment.iter().collect(), member.awaiting_join.is_some()))
                    .collect()
            }
            Members::Consumer(group) => {
                let members = group.members.values();
                members.map(|member| (&member.id, member.held().collect(), member.epoch == group.epoch)).collect()
            }
        }
    }
}
