//! Sticky assignment when all subscriptions are equal: every member ends with the quota, or one more.

use std::collections::VecDeque;

use crate::assignor::claims::Claims;
use crate::assignor::group::{Group, Member, Owners};

/// The group must have a member.
pub fn assign(group: &Group, claims: &Claims) -> Owners {
    let quota = group.partitions.len() / group.members.len();
    let mut extra = group.partitions.len() % group.members.len();

    let mut kept = vec![Vec::new(); group.members.len()];
    for (partition, owner) in claims.owners.iter().enumerate() {
        if let Some(member) = *owner {
            kept[member].push(partition);
        }
    }

    let mut owners = vec![None; group.partitions.len()];
    for &member in &group.hash_order {
        let share = &mut kept[member];
        let keeps_extra = share.len() > quota && extra > 0;
        extra -= usize::from(keeps_extra);
        // Low numbers first, so that what a member keeps is spread over its topics.
        share.sort_by_key(|&partition| (group.partitions[partition].partition, partition));
        share.truncate(quota + usize::from(keeps_extra));
        for &partition in &*share {
            owners[partition] = Some(member);
        }
    }

    // Deal the rest in turn to members under the quota, then one each to those at it, in the order they got there.
    let mut loads: Vec<usize> = kept.iter().map(Vec::len).collect();
    let mut under: VecDeque<Member> = (0..loads.len()).filter(|&member| loads[member] < quota).collect();
    let mut at_quota: VecDeque<Member> = (0..loads.len()).filter(|&member| loads[member] == quota).collect();
    for owner in owners.iter_mut().filter(|owner| owner.is_none()) {
        if let Some(member) = under.pop_front() {
            *owner = Some(member);
            loads[member] += 1;
            let queue = if loads[member] < quota { &mut under } else { &mut at_quota };
            queue.push_back(member);
        } else {
            *owner = at_quota.pop_front();
        }
    }
    owners
}
