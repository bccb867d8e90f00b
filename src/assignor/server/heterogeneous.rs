//! `uniform` for differing subscriptions: free partitions go to the least loaded subscribers, and then each topic in
//! turn is evened out. Only direct moves are tried, so the result is not always the most even one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

use super::Topic;

/// Kafka stops after this many passes over the topics, even if partitions are still moving.
const PASSES: usize = 16;

pub fn assign(topics: &mut [Topic], members: usize) {
    let mut loads = vec![0; members];
    for &owner in topics.iter().flat_map(|topic| topic.owners.iter().flatten()) {
        loads[owner] += 1;
    }
    // Most partitions per subscriber first, then fewest subscribers. Cross-multiplying keeps it in integers.
    let mut topics: Vec<_> = topics.iter_mut().collect();
    let weight = |a: &Topic, b: &Topic| a.owners.len() as u64 * b.subscribers.len() as u64;
    topics.sort_by(|a, b| weight(b, a).cmp(&weight(a, b)).then(a.subscribers.len().cmp(&b.subscribers.len())));

    for topic in topics.iter_mut().filter(|topic| topic.owners.contains(&None)) {
        let mut takers = Takers::new(&by_load(topic, &loads), &loads);
        for owner in topic.owners.iter_mut().filter(|owner| owner.is_none()) {
            *owner = Some(takers.take(&mut loads));
        }
    }
    let mut last_changed = None;
    for index in (0..topics.len()).cycle().take(PASSES * topics.len()) {
        if last_changed == Some(index) {
            break;
        }
        if even_out(topics[index], &mut loads) || last_changed.is_none() {
            last_changed = Some(index);
        }
    }
}

fn by_load(topic: &Topic, loads: &[usize]) -> Vec<usize> {
    let mut subscribers = topic.subscribers.clone();
    subscribers.sort_by_key(|&member| loads[member]);
    subscribers
}

/// Moves partitions down from the most loaded subscribers, a level of load at a time. Says whether any moved.
fn even_out(topic: &mut Topic, loads: &mut [usize]) -> bool {
    let mut waiting = by_load(topic, loads);
    let mut takers = Takers::new(&waiting, loads);
    let mut held: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (number, &owner) in topic.owners.iter().flatten().enumerate() {
        held.entry(owner).or_default().push(number);
    }
    let (mut givers, mut moved) = (VecDeque::new(), false);
    while let Some(level) = givers.front().or(waiting.last()).map(|&member| loads[member]) {
        while let Some(member) = waiting.pop_if(|member| loads[*member] == level) {
            givers.push_front(member);
        }
        for at in (0..givers.len()).rev() {
            if level <= takers.least_load() + 1 {
                return moved;
            }
            let giver = givers[at];
            if let Some(number) = held.get_mut(&giver).and_then(Vec::pop) {
                loads[giver] -= 1;
                topic.owners[number] = Some(takers.take(loads));
                moved = true;
            } else {
                // Kafka removes by swapping too, which changes who gives first at the next level.
                givers.swap_remove_back(at);
            }
        }
    }
    moved
}

/// A topic's subscribers as (load, rank at the start, member), least first.
struct Takers(BinaryHeap<Reverse<(usize, usize, usize)>>);

impl Takers {
    fn new(ranked: &[usize], loads: &[usize]) -> Self {
        Self(ranked.iter().enumerate().map(|(rank, &member)| Reverse((loads[member], rank, member))).collect())
    }

    fn least_load(&self) -> usize {
        self.0.peek().expect("a topic has subscribers").0.0
    }

    /// Counts one more partition for the least loaded member, and names it.
    fn take(&mut self, loads: &mut [usize]) -> usize {
        let mut least = self.0.peek_mut().expect("a topic has subscribers");
        let Reverse((load, _, member)) = &mut *least;
        *load += 1;
        loads[*member] += 1;
        *member
    }
}
