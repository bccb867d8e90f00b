//! From the runs to the findings: what went wrong, at what threshold, and which changes did better.

use std::ops::RangeInclusive;

use super::outcome::{Observed, Outcome};
use super::{Case, Change, Harm, Run, Symptom, Trial};
use crate::observe::{Cause, Line};
use crate::protocol::Millis;
use crate::scenario::Scenario;
use crate::tools::say;
use crate::view::rate;

pub const SEEDS: i64 = 3;
/// A shorter stop is part of any rebalance.
const NOTABLE_STOP_MS: Millis = 6000;
/// Beyond this `max.poll.interval.ms`, looking for the threshold takes too long.
const LONGEST_INTERVAL: Millis = 900_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub trials: Vec<Figures>,
    findings: Vec<Finding>,
}

/// Each from the least to the most of the seeds.
#[derive(Clone, Debug, PartialEq)]
pub struct Figures {
    pub trial: Trial,
    pub duplicated: RangeInclusive<i64>,
    pub skipped: RangeInclusive<i64>,
    pub lost: RangeInclusive<i64>,
    pub stopped_ms: RangeInclusive<Millis>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub harm: Harm,
    /// Under the worst seed, which is also the one that opens.
    pub amount: i64,
    pub headline: Line,
    pub cause: Option<Cause>,
    pub at: Millis,
    pub suggestions: Vec<Suggestion>,
    run: Run,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    pub changes: Vec<Change>,
    /// The amount under the worst seed, with the changes.
    pub after: i64,
    pub effect: Line,
}

impl Figures {
    /// Each as text, and whether it is zero.
    pub fn cells(&self) -> [(String, bool); 4] {
        let cell = |harm: Harm, range: &RangeInclusive<i64>| {
            let [least, most] = [range.start(), range.end()].map(|amount| harm.show(*amount));
            (if least == most { most } else { format!("{}–{most}", least.trim_end_matches(" s")) }, *range.end() == 0)
        };
        let counts = [&self.duplicated, &self.skipped, &self.lost].map(|range| cell(Harm::Lost, range));
        let [duplicated, skipped, lost] = counts;
        [duplicated, skipped, lost, cell(Harm::Stopped, &self.stopped_ms)]
    }
}

impl Verdict {
    /// Those that fit the symptom first, each with whether it does.
    pub fn findings(&self, symptom: Option<Symptom>) -> Vec<(&Finding, bool)> {
        let fits = |finding: &Finding| symptom.is_some_and(|symptom| symptom.is_shown_by(finding.harm));
        let mut findings: Vec<_> = self.findings.iter().map(|finding| (finding, fits(finding))).collect();
        findings.sort_by_key(|(finding, fits)| (!fits, finding.harm, -finding.amount));
        findings
    }
}

impl Finding {
    pub fn trial(&self) -> Trial {
        self.run.trial
    }

    pub fn scenario(&self) -> Scenario {
        self.run.case.scenario(self.run.trial, self.run.seed).expect("it has been run")
    }
}

impl Harm {
    #[cfg(not(target_arch = "wasm32"))]
    pub fn name(self) -> &'static str {
        self.key().trim_start_matches("found.")
    }

    fn key(self) -> &'static str {
        [
            "found.failed",
            "found.looping",
            "found.evicted",
            "found.lost",
            "found.skipped",
            "found.unread",
            "found.not-sent",
            "found.behind",
            "found.written-twice",
            "found.reordered",
            "found.idle",
            "found.threshold",
            "found.duplicated",
            "found.stopped",
        ][self as usize]
    }

    pub fn show(self, amount: i64) -> String {
        match self {
            Self::Threshold if amount < 1000 => format!("{amount} ms"),
            Self::Threshold => format!("{} s", rate(amount)),
            Self::Stopped => format!("{} s", rate((amount + 50) / 100 * 100)),
            Self::Behind => rate(amount / 100 * 100),
            _ => crate::config::wording::thousands(amount),
        }
    }
}

