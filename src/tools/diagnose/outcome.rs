//! Plays one trial, and measures the harm that was done.

use std::collections::{BTreeMap, BTreeSet};

use super::trial::{LOAD_STARTS, PRODUCER, STEADY_ENDS, TOPIC};
use crate::app::{Activity, App, ClientSpec};
use crate::broker::Phase;
use crate::log::ChunkStore;
use crate::observe::{Audience, Cause, Stall};
use crate::protocol::{Millis, Name, TopicPartition};
use crate::scenario::Scenario;
use crate::sim::{ClientState, World};

const SAMPLE_MS: Millis = 250;
/// A consumer that does not get at the records that wait for it for this long is blocked, not between two fetches.
const BLOCKED_MS: Millis = 1000;
/// A group is behind if it processes less than this many hundredths of what arrives.
const KEEPS_UP: i64 = 90;

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    /// Clients that gave up.
    Failed,
    /// Members were put out for polling too late, again and again, and nothing more was committed.
    Looping,
    /// How often one was put out.
    Evicted,
    Lost,
    Skipped,
    /// Records that were there before the group was, and that it never read.
    Unread,
    NotSent,
    /// How many records a second arrive and are not processed, in thousandths.
    Behind,
    WrittenTwice,
    Reordered,
    Idle,
    /// The time per record above which a full poll is too late.
    Threshold,
    Duplicated,
    /// The longest that a partition went unread.
    Stopped,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Observed {
    pub amount: i64,
    pub at: Millis,
    pub cause: Option<Cause>,
    /// The exception, if there is one.
    pub error: String,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Outcome(pub BTreeMap<Harm, Observed>);

impl Outcome {
    pub fn amount(&self, harm: Harm) -> i64 {
        self.0.get(&harm).map_or(0, |observed| observed.amount)
    }

    /// Amounts add up. The first cause stays.
    fn add(&mut self, harm: Harm, amount: i64, at: Millis, cause: Option<&Cause>) {
        if amount > 0 {
            let first = Observed { amount: 0, at, cause: cause.cloned(), error: String::new() };
            self.0.entry(harm).or_insert(first).amount += amount;
        }
    }
}

pub(super) struct Running {
    world: World,
    store: ChunkStore,
    audience: Option<Audience>,
    /// Where the world is going.
    next_sample: Millis,
    /// When the first partition was found without a running leader, and for how long in all.
    leaderless: Option<(Millis, Millis)>,
    /// Since when each consumer has had records to fetch and processed none, and how many it had processed before.
    waiting: BTreeMap<Name, (Millis, i64)>,
    /// When the longest such wait began, and how long it lasted.
    blocked: Option<(Millis, Millis)>,
    /// The records sent and processed, half-way through the steady load and at its end.
    flow: Vec<(i64, i64)>,
    /// The sum of the committed offsets, and since when it has been that.
    committed: (i64, Millis),
    outcome: Outcome,
}

impl Running {
    pub fn new(scenario: Scenario) -> Self {
        let group =
            |spec: &ClientSpec| if let ClientSpec::Consumer(spec) = spec { spec.config.group_id.clone() } else { None };
        Self {
            audience: scenario.clients.iter().find_map(group).map(Audience::Group),
            world: World::new(scenario),
            store: ChunkStore::default(),
            next_sample: SAMPLE_MS,
            leaderless: None,
            waiting: BTreeMap::new(),
            blocked: None,
            flow: Vec::new(),
            committed: (0, 0),
            outcome: Outcome::default(),
        }
    }

    pub fn advance(&mut self, steps: usize) -> Option<Outcome> {
        for _ in 0..steps {
            if self.world.step(self.next_sample, &mut self.store).expect("nothing is ever evicted") {
                continue;
            }
            self.sample();
            if self.next_sample >= self.world.scenario().duration {
                self.conclude();
                return Some(std::mem::take(&mut self.outcome));
            }
            self.next_sample += SAMPLE_MS;
        }
        None
    }

    fn sample(&mut self) {
        let (world, now, topic) = (&self.world, self.world.now(), Name::from(TOPIC));
        let ledger = &world.observer().ledger;
        let leader = world.metadata(&TopicPartition::new(&topic, 0)).and_then(|metadata| metadata.leader());
        if leader.is_none_or(|id| world.broker(id).phase() != Phase::Running) {
            self.leaderless.get_or_insert((now, 0)).1 += SAMPLE_MS;
        }
        let Some(audience) = &self.audience else { return };
        let readings = ledger.books(audience).into_iter().flat_map(|books| &books.delivery.partitions);
        let behind = readings.clone().flat_map(|(partition, reading)| {
            reading.cursors.iter().filter(|(_, next)| **next < ledger.high_watermark(partition)).map(|(id, _)| id)
        });
        let behind: BTreeSet<_> = behind.collect();
        let before = std::mem::take(&mut self.waiting);
        for client in world.clients().filter(|client| behind.contains(client.spec.id())) {
            if matches!(client.app(), Some(App::Consumer(app)) if app.activity != Activity::Processing) {
                let id = client.spec.id();
                let processed = ledger.tally(id).map_or(0, |tally| tally.processed);
                let since = before.get(id).filter(|(_, then)| *then == processed).map_or(now, |(since, _)| *since);
                self.waiting.insert(id.clone(), (since, processed));
                if now - since >= self.blocked.map_or(BLOCKED_MS, |(_, lasted)| lasted) {
                    self.blocked = Some((since, now - since));
                }
            }
        }
        let committed = readings.filter_map(|(_, reading)| reading.committed).sum();
        if committed != self.committed.0 {
            self.committed = (committed, now);
        }
        if [(LOAD_STARTS + STEADY_ENDS) / 2, STEADY_ENDS].contains(&now) {
            self.flow.push((
                ledger.tally(&PRODUCER.into()).map_or(0, |tally| tally.acked),
                ledger.audit(audience).processed,
            ));
        }
        if now == STEADY_ENDS {
            let is_idle = |app: &&App| matches!(app, App::Consumer(app) if app.consumer.assignment().next().is_none());
            let idle = world.clients().filter_map(|client| client.app()).filter(is_idle).count();
            self.outcome.add(Harm::Idle, idle as i64, LOAD_STARTS, None);
        }
    }

    fn conclude(&mut self) {
        let (world, outcome, producer) = (&self.world, &mut self.outcome, Name::from(PRODUCER));
        let (ledger, end) = (&world.observer().ledger, world.now());
        let mut blame = |harm, amount, client: &Name| {
            let errors = ledger.tally(client).into_iter().flat_map(|tally| &tally.errors);
            let told = world
                .observer()
                .recent
                .story
                .lines
                .iter()
                .find(|line| line.who == *client && line.values.iter().any(|(name, _)| *name == "error"));
            outcome.add(harm, amount, told.map_or(end, |line| line.at), None);
            let commonest = errors.max_by_key(|(_, count)| **count).map(|(name, _)| name.clone());
            outcome
                .0
                .get_mut(&harm)
                .into_iter()
                .for_each(|observed| observed.error = commonest.clone().unwrap_or_default());
        };
        world
            .clients()
            .filter(|it| it.state == ClientState::Failed)
            .for_each(|it| blame(Harm::Failed, 1, it.spec.id()));
        blame(Harm::NotSent, ledger.tally(&producer).map_or(0, |tally| tally.failed), &producer);
        for mishap in ledger.mishaps(&producer, &TOPIC.into()) {
            let harm = match mishap.kind {
                "lost" => Harm::Lost,
                "duplicated" => Harm::WrittenTwice,
                _ => Harm::Reordered,
            };
            outcome.add(harm, mishap.count, mishap.cause.at, Some(&mishap.cause));
        }
        let Some(audience) = &self.audience else { return };
        let mut anomalies = ledger.anomalies(audience);
        anomalies.sort_by_key(|anomaly| -anomaly.count);
        for anomaly in anomalies {
            let harm = match &*anomaly.cause.kind {
                "producer-retry" => continue,
                "no-committed-offset" => Harm::Unread,
                _ if anomaly.skipped => Harm::Skipped,
                _ => Harm::Duplicated,
            };
            outcome.add(harm, anomaly.count, anomaly.cause.at, Some(&anomaly.cause));
        }

        let stalls = ledger.stalls(audience, end);
        let rebalances = ledger.rebalances(audience, end);
        let causes = stalls.iter().map(|stall| &stall.cause).chain(rebalances.iter().flat_map(|it| &it.cause));
        let late: BTreeMap<_, _> =
            causes.filter(|it| it.kind.starts_with("poll-timeout")).map(|it| ((it.at, &it.client), it)).collect();
        if let Some(first) = late.values().next() {
            let since_commit = late.keys().filter(|(at, _)| *at > self.committed.1).map(|(_, client)| client);
            let is_twice = since_commit.clone().count() > since_commit.collect::<BTreeSet<_>>().len();
            outcome.add(Harm::Evicted, late.len() as i64, first.at, Some(first));
            outcome.add(Harm::Looping, is_twice.into(), first.at, Some(first));
        }
        // A wait that the ledger has a cause for goes before one that was only sampled.
        match (longest(&stalls, end), self.leaderless.into_iter().chain(self.blocked).max_by_key(|(_, long)| *long)) {
            (Some((lasted, stall)), sampled) if sampled.is_none_or(|(_, long)| long < lasted + BLOCKED_MS) => {
                outcome.add(Harm::Stopped, lasted, stall.started_ms, Some(&stall.cause));
            }
            (_, sampled) => sampled.into_iter().for_each(|(at, long)| outcome.add(Harm::Stopped, long, at, None)),
        }
        if let [(sent_before, done_before), (sent, done)] = self.flow[..] {
            let (sent, done, lasted) = (sent - sent_before, done - done_before, (STEADY_ENDS - LOAD_STARTS) / 2);
            // A few records are always on their way.
            if done * 100 < sent * KEEPS_UP && sent - done > 3 {
                outcome.add(Harm::Behind, (sent - done) * 1_000_000 / lasted, STEADY_ENDS, None);
            }
        }
    }
}

/// Stalls of one partition that follow each other are one wait. It goes by the first of them.
fn longest(stalls: &[Stall], now: Millis) -> Option<(Millis, &Stall)> {
    let mut stalls: Vec<_> = stalls.iter().collect();
    stalls.sort_by_key(|stall| stall.started_ms);
    let (mut open, mut waits) = (BTreeMap::new(), Vec::new());
    for (stall, partition) in stalls.into_iter().flat_map(|stall| stall.partitions.iter().map(move |it| (stall, it))) {
        let ended = stall.ended_ms.unwrap_or(now);
        let first =
            open.get(partition).filter(|(until, _)| *until >= stall.started_ms).map_or(stall, |(_, first)| *first);
        open.insert(partition, (ended, first));
        waits.push((ended - first.started_ms, first));
    }
    waits.into_iter().max_by_key(|(lasted, _)| *lasted)
}
