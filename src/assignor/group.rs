//! A group with its members and partitions numbered, so that the assignors compare indices and not names.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Assignment;
use crate::protocol::{Name, Subscription, TopicPartition, hash_map_order};

/// An index into [`Group::members`].
pub type Member = usize;
/// An index into [`Group::partitions`].
pub type Partition = usize;
/// Each partition's member, if it has one.
pub type Owners = Vec<Option<Member>>;

pub struct Group<'a> {
    /// In member id order.
    pub members: Vec<&'a (Name, Subscription)>,
    /// The members as Kafka's leader visits them, which decides some ties.
    pub hash_order: Vec<Member>,
    /// Those that have both partitions and subscribers, in name order.
    pub topics: Vec<Topic>,
    /// In (topic, number) order.
    pub partitions: Vec<TopicPartition>,
    /// Whether all members name the same topics, counting those that do not exist.
    pub equal_subscriptions: bool,
}

pub struct Topic {
    pub partitions: Range<Partition>,
    /// Ascending, and never empty.
    pub subscribers: Vec<Member>,
}

impl Topic {
    pub fn has_subscriber(&self, member: Member) -> bool {
        self.subscribers.binary_search(&member).is_ok()
    }
}

impl<'a> Group<'a> {
    pub fn new(partition_counts: &BTreeMap<Name, i32>, joined: &'a [(Name, Subscription)]) -> Self {
        let mut seen = BTreeSet::new();
        let joined: Vec<_> = joined.iter().filter(|(id, _)| seen.insert(id)).collect();
        // Java compares strings by UTF-16 code unit.
        let by_id = |a: &str, b: &str| a.encode_utf16().cmp(b.encode_utf16());
        let mut members = joined.clone();
        members.sort_by(|a, b| by_id(&a.0, &b.0));
        let ids: Vec<&str> = joined.iter().map(|(id, _)| &**id).collect();
        let hash_order = hash_map_order(&ids)
            .into_iter()
            .map(|index| members.partition_point(|(id, _)| by_id(id, ids[index]).is_lt()))
            .collect();

        let mut subscribers: BTreeMap<&Name, Vec<Member>> = BTreeMap::new();
        for (member, (_, subscription)) in members.iter().enumerate() {
            for topic in &subscription.topics {
                let list = subscribers.entry(topic).or_default();
                if list.last() != Some(&member) {
                    list.push(member);
                }
            }
        }
        let equal_subscriptions = subscribers.values().all(|list| list.len() == members.len());

        let mut topics = Vec::new();
        let mut partitions = Vec::new();
        for (name, subscribers) in subscribers {
            let Some(&count @ 1..) = partition_counts.get(name) else { continue };
            let first = partitions.len();
            partitions.extend((0..count).map(|number| TopicPartition::new(name, number)));
            topics.push(Topic { partitions: first..partitions.len(), subscribers });
        }
        Self { members, hash_order, topics, partitions, equal_subscriptions }
    }

    /// Turns indices back into names. A member that gets nothing still has an entry.
    pub fn assignment(&self, owners: &Owners) -> Assignment {
        let mut shares = vec![Vec::new(); self.members.len()];
        for (partition, owner) in self.partitions.iter().zip(owners) {
            if let Some(member) = *owner {
                shares[member].push(partition.clone());
            }
        }
        self.members.iter().map(|(id, _)| id.clone()).zip(shares).collect()
    }
}
