//! Copies of the world: when one is taken, what it weighs, and which goes when they outgrow their budget.
//!
//! A copy names sealed chunks by id. The only records that it holds are those in no chunk yet, or in a client's hands.

use std::rc::Rc;

use crate::app::App;
use crate::log::Log;
use crate::protocol::{Millis, TopicPartition};
use crate::scenario::Scenario;
use crate::sim::World;

const BUDGET_BYTES: i64 = 56 << 20;
/// The spacing is in steps, not time, since steps are what a replay costs.
const FEWEST_STEPS_BETWEEN: i64 = 2000;
/// A heavier world is copied less often, so that copying stays a small share of running.
const BYTES_PER_STEP: i64 = 128;
/// So is one with a long past, since the budget has no room for close copies of all of it.
const FACTS_PER_STEP: i64 = 64;
const FEW_RECORDS: i64 = 100;
// Roughly what these cost in memory beyond their logs and records.
const WORLD_BYTES: i64 = 64 * 1024;
const CLIENT_BYTES: i64 = 24 * 1024;
const READING_BYTES: i64 = 2 * 1024;

#[derive(Debug)]
struct Snapshot {
    world: World,
    bytes: i64,
    /// It came from a saved workspace, so a replay may not be able to make it again.
    opened: bool,
}

#[derive(Debug)]
pub struct Snapshots {
    /// By time.
    all: Vec<Snapshot>,
    pub budget: i64,
    steps_left: i64,
    spacing: i64,
    /// When the count of steps began.
    counted_from: Millis,
}

impl Default for Snapshots {
    fn default() -> Self {
        Self { all: Vec::new(), budget: BUDGET_BYTES, steps_left: 0, spacing: FEWEST_STEPS_BETWEEN, counted_from: -1 }
    }
}

impl Snapshots {
    pub fn worlds(&self) -> impl Iterator<Item = &World> {
        self.all.iter().map(|snapshot| &snapshot.world)
    }

    pub fn bytes(&self) -> i64 {
        let recents = || self.worlds().map(|world| &world.observer.recent);
        let earlier = [None].into_iter().chain(recents().map(Some));
        let journals: i64 = recents().zip(earlier).map(|(recent, earlier)| recent.unshared_bytes(earlier)).sum();
        journals + self.all.iter().map(|snapshot| snapshot.bytes).sum::<i64>()
    }

    pub(super) fn opened(&self) -> Option<&World> {
        self.all.iter().find(|snapshot| snapshot.opened).map(|snapshot| &snapshot.world)
    }

    pub(super) fn keep_opened(&mut self, world: &World) {
        self.all.push(Snapshot { world: world.clone(), bytes: world.weight(), opened: true });
    }

    /// Keeps those that are also part of the run of `scenario`.
    pub(super) fn retain(&mut self, scenario: &Rc<Scenario>, shared: impl Fn(&World) -> bool) {
        self.all.retain(|snapshot| shared(&snapshot.world));
        self.all.iter_mut().for_each(|snapshot| snapshot.world.scenario = scenario.clone());
    }

    /// Asks of each, from the newest back, whether it stays. It is also told whether that one cannot be made again.
    pub(super) fn retain_newest(&mut self, mut stays: impl FnMut(&World, bool) -> bool) {
        self.all.reverse();
        self.all.retain(|snapshot| stays(&snapshot.world, snapshot.opened));
        self.all.reverse();
    }

    /// The world has jumped to this time.
    pub(super) fn count_from(&mut self, now: Millis) {
        // Time 0 may be worth a copy at once: it spares writing the topics' history again.
        (self.steps_left, self.counted_from) = if now == 0 { (0, -1) } else { (self.spacing, now) };
    }

    pub(super) fn count_step(&mut self, world: &World) {
        self.steps_left -= 1;
        if self.steps_left > 0 || world.now <= self.counted_from || world.is_prefilling() || !world.is_settled() {
            return;
        }
        let place = self.all.partition_point(|snapshot| snapshot.world.now <= world.now);
        // A replay passes the copies that the first run left.
        if self.all[..place].last().is_none_or(|last| last.world.now <= self.counted_from) {
            let bytes = world.weight();
            let facts = world.observer.recent.facts as i64;
            self.spacing = FEWEST_STEPS_BETWEEN.max(bytes / BYTES_PER_STEP).max(facts / FACTS_PER_STEP);
            if bytes <= self.budget / 2 && !world.is_quickly_made() {
                self.all.insert(place, Snapshot { world: world.clone(), bytes, opened: false });
                self.thin(world.now);
            }
        }
        (self.steps_left, self.counted_from) = (self.spacing, world.now);
    }

    /// Drops the copies that leave the smallest gaps, allowing wider gaps the further they are from `now`.
    fn thin(&mut self, now: Millis) {
        while self.bytes() > self.budget {
            let at = |index: usize| self.all.get(index).map(|snapshot| snapshot.world.now);
            let span = at(self.all.len() - 1).unwrap_or(0).max(now);
            let loss = |&index: &usize| {
                let gap = at(index + 1).unwrap_or(span + span / 8) - at(index - 1).unwrap_or(0);
                let age = (now - self.all[index].world.now).abs();
                (i128::from(gap) << 20) / i128::from(age + span / 2 + 1)
            };
            let Some(index) = (1..self.all.len()).filter(|index| !self.all[*index].opened).min_by_key(loss) else {
                return;
            };
            self.all.remove(index);
        }
    }
}

impl World {
    pub(super) fn logs(&self) -> impl Iterator<Item = (&TopicPartition, &Log)> {
        self.brokers.iter().flat_map(|host| host.broker.logs())
    }

    fn is_quickly_made(&self) -> bool {
        let prefills = self.topics().iter().filter_map(|topic| topic.prefill.as_ref());
        self.now == 0 && prefills.map(|prefill| prefill.records).sum::<i64>() < FEW_RECORDS
    }

    /// An estimate of the memory that a copy keeps alive, beside the journals that copies share.
    fn weight(&self) -> i64 {
        let leaders = self.controller.image().topics.keys().flat_map(|topic| self.partitions(topic));
        // Replicas share their batches.
        let tails: i64 = leaders.filter_map(|(partition, _)| self.leader_log(&partition)).map(Log::tail_bytes).sum();
        let logs: i64 = self.logs().map(|(_, log)| log.bookkeeping_bytes()).sum();
        let consumers = self.clients.iter().filter_map(|client| match client.app()? {
            App::Consumer(app) => Some(app),
            App::Producer(_) => None,
        });
        let ledger = &self.observer.ledger;
        // A consumer holds at most one fetch of each partition, and nothing that it has finished with.
        let fetched = consumers.flat_map(|app| {
            let books = ledger.books_of(&app.spec.id);
            app.consumer.assignment().filter_map(move |partition| {
                let next = books?.delivery.partitions.get(partition)?.resumes_at();
                let unread = self.leader_log(partition)?.bytes_from(next);
                Some(READING_BYTES + unread.min(app.spec.config.max_partition_fetch_bytes))
            })
        });
        let clients = self.clients.len() as i64 * CLIENT_BYTES + self.buffered_bytes() + fetched.sum::<i64>();
        WORLD_BYTES + tails + logs + clients
    }
}
