//! The trials, each as a scenario with somebody's clients in it.

use serde_json::{Map, Value, json};

use super::Workload;
use crate::protocol::Millis;
use crate::scenario::{Scenario, duration};
use crate::tools::setup::INSTANCE_ID;
use crate::tools::{Role, Setup};

pub(super) const TOPIC: &str = "orders";
pub(super) const PRODUCER: &str = "producer";
/// By then the group has formed.
pub(super) const LOAD_STARTS: Millis = 10_000;
pub(super) const STEADY_ENDS: Millis = 50_000;
/// The producer rests from then on, so that a long wait for a timeout costs nothing.
const LOAD_ENDS: Millis = 35_000;
const FAULT_AT: Millis = 20_000;
/// Each seed strikes this much later, and so at another point between two commits or heartbeats.
const FAULT_SPREAD: Millis = 1700;
pub(super) const SLOW_RECORD_MS: Millis = 60_000;
const MAX_DURATION: Millis = 3_600_000;
/// A longer backlog only takes longer.
const MAX_PREFILL: i64 = 60_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    Steady,
    FirstStart,
    Backlog,
    Crash,
    Deploy,
    SlowRecord,
    BrokerFailure,
    LostAcks,
    /// One full poll, to see whether it fits in `max.poll.interval.ms`.
    FullPoll,
}

impl Trial {
    pub const ALL: [Self; 8] = [
        Self::Steady,
        Self::FirstStart,
        Self::Backlog,
        Self::Crash,
        Self::Deploy,
        Self::SlowRecord,
        Self::BrokerFailure,
        Self::LostAcks,
    ];

    pub fn name(self) -> &'static str {
        let names = [
            "steady",
            "first-start",
            "backlog",
            "crash",
            "deploy",
            "slow-record",
            "broker-failure",
            "lost-acks",
            "backlog",
        ];
        names[self as usize]
    }

    /// Of the scenarios, in the order of [`Self::ALL`].
    pub const TITLES: [&str; 8] = [
        "Your clients under a steady load",
        "Your consumers start on a topic that has records",
        "Your consumers face a backlog",
        "One of your consumers crashes",
        "Your consumers in a rolling deploy",
        "Your consumers meet a slow record",
        "Your clients lose a broker",
        "Your clients lose acknowledgements",
    ];

    fn title(self) -> &'static str {
        Self::TITLES[if self == Self::FullPoll { Self::Backlog } else { self } as usize]
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Case {
    pub setup: Setup,
    pub workload: Workload,
}

impl Case {
    pub(super) fn has_consumers(&self) -> bool {
        self.setup.role.includes(Role::Consumer)
    }

    pub fn trials(&self) -> impl Iterator<Item = Trial> {
        let is_for_all = |trial: &Trial| matches!(trial, Trial::Steady | Trial::BrokerFailure | Trial::LostAcks);
        Trial::ALL.into_iter().filter(move |trial| self.has_consumers() || is_for_all(trial))
    }

    pub(super) fn consumers(&self) -> i64 {
        self.workload.instances * self.setup.concurrency()
    }

    /// librdkafka hands out one at a time.
    pub(super) fn poll_records(&self) -> i64 {
        self.setup.number(Role::Consumer, "max.poll.records").unwrap_or(1)
    }

    pub(super) fn poll_interval(&self) -> Millis {
        self.setup.number(Role::Consumer, "max.poll.interval.ms").unwrap_or_default()
    }

    /// The same as [`Trial::Steady`], but with a producer that never rests.
    pub fn playground(&self) -> Result<Scenario, String> {
        let mut document = self.document(Trial::Steady, 0);
        document["producers"][0]["count"] = Value::Null;
        document["producers"][0]["start"] = json!("4s");
        Scenario::from_json(document)
    }

    pub fn scenario(&self, trial: Trial, seed: i64) -> Result<Scenario, String> {
        Scenario::from_json(self.document(trial, seed))
    }

    fn document(&self, trial: Trial, seed: i64) -> Value {
        let Workload { instances, partitions, milli_rate, backlog, .. } = self.workload;
        let full_polls = 2 * self.poll_records().max(10) * partitions;
        let prefill = match trial {
            Trial::FirstStart => 10 * partitions,
            Trial::FullPoll => full_polls,
            Trial::Backlog if backlog == 0 => full_polls,
            _ if trial == Trial::Backlog || milli_rate == 0 => backlog,
            _ => 0,
        };
        let load_ends = match trial {
            Trial::FirstStart | Trial::Backlog | Trial::FullPoll => LOAD_STARTS,
            Trial::Steady => STEADY_ENDS,
            _ => LOAD_ENDS,
        };
        let replicas: Vec<_> = (0..partitions).map(|index| [0, 1, 2].map(|nth| (index + nth) % 3 + 1)).collect();
        let prefill = (prefill > 0).then(|| json!({ "records": prefill.min(MAX_PREFILL), "keys": 1000 }));
        let mut events = self.faults(trial, FAULT_AT + seed * FAULT_SPREAD);
        if prefill.is_some() && trial != Trial::FirstStart && self.has_consumers() {
            // The group has read this topic before.
            events.insert(
                0,
                json!({ "at": 0, "do": "reset_offsets", "group": self.group(), "topic": TOPIC, "to": "earliest" }),
            );
        }
        json!({
            "title": trial.title(),
            "seed": seed,
            "duration": duration::format(self.length(trial).min(MAX_DURATION)),
            "topics": [{ "name": TOPIC, "replicas": replicas, "prefill": prefill }],
            "producers": [{
                "id": PRODUCER, "topic": TOPIC, "keys": 1000, "start": duration::format(LOAD_STARTS),
                "rate": milli_rate as f64 / 1000.0, "count": (milli_rate * (load_ends - LOAD_STARTS) + 999_999) / 1_000_000,
                "client": self.setup.role.includes(Role::Producer).then(|| self.setup.client.name()),
                "config": self.config(Role::Producer, PRODUCER),
            }],
            "consumers": (1..=instances).filter(|_| self.has_consumers()).map(|nth| self.consumer(nth)).collect::<Value>(),
            "events": events,
        })
    }

