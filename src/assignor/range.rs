//! `range`: each topic is cut into one run of consecutive partitions per subscriber.

use std::iter;

use super::group::{Group, Owners};

pub fn assign(group: &Group) -> Owners {
    let mut owners = Owners::new();
    for topic in &group.topics {
        let quota = topic.partitions.len() / topic.subscribers.len();
        let extra = topic.partitions.len() % topic.subscribers.len();
        // Topics are cut independently, so the same first members get the extra partition of every one.
        for (rank, &member) in topic.subscribers.iter().enumerate() {
            owners.extend(iter::repeat_n(Some(member), quota + usize::from(rank < extra)));
        }
    }
    owners
}
