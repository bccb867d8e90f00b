//! A member of a `consumer` group, and reconciliation: one step from what it has towards its target.

use std::collections::{BTreeMap, BTreeSet};

use crate::broker::group::records::*;
use crate::config::BrokerConfig;
use crate::protocol::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Member {
    pub id: Name,
    pub about: ConsumerMember,
    /// The latest JoinGroup of a member that still speaks the classic protocol.
    pub classic: Option<JoinGroupRequest>,
    pub epoch: i32,
    pub previous_epoch: i32,
    pub state: MemberState,
    /// Each with the epoch in which it was given.
    pub assigned: BTreeMap<TopicPartition, i32>,
    pub revoking: BTreeMap<TopicPartition, i32>,
    /// Sorted.
    pub target: Vec<TopicPartition>,
}

impl Member {
    pub fn new(id: Name) -> Self {
        Self { id, previous_epoch: -1, ..Self::default() }
    }

    pub fn held(&self) -> impl Iterator<Item = &TopicPartition> {
        self.assigned.keys().chain(self.revoking.keys())
    }

    pub fn is_reconciled_to(&self, target_epoch: i32) -> bool {
        self.state == MemberState::Stable && self.epoch == target_epoch
    }

    pub fn session_timeout_ms(&self, config: &BrokerConfig) -> Millis {
        self.classic.as_ref().map_or(config.group_consumer_session_timeout_ms, |joined| joined.session_timeout_ms)
    }

    /// It gives up before it gains, and gains only what nobody holds, so no partition ever has two owners.
    /// `owned` is what it says it has; without that it must be taken to have everything still.
    pub fn reconciled(
        &self,
        target_epoch: i32,
        owned: Option<&[TopicPartition]>,
        taken: &BTreeSet<TopicPartition>,
    ) -> Self {
        let still_owns = |partitions: &BTreeMap<_, _>| {
            !partitions.is_empty()
                && owned.is_none_or(|owned| owned.iter().any(|partition| partitions.contains_key(partition)))
        };
        if self.is_reconciled_to(target_epoch) || still_owns(&self.revoking) {
            return self.clone();
        }
        let (mut assigned, revoking): (BTreeMap<_, _>, _) =
            self.assigned.clone().into_iter().partition(|(partition, _)| self.target.binary_search(partition).is_ok());
        let next = Self { previous_epoch: self.epoch, ..self.clone() };
        if still_owns(&revoking) {
            return Self { state: MemberState::UnrevokedPartitions, assigned, revoking, ..next };
        }
        let is_free = |partition: &&TopicPartition| !taken.contains(partition) || self.revoking.contains_key(partition);
        assigned.extend(self.target.iter().filter(is_free).map(|partition| (partition.clone(), target_epoch)));
        let state =
            if assigned.len() < self.target.len() { MemberState::UnreleasedPartitions } else { MemberState::Stable };
        Self { epoch: target_epoch, state, assigned, revoking: BTreeMap::new(), ..next }
    }

    pub fn about_record(&self) -> GroupRecord {
        GroupRecord::Consumer(ConsumerValue::Member(self.id.clone(), self.about.clone()))
    }

    pub fn target_record(&self) -> GroupRecord {
        let partitions = self.target.iter().map(|partition| (TopicId::of(&partition.topic), partition.partition));
        GroupRecord::Consumer(ConsumerValue::Target(self.id.clone(), partitions.collect()))
    }

    pub fn current_record(&self) -> GroupRecord {
        let by_id = |held: &BTreeMap<TopicPartition, i32>| {
            held.iter().map(|(partition, epoch)| (TopicId::of(&partition.topic), partition.partition, *epoch)).collect()
        };
        let (assigned, revoking) = (by_id(&self.assigned), by_id(&self.revoking));
        let Self { epoch, previous_epoch, state, .. } = *self;
        let current = CurrentAssignment { epoch, previous_epoch, state, assigned, revoking };
        GroupRecord::Consumer(ConsumerValue::Current(self.id.clone(), current))
    }

    pub fn tombstones(id: &Name) -> [GroupRecord; 3] {
        use RecordKey::*;
        [ConsumerGroupCurrentMemberAssignment, ConsumerGroupTargetAssignmentMember, ConsumerGroupMemberMetadata]
            .map(|key| GroupRecord::Tombstone(key(id.clone())))
    }
}
