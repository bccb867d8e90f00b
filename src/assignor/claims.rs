//! Whom the sticky assignors believe about who owns what.
//!
//! A member that missed a rebalance still reports its old partitions. Such a claim stands unless another member
//! makes it too: then the higher generation wins, and equal generations both lose.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::group::{Group, Member, Owners};

/// Every list has an entry per partition.
pub struct Claims {
    /// All who say they own it.
    pub claimants: Vec<Vec<Member>>,
    /// The claimant that is believed.
    pub owners: Owners,
    /// The most recent claimant among the members that are behind the group's generation.
    pub previous_owners: Owners,
}

impl Claims {
    pub fn new(group: &Group) -> Self {
        let mut claimants = vec![Vec::new(); group.partitions.len()];
        for &member in &group.hash_order {
            for claimed in group.members[member].1.owned.iter().collect::<BTreeSet<_>>() {
                if let Ok(partition) = group.partitions.binary_search(claimed) {
                    claimants[partition].push(member);
                }
            }
        }
        let owners = claimants.iter().map(|rivals| owner(group, rivals)).collect();

        let latest = (0..group.members.len()).map(|member| generation(group, member)).max().unwrap_or(-1);
        let previous_owner = |rivals: &Vec<Member>| {
            let stale = rivals.iter().copied().filter(|&member| generation(group, member) < latest);
            // Reversed, so that the first of equals wins.
            stale.rev().max_by_key(|&member| generation(group, member))
        };
        let previous_owners = claimants.iter().map(previous_owner).collect();
        Self { claimants, owners, previous_owners }
    }
}

fn generation(group: &Group, member: Member) -> i32 {
    group.members[member].1.generation
}

fn owner(group: &Group, claimants: &[Member]) -> Option<Member> {
    let (&(mut best), rivals) = claimants.split_first()?;
    let mut tied = false;
    for &rival in rivals {
        // Kafka sets the rival's claim against the generation that the other is in, not that of the other's claim.
        match generation(group, rival).cmp(&group.members[best].1.current_generation) {
            Ordering::Less => {}
            // With equal subscriptions Kafka lets not even a higher generation, seen later, undo a tie.
            Ordering::Equal if group.equal_subscriptions => return None,
            Ordering::Equal => (best, tied) = (rival, true),
            Ordering::Greater => (best, tied) = (rival, false),
        }
    }
    (!tied).then_some(best)
}
