//! One workload, run once for each value of one setting.

mod figures;

use std::collections::{BTreeMap, BTreeSet};

pub use figures::{Figures, Finding, Measure};

use super::{ClientState, RunError, Simulation, World};
use crate::app::{ClientSpec, Delivery};
use crate::observe::{Audience, join};
use crate::protocol::{Millis, Name, Strategy};
use crate::scenario::Scenario;
use crate::scenario::edit::{DELIVERY, STRATEGY, Setting, UNIFORM};

const MOST_VALUES: usize = 12;
/// Adding up the lag costs about as much as a step for every so many partitions.
const PARTITIONS_PER_STEP: usize = 16;

/// A setting, and the values to try.
#[derive(Clone, Debug, PartialEq)]
pub struct Vary {
    pub(crate) setting: Setting,
    pub(crate) values: Vec<String>,
}

impl Vary {
    /// The four classic assignors, and KIP-848's `uniform`.
    pub fn strategies() -> Self {
        let values = Strategy::ALL.map(Strategy::name).into_iter().chain([UNIFORM]).map(String::from).collect();
        Self { setting: Setting::named(STRATEGY).expect("it is modelled"), values }
    }

    /// The ways of delivery if the scenario names one, and else the strategies.
    pub fn suited_to(scenario: &Scenario) -> Self {
        if !scenario.clients.iter().any(|it| matches!(it, ClientSpec::Consumer(spec) if spec.delivery().is_some())) {
            return Self::strategies();
        }
        let values = Delivery::ALL.map(|delivery| delivery.name().into()).into();
        Self { setting: Setting::named(DELIVERY).expect("it is a field"), values }
    }

    /// Reads `KEY=A,B`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (key, values) = text.split_once('=').ok_or("expected KEY=A,B, such as `max.poll.records=10,500`")?;
        let setting = Setting::named(key.trim())?;
        let values: Vec<String> = values.split([',', '，']).map(|value| value.trim().into()).collect();
        if values.len() > MOST_VALUES || values.iter().any(String::is_empty) {
            return Err(format!("`{}` needs 1 to {MOST_VALUES} values, with commas between", setting.name));
        }
        Ok(Self { setting, values })
    }

    /// The setting's name.
    pub fn key(&self) -> &'static str {
        self.setting.name
    }

    /// A variant in words: the name of a strategy or a way of delivery, or else `KEY=VALUE`.
    pub fn label(&self, value: &str) -> String {
        if [STRATEGY, DELIVERY].contains(&self.key()) { value.into() } else { format!("{}={value}", self.key()) }
    }
}

/// The workload under one value.
#[derive(Debug)]
pub struct Variant {
    pub value: String,
    /// The finished run, or why there is none.
    pub(crate) outcome: Result<World, String>,
    peak_lags: BTreeMap<Audience, i64>,
}

impl Variant {
    /// The report at the end of the run, or why it was refused.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn report(&self) -> Result<serde_json::Value, &str> {
        self.outcome.as_ref().map(World::report).map_err(String::as_str)
    }

    /// The clients that ended in failure, each with the errors that it met.
    pub fn failures(&self) -> Vec<(Name, String)> {
        let Ok(world) = &self.outcome else { return Vec::new() };
        let failed =
            world.clients().filter(|client| client.state == ClientState::Failed).map(|client| client.spec.id());
        let errors = |id| world.observer.ledger.tally(id).into_iter().flat_map(|tally| tally.errors.keys());
        failed.map(|id| (id.clone(), join(errors(id)))).collect()
    }

    pub(crate) fn figures_of(&self, audience: &Audience) -> Option<Figures> {
        Figures::of(self.outcome.as_ref().ok()?, audience, *self.peak_lags.get(audience)?)
    }
}

/// Runs that differ in one setting. They are made one after another, a little at a time.
#[derive(Debug)]
pub struct Comparison {
    pub(crate) scenario: Scenario,
    vary: Vary,
    pub(crate) until: Millis,
    pub(crate) memory_limit: i64,
    finished: Vec<Variant>,
    running: Option<Running>,
}

#[derive(Debug)]
struct Running {
    simulation: Simulation,
    peak_lags: BTreeMap<Audience, i64>,
    steps_to_next_look: usize,
}

