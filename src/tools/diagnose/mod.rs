//! Runs somebody's clients through a standard set of trials, and finds what goes wrong and what would mend it.
//!
//! Which run comes next depends on those before it. So the verdict is worked out afresh after each run, and either
//! names a run that it lacks or is complete.

mod outcome;
mod remedy;
mod symptom;
#[cfg(test)]
mod tests;
mod trial;
mod verdict;
mod workload;

pub use outcome::Harm;
pub use remedy::Change;
pub use symptom::Symptom;
pub use trial::{Case, Trial};
pub use verdict::{Finding, SEEDS, Verdict};
pub use workload::Workload;

use outcome::{Outcome, Running};

#[derive(Clone, Debug, PartialEq)]
struct Run {
    case: Case,
    trial: Trial,
    seed: i64,
}

pub struct Diagnosis {
    case: Case,
    done: Vec<(Run, Outcome)>,
    running: Option<(Run, Running)>,
    verdict: Option<Verdict>,
}

impl Diagnosis {
    /// The error says why the real client, or a scenario, would refuse these settings.
    pub fn new(case: Case) -> Result<Self, String> {
        case.setup.conflict().map_or(Ok(()), Err)?;
        case.trials().try_for_each(|trial| case.scenario(trial, 0).map(drop))?;
        Ok(Self { case, done: Vec::new(), running: None, verdict: None })
    }

    /// Does about this many steps of the simulation. Says whether there is more to do.
    pub fn advance(&mut self, steps: usize) -> bool {
        match &mut self.running {
            Some((_, running)) => {
                if let Some(outcome) = running.advance(steps) {
                    self.done.extend(self.running.take().map(|(run, _)| (run, outcome)));
                }
            }
            None => match verdict::reach(&self.case, &self.done) {
                Ok(verdict) => self.verdict = Some(verdict),
                Err(run) => {
                    let scenario = run.case.scenario(run.trial, run.seed).expect("only valid cases are asked for");
                    self.running = Some((*run, Running::new(scenario)));
                }
            },
        }
        self.verdict.is_none()
    }

    pub fn runs_done(&self) -> usize {
        self.done.len()
    }

    /// The trial under way, and whether it is a rerun with something changed.
    pub fn progress(&self) -> Option<(Trial, bool)> {
        let run = self.running.as_ref().map(|(run, _)| run).or(self.done.last().map(|(run, _)| run))?;
        Some((run.trial, run.case != self.case))
    }

    pub fn verdict(&self) -> Option<&Verdict> {
        self.verdict.as_ref()
    }
}