/// The error is a run that has yet to be made.
type Needs<T> = Result<T, Box<Run>>;

struct Runs<'a>(&'a [(Run, Outcome)]);

pub(super) fn reach(case: &Case, done: &[(Run, Outcome)]) -> Needs<Verdict> {
    let runs = Runs(done);
    let outcomes = case.trials().map(|trial| Ok((trial, runs.seeds(case, trial)?))).collect::<Needs<Vec<_>>>()?;
    let mut findings: Vec<Finding> = Vec::new();
    for (trial, seeds) in &outcomes {
        for (harm, seed, observed) in worst(seeds) {
            if is_notable(*trial, harm, observed, seeds) && !findings.iter().any(|known| known.covers(harm, observed)) {
                let mut finding = Finding::new(Run { case: case.clone(), trial: *trial, seed }, harm, observed);
                finding.suggestions = runs.suggestions(&finding, seeds)?;
                findings.push(finding);
            }
        }
    }
    findings.extend(runs.threshold(case)?);
    Ok(Verdict { trials: outcomes.iter().map(|(trial, seeds)| figures(*trial, seeds)).collect(), findings })
}

fn worst<'a>(seeds: &[&'a Outcome]) -> Vec<(Harm, i64, &'a Observed)> {
    let mut all: Vec<_> =
        (0..).zip(seeds).flat_map(|(seed, it)| it.0.iter().map(move |(harm, it)| (*harm, seed, it))).collect();
    all.sort_by_key(|(harm, _, observed)| (*harm, -observed.amount));
    all.dedup_by_key(|(harm, ..)| *harm);
    all
}

/// What a trial does by its nature, or what follows from something worse, is left to the table.
fn is_notable(trial: Trial, harm: Harm, observed: &Observed, seeds: &[&Outcome]) -> bool {
    let has = |harm| seeds.iter().any(|outcome| outcome.amount(harm) > 0);
    match harm {
        Harm::Failed => true,
        _ if has(Harm::Failed) => false,
        Harm::Behind | Harm::Idle => trial == Trial::Steady,
        Harm::Evicted => !has(Harm::Looping),
        Harm::Duplicated => !has(Harm::Evicted),
        Harm::Stopped => observed.amount >= NOTABLE_STOP_MS && matches!(trial, Trial::Crash | Trial::Deploy),
        _ => true,
    }
}

fn figures(trial: Trial, seeds: &[&Outcome]) -> Figures {
    let range = |harms: &[Harm]| {
        let sums = seeds.iter().map(|outcome| harms.iter().map(|harm| outcome.amount(*harm)).sum::<i64>());
        sums.clone().min().unwrap_or(0)..=sums.max().unwrap_or(0)
    };
    Figures {
        trial,
        duplicated: range(&[Harm::Duplicated, Harm::WrittenTwice]),
        skipped: range(&[Harm::Skipped, Harm::Unread]),
        lost: range(&[Harm::Lost, Harm::NotSent]),
        stopped_ms: range(&[Harm::Stopped]),
    }
}

impl Finding {
    fn new(run: Run, harm: Harm, Observed { amount, at, cause, error }: &Observed) -> Self {
        let workload = run.case.workload;
        let headline = say(harm.key()).count(*amount).with("amount", harm.show(*amount)).with("error", error);
        let headline = headline.with("rate", rate(workload.milli_rate)).with("partitions", workload.partitions);
        let headline = headline.with("consumers", run.case.consumers());
        Self { harm, amount: *amount, headline, cause: cause.clone(), at: *at, suggestions: Vec::new(), run }
    }

    /// The same thing has gone wrong in an earlier trial, whatever that one's fault.
    fn covers(&self, harm: Harm, observed: &Observed) -> bool {
        let kind = |cause: &Option<Cause>| cause.as_ref().map(|cause| cause.kind.clone());
        self.harm == harm && kind(&self.cause) == kind(&observed.cause)
    }
}

