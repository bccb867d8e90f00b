//! `roundrobin`: partitions are dealt round one ring of members, skipping those that do not subscribe.

use super::group::{Group, Shares};

pub fn assign(group: &Group) -> Shares {
    let mut shares = group.empty_shares();
    // The ring does not restart between topics.
    let mut next = 0;
    for topic in &group.topics {
        let passed = topic.subscribers.partition_point(|&member| member < next);
        for (partition, &member) in topic.partitions.clone().zip(topic.subscribers.iter().cycle().skip(passed)) {
            shares[member].push(partition);
            next = member + 1;
        }
    }
    shares
}
