//! `range`: each topic is cut into one run of consecutive partitions per subscriber.

use super::group::{Group, Shares};

pub fn assign(group: &Group) -> Shares {
    let mut shares = group.empty_shares();
    for topic in &group.topics {
        let quota = topic.partitions.len() / topic.subscribers.len();
        let extra = topic.partitions.len() % topic.subscribers.len();
        let mut rest = topic.partitions.clone();
        // Topics are cut independently, so the same first members get the extra partition of every one.
        for (rank, &member) in topic.subscribers.iter().enumerate() {
            shares[member].extend(rest.by_ref().take(quota + usize::from(rank < extra)));
        }
    }
    shares
}
