//! `roundrobin`: partitions are dealt round one ring of members, skipping those that do not subscribe.

use super::group::{Group, Owners};

pub fn assign(group: &Group) -> Owners {
    let mut owners = Owners::new();
    // The ring does not restart between topics.
    let mut next = 0;
    for topic in &group.topics {
        let passed = topic.subscribers.partition_point(|&member| member < next);
        for &member in topic.subscribers.iter().cycle().skip(passed).take(topic.partitions.len()) {
            owners.push(Some(member));
            next = member + 1;
        }
    }
    owners
}
