//! Whether a real run agrees with the simulation. `docs/fidelity.md` states the rules.
//!
//! A figure may differ only if the simulation's own does when its timing is nudged within the tolerance or, where
//! Kafka is random, when its seed changes. So no scenario has a tolerance of its own, and one that ends at rest is
//! held to exact figures.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::figures::{Figure, Figures, Rule, View};
use super::plan;
use super::simulated::{Nudge, reports, tolerance};
use crate::protocol::Millis;

const SEEDS: u64 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Same,
    /// Within the tolerance.
    Close,
    /// Another draw of something random.
    Random,
    Different,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub at_ms: Millis,
    pub path: String,
    pub rule: Rule,
    pub simulation: Figure,
    pub kafka: Figure,
    pub verdict: Verdict,
    /// What the simulation has given in other runs.
    #[serde(skip)]
    others: Vec<Figure>,
}

/// `real` has a report for each of the scenario's moments.
pub fn compare(view: View, real: &[Value]) -> Result<Vec<Row>, String> {
    compare_with(view, real, |nudge| reports(view.scenario, nudge))
}

pub(super) fn compare_with(
    view: View,
    real: &[Value],
    simulate: impl Fn(Nudge) -> Result<Vec<Value>, String>,
) -> Result<Vec<Row>, String> {
    let (moments, tolerance) = (plan::moments(view.scenario), tolerance(view.scenario));
    if real.len() != moments.len() {
        return Err(format!("Kafka has {} reports for {} moments", real.len(), moments.len()));
    }
    let figures = |reports: &[Value]| -> Vec<_> {
        let at_moment = |(at, report): (&Millis, _)| {
            let Figures(all) = Figures::of(report, view, *at == view.scenario.duration);
            all.into_iter().map(|(path, rule, figure)| ((*at, path), rule, figure)).collect::<Vec<_>>()
        };
        moments.iter().zip(reports).flat_map(at_moment).collect()
    };
    let by_key = |reports: &[Value]| -> BTreeMap<_, _> {
        figures(reports).into_iter().map(|(key, rule, figure)| (key, (rule, figure))).collect()
    };

    let (mut rows, mut kafka) = (Vec::new(), by_key(real));
    for (key, rule, figure) in figures(&simulate(Nudge::default())?) {
        let seen = kafka.remove(&key).map_or(Figure::Absent, |(_, seen)| seen);
        rows.push(Row::new(key, rule, figure, seen, tolerance));
    }
    rows.extend(kafka.into_iter().map(|(key, (rule, seen))| Row::new(key, rule, Figure::Absent, seen, tolerance)));
    rows.sort_by_key(|row| row.at_ms);

    let draws = (1..=SEEDS).map(|seed| (Verdict::Random, Nudge::reseeded(seed)));
    for (excuse, nudge) in draws.chain(Nudge::within(tolerance).into_iter().map(|nudge| (Verdict::Close, nudge))) {
        let mut open = rows.iter_mut().filter(|row| row.may_be(excuse, nudge)).peekable();
        if open.peek().is_some() {
            let mut other = by_key(&simulate(nudge)?);
            for row in open {
                let figure = other.remove(&(row.at_ms, row.path.clone())).map_or(Figure::Absent, |(_, figure)| figure);
                // The jitter has used up that much of the tolerance.
                row.weigh(figure, excuse, tolerance - nudge.jitter);
            }
        }
    }
    Ok(rows)
}

impl Row {
    fn new((at_ms, path): (Millis, String), rule: Rule, simulation: Figure, kafka: Figure, tolerance: Millis) -> Self {
        let mut row = Self { at_ms, path, rule, simulation, kafka, verdict: Verdict::Different, others: Vec::new() };
        if row.simulation == row.kafka {
            row.verdict = Verdict::Same;
        } else if rule == Rule::Times && row.is_on_time(&row.simulation, tolerance) {
            row.verdict = Verdict::Close;
        }
        row
    }

    /// It took another run than the scenario as written to account for it.
    pub fn needed_a_nudge(&self) -> bool {
        !self.others.is_empty()
    }

    fn may_be(&self, excuse: Verdict, nudge: Nudge) -> bool {
        self.verdict == Verdict::Different
            && match self.rule {
                Rule::Chance => true,
                // A time has its tolerance already. Only a race that went the other way can move it further.
                Rule::Times => nudge.jitter > 0,
                Rule::Exact | Rule::Timing => excuse == Verdict::Close,
            }
    }

    /// Takes this figure from another run of the simulation into account.
    fn weigh(&mut self, other: Figure, excuse: Verdict, tolerance: Millis) {
        if excuse == Verdict::Random {
            self.verdict = if other == self.simulation { self.verdict } else { excuse };
            return;
        }
        let on_time = self.rule == Rule::Times && self.is_on_time(&other, tolerance);
        self.others.push(other);
        if on_time || self.is_within_others() {
            self.verdict = excuse;
        }
    }

    /// Whether the same things happened, and whether both sides have the client or group, other figures say.
    fn is_on_time(&self, simulated: &Figure, tolerance: Millis) -> bool {
        let (Figure::Timeline(ours), Figure::Timeline(theirs)) = (simulated, &self.kafka) else { return true };
        // What has not ended yet ends after the report.
        let time = |at: Option<Millis>| at.unwrap_or(self.at_ms);
        let mut alike = ours.iter().zip(theirs).take_while(|(ours, theirs)| ours.0 == theirs.0);
        alike.all(|(ours, theirs)| (time(ours.1) - time(theirs.1)).abs() <= tolerance)
    }

    /// Each number lies between two that the simulation has given. Anything else must be one of them.
    fn is_within_others(&self) -> bool {
        let given = || self.others.iter().chain([&self.simulation]);
        let Figure::Numbers(numbers) = &self.kafka else { return given().any(|figure| *figure == self.kafka) };
        numbers.iter().enumerate().all(|(index, number)| {
            let column = given().filter_map(|figure| match figure {
                Figure::Numbers(others) if others.len() == numbers.len() => Some(others[index]),
                Figure::Absent => Some(None),
                _ => None,
            });
            column.clone().any(|other| other <= *number) && column.clone().any(|other| other >= *number)
        })
    }
}
