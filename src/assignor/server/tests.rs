//! Small examples of each rule. The conformance suite compares with Kafka's own classes.

use super::ServerAssignor::{Range, Uniform};
use super::*;

/// A member is its id (with `@instance` if static), its topics and its previous target.
fn targets(assignor: ServerAssignor, counts: &[(&str, i32)], members: &[(&str, &str, &str)]) -> Vec<String> {
    let counts = counts.iter().map(|&(topic, count)| (topic.into(), count)).collect();
    let parse = |&(ids, topics, target): &(&str, &str, &str)| -> (Vec<Name>, Vec<Name>, Vec<TopicPartition>) {
        let target = target.split_whitespace().map(|text| TopicPartition::parse(text).unwrap()).collect();
        (ids.split('@').map(Name::from).collect(), topics.split_whitespace().map(Name::from).collect(), target)
    };
    let parsed: Vec<_> = members.iter().map(parse).collect();
    let members: Vec<_> = parsed
        .iter()
        .map(|(ids, topics, target)| Member { id: &ids[0], instance_id: ids.get(1), topics, target })
        .collect();
    let spaced = |target: &Vec<TopicPartition>| target.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    assign(assignor, &counts, &members).iter().map(spaced).collect()
}

#[test]
fn range_serves_static_members_first_and_ignores_the_past() {
    let members = [("a", "t", "t-0 t-1"), ("b@y", "t", "t-2"), ("c@x", "t", "t-3")];
    assert_eq!(targets(Range, &[("t", 4)], &members), ["t-3", "t-2", "t-0 t-1"]);
}

#[test]
fn uniform_gives_a_newcomer_only_what_the_others_have_too_much_of() {
    let members = [("a", "t", "t-0 t-1 t-2"), ("b", "t", "t-3 t-4 t-5"), ("c", "t", "")];
    assert_eq!(targets(Uniform, &[("t", 6)], &members), ["t-0 t-1", "t-3 t-4", "t-2 t-5"]);
}

#[test]
fn uniform_evens_out_across_differing_subscriptions() {
    let members = [("a", "t u", "t-0 t-1 u-0 u-1"), ("b", "t", "")];
    assert_eq!(targets(Uniform, &[("t", 2), ("u", 2)], &members), ["u-0 u-1", "t-0 t-1"]);
}

#[test]
fn what_is_gone_or_no_longer_wanted_is_dropped() {
    for assignor in [Uniform, Range] {
        let members = [("a", "gone t", "gone-0 t-0 t-7 u-0"), ("b", "u", ""), ("c", "", "")];
        assert_eq!(targets(assignor, &[("t", 1), ("u", 1)], &members), ["t-0", "u-0", ""]);
        assert!(targets(assignor, &[("t", 1)], &[]).is_empty());
    }
}

#[test]
fn a_large_group_shares_what_one_member_had() {
    let ids: Vec<_> = (0..500).map(|index| format!("m{index}")).collect();
    let all = (0..2000).map(|number| format!("t-{number} ")).collect::<String>();
    for (assignor, first_topics) in [(Range, "t"), (Uniform, "t"), (Uniform, "gone t")] {
        let mut members: Vec<_> = ids.iter().map(|id| (id.as_str(), "t", "")).collect();
        members[0] = (&ids[0], first_topics, &all);
        assert!(targets(assignor, &[("t", 2000)], &members).iter().all(|target| target.split(' ').count() == 4));
    }
}
