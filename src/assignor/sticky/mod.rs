//! `sticky`: as even as the subscriptions allow, moving few partitions. Like Kafka, it has two algorithms.

mod constrained;
mod general;

use super::claims::Claims;
use super::group::{Group, Owners};

pub fn assign(group: &Group, claims: &Claims) -> Owners {
    if group.partitions.is_empty() {
        Owners::new()
    } else if group.equal_subscriptions {
        constrained::assign(group, claims)
    } else {
        general::assign(group, claims)
    }
}
