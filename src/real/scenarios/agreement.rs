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
    for (key, rule, figure) in figures(&reports(view.scenario, Nudge::default())?) {
        let seen = kafka.remove(&key).map_or(Figure::Absent, |(_, seen)| seen);
        rows.push(Row::new(key, rule, figure, seen, tolerance));
    }
    rows.extend(kafka.into_iter().map(|(key, (rule, seen))| Row::new(key, rule, Figure::Absent, seen, tolerance)));
    rows.sort_by_key(|row| row.at_ms);

    let draws = (1..=SEEDS).map(|seed| (Verdict::Random, Nudge::reseeded(seed)));
    for (excuse, nudge) in draws.chain(Nudge::within(tolerance).into_iter().map(|nudge| (Verdict::Close, nudge))) {
        let mut open = rows.iter_mut().filter(|row| row.may_be(excuse)).peekable();
        if open.peek().is_some() {
            let mut other = by_key(&reports(view.scenario, nudge)?);
            for row in open {
                row.weigh(
                    other.remove(&(row.at_ms, row.path.clone())).map_or(Figure::Absent, |(_, figure)| figure),
                    excuse,
                );
            }
        }
    }
    Ok(rows)
}

impl Row {
    fn new((at_ms, path): (Millis, String), rule: Rule, simulation: Figure, kafka: Figure, tolerance: Millis) -> Self {
        let verdict = match (&simulation, &kafka) {
            _ if simulation == kafka => Verdict::Same,
            (Figure::Timeline(ours), Figure::Timeline(theirs)) => {
                // Whether the same things happened is another figure's business.
                let mut alike = ours.iter().zip(theirs).take_while(|(ours, theirs)| ours.0 == theirs.0);
                // What has not ended yet ends after the report.
                let time = |at: Option<Millis>| at.unwrap_or(at_ms);
                let close = alike.all(|(ours, theirs)| (time(ours.1) - time(theirs.1)).abs() <= tolerance);
                if close { Verdict::Close } else { Verdict::Different }
            }
            // Only one side has the client or the group yet, which its other figures are judged on.
            _ if rule == Rule::Times => Verdict::Close,
            _ => Verdict::Different,
        };
        Self { at_ms, path, rule, simulation, kafka, verdict, others: Vec::new() }
    }

    fn may_be(&self, excuse: Verdict) -> bool {
        self.verdict == Verdict::Different
            && self.rule != Rule::Times
            && (excuse == Verdict::Close || self.rule == Rule::Chance)
    }

    /// Takes this figure from another run of the simulation into account.
    fn weigh(&mut self, other: Figure, excuse: Verdict) {
        let excused = if excuse == Verdict::Random {
            other != self.simulation
        } else {
            self.others.push(other);
            self.is_within_others()
        };
        if excused {
            self.verdict = excuse;
        }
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
