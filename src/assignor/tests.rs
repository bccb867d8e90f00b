//! Worked examples, and the properties that an assignment must have. `real/functions/` has Kafka's own answers.

use xxhash_rust::xxh3::xxh3_64;

use super::*;

#[derive(Clone, Debug)]
struct Case {
    counts: BTreeMap<Name, i32>,
    members: Vec<(Name, Subscription)>,
}

fn subscription(topics: Vec<Name>, owned: Vec<TopicPartition>, generation: i32) -> Subscription {
    Subscription { topics, owned, generation, current_generation: generation, group_instance_id: None }
}

impl Case {
    /// A member is its id, topics, owned partitions and generation; the lists are separated by spaces.
    fn new(counts: &[(&str, i32)], members: &[(&str, &str, &str, i32)]) -> Self {
        let member = |&(id, topics, owned, generation): &(&str, &str, &str, i32)| {
            let topics = topics.split_whitespace().map(Name::from).collect();
            let owned = owned.split_whitespace().map(|text| TopicPartition::parse(text).unwrap()).collect();
            (id.into(), subscription(topics, owned, generation))
        };
        Self {
            counts: counts.iter().map(|&(topic, count)| (topic.into(), count)).collect(),
            members: members.iter().map(member).collect(),
        }
    }

    fn assign(&self, strategy: Strategy) -> Assignment {
        assign(strategy, &self.counts, &self.members)
    }

    /// The members' shares, in id order: `t-0 t-1 | t-2`.
    fn shares(&self, strategy: Strategy) -> String {
        printed(&self.assign(strategy)).values().map(|share| share.join(" ")).collect::<Vec<_>>().join(" | ")
    }

    fn adopt(&mut self, assignment: &Assignment) {
        let generation = self.members.iter().map(|(_, member)| member.generation).max().unwrap_or(0) + 1;
        for (id, member) in &mut self.members {
            member.owned = assignment[id].clone();
            (member.generation, member.current_generation) = (generation, generation);
        }
    }

    /// Runs cooperative rounds until nobody has to revoke. Returns the last assignment and the number of rounds.
    fn settle(mut self) -> (Assignment, u32) {
        for round in 1..10 {
            let assignment = self.assign(Strategy::CooperativeSticky);
            if self.members.iter().all(|(id, member)| member.owned.iter().all(|owned| assignment[id].contains(owned))) {
                return (assignment, round);
            }
            self.adopt(&assignment);
        }
        panic!("never settles: {self:?}");
    }
}

type Printed = BTreeMap<Name, Vec<String>>;

fn printed(assignment: &Assignment) -> Printed {
    assignment.iter().map(|(id, share)| (id.clone(), share.iter().map(ToString::to_string).collect())).collect()
}

#[test]
fn hash_order_decides_who_keeps_the_extra_partition() {
    let joined = |[a, b, c]: [&str; 3]| {
        Case::new(&[("t", 4)], &[(a, "t", "t-0 t-1", 1), (b, "t", "t-2 t-3", 1), (c, "t", "", -1)])
    };
    assert_eq!(joined(["c1", "c2", "c3"]).shares(Strategy::Sticky), "t-0 t-1 | t-2 | t-3");
    assert_eq!(joined(["a", "p", "q"]).shares(Strategy::Sticky), "t-0 | t-2 t-3 | t-1");
}

#[test]
fn a_stale_claim_stands_unless_a_higher_generation_makes_it_too() {
    let case = Case::new(&[("t", 4)], &[("a", "t", "t-0 t-3", 1), ("b", "t", "t-0", 2)]);
    assert_eq!(case.shares(Strategy::CooperativeSticky), "t-1 t-3 | t-0 t-2");
}

#[test]
fn a_partition_claimed_twice_in_one_generation_is_withheld_from_both() {
    let case = Case::new(&[("t", 3)], &[("a", "t", "t-0 t-1", 2), ("b", "t", "t-0 t-2", 2)]);
    assert_eq!(case.shares(Strategy::Sticky), "t-0 t-1 | t-2");
    assert_eq!(case.shares(Strategy::CooperativeSticky), "t-1 | t-2");
}

#[test]
fn static_members_come_first_except_for_the_sticky_assignors() {
    let mut case = Case::new(&[("t", 3)], &[("a", "t", "", -1), ("b", "t", "", -1), ("c", "t", "", -1)]);
    case.members[1].1.group_instance_id = Some("z".into());
    case.members[2].1.group_instance_id = Some("y".into());
    let (by_instance, by_id) = ("t-2 | t-1 | t-0", "t-0 | t-1 | t-2");
    assert_eq!(Strategy::ALL.map(|strategy| case.shares(strategy)), [by_instance, by_instance, by_id, by_id]);
}

#[test]
fn where_kafka_throws_the_group_still_gets_an_assignment() {
    let shrunk = Case::new(&[("t", 2)], &[("a", "t", "t-2", 1), ("b", "t", "t-3", 1)]);
    assert_eq!(as_kafka(Strategy::Sticky, &shrunk.counts, &shrunk.members), None);
    assert_eq!(shrunk.shares(Strategy::Sticky), "t-0 | t-1");
}

