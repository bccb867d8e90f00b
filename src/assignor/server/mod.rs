//! The assignors that the coordinator runs under the `consumer` protocol, as in Kafka 4.4.0.
//!
//! Kafka breaks some ties by topic id, which is random. Here they go by topic name.

mod heterogeneous;
mod homogeneous;
mod range;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use crate::protocol::{Name, ServerAssignor, TopicPartition, hash_map_order};

pub struct Member<'a> {
    pub id: &'a Name,
    pub instance_id: Option<&'a Name>,
    /// Sorted. It may name topics that do not exist.
    pub topics: &'a [Name],
    /// Its previous target, sorted.
    pub target: &'a [TopicPartition],
}

/// A topic that exists and has subscribers. Members are known by their place in the assignor's order.
struct Topic<'a> {
    name: &'a Name,
    /// Ascending, and never empty.
    subscribers: Vec<usize>,
    /// By partition number. It starts as what is still valid of the previous targets.
    owners: Vec<Option<usize>>,
}

/// Each member's new target, sorted, in the order of `members`.
pub fn assign(assignor: ServerAssignor, counts: &BTreeMap<Name, i32>, members: &[Member]) -> Vec<Vec<TopicPartition>> {
    let order = match assignor {
        ServerAssignor::Uniform => hash_map_order(&members.iter().map(|member| &**member.id).collect::<Vec<_>>()),
        ServerAssignor::Range => range::order(members),
    };
    let mut topics = topics(counts, order.iter().map(|&index| &members[index]));
    // The coordinator compares names, so a topic that does not exist can make subscriptions differ.
    let equal = members.windows(2).all(|pair| pair[0].topics == pair[1].topics);
    match assignor {
        ServerAssignor::Uniform if equal => homogeneous::assign(&mut topics, members.len()),
        ServerAssignor::Uniform => heterogeneous::assign(&mut topics, members.len()),
        ServerAssignor::Range => range::assign(&mut topics),
    }
    let mut targets = vec![Vec::new(); members.len()];
    for topic in topics {
        for (number, owner) in (0..).zip(topic.owners) {
            let owner = owner.expect("every partition has been given out");
            targets[order[owner]].push(TopicPartition::new(topic.name, number));
        }
    }
    targets
}

/// In name order.
fn topics<'a>(counts: &BTreeMap<Name, i32>, members: impl Iterator<Item = &'a Member<'a>>) -> Vec<Topic<'a>> {
    let mut topics = BTreeMap::new();
    for (place, member) in members.enumerate() {
        for name in member.topics {
            let Some(&count @ 1..) = counts.get(name) else { continue };
            let unowned = || Topic { name, subscribers: Vec::new(), owners: vec![None; count as usize] };
            topics.entry(name).or_insert_with(unowned).subscribers.push(place);
        }
        for held in member.target {
            let topic = topics.get_mut(&held.topic).filter(|topic| topic.subscribers.last() == Some(&place));
            if let Some(owner) = topic.and_then(|topic| topic.owners.get_mut(held.partition as usize)) {
                *owner = Some(place);
            }
        }
    }
    topics.into_values().collect()
}
