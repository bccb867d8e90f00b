//! `cooperative-sticky`: the sticky assignment, less the partitions that another member must give up first.
//!
//! The old owner finds them missing from its share, revokes them and rejoins; the next round hands them out.

use super::claims::Claims;
use super::group::{Group, Owners};
use super::sticky;

pub fn assign(group: &Group, claims: &Claims) -> Owners {
    let mut owners = sticky::assign(group, claims);
    for (partition, owner) in owners.iter_mut().enumerate() {
        let claimants = &claims.claimants[partition];
        *owner = owner.filter(|member| {
            // Only with equal subscriptions does Kafka make a claimant wait whose claim it did not believe.
            let keeps = if group.equal_subscriptions {
                claims.owners[partition] == Some(*member)
            } else {
                claimants.contains(member)
            };
            keeps || claimants.is_empty()
        });
    }
    owners
}