#[test]
fn unknown_topics_and_repeats_are_ignored() {
    let counts = [("t", 2), ("empty", 0), ("negative", -1)];
    let odd = ("a", "t t empty negative absent", "t-0 t-0 absent-0", 1);
    for strategy in Strategy::ALL {
        assert_eq!(Case::new(&counts, &[]).shares(strategy), "");
        assert_eq!(Case::new(&[], &[odd]).shares(strategy), "");
        assert_eq!(Case::new(&counts, &[odd, odd]).shares(strategy), "t-0 t-1");
        assert_eq!(Case::new(&counts, &[odd, ("b", "", "", -1)]).shares(strategy), "t-0 t-1 | ");
    }
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = xxh3_64(&self.0.to_le_bytes());
        self.0 % bound
    }
}

/// A group in which some partitions are owned, unevenly and not always by a subscriber.
fn random_case(dice: &mut Dice, topics: u64, partitions_each: u64, members: u64, equal: bool) -> Case {
    let counts: BTreeMap<Name, i32> =
        (0..topics).map(|topic| (format!("t{topic}").into(), 1 + dice.below(partitions_each) as i32)).collect();
    let mut case = Case { counts, members: Vec::new() };
    for member in 0..members {
        // A consumer cannot subscribe to nothing.
        let surely: Name = format!("t{}", dice.below(topics)).into();
        let topics =
            case.counts.keys().filter(|&topic| equal || *topic == surely || dice.below(2) > 0).cloned().collect();
        let id = format!("c{}-{member}", dice.below(1000));
        case.members.push((id.into(), subscription(topics, Vec::new(), 1)));
    }
    let veterans = 1 + dice.below(members);
    for (topic, &count) in &case.counts {
        for number in 0..count {
            if dice.below(4) > 0 {
                case.members[dice.below(veterans) as usize].1.owned.push(TopicPartition::new(topic, number));
            }
        }
    }
    case
}

fn assert_complete(case: &Case, assignment: &Assignment) {
    let mut assigned: Vec<_> = assignment.values().flatten().cloned().collect();
    assigned.sort();
    let wanted = case.counts.iter().filter(|(topic, _)| case.members.iter().any(|(_, m)| m.topics.contains(topic)));
    let all = wanted.flat_map(|(topic, &count)| (0..count).map(move |number| TopicPartition::new(topic, number)));
    assert_eq!(assigned, all.collect::<Vec<_>>(), "each partition is owned once: {case:?}");
    for (id, member) in &case.members {
        assert!(assignment[id].is_sorted());
        assert!(assignment[id].iter().all(|given| member.topics.contains(&given.topic)), "not subscribed: {case:?}");
    }
}

/// No member could take a partition from one that has at least two more.
fn assert_balanced(case: &Case, assignment: &Assignment) {
    for (id, member) in &case.members {
        let heavier = assignment.values().filter(|share| share.len() > assignment[id].len() + 1);
        assert!(heavier.flatten().all(|held| !member.topics.contains(&held.topic)), "{id} is short: {case:?}");
    }
}

fn assert_properties(case: &Case, equal: bool) {
    let [range, round_robin, sticky, first_round] = Strategy::ALL.map(|strategy| case.assign(strategy));
    let (settled, _) = case.clone().settle();
    for assignment in [&range, &round_robin, &sticky, &settled] {
        assert_complete(case, assignment);
    }
    assert_balanced(case, &sticky);
    assert_balanced(case, &settled);

    let mut unchanged = case.clone();
    unchanged.adopt(&sticky);
    assert_eq!(unchanged.assign(Strategy::Sticky), sticky, "nothing moves without cause: {case:?}");

    if equal {
        assert_balanced(case, &round_robin);
        for (id, member) in &case.members {
            let kept = member.owned.iter().filter(|owned| sticky[id].contains(owned)).count();
            assert_eq!(kept, member.owned.len().min(sticky[id].len()), "{id} both loses and gains: {case:?}");
        }
    }

    let owners: BTreeMap<_, _> =
        case.members.iter().flat_map(|(id, member)| member.owned.iter().map(move |owned| (owned, id))).collect();
    for (id, share) in &sticky {
        let free = share.iter().filter(|given| owners.get(given).is_none_or(|&owner| owner == id));
        assert!(free.eq(&first_round[id]), "exactly what others own is withheld from {id}: {case:?}");
    }
}

#[test]
fn random_groups_get_complete_balanced_and_sticky_assignments() {
    for seed in 0..1000 {
        let mut dice = Dice(seed);
        let (topics, members, equal) = (1 + dice.below(5), 1 + dice.below(15), seed % 2 == 0);
        assert_properties(&random_case(&mut dice, topics, 12, members, equal), equal);
    }
}

#[test]
fn so_do_groups_of_500_members_and_about_2000_partitions() {
    for equal in [true, false] {
        assert_properties(&random_case(&mut Dice(1), 40, 100, 500, equal), equal);
    }
}
