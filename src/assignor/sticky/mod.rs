//! `sticky`: as even as the subscriptions allow, moving few partitions. Like Kafka, it has two algorithms.

mod constrained;
mod general;
mod movements;

use std::collections::BTreeSet;

use super::claims::Claims;
use super::group::{Group, Partition, Shares, Topic};

/// `None` where Kafka throws or never returns.
pub fn assign(group: &Group, claims: &Claims) -> Option<Shares> {
    if group.partitions.is_empty() {
        Some(group.empty_shares())
    } else if group.equal_subscriptions {
        constrained::assign(group, claims)
    } else {
        general::assign(group, claims)
    }
}

/// What is left to hand out, in the order of `topics`.
///
/// Kafka ticks off what was kept against the partitions that exist, and never gets past a phantom. It takes every
/// later partition for free, even one that thereby gets a second owner.
fn unassigned<'a>(topics: impl IntoIterator<Item = &'a Topic>, kept: &Shares) -> Vec<(&'a Topic, Partition)> {
    let kept: BTreeSet<_> = kept.iter().flatten().collect();
    let mut free = Vec::new();
    let mut stuck = false;
    for topic in topics {
        free.extend(topic.partitions.clone().filter(|at| stuck || !kept.contains(at)).map(|at| (topic, at)));
        stuck |= topic.phantoms.clone().any(|phantom| kept.contains(&phantom));
    }
    free
}
