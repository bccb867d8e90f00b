//! The simulation's side of a comparison: its run as written, and the runs that a real machine's timing could make.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Value, json};

use super::plan;
use crate::app::ClientSpec;
use crate::node::{Callback, ClientFact, Rng};
use crate::protocol::{GroupProtocol, Millis, Name};
use crate::scenario::{Action, ClusterSpec, Scenario};
use crate::sim::Simulation;

/// What a real machine adds by itself: opening connections, scheduling threads, collecting garbage.
pub const MACHINE_MS: Millis = 500;
const SMALL_DELAYS: [Millis; 6] = [1, 10, 50, 100, 250, MACHINE_MS];
const LARGE_DELAYS: Millis = 12;
const JITTERS: [Millis; 3] = [10, 100, MACHINE_MS];
const RACES: usize = 90;
/// A real request takes longer than the simulation's 1 ms each way.
const SLOWER_LATENCY: Millis = 5;

/// How far a real time may be from the simulation's. A member hears of a rebalance from a heartbeat, and which of two
/// heartbeats that is can turn on a millisecond.
pub fn tolerance(scenario: &Scenario) -> Millis {
    let heartbeats = plan::clients(scenario).filter_map(|spec| match spec {
        ClientSpec::Consumer(spec) if spec.source.subscribes() => Some(match spec.config.group_protocol {
            GroupProtocol::Classic => spec.config.heartbeat_interval_ms,
            GroupProtocol::Consumer => scenario.cluster.config.group_consumer_heartbeat_interval_ms,
        }),
        _ => None,
    });
    heartbeats.max().unwrap_or(0) + MACHINE_MS
}

/// How one run departs from the scenario: the delay of each kind of thing, the network and the seed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Nudge {
    consumer_starts: Millis,
    producer_starts: Millis,
    other_events: Millis,
    reports: Millis,
    /// Each start is also late by its own random amount up to this, which decides races between clients.
    pub jitter: Millis,
    slower: bool,
    seed: u64,
}

impl Nudge {
    pub fn reseeded(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// Consumers and reports early or late by up to the tolerance, and the rest by a machine's own delays.
    pub fn within(tolerance: Millis) -> Vec<Self> {
        let none = Self::default();
        let large = (1..=LARGE_DELAYS).map(|step| MACHINE_MS + (tolerance - MACHINE_MS) * step / LARGE_DELAYS);
        let mut nudges = vec![Self { slower: true, ..none }];
        for by in SMALL_DELAYS.into_iter().chain(large.filter(|by| *by > MACHINE_MS)) {
            let all = Self { consumer_starts: by, producer_starts: by, other_events: by, reports: by, ..none };
            nudges.extend([
                Self { consumer_starts: by, ..none },
                Self { consumer_starts: 0, ..all },
                Self { reports: by, ..none },
                Self { reports: 0, ..all },
            ]);
            if by <= MACHINE_MS {
                nudges.extend([Self { producer_starts: by, ..none }, Self { other_events: by, ..none }]);
            }
        }
        nudges.extend(JITTERS.into_iter().cycle().take(RACES).map(|jitter| Self { jitter, ..none }));
        (1..).zip(nudges).map(|(seed, nudge)| Self { seed, ..nudge }).collect()
    }

    fn apply(self, scenario: &Scenario) -> Scenario {
        let is_producer =
            |id| plan::clients(scenario).any(|spec| matches!(spec, ClientSpec::Producer(spec) if spec.id == id));
        let mut events = plan::events(scenario).to_vec();
        // Each client's and topic's events keep their order.
        let mut latest: BTreeMap<Option<Name>, Millis> = BTreeMap::new();
        let mut rng = Rng::new(self.seed, "jitter", 0);
        for event in &mut events {
            let (target, delay) = match &event.action {
                Action::Start(id) if is_producer(id.clone()) => (Some(id), self.producer_starts),
                Action::Start(id) => (Some(id), self.consumer_starts),
                Action::Add(spec) => (Some(spec.id()), 0),
                Action::SetClient(spec) => (Some(spec.id()), self.other_events),
                Action::Stop(id) | Action::Crash(id) | Action::Remove(id) => (Some(id), self.other_events),
                Action::Send(id, _) | Action::Steer { target: id, .. } | Action::Strike { target: id, .. } => {
                    (Some(id), self.other_events)
                }
                _ => (None, self.other_events),
            };
            let is_start = matches!(event.action, Action::Start(_));
            let jitter = target.filter(|_| is_start).map_or(0, |_| rng.below(self.jitter + 1));
            let latest = latest.entry(target.cloned()).or_default();
            *latest = (event.at + delay + jitter).max(*latest);
            event.at = *latest;
        }
        events.sort_by_key(|event| event.at);
        let latency = if self.slower { SLOWER_LATENCY } else { scenario.cluster.latency };
        Scenario {
            seed: scenario.seed.wrapping_add(self.seed),
            cluster: Rc::new(ClusterSpec { latency, ..(*scenario.cluster).clone() }),
            events,
            expectations: Vec::new(),
            ..scenario.clone()
        }
    }
}

/// A report for each moment. As on real Kafka, `errors` has only those that reached the application, and a consumer
/// has its `listener` calls.
pub fn reports(scenario: &Scenario, nudge: Nudge) -> Result<Vec<Value>, String> {
    let mut simulation = Simulation::new(nudge.apply(scenario));
    simulation.callbacks();
    let report_at = |at| {
        simulation.run_until(at + nudge.reports).map_err(|error| error.to_string())?;
        let mut report = simulation.report();
        for role in ["producers", "consumers"] {
            for (id, client) in report[role].as_object_mut().into_iter().flatten() {
                let own = simulation.callbacks().iter().filter(|(_, client, _)| **client == **id);
                let (errors, listener) = as_the_application_saw(own);
                (client["errors"], client["listener"]) = (json!(errors), json!(listener));
            }
        }
        Ok(report)
    };
    plan::moments(scenario).into_iter().map(report_at).collect()
}

fn as_the_application_saw<'a>(
    facts: impl Iterator<Item = &'a (Millis, Name, ClientFact)>,
) -> (BTreeMap<&'a str, i64>, Vec<Value>) {
    let (mut errors, mut listener) = (BTreeMap::new(), Vec::new());
    for (at, _, fact) in facts {
        match fact {
            ClientFact::Error(exception) => *errors.entry(exception.0).or_default() += 1,
            ClientFact::SendFailed { count, exception } => *errors.entry(exception.0).or_default() += count,
            ClientFact::Listener(callback, partitions) => {
                let callback = match callback {
                    Callback::Assigned => "assigned",
                    Callback::Revoked => "revoked",
                    Callback::Lost => "lost",
                };
                listener.push(json!({ "at_ms": at, "callback": callback, "partitions": partitions }));
            }
            _ => {}
        }
    }
    (errors, listener)
}
