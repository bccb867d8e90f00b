//! The pure functions, on fresh random cases: a key's partition, a group's coordinator and the six assignors.

mod assignors;
mod groups;
mod hashes;
mod targets;

use std::collections::BTreeMap;
use std::env;
use std::hash::{BuildHasher, RandomState};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::assignors::Rebalance;
use self::hashes::{GroupId, Key};
use self::targets::Targets;
use super::runner::{self, Observed};
use super::{Findings, recording};
use crate::config::wording::thousands;
use crate::node::Rng;
use crate::protocol::Strategy;

const CASES: usize = 10_000;
/// Repeats a run whose seed was printed.
const SEED_VARIABLE: &str = "BROKERLAB_SEED";
/// How many of a function's disagreements are recorded, so that the tests fail until they are mended.
const DISAGREEMENTS_KEPT: usize = 3;

/// A question to one of Kafka's functions.
trait Case: Serialize + DeserializeOwned {
    type Answer: Serialize + DeserializeOwned;
    /// The list in the runner's request that takes it.
    const LIST: &str;
    /// How many of each kind are recorded.
    const KEPT: usize;

    /// Our answer, if it is not as it should be.
    fn disagreement(&self, kafka: &Self::Answer) -> Option<String>;

    /// What makes it worth recording.
    fn kinds(&self, kafka: &Self::Answer) -> Vec<&'static str>;
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Sample<C: Case> {
    seed: u32,
    cases: Vec<(C, C::Answer)>,
}

pub fn record() -> Result<Findings, String> {
    let seed = match env::var(SEED_VARIABLE) {
        Ok(text) => text.parse().map_err(|error| format!("{SEED_VARIABLE}: {error}"))?,
        Err(_) => RandomState::new().hash_one(()) as u32,
    };
    eprintln!("Drawing cases with {SEED_VARIABLE}={seed}");
    let mut disagreements = Vec::new();
    ask("keys", seed, Key::random, &mut disagreements)?;
    ask("groups", seed, GroupId::random, &mut disagreements)?;
    let mut failures = BTreeMap::new();
    for strategy in Strategy::ALL {
        let answers = ask(strategy.name(), seed, |rng| Rebalance::random(strategy, rng), &mut disagreements)?;
        for failure in answers.iter().filter_map(assignors::Answer::failure) {
            *failures.entry(failure.to_owned()).or_insert(0) += 1;
        }
    }
    for (name, _) in targets::ASSIGNORS {
        ask(name, seed, |rng| Targets::random(name, rng), &mut disagreements)?;
    }
    let failures: String = failures.iter().map(|(failure, count)| format!(", {count} ending in {failure}")).collect();
    let each = thousands(CASES as i64);
    let checked = format!("seed {seed}, {each} cases each of keys, groups and the six assignors{failures}");
    Ok(Findings { checked, disagreements })
}

/// Puts fresh cases of one function to Kafka, compares all its answers, and records some.
fn ask<C: Case>(
    name: &str,
    seed: u32,
    random: impl Fn(&mut Rng) -> C,
    disagreements: &mut Vec<String>,
) -> Result<Vec<C::Answer>, String>
where
    C::Answer: Clone,
{
    let mut rng = Rng::new(seed.into(), name, 0);
    let asked: Vec<C> = (0..CASES).map(|_| random(&mut rng)).collect();
    let Observed::<Vec<C::Answer>> { kafka, answer: answers } = runner::call("Functions", &json!({ C::LIST: asked }))?;
    if answers.len() != CASES {
        return Err(format!("{name}: the runner answered {} of {CASES} cases", answers.len()));
    }
    let mut room = BTreeMap::from([("disagreement", DISAGREEMENTS_KEPT)]);
    let mut answered: Vec<_> = asked.into_iter().zip(answers.iter().cloned()).collect();
    answered.sort_by_cached_key(|pair| size_class(json!(pair).to_string().len()));
    answered.retain(|(case, answer)| {
        let mut kinds = case.kinds(answer);
        if let Some(disagreement) = compare(name, case, answer) {
            disagreements.push(disagreement);
            kinds.insert(0, "disagreement");
        }
        // A case counts towards one kind only, so that each kind gets cases of its own.
        let kind = kinds.into_iter().find(|kind| *room.entry(kind).or_insert(C::KEPT) > 0);
        kind.map(|kind| room.entry(kind).and_modify(|left| *left -= 1)).is_some()
    });
    recording::write(&file(name), &Observed { kafka, answer: Sample { seed, cases: answered } })?;
    Ok(answers)
}

/// Short cases are recorded first, but not the very shortest, which decide little.
fn size_class(bytes: usize) -> usize {
    bytes.abs_diff(400) / 100
}

fn file(name: &str) -> String {
    format!("functions-{name}")
}

fn compare<C: Case>(name: &str, case: &C, kafka: &C::Answer) -> Option<String> {
    let ours = case.disagreement(kafka)?;
    Some(format!("{name}: for {} Kafka says {} and the simulation {ours}", json!(case), json!(kafka)))
}

fn pick<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    &items[rng.below(items.len() as i64) as usize]
}

fn one_in(rng: &mut Rng, odds: i64) -> bool {
    rng.below(odds) == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sample must still have a case of each of `kinds`.
    fn assert_agrees<C: Case>(name: &str, kinds: &[&str]) {
        let cases = recording::read::<Sample<C>>(&file(name)).unwrap().answer.cases;
        let wrong: Vec<_> = cases.iter().filter_map(|(case, kafka)| compare(name, case, kafka)).collect();
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
        for kind in kinds {
            assert!(cases.iter().any(|(case, kafka)| case.kinds(kafka).contains(kind)), "{name} has no case of {kind}");
        }
    }

    #[test]
    fn keys_go_where_kafka_sends_them() {
        assert_agrees::<Key>("keys", &["empty", "not UTF-8", "not ASCII", "tail of 1", "tail of 2", "tail of 3"]);
    }

    #[test]
    fn groups_go_where_kafka_sends_them() {
        assert_agrees::<GroupId>("groups", &["least hash", "negative hash", "beyond the BMP"]);
    }

    #[test]
    fn the_coordinators_assignors_answer_as_kafkas_do() {
        let kinds = ["equal", "differing", "static", "unknown topic", "unsubscribed", "moved", "moved among equals"];
        for (name, _) in targets::ASSIGNORS {
            assert_agrees::<Targets>(name, &kinds);
        }
    }

    #[test]
    fn the_assignors_answer_as_kafkas_do() {
        let any = ["equal", "differing", "static", "unknown topic"];
        let claims = ["stale", "doubled", "tied", "vanished", "throws", "two owners"];
        for strategy in Strategy::ALL {
            let sticky = matches!(strategy, Strategy::Sticky | Strategy::CooperativeSticky);
            assert_agrees::<Rebalance>(strategy.name(), &[&any[..], if sticky { &claims[..] } else { &[] }].concat());
        }
    }
}
