//! The changes that are worth trying against each harm. Only a rerun decides whether one is suggested.

use std::fmt;

use super::{Case, Harm, Trial, Workload};
use crate::tools::setup::{INSTANCE_ID, STRATEGY};
use crate::tools::{Client, Role};

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Setting(Role, &'static str, String),
    AckMode(&'static str),
    Static,
    Instances(i64),
    Partitions(i64),
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setting(_, key, value) => write!(f, "{key} = {value}"),
            Self::AckMode(mode) => write!(f, "listener.ack-mode = {mode}"),
            Self::Static => write!(f, "{INSTANCE_ID} = ${{HOSTNAME}}"),
            Self::Instances(count) => write!(f, "instances = {count}"),
            Self::Partitions(count) => write!(f, "partitions = {count}"),
        }
    }
}

impl Change {
    pub fn replaces(&self, older: &Self) -> bool {
        match (self, older) {
            (Self::Setting(role, key, _), Self::Setting(old_role, old_key, _)) => (role, key) == (old_role, old_key),
            _ => std::mem::discriminant(self) == std::mem::discriminant(older),
        }
    }
}

impl Case {
    /// `None` if this client does not take them.
    pub fn with(&self, changes: &[Change]) -> Option<Self> {
        let Self { mut setup, mut workload } = self.clone();
        for change in changes {
            match change {
                Change::Setting(role, key, value) => {
                    let key = setup.client.scope(*role).key(key).filter(|_| setup.role.includes(*role))?;
                    setup.settings_mut(*role).set(key, value).ok()?;
                }
                Change::AckMode(_) if setup.client != Client::Spring => return None,
                Change::AckMode(mode) => _ = setup.listener.insert("ack_mode", (*mode).into()),
                Change::Static => setup.is_static = true,
                Change::Instances(count) => workload.instances = *count,
                Change::Partitions(count) => workload.partitions = *count,
            }
        }
        Some(Self { setup, workload })
    }

    /// Each without the changes that would change nothing. The least drastic come first.
    pub(super) fn remedies(&self, trial: Trial, harm: Harm) -> Vec<Vec<Change>> {
        let consumer = |key, value: &dyn ToString| Change::Setting(Role::Consumer, key, value.to_string());
        let producer = |key, value: &dyn ToString| Change::Setting(Role::Producer, key, value.to_string());
        let Workload { instances, partitions, milli_rate, work, .. } = self.workload;
        let in_flight = "max.in.flight.requests.per.connection";
        let mut remedies = match harm {
            Harm::Failed => vec![
                vec![consumer("auto.offset.reset", &"earliest")],
                vec![consumer("session.timeout.ms", &45_000)],
                vec![producer("transaction.timeout.ms", &60_000)],
            ],
            Harm::Looping | Harm::Evicted => {
                let slow = if trial == Trial::SlowRecord { self.slow_record() } else { 0 };
                // With room for records to take twice as long.
                let fitting = ((self.poll_interval() - slow) / (2 * work.max(1))).clamp(1, self.poll_records());
                let minutes = 2 * (self.poll_records() * work + slow) / 60_000 + 1;
                vec![
                    vec![consumer("max.poll.records", &fitting)],
                    vec![consumer("max.poll.interval.ms", &(minutes * 60_000))],
                ]
            }
            Harm::Lost | Harm::WrittenTwice | Harm::Reordered | Harm::NotSent => {
                let mut idempotent = vec![producer("acks", &"all"), producer("retries", &i32::MAX)];
                if self.setup.producer.get(in_flight).is_some()
                    && self.setup.number(Role::Producer, in_flight) > Some(5)
                {
                    idempotent.push(producer(in_flight, &5));
                }
                let patient = [&idempotent[..], &[producer("delivery.timeout.ms", &120_000)]].concat();
                idempotent.push(producer("enable.idempotence", &true));
                let queue = vec![producer("queue.buffering.max.messages", &100_000)];
                if harm == Harm::NotSent { vec![patient, queue] } else { vec![idempotent] }
            }
            Harm::Unread => vec![vec![consumer("auto.offset.reset", &"earliest")]],
            Harm::Skipped => vec![vec![consumer("enable.auto.offset.store", &false)]],
            Harm::Behind => {
                // A third more than the load needs.
                let needed = (milli_rate * work * 4 / 3 / 1_000_000 + 1).max(self.consumers().min(partitions) + 1);
                let count = (needed + self.setup.concurrency() - 1) / self.setup.concurrency();
                let needed = count * self.setup.concurrency();
                let is_tried = count <= Workload::MAX_INSTANCES && needed <= Workload::MAX_PARTITIONS;
                let even = Change::Partitions(if partitions % needed == 0 {
                    partitions
                } else {
                    (partitions / needed + 1) * needed
                });
                is_tried.then(|| vec![Change::Instances(count.max(instances)), even]).into_iter().collect()
            }
            Harm::Idle => vec![vec![Change::Partitions(self.consumers().min(Workload::MAX_PARTITIONS))]],
            Harm::Duplicated => vec![
                vec![consumer("enable.auto.commit", &false), Change::AckMode("record")],
                vec![consumer("auto.commit.interval.ms", &1000)],
                vec![consumer("max.poll.records", &self.poll_records().min(10))],
            ],
            Harm::Stopped => vec![
                vec![consumer("session.timeout.ms", &10_000)],
                vec![Change::Static],
                vec![consumer(STRATEGY, &"cooperative-sticky")],
            ],
            Harm::Threshold => Vec::new(),
        };
        remedies.iter_mut().for_each(|changes| changes.retain(|change| self.is_changed_by(change)));
        remedies.retain(|changes| !changes.is_empty());
        remedies
    }

    fn is_changed_by(&self, change: &Change) -> bool {
        match change {
            // Unless it is set, other settings can switch it off.
            Change::Setting(role, "enable.idempotence", value) => {
                self.setup.settings(*role).get("enable.idempotence") != Some(value)
            }
            Change::Setting(_, "enable.auto.commit", _) => {
                self.setup.consumer.get("enable.auto.commit") == Some("true")
            }
            Change::Setting(role, key, value) => self.setup.value(*role, key) != Some(value),
            _ => self.with(std::slice::from_ref(change)).as_ref() != Some(self),
        }
    }
}