impl Comparison {
    /// Refuses a scenario in which nothing has the setting.
    pub fn new(scenario: Scenario, vary: Vary) -> Result<Self, String> {
        vary.setting.check_applies(&scenario)?;
        let (until, memory_limit) = (scenario.duration(), super::headless::MEMORY_LIMIT);
        Ok(Self { scenario, vary, until, memory_limit, finished: Vec::new(), running: None })
    }

    pub fn vary(&self) -> &Vary {
        &self.vary
    }

    /// Does at most this many steps. Says whether there is more to do.
    pub fn advance(&mut self, steps: usize) -> bool {
        let Some(value) = self.vary.values.get(self.finished.len()).cloned() else { return false };
        let (outcome, peak_lags) = match self.running.take().map_or_else(|| self.start(&value), Ok) {
            Err(why) => (Err(why), BTreeMap::new()),
            Ok(mut running) => match running.advance(self.until, steps) {
                Ok(true) => {
                    self.running = Some(running);
                    return true;
                }
                Ok(false) => (Ok(running.simulation.world), running.peak_lags),
                Err(_) => {
                    let limit = self.memory_limit >> 20;
                    let advice = "shorten it, or lower `rate`, `value_size` or `prefill`";
                    (Err(format!("the run would hold more than {limit} MB of records; {advice}")), BTreeMap::new())
                }
            },
        };
        self.finished.push(Variant { value, outcome, peak_lags });
        self.finished.len() < self.vary.values.len()
    }

    fn start(&self, value: &str) -> Result<Running, String> {
        let scenario = self.vary.setting.apply(&self.scenario, value, &self.vary.label(value), self.until)?;
        let mut simulation = Simulation::new(scenario);
        (simulation.memory_limit, simulation.history.snapshots.budget) = (self.memory_limit, 0);
        Ok(Running { simulation, peak_lags: BTreeMap::new(), steps_to_next_look: 0 })
    }

    /// Frees the memory of the run that is under way.
    pub(crate) fn abandon_run(&mut self) {
        self.running = None;
    }

    /// From 0 to 100.
    pub fn percent_done(&self) -> i64 {
        let current = self.running.as_ref().map_or(0, |running| running.simulation.world.now * 100 / self.until.max(1));
        (self.finished.len() as i64 * 100 + current) / self.vary.values.len() as i64
    }

    /// Those that have finished, in the order of their values.
    pub fn variants(&self) -> &[Variant] {
        &self.finished
    }

    pub(crate) fn audiences(&self) -> Vec<&Audience> {
        let all: BTreeSet<_> = self.finished.iter().flat_map(|variant| variant.peak_lags.keys()).collect();
        all.into_iter().collect()
    }

    /// Each group, or consumer without one, with its figures in every finished variant.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn figures(&self) -> Vec<(&str, Vec<Option<Figures>>)> {
        let column = |audience| self.finished.iter().map(|variant| variant.figures_of(audience)).collect();
        let named = |audience| {
            let (Audience::Group(name) | Audience::Loner(name)): &Audience = audience;
            (&**name, column(audience))
        };
        self.audiences().into_iter().map(named).collect()
    }
}

impl Running {
    fn advance(&mut self, until: Millis, steps: usize) -> Result<bool, RunError> {
        for _ in 0..steps {
            let stepped = self.simulation.step(until)?;
            self.steps_to_next_look = self.steps_to_next_look.saturating_sub(1);
            if !stepped || (self.steps_to_next_look == 0 && self.simulation.world.is_settled()) {
                self.note_lag();
            }
            // A step that writes history is worth a great many others.
            if !stepped || self.simulation.world.is_prefilling() {
                return Ok(stepped);
            }
        }
        Ok(true)
    }

    fn note_lag(&mut self) {
        let (world, mut partitions) = (&self.simulation.world, 0);
        let ledger = &world.observer.ledger;
        let audiences = world.clients.iter().filter_map(|client| ledger.tally(client.spec.id())?.audience.as_ref());
        for audience in audiences.collect::<BTreeSet<_>>() {
            let lag = ledger.lags(audience).inspect(|_| partitions += 1).sum();
            let peak = self.peak_lags.entry(audience.clone()).or_default();
            *peak = i64::max(*peak, lag);
        }
        self.steps_to_next_look = (partitions + world.clients.len()) / PARTITIONS_PER_STEP;
    }
}
