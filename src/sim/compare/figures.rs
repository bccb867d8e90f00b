//! What a run cost one group, and the difference between runs that is most worth telling.

use crate::observe::Audience;
use crate::sim::{ClientState, World};

/// Less is better in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Moved,
    /// Milliseconds without a live owner, summed over partitions.
    Unread,
    PeakLag,
    Duplicated,
    Skipped,
}

impl Measure {
    pub const ALL: [Self; 5] = [Self::Moved, Self::Unread, Self::PeakLag, Self::Duplicated, Self::Skipped];
    const GRAVEST_FIRST: [Self; 5] = [Self::Skipped, Self::Duplicated, Self::Unread, Self::Moved, Self::PeakLag];

    /// A value with its unit, if it has one.
    pub fn show(self, value: i64) -> String {
        match (self, (value + 50) / 100) {
            (Self::Unread, _) if (1..1000).contains(&value) => format!("{value} ms"),
            (Self::Unread, tenths) => format!("{}.{} s", tenths / 10, tenths % 10),
            _ => value.to_string(),
        }
    }
}

/// One group's results in one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Figures {
    values: [i64; 5],
    /// Partitions that live members gave up.
    pub(crate) revoked: i64,
    /// A client failed, so part of the workload never ran.
    crippled: bool,
}

impl Figures {
    pub(super) fn of(world: &World, audience: &Audience, peak_lag: i64) -> Option<Self> {
        let ledger = &world.observer.ledger;
        let (ownership, audit) = (&ledger.books(audience)?.ownership, ledger.audit(audience));
        let values = [ownership.moved, ownership.unread_ms(world.now), peak_lag, audit.duplicated, audit.skipped];
        let crippled = world.clients().any(|client| client.state == ClientState::Failed);
        Some(Self { values, revoked: ownership.revoked, crippled })
    }

    pub fn get(&self, measure: Measure) -> i64 {
        self.values[measure as usize]
    }
}

/// The runs that did best and worst in one measure, by their places in the list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub measure: Measure,
    /// All that tie.
    pub best: Vec<usize>,
    pub least: i64,
    pub worst: usize,
    pub most: i64,
}

impl Finding {
    /// The runs that can be compared, with their places: those in which no client failed, if there are any.
    pub fn rivals(runs: &[Option<Figures>]) -> impl Iterator<Item = (usize, Figures)> {
        let all_crippled = runs.iter().flatten().all(|run| run.crippled);
        let fit = move |run: &Figures| all_crippled || !run.crippled;
        runs.iter().enumerate().filter_map(move |(index, run)| Some((index, run.filter(fit)?)))
    }

    /// The gravest measure in which the best run saves a quarter, or else the gravest that differs at all.
    pub fn among(runs: &[Option<Figures>]) -> Option<Self> {
        let find = |measure| {
            let values = || Self::rivals(runs).map(move |(index, run)| (index, run.get(measure)));
            let least = values().map(|(_, value)| value).min()?;
            let (worst, most) = values().min_by_key(|(_, value)| -value)?;
            let best = values().filter(|(_, value)| *value == least).map(|(index, _)| index).collect();
            (least < most).then_some(Self { measure, best, least, worst, most })
        };
        let differences = Measure::GRAVEST_FIRST.into_iter().filter_map(find);
        differences.min_by_key(|finding| finding.least * 4 > finding.most * 3)
    }
}