    fn group(&self) -> &str {
        self.setup.consumer.get("group.id").unwrap_or("my-group")
    }

    fn consumer(&self, nth: i64) -> Value {
        let id = format!("c{nth}");
        let mut consumer = json!({
            "id": id, "subscribe": [TOPIC], "work": duration::format(self.workload.work), "start": "500ms",
            "client": self.setup.client.name(), "config": self.config(Role::Consumer, &id),
        });
        self.setup.listener.iter().for_each(|(field, value)| consumer[field] = json!(value));
        consumer
    }

    /// An id may name a machine and must differ between instances, so each client gets its own.
    fn config(&self, role: Role, id: &str) -> Map<String, Value> {
        let mut config: Map<_, _> = self.setup.explicit(role).map(|(key, value)| (key.into(), value.into())).collect();
        config.remove("client.id");
        config.get_mut("transactional.id").into_iter().for_each(|own| *own = id.into());
        if role == Role::Consumer {
            config.insert("group.id".into(), self.group().into());
            config.extend(self.setup.is_static.then(|| (INSTANCE_ID.into(), id.into())));
        }
        config
    }

    pub(super) fn slow_record(&self) -> Millis {
        SLOW_RECORD_MS.max(10 * self.workload.work)
    }

    fn faults(&self, trial: Trial, at: Millis) -> Vec<Value> {
        let event = |after: Millis, verb: &str, mut fields: Value| {
            (fields["at"], fields["do"]) = (duration::format(at + after).into(), verb.into());
            fields
        };
        // So that the fault meets a record, however low the rate.
        let send = |after| event(after, "send", json!({ "target": PRODUCER, "partition": 0 }));
        let cut = |other| event(0, "cut", json!({ "between": ["broker-1", other], "for": "2s" }));
        let unanswered = |target| event(0, "drop_responses", json!({ "target": target, "for": "2s" }));
        match trial {
            Trial::Crash => {
                // One that keeps up holds nothing uncommitted, so it dies about five records into a burst.
                let burst = 20 * self.consumers().min(self.workload.partitions);
                let linger = self.setup.number(Role::Producer, "linger.ms").unwrap_or_default();
                let dies = (linger + 10 + 5 * self.workload.work).min(5000);
                vec![
                    event(0, "send", json!({ "target": PRODUCER, "count": burst })),
                    event(dies, "crash", json!({ "target": "c1" })),
                    event(dies + 10_000, "start", json!({ "target": "c1" })),
                ]
            }
            Trial::Deploy => {
                vec![event(0, "rolling_restart", json!({ "group": self.group(), "every": "10s", "down": "5s" }))]
            }
            Trial::SlowRecord => {
                vec![event(0, "send", json!({ "target": PRODUCER, "work": duration::format(self.slow_record()) }))]
            }
            Trial::BrokerFailure => vec![
                cut("broker-2"),
                cut("broker-3"),
                send(100),
                event(1000, "crash", json!({ "target": "broker-1" })),
                event(21_000, "start", json!({ "target": "broker-1" })),
            ],
            Trial::LostAcks => {
                let targets = self.setup.role.each().map(|role| if role == Role::Producer { PRODUCER } else { "c1" });
                targets.map(unanswered).chain([send(100)]).collect()
            }
            Trial::Steady | Trial::FirstStart | Trial::Backlog | Trial::FullPoll => Vec::new(),
        }
    }

    /// Long enough for the timers that decide the trial to run out, and for a loop to come round twice.
    fn length(&self, trial: Trial) -> Millis {
        let (poll, interval) = (self.poll_records() * self.workload.work, self.poll_interval());
        let session = self.setup.number(Role::Consumer, "session.timeout.ms").unwrap_or_default();
        let timeouts = ["request.timeout.ms", "socket.timeout.ms"];
        let requests = Role::Both.each().flat_map(|role| timeouts.map(|key| self.setup.number(role, key)));
        let recovery = LOAD_ENDS + 30_000 + if self.has_consumers() { session + poll.min(interval) } else { 0 };
        match trial {
            Trial::Steady => STEADY_ENDS + 10_000,
            Trial::FirstStart => 20_000,
            Trial::FullPoll => interval + 20_000,
            Trial::Backlog => 30_000 + poll * if poll < interval * 9 / 10 { 2 } else { 4 },
            Trial::Crash | Trial::BrokerFailure => recovery,
            Trial::Deploy => recovery + 10_000 * self.workload.instances,
            Trial::SlowRecord => recovery + 4 * self.slow_record(),
            Trial::LostAcks => recovery + requests.flatten().max().unwrap_or_default(),
        }
    }
}