impl Runs<'_> {
    fn one(&self, case: &Case, trial: Trial, seed: i64) -> Needs<&Outcome> {
        let found = self.0.iter().find(|(run, _)| (run.trial, run.seed) == (trial, seed) && run.case == *case);
        found.map(|(_, outcome)| outcome).ok_or_else(|| Run { case: case.clone(), trial, seed }.into())
    }

    fn seeds(&self, case: &Case, trial: Trial) -> Needs<Vec<&Outcome>> {
        (0..SEEDS).map(|seed| self.one(case, trial, seed)).collect()
    }

    /// A change does better if it takes at least a fifth off the harm, and brings no harm that is worse.
    fn suggestions(&self, finding: &Finding, before: &[&Outcome]) -> Needs<Vec<Suggestion>> {
        let Finding { harm, amount, run: Run { case, trial, seed }, .. } = finding;
        let most = |seeds: &[&Outcome], harm| seeds.iter().map(|outcome| outcome.amount(harm)).max().unwrap_or(0);
        let is_better = |after: &[&Outcome]| {
            let others = after.iter().flat_map(|outcome| outcome.0.keys());
            let mut worse = others.filter(|other| **other <= Harm::NotSent && *harm != Harm::Failed);
            most(after, *harm) * 5 <= amount * 4 && worse.all(|other| most(after, *other) <= most(before, *other))
        };
        let mut suggestions = Vec::new();
        for changes in case.remedies(*trial, *harm) {
            let Some(changed) = case.with(&changes) else { continue };
            let is_known = self.0.iter().any(|(run, _)| run.case == changed);
            // The worst seed goes first, since that mostly settles it.
            if !(is_known || changed.scenario(*trial, 0).is_ok()) || !is_better(&[self.one(&changed, *trial, *seed)?]) {
                continue;
            }
            let after = self.seeds(&changed, *trial)?;
            if is_better(&after) {
                let after = most(&after, *harm);
                let effect = say(if after == 0 { "effect.gone" } else { "effect.less" });
                let effect = effect.with("before", harm.show(*amount)).with("after", harm.show(after));
                suggestions.push(Suggestion { changes, after, effect });
            }
        }
        Ok(suggestions)
    }

    /// The longest time per record with which a full poll is still in time, found by running them.
    fn threshold(&self, case: &Case) -> Needs<Option<Finding>> {
        let (interval, records) = (case.poll_interval(), case.poll_records());
        if !case.has_consumers() || interval > LONGEST_INTERVAL {
            return Ok(None);
        }
        let taking = |work| Case { workload: super::Workload { work, backlog: 0, ..case.workload }, ..case.clone() };
        let is_late = |work| Needs::Ok(self.one(&taking(work), Trial::FullPoll, 0)?.amount(Harm::Evicted) > 0);
        // Arithmetic says where to look. Commits inside a poll, or fetches too small to fill one, can move it.
        let (mut fits, mut late) = (interval / records, interval / records + 1);
        while fits > 0 && is_late(fits)? {
            (fits, late) = ((fits - 4 * (late - fits)).max(0), fits);
        }
        while !is_late(late)? {
            if late > interval {
                return Ok(None);
            }
            (fits, late) = (late, (2 * late).min(interval + 1));
        }
        while late - fits > 1.max(fits / 200) {
            let middle = (fits + late) / 2;
            *(if is_late(middle)? { &mut late } else { &mut fits }) = middle;
        }
        let outcome = self.one(&taking(late), Trial::Backlog, 0)?;
        let Some(evicted) = outcome.0.get(&Harm::Evicted) else { return Ok(None) };
        let run = Run { case: taking(late), trial: Trial::Backlog, seed: 0 };
        let mut finding = Finding::new(run, Harm::Threshold, &Observed { amount: fits, ..evicted.clone() });
        if outcome.amount(Harm::Looping) > 0 {
            finding.headline.key = "found.threshold-looping";
        }
        Ok(Some(finding))
    }
}
