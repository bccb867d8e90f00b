//! `uniform` for equal subscriptions: each member keeps what fits its quota, and the rest fills the gaps.

use std::iter::repeat_n;

use super::Topic;
use crate::protocol::hash_map_bucket;

pub fn assign(topics: &mut [Topic], members: usize) {
    if topics.is_empty() {
        return;
    }
    // A partition is its topic's index and its number.
    let mut held = vec![Vec::new(); members];
    let mut free = Vec::new();
    for (index, topic) in topics.iter().enumerate() {
        for (number, owner) in topic.owners.iter().enumerate() {
            owner.map_or(&mut free, |owner| &mut held[owner]).push((index, number));
        }
    }
    let total: usize = topics.iter().map(|topic| topic.owners.len()).sum();
    let (least, mut extras) = (total / members, total % members);
    let mut gaps = Vec::new();
    for (member, held) in held.iter_mut().enumerate() {
        // An extra partition goes to a member that has one already, or else to the last members.
        let extra = usize::from(extras > 0 && (held.len() > least || members - member <= extras));
        extras -= extra;
        let quota = least + extra;
        gaps.extend(repeat_n(member, quota.saturating_sub(held.len())));
        // Kafka keeps those that come first in a hash set of the numbers, which are not always the lowest.
        for of_topic in held.chunk_by_mut(|a, b| a.0 == b.0) {
            let size = of_topic.len();
            of_topic.sort_by_key(|&(_, number)| hash_map_bucket(number as i32, size));
        }
        free.extend(held.iter().skip(quota));
    }
    for ((index, number), member) in free.into_iter().zip(gaps) {
        topics[index].owners[number] = Some(member);
    }
}
