//! librdkafka's `cooperative-sticky`. It balances as Java's does, but picks other partitions to move: it takes the
//! lowest of the member that has most, where Java takes the highest.

use super::group::{Group, Member, Owners, Partition, Shares};

pub fn assign(group: &Group) -> Shares {
    let claimants: Vec<_> = (0..group.partitions.len()).map(|partition| claimants(group, partition)).collect();
    let candidates: Vec<&[Member]> =
        group.topics.iter().flat_map(|topic| topic.partitions.clone().map(|_| &topic.subscribers[..])).collect();
    let mut owners: Owners = claimants.iter().map(|rivals| newest(group, rivals)).collect();
    let order = order(group, &owners, &candidates);
    let mut loads = vec![0; group.members.len()];
    for (owner, candidates) in owners.iter_mut().zip(&candidates) {
        *owner = owner.filter(|member| candidates.contains(member));
        owner.iter().for_each(|member| loads[*member] += 1);
    }

    // What has no owner goes out first, and is the first to move again.
    let orphans: Vec<_> = order.iter().copied().filter(|partition| owners[*partition].is_none()).collect();
    for partitions in [&orphans, &order] {
        let mut moved = true;
        while std::mem::take(&mut moved) {
            for &partition in partitions {
                let lightest = candidates[partition].iter().copied().min_by_key(|member| loads[*member]);
                let lightest = lightest.expect("a topic has subscribers");
                if owners[partition].is_none_or(|owner| loads[owner] > loads[lightest] + 1) {
                    owners[partition].replace(lightest).iter().for_each(|owner| loads[*owner] -= 1);
                    loads[lightest] += 1;
                    moved = true;
                }
            }
        }
    }

    let mut shares = group.empty_shares();
    for (partition, (owner, claimants)) in owners.into_iter().zip(claimants).enumerate() {
        // What another member still claims waits for the next round.
        if let Some(owner) = owner.filter(|owner| claimants.is_empty() || newest(group, &claimants) == Some(*owner)) {
            shares[owner].push(partition);
        }
    }
    shares
}

fn claimants(group: &Group, partition: Partition) -> Vec<Member> {
    (0..group.members.len())
        .filter(|member| group.members[*member].1.owned.contains(&group.partitions[partition]))
        .collect()
}

/// The claimant of the highest generation, unless two share it.
fn newest(group: &Group, claimants: &[Member]) -> Option<Member> {
    let generation = |member: &Member| group.members[*member].1.generation;
    let highest = claimants.iter().map(generation).max()?;
    let mut newest = claimants.iter().copied().filter(|member| generation(member) == highest);
    newest.next().filter(|_| newest.next().is_none())
}

/// The order in which partitions are considered for a move.
fn order(group: &Group, owners: &Owners, candidates: &[&[Member]]) -> Vec<Partition> {
    let mut order: Vec<_> = (0..owners.len()).collect();
    if candidates.iter().any(|some| some.len() < group.members.len()) || owners.iter().all(Option::is_none) {
        order.sort_by_key(|partition| candidates[*partition].len());
        return order;
    }
    // Each next one is the lowest of the member with most left. Those without an owner follow, highest first.
    let mut left = vec![0; group.members.len()];
    let mut ranks = vec![None; owners.len()];
    for (partition, owner) in owners.iter().enumerate().rev() {
        if let Some(member) = *owner {
            left[member] += 1;
            ranks[partition] = Some((left[member], member));
        }
    }
    order.sort_by_key(|partition| std::cmp::Reverse((ranks[*partition], *partition)));
    order
}
