//! A group with its members and partitions numbered, so that the assignors compare indices and not names.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{Assignment, Members};
use crate::protocol::{Name, Strategy, Subscription, TopicPartition, hash_map_order};

/// An index into [`Group::members`].
pub type Member = usize;
/// An index into [`Group::partitions`].
pub type Partition = usize;
/// Each partition's member, if it has one.
pub type Owners = Vec<Option<Member>>;
/// Each member's partitions.
pub type Shares = Vec<Vec<Partition>>;

pub struct Group<'a> {
    /// In member id order, except that `range` and `roundrobin` put static members first, by instance id.
    pub members: Vec<&'a (Name, Subscription)>,
    /// The members as Kafka's leader visits them, which decides some ties.
    pub hash_order: Vec<Member>,
    /// Those that have both partitions and subscribers, in name order.
    pub topics: Vec<Topic>,
    /// In (topic, number) order, phantoms included.
    pub partitions: Vec<TopicPartition>,
    /// Whether all members name the same topics, counting those that do not exist.
    pub equal_subscriptions: bool,
    /// Leaves out phantoms, returns to a previous owner that has unsubscribed, and reverse moves.
    pub mended: bool,
}

pub struct Topic {
    pub partitions: Range<Partition>,
    /// Claimed numbers past the topic's last, as after it was made anew. Kafka does not check that they exist.
    pub phantoms: Range<Partition>,
    /// Ascending, and never empty.
    pub subscribers: Vec<Member>,
}

impl Topic {
    pub fn has_subscriber(&self, member: Member) -> bool {
        self.subscribers.binary_search(&member).is_ok()
    }

    pub fn with_phantoms(&self) -> Range<Partition> {
        self.partitions.start..self.phantoms.end
    }
}

impl<'a> Group<'a> {
    pub fn new(strategy: Strategy, partition_counts: &BTreeMap<Name, i32>, joined: &'a Members, mended: bool) -> Self {
        let mut seen = BTreeSet::new();
        let joined: Vec<_> = joined.iter().filter(|(id, _)| seen.insert(id)).collect();
        let static_first = matches!(strategy, Strategy::Range | Strategy::RoundRobin);
        let mut members = joined.clone();
        members.sort_by_cached_key(|(id, subscription)| {
            let instance = subscription.group_instance_id.as_ref().filter(|_| static_first);
            // Java compares strings by UTF-16 code unit.
            (instance.is_none(), instance.unwrap_or(id).encode_utf16().collect::<Vec<_>>())
        });
        let numbers: BTreeMap<&str, Member> = members.iter().map(|(id, _)| &**id).zip(0..).collect();
        let ids: Vec<&str> = joined.iter().map(|(id, _)| &**id).collect();
        let hash_order: Vec<_> = hash_map_order(&ids).into_iter().map(|index| numbers[ids[index]]).collect();

        let mut subscribers: BTreeMap<&Name, Vec<Member>> = BTreeMap::new();
        for (member, (_, subscription)) in members.iter().enumerate() {
            for topic in &subscription.topics {
                let list = subscribers.entry(topic).or_default();
                if list.last() != Some(&member) {
                    list.push(member);
                }
            }
        }
        // Kafka overlooks members without topics until it has met one with some.
        let compared = hash_order.iter().skip_while(|&&member| members[member].1.topics.is_empty()).count();
        let equal_subscriptions = subscribers.values().all(|list| list.len() == compared);

        let claimed: BTreeSet<_> = members.iter().flat_map(|(_, member)| &member.owned).filter(|_| !mended).collect();
        let mut topics = Vec::new();
        let mut partitions = Vec::new();
        for (name, subscribers) in subscribers {
            let Some(&count @ 1..) = partition_counts.get(name) else { continue };
            let first = partitions.len();
            partitions.extend((0..count).map(|number| TopicPartition::new(name, number)));
            let end = partitions.len();
            let beyond = TopicPartition::new(name, count)..=TopicPartition::new(name, i32::MAX);
            partitions.extend(claimed.range::<TopicPartition, _>(beyond).map(|&phantom| phantom.clone()));
            topics.push(Topic { partitions: first..end, phantoms: end..partitions.len(), subscribers });
        }
        Self { members, hash_order, topics, partitions, equal_subscriptions, mended }
    }

    pub fn empty_shares(&self) -> Shares {
        vec![Vec::new(); self.members.len()]
    }

    /// Turns indices back into names. A member that gets nothing still has an entry.
    pub fn assignment(&self, shares: Shares) -> Assignment {
        let named = |share| BTreeSet::from_iter(share).into_iter().map(|at: Partition| self.partitions[at].clone());
        self.members.iter().zip(shares).map(|((id, _), share)| (id.clone(), named(share).collect())).collect()
    }
}
