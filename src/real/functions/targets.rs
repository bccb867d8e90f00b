//! Cases for the coordinator's assignors. Every member's target must equal Kafka's.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::assignors::{partitions, spaced};
use super::groups::{self, Counts, Members};
use super::{Case, one_in, pick};
use crate::assignor::server;
use crate::node::Rng;
use crate::protocol::ServerAssignor;
use crate::protocol::{Name, Subscription, TopicPartition};

pub const ASSIGNORS: [(&str, ServerAssignor); 2] =
    [("server-uniform", ServerAssignor::Uniform), ("server-range", ServerAssignor::Range)];

/// With more than 128, nine numbers can share a bucket of a Java hash set, which then reorganises itself.
const MOST_PARTITIONS: i64 = 120;

#[derive(Serialize, Deserialize)]
pub struct Targets {
    assignor: String,
    topics: Counts,
    members: Vec<Member>,
}

/// Id, instance id, topics and previous target. Spaces separate a list's items.
#[derive(Serialize, Deserialize)]
struct Member(Name, Option<Name>, String, String);

impl Targets {
    /// Unlike a client's claims, previous targets never overlap, and a topic id never loses partitions.
    pub fn random(name: &str, rng: &mut Rng) -> Self {
        let mut names = groups::topic_names(rng);
        names.sort();
        let most = *pick(rng, &[3, 6, 6, 12, 12, 30, 30, MOST_PARTITIONS]);
        let mut counts: Counts = names.iter().map(|name| (name.clone(), 1 + rng.below(most) as i32)).collect();
        let mut members = groups::fresh_members(&names, rng);
        match rng.below(40) {
            0 => (counts, members) = chain(rng),
            1..5 => {}
            5..20 => groups::scatter(&counts, &mut members, rng),
            _ => inherit(assignor(name), &counts, &mut members, rng),
        }
        if one_in(rng, 6) {
            let member = rng.below(members.len() as i64) as usize;
            members[member].1.topics = groups::subset(&names, rng);
        }
        let topic = pick(rng, &names).clone();
        match rng.below(6) {
            0 => _ = counts.remove(&topic),
            1 => _ = counts.entry(topic).and_modify(|count| *count += 1 + rng.below(8) as i32),
            _ => {}
        }
        let member =
            |(id, m): (Name, Subscription)| Member(id, m.group_instance_id, spaced(&m.topics), spaced(&m.owned));
        Self { assignor: name.into(), topics: counts, members: members.into_iter().map(member).collect() }
    }

    fn members(&self) -> Members {
        let member = |Member(id, instance, topics, target): &Member| {
            (id.clone(), subscription(instance.clone(), topics.split_whitespace().map(Name::from), partitions(target)))
        };
        self.members.iter().map(member).collect()
    }
}

fn assignor(name: &str) -> ServerAssignor {
    ASSIGNORS.into_iter().find(|known| known.0 == name).expect("an assignor").1
}

fn subscription(
    instance: Option<Name>,
    topics: impl Iterator<Item = Name>,
    owned: Vec<TopicPartition>,
) -> Subscription {
    Subscription {
        topics: topics.collect(),
        owned,
        generation: -1,
        current_generation: -1,
        group_instance_id: instance,
    }
}

fn assign(assignor: ServerAssignor, counts: &Counts, members: &[(Name, Subscription)]) -> Vec<Vec<TopicPartition>> {
    let members = members.iter().map(|(id, member)| server::Member {
        id,
        instance_id: member.group_instance_id.as_ref(),
        topics: &member.topics,
        target: &member.owned,
    });
    server::assign(assignor, counts, &members.collect::<Vec<_>>())
}

/// The group had targets, and then members joined or left.
fn inherit(assignor: ServerAssignor, counts: &Counts, members: &mut Members, rng: &mut Rng) {
    let veterans = 1 + rng.below(members.len() as i64) as usize;
    for (target, (_, member)) in assign(assignor, counts, &members[..veterans]).into_iter().zip(&mut *members) {
        member.owned = target;
    }
    if members.len() > 1 && one_in(rng, 2) {
        members.remove(0);
    }
}

/// Each topic links two neighbours, so load spreads slowly enough for `uniform` to run out of passes.
fn chain(rng: &mut Rng) -> (Counts, Members) {
    let names: Vec<Name> = (0..6 + rng.below(9)).map(|link| format!("{link:x}").into()).collect();
    let counts: Counts = names.iter().map(|name| (name.clone(), (MOST_PARTITIONS - rng.below(20)) as i32)).collect();
    let member = |link: usize| {
        let topics = names[link.saturating_sub(1)..].iter().take(1 + link.min(1)).cloned();
        let whole = |name| (0..counts[name]).map(|number| TopicPartition::new(name, number)).collect();
        (format!("m{link}").into(), subscription(None, topics, names.get(link).map(whole).unwrap_or_default()))
    };
    let members = (0..=names.len()).map(member).collect();
    (counts, members)
}

impl Case for Targets {
    /// Each member's new target, in the order of the members.
    type Answer = Vec<String>;
    const LIST: &str = "targets";
    const KEPT: usize = 4;

    fn disagreement(&self, kafka: &Vec<String>) -> Option<String> {
        let ours = assign(assignor(&self.assignor), &self.topics, &self.members());
        let ours: Vec<_> = ours.iter().map(|target| spaced(target)).collect();
        (ours != *kafka).then(|| json!(ours).to_string())
    }

    /// The rarest come first.
    fn kinds(&self, kafka: &Vec<String>) -> Vec<&'static str> {
        let members = self.members();
        let all = || members.iter().map(|(_, member)| member);
        let equal = all().all(|member| member.topics == members[0].1.topics);
        let valid = |m: &Subscription, held: &TopicPartition| {
            m.topics.contains(&held.topic) && self.topics.contains_key(&held.topic)
        };
        let (mut moved, mut kept_higher) = (false, false);
        for (member, target) in all().zip(kafka) {
            let target = partitions(target);
            let lost = |held: &TopicPartition| valid(member, held) && target.binary_search(held).is_err();
            moved |= member.owned.iter().any(lost);
            kept_higher |=
                member.owned.windows(2).any(|two| two[0].topic == two[1].topic && lost(&two[0]) && !lost(&two[1]));
        }
        let had: usize = all().map(|member| member.owned.len()).sum();
        let has: usize = kafka.iter().map(|target| target.split_whitespace().count()).sum();
        let kinds = [
            (equal && kept_higher, "higher number kept"),
            (!equal && moved && members.len() > 4, "moved among many"),
            (equal && moved, "moved among equals"),
            (!equal && moved, "moved"),
            (had > 0 && has > had, "more to give"),
            (all().any(|m| m.owned.iter().any(|held| !m.topics.contains(&held.topic))), "unsubscribed"),
            (all().filter(|member| member.group_instance_id.is_some()).count() > 1, "static"),
            (all().flat_map(|member| &member.topics).any(|topic| !self.topics.contains_key(topic)), "unknown topic"),
            (equal && members.len() > 1, "equal"),
            (!equal, "differing"),
        ];
        kinds.into_iter().filter(|kind| kind.0).map(|kind| kind.1).collect()
    }
}
