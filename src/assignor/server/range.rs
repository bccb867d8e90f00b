//! `range`: each topic is cut into one run of consecutive partitions per subscriber, whatever they had before.

use std::iter::repeat_n;

use super::{Member, Topic};

/// Static members come first, by instance id, so that a restart under a new member id moves nothing.
pub fn order(members: &[Member]) -> Vec<usize> {
    let mut order: Vec<_> = (0..members.len()).collect();
    order.sort_by_cached_key(|&index| {
        let Member { id, instance_id, .. } = members[index];
        // Java compares strings by UTF-16 code unit.
        (instance_id.is_none(), instance_id.unwrap_or(id).encode_utf16().collect::<Vec<_>>())
    });
    order
}

pub fn assign(topics: &mut [Topic]) {
    for Topic { subscribers, owners, .. } in topics {
        let (quota, extra) = (owners.len() / subscribers.len(), owners.len() % subscribers.len());
        let run = |(rank, &member)| repeat_n(Some(member), quota + usize::from(rank < extra));
        *owners = subscribers.iter().enumerate().flat_map(run).collect();
    }
}
