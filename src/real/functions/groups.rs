//! Random groups at the moment of a rebalance, with the claims that an untidy past leaves behind.

use std::collections::BTreeMap;

use super::{one_in, pick};
use crate::assignor;
use crate::node::Rng;
use crate::protocol::{Name, Strategy, Subscription, TopicPartition};

const TOPICS: [&str; 7] = ["t", "t2", "t10", "a-1", "Audit", "b_c", "pay"];
/// The last two are in one order as UTF-16 and in the other as UTF-8.
const CLIENTS: [&str; 6] = ["c", "c1", "C", "é", "ｚ", "😀"];
const GENERATION: i32 = 5;

pub type Counts = BTreeMap<Name, i32>;
pub type Members = Vec<(Name, Subscription)>;

pub fn random(strategy: Strategy, rng: &mut Rng) -> (Counts, Members) {
    let names = topic_names(rng);
    let most_partitions = *pick(rng, &[3, 6, 6, 12, 30]);
    let mut counts: Counts = names.iter().map(|name| (name.clone(), 1 + rng.below(most_partitions) as i32)).collect();
    let mut members = fresh_members(&names, rng);

    match rng.below(8) {
        0 => {}
        1..4 => scatter(&counts, &mut members, rng),
        _ => inherit(strategy, &counts, &mut members, rng),
    }
    if one_in(rng, 2) {
        fall_behind(&counts, &mut members, rng);
    }
    if one_in(rng, 4) {
        let member = rng.below(members.len() as i64) as usize;
        members[member].1.topics = subset(&names, rng);
    }
    // A topic is deleted, made anew at another size, or grown.
    let topic = pick(rng, &names).clone();
    match rng.below(10) {
        0 => _ = counts.remove(&topic),
        1 => _ = counts.insert(topic, 1 + rng.below(most_partitions) as i32),
        2 => _ = counts.entry(topic).and_modify(|count| *count += 3),
        _ => {}
    }
    (counts, members)
}

pub fn topic_names(rng: &mut Rng) -> Vec<Name> {
    let mut names = TOPICS.map(Name::from).to_vec();
    rng.shuffle(&mut names);
    names.truncate(1 + rng.below(5) as usize);
    names
}

pub fn fresh_members(topics: &[Name], rng: &mut Rng) -> Members {
    let (equal, some_static, most) = (one_in(rng, 3), one_in(rng, 3), *pick(rng, &[3, 5, 5, 8, 8, 30]));
    let size = 1 + rng.below(most);
    let member = |index| {
        let mut name = || Name::from(format!("{}{:x}-{index}", pick(rng, &CLIENTS), rng.below(256)));
        let (id, instance) = (name(), name());
        let group_instance_id = (some_static && !one_in(rng, 3)).then_some(instance);
        let topics = if equal { topics.to_vec() } else { subset(topics, rng) };
        (id, Subscription { topics, owned: Vec::new(), generation: -1, current_generation: -1, group_instance_id })
    };
    (0..size).map(member).collect()
}

/// Seldom empty, which only a pattern that matches nothing can be.
pub fn subset(topics: &[Name], rng: &mut Rng) -> Vec<Name> {
    let surely = (!one_in(rng, 20)).then(|| pick(rng, topics));
    topics.iter().filter(|&topic| surely == Some(topic) || one_in(rng, 2)).cloned().collect()
}

fn partitions(counts: &Counts) -> impl Iterator<Item = TopicPartition> {
    counts.iter().flat_map(|(topic, &count)| (0..count).map(|number| TopicPartition::new(topic, number)))
}

/// The first few members own most partitions, however unevenly.
pub fn scatter(counts: &Counts, members: &mut Members, rng: &mut Rng) {
    let (veterans, subscribers_only) = (1 + rng.below(members.len() as i64), one_in(rng, 2));
    for partition in partitions(counts) {
        let member = &mut members[rng.below(veterans) as usize].1;
        (member.generation, member.current_generation) = (GENERATION, GENERATION);
        if !one_in(rng, 6) && (!subscribers_only || member.topics.contains(&partition.topic)) {
            member.owned.push(partition);
        }
    }
}

/// The group had an assignment, and then members joined or left, and perhaps a first round has passed.
fn inherit(strategy: Strategy, counts: &Counts, members: &mut Members, rng: &mut Rng) {
    let adopt = |members: &mut [(Name, Subscription)]| {
        let mut assignment = assignor::assign(strategy, counts, members);
        for (id, member) in members {
            member.owned = assignment.remove(id).unwrap_or_default();
            (member.generation, member.current_generation) = (GENERATION, GENERATION);
        }
    };
    let veterans = 1 + rng.below(members.len() as i64) as usize;
    adopt(&mut members[..veterans]);
    if members.len() > 1 && one_in(rng, 2) {
        members.remove(0);
    }
    if one_in(rng, 4) {
        adopt(members);
    }
}

/// Some members missed rebalances, or were put out, and claim what others may have by now.
fn fall_behind(counts: &Counts, members: &mut Members, rng: &mut Rng) {
    for (_, member) in members {
        if one_in(rng, 3) {
            member.generation = GENERATION - rng.below(3) as i32;
            member.current_generation = if one_in(rng, 4) { -1 } else { member.generation };
            let (odds, subscribed_only) = (2 + rng.below(5), !one_in(rng, 3));
            let allowed = |claim: &TopicPartition| !subscribed_only || member.topics.contains(&claim.topic);
            member.owned = partitions(counts).filter(allowed).filter(|_| one_in(rng, odds)).collect();
        }
    }
}
