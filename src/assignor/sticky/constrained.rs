//! Sticky assignment when all subscriptions are equal: every member ends with the quota, or one more.

use std::collections::VecDeque;

use crate::assignor::claims::Claims;
use crate::assignor::group::{Group, Member, Shares};

/// The group must have a member.
pub fn assign(group: &Group, claims: &Claims) -> Option<Shares> {
    let total: usize = group.topics.iter().map(|topic| topic.partitions.len()).sum();
    let quota = total / group.members.len();
    let mut extra = total % group.members.len();

    let mut shares = group.empty_shares();
    for (partition, owner) in claims.owners.iter().enumerate() {
        if let Some(member) = *owner {
            shares[member].push(partition);
        }
    }
    for &member in &group.hash_order {
        let share = &mut shares[member];
        let keeps_extra = share.len() > quota && extra > 0;
        extra -= usize::from(keeps_extra);
        // Low numbers first, so that what a member keeps is spread over its topics.
        share.sort_by_key(|&partition| (group.partitions[partition].partition, partition));
        share.truncate(quota + usize::from(keeps_extra));
    }

    // Deal the rest in turn to members under the quota, then one each to those at it, in the order they got there.
    let members = 0..shares.len();
    let mut under: VecDeque<Member> = members.clone().filter(|&member| shares[member].len() < quota).collect();
    let mut at_quota: VecDeque<Member> = members.filter(|&member| extra > 0 && shares[member].len() == quota).collect();
    for (_, partition) in super::unassigned(&group.topics, &shares) {
        if let Some(member) = under.pop_front() {
            shares[member].push(partition);
            let queue = if shares[member].len() < quota { &mut under } else { &mut at_quota };
            queue.push_back(member);
        } else {
            // Phantoms may have taken the room.
            shares[at_quota.pop_front()?].push(partition);
        }
    }
    Some(shares)
}
