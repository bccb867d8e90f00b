//! `cooperative-sticky`: the sticky assignment, less the partitions that another member must give up first.
//!
//! The old owner finds them missing from its share, revokes them and rejoins; the next round hands them out.

use super::claims::Claims;
use super::group::{Group, Member, Partition, Shares};
use super::sticky;

pub fn assign(group: &Group, claims: &Claims) -> Option<Shares> {
    let target = sticky::assign(group, claims)?;
    let withheld = |member: Member, partition: Partition| {
        let claimants = &claims.claimants[partition];
        let loses = |claimant: &Member| !target[*claimant].contains(&partition);
        // Only with equal subscriptions does Kafka make a claimant wait whose claim it did not believe.
        if group.equal_subscriptions {
            !claimants.is_empty() && claims.owners[partition].as_ref().is_none_or(loses)
        } else {
            !claimants.contains(&member) && claimants.iter().any(loses)
        }
    };
    let mut shares = target.clone();
    for (member, share) in shares.iter_mut().enumerate() {
        share.retain(|&partition| !withheld(member, partition));
    }
    Some(shares)
}
