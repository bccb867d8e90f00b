//! Cases for the client-side assignors, in the compact form in which they are sent and recorded.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Case;
use super::groups::{self, Counts, Members};
use crate::assignor::{self, Assignment};
use crate::node::Rng;
use crate::protocol::{Name, Strategy, Subscription, TopicPartition};

#[derive(Serialize, Deserialize)]
pub struct Rebalance {
    assignor: String,
    topics: Counts,
    members: Vec<Member>,
}

/// Id, instance id, topics, owned partitions, their generation and the member's. Spaces separate a list's items.
#[derive(Serialize, Deserialize)]
struct Member(Name, Option<Name>, String, String, i32, i32);

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Answer {
    /// Each member's partitions, in the order of the members.
    Shares(Vec<String>),
    /// The exception that Kafka threw, or [`ENDLESS`].
    Failure(String),
}

const ENDLESS: &str = "an endless loop";

impl Answer {
    pub fn failure(&self) -> Option<&str> {
        if let Self::Failure(failure) = self { Some(failure) } else { None }
    }
}

pub fn spaced(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

pub fn partitions(spaced: &str) -> Vec<TopicPartition> {
    spaced.split_whitespace().map(|text| TopicPartition::parse(text).expect("a partition")).collect()
}

impl Rebalance {
    pub fn random(strategy: Strategy, rng: &mut Rng) -> Self {
        let (topics, members) = groups::random(strategy, rng);
        let member = |(id, m): (Name, Subscription)| {
            Member(id, m.group_instance_id, spaced(&m.topics), spaced(&m.owned), m.generation, m.current_generation)
        };
        Self { assignor: strategy.name().into(), topics, members: members.into_iter().map(member).collect() }
    }

    fn strategy(&self) -> Strategy {
        Strategy::ALL.into_iter().find(|strategy| strategy.name() == self.assignor).expect("an assignor")
    }

    fn members(&self) -> Members {
        let member = |&Member(ref id, ref instance, ref topics, ref owned, generation, current_generation): &Member| {
            let (topics, owned) = (topics.split_whitespace().map(Name::from).collect(), partitions(owned));
            let group_instance_id = instance.clone();
            (id.clone(), Subscription { topics, owned, generation, current_generation, group_instance_id })
        };
        self.members.iter().map(member).collect()
    }

    fn shares(&self, assignment: &Assignment) -> Vec<String> {
        self.members.iter().map(|member| spaced(&assignment[&member.0])).collect()
    }

    fn exists(&self, partition: &TopicPartition) -> bool {
        self.topics.get(&partition.topic).is_some_and(|&count| partition.partition < count)
    }

    /// Whether each wanted partition has one owner, or is being withheld, and nothing else has any.
    fn is_sound(&self, members: &Members, assignment: &Assignment) -> bool {
        let owners = |partition: &_| assignment.values().filter(|share| share.contains(partition)).count();
        let withheld = |partition: &_| {
            self.strategy() == Strategy::CooperativeSticky && members.iter().any(|(_, m)| m.owned.contains(partition))
        };
        let wanted = self.topics.iter().filter(|(topic, _)| members.iter().any(|(_, m)| m.topics.contains(topic)));
        let mut wanted = wanted.flat_map(|(topic, &count)| (0..count).map(|at| TopicPartition::new(topic, at)));
        assignment.values().flatten().all(|given| self.exists(given) && owners(given) == 1)
            && wanted.all(|partition| owners(&partition) == 1 || withheld(&partition))
    }
}

impl Case for Rebalance {
    type Answer = Answer;
    const LIST: &str = "rebalances";
    const KEPT: usize = 4;

    /// Where Kafka has no answer, the simulation must know that, and still give a sound one.
    fn disagreement(&self, kafka: &Answer) -> Option<String> {
        let (strategy, members) = (self.strategy(), self.members());
        let ours = assignor::assign(strategy, &self.topics, &members);
        let expects_failure = assignor::as_kafka(strategy, &self.topics, &members).is_none();
        let agrees = match kafka {
            Answer::Shares(shares) => !expects_failure && *shares == self.shares(&ours),
            Answer::Failure(_) => expects_failure && self.is_sound(&members, &ours),
        };
        let aside = if expects_failure { ", expecting Kafka to fail" } else { "" };
        (!agrees).then(|| format!("{}{aside}", json!(self.shares(&ours))))
    }

    /// The rarest come first.
    fn kinds(&self, kafka: &Answer) -> Vec<&'static str> {
        let (strategy, members) = (self.strategy(), self.members());
        let subscriptions = || members.iter().map(|(_, member)| member);
        let claims: Vec<_> = subscriptions().flat_map(|m| m.owned.iter().map(|owned| (owned, m.generation))).collect();
        let claimed: BTreeSet<_> = claims.iter().map(|claim| claim.0).collect();
        let vanished = claimed.iter().any(|claim| !self.exists(claim));
        let equal = subscriptions().all(|member| member.topics == members[0].1.topics);
        let mut kinds = Vec::new();
        if matches!(strategy, Strategy::Sticky | Strategy::CooperativeSticky) {
            match kafka {
                Answer::Failure(failure) => kinds.extend([(failure == ENDLESS, "loops"), (true, "throws")]),
                Answer::Shares(shares) => {
                    let given: Vec<_> = shares.iter().map(|share| partitions(share)).collect();
                    let all = given.concat();
                    let mut pairs = subscriptions().zip(&given);
                    let foreign = pairs.any(|(m, share)| share.iter().any(|given| !m.topics.contains(&given.topic)));
                    let quirk = *shares != self.shares(&assignor::mended(strategy, &self.topics, &members));
                    kinds.extend([
                        (quirk && !foreign && !vanished, "reverse move"),
                        (quirk && foreign && !vanished, "given to a former subscriber"),
                        (foreign && !quirk, "given to a member without topics"),
                        (BTreeSet::from_iter(&all).len() < all.len(), "two owners"),
                    ]);
                }
            }
            let tied = BTreeSet::from_iter(&claims).len() < claims.len();
            let doubled = claimed.len() < claims.len();
            kinds.extend([
                (doubled && subscriptions().any(|m| m.current_generation != m.generation), "put out"),
                (tied && equal, "tied among equals"),
                (tied, "tied"),
                (doubled && equal, "doubled among equals"),
                (doubled, "doubled"),
                (vanished, "vanished"),
                (claims.iter().any(|claim| subscriptions().any(|m| m.generation > claim.1)), "stale"),
                (claims.is_empty(), "fresh"),
            ]);
        }
        kinds.extend([
            (subscriptions().filter(|member| member.group_instance_id.is_some()).count() > 1, "static"),
            (subscriptions().flat_map(|m| &m.topics).any(|topic| !self.topics.contains_key(topic)), "unknown topic"),
            (equal && members.len() > 1, "equal"),
            (!equal, "differing"),
        ]);
        kinds.into_iter().filter(|kind| kind.0).map(|kind| kind.1).collect()
    }
}
