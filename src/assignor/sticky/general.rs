//! Sticky assignment when subscriptions differ: place what has no owner, then move partitions until the load is even.

use std::collections::BTreeSet;

use super::movements::Movements;
use crate::assignor::claims::Claims;
use crate::assignor::group::{Group, Member, Partition, Shares, Topic};

pub fn assign(group: &Group, claims: &Claims) -> Option<Shares> {
    // Topics with the fewest subscribers have the least choice, so they go first.
    let mut topics: Vec<&Topic> = group.topics.iter().collect();
    topics.sort_by_key(|topic| topic.subscribers.len());

    let mut shares = group.empty_shares();
    let mut owners = vec![0; group.partitions.len()];
    let mut revocation_required = false;
    for topic in &topics {
        for partition in topic.with_phantoms() {
            match claims.owners[partition] {
                Some(member) if topic.has_subscriber(member) => {
                    shares[member].push(partition);
                    owners[partition] = member;
                }
                unsubscribed => revocation_required |= unsubscribed.is_some(),
            }
        }
    }
    let initializing = shares.iter().all(Vec::is_empty);
    let unowned = super::unassigned(topics.iter().copied(), &shares);
    for &(topic, partition) in &unowned {
        owners[partition] = *topic.subscribers.iter().min_by_key(|&&member| shares[member].len())?;
        shares[owners[partition]].push(partition);
    }

    let mut plan = Plan::new(group, claims, shares.clone(), owners);
    let imbalance = plan.imbalance();
    // Moving only what was just placed disturbs nobody, which is worth a try unless someone must revoke anyway.
    if !revocation_required {
        plan.balance(&unowned)?;
    }
    let all = super::unassigned(topics, &Shares::new());
    let in_vain = plan.balance(&all)? && !initializing && plan.imbalance() >= imbalance;
    Some(if in_vain { shares } else { plan.shares })
}

struct Plan<'a> {
    group: &'a Group<'a>,
    claims: &'a Claims,
    shares: Shares,
    /// The member that was last given each partition.
    owners: Vec<Member>,
    /// How many partitions each member subscribes to.
    capacities: Vec<usize>,
    /// Members that are full and hold nothing that another could take. Kafka sets them aside.
    fixed: Vec<bool>,
    /// Each member's place in the hash order.
    ranks: Vec<usize>,
    movements: Movements,
}

impl<'a> Plan<'a> {
    fn new(group: &'a Group, claims: &'a Claims, shares: Shares, owners: Vec<Member>) -> Self {
        let mut capacities = vec![0; shares.len()];
        let mut movable = vec![false; owners.len()];
        for topic in &group.topics {
            topic.subscribers.iter().for_each(|&member| capacities[member] += topic.partitions.len());
            movable[topic.with_phantoms()].fill(topic.subscribers.len() > 1);
        }
        let fixed = shares.iter().zip(&capacities);
        let fixed = fixed.map(|(share, &all)| share.len() >= all && !share.iter().any(|&at| movable[at])).collect();
        let mut ranks = vec![0; shares.len()];
        group.hash_order.iter().enumerate().for_each(|(rank, &member)| ranks[member] = rank);
        Self { group, claims, movements: Movements::new(owners.clone()), shares, owners, capacities, fixed, ranks }
    }

    fn load(&self, member: Member) -> usize {
        self.shares[member].len()
    }

    fn loads(&self) -> impl Iterator<Item = usize> {
        (0..self.shares.len()).filter(|&member| !self.fixed[member]).map(|member| self.load(member))
    }

    fn imbalance(&self) -> u64 {
        self.loads().flat_map(|a| self.loads().map(move |b| a.abs_diff(b) as u64)).sum()
    }

    /// Whether no member with room could take a partition from one that has at least two more.
    fn is_balanced(&self) -> bool {
        if self.loads().max() <= self.loads().min().map(|least| least + 1) {
            return true;
        }
        // Of a partition's two owners, Kafka looks at the one that it visits last.
        let mut held_among = vec![0; self.owners.len()];
        for &member in &self.group.hash_order {
            self.shares[member].iter().for_each(|&partition| held_among[partition] = self.load(member));
        }
        let is_short = |topic: &Topic, member: Member| {
            let load = self.load(member);
            let could_take = |at: Partition| load + 1 < held_among[at] && !self.shares[member].contains(&at);
            !self.fixed[member] && load != self.capacities[member] && topic.partitions.clone().any(could_take)
        };
        !self.group.topics.iter().any(|topic| topic.subscribers.iter().any(|&member| is_short(topic, member)))
    }

    /// Sweeps until the load is even or nothing moves, and tells whether anything did.
    fn balance(&mut self, partitions: &[(&Topic, Partition)]) -> Option<bool> {
        let mut seen = BTreeSet::new();
        let mut moves = 0_u64;
        // Reverse moves can lead in a circle, which Kafka never leaves.
        while seen.insert(self.owners.clone()) {
            let before = moves;
            for &(topic, partition) in partitions.iter().filter(|(topic, _)| topic.subscribers.len() > 1) {
                let Some(taker) = self.taker(topic, partition) else { continue };
                if self.is_balanced() {
                    return Some(moves > 0);
                }
                if self.fixed[taker] {
                    return None;
                }
                self.give(topic, partition, taker);
                moves += 1;
            }
            if moves == before {
                return Some(moves > 0);
            }
        }
        None
    }

    /// The previous owner or else the least loaded subscriber, if it has at least two fewer than the owner.
    /// If Kafka would first ask for the load of a fixed member, and throw, it is that member.
    fn taker(&self, topic: &Topic, partition: Partition) -> Option<Member> {
        let ends_search =
            |&member: &Member| self.fixed[member] || self.load(member) + 1 < self.load(self.owners[partition]);
        // Kafka does not ask whether the previous owner still subscribes.
        let previous = self.claims.previous_owners[partition];
        previous.filter(|&member| !self.group.mended || topic.has_subscriber(member)).filter(ends_search).or_else(
            || {
                let subscribers = topic.subscribers.iter().copied();
                let first = subscribers.clone().filter(ends_search).min_by_key(|&member| self.ranks[member])?;
                if self.fixed[first] {
                    return Some(first);
                }
                subscribers.filter(|&member| !self.fixed[member]).min_by_key(|&member| self.load(member))
            },
        )
    }

    fn give(&mut self, topic: &Topic, wanted: Partition, taker: Member) {
        let reverse = self.movements.reverse(self.group, topic, wanted, taker).filter(|_| !self.group.mended);
        let partition = reverse.unwrap_or(wanted);
        let giver = std::mem::replace(&mut self.owners[partition], taker);
        if let Some(place) = self.shares[giver].iter().position(|&held| held == partition) {
            self.shares[giver].swap_remove(place);
        }
        self.shares[taker].push(partition);
        self.movements.note(topic, partition, giver, taker);
    }
}
