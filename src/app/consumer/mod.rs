//! A program that polls, works through the records or hands them to a pool, and commits in one of the usual styles.
//!
//! Its loop is `poll(1s)`. An empty poll is followed at once by the next, so the two are one wait here.

mod committing;
mod console;
mod container;
mod working;

use std::collections::BTreeMap;
use std::rc::Rc;

use container::Container;

use super::delivery::Courier;
use super::job::{Job, Store};
use super::outlet::Outlet;
use super::pipeline::Pipeline;
use super::workers::Workers;
use super::*;
use crate::client::{Bootstrap, Consumer};
use crate::config::{Library, ProducerConfig, Settings};
use crate::node::{ClientFact, Connection, Cx, Exit, Input, OnError, Profile, earliest};
use crate::protocol::*;

const POLL_TIMEOUT_MS: Millis = 1000;

/// What the polling thread is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Polling,
    /// Working on a record itself.
    Processing,
    /// Between records or polls; it stays here while `commitSync()` or the writing of a dead letter blocks.
    Committing,
    /// Told to stop, and waiting for its pool.
    Draining,
    Closing(Exit),
}

#[derive(Clone, Debug)]
pub struct ConsumerApp {
    /// As it was when this process started.
    pub spec: Rc<ConsumerSpec>,
    work: Millis,
    pub consumer: Consumer,
    pub activity: Activity,
    /// What polls have returned and is not processed yet.
    pub workers: Workers,
    dead_letters: Option<Outlet>,
    pub pipeline: Option<Pipeline>,
    pub job: Option<Job>,
    pub courier: Option<Courier>,
    container: Option<Container>,
    /// How many records a console consumer has printed.
    printed: i64,
    /// The consumer is not thread-safe, so these wait until the next poll.
    steering: Vec<(Option<TopicPartition>, Steer)>,
    /// The offsets that finished work allows it to commit, as far as it has not.
    finished: BTreeMap<TopicPartition, Offset>,
    /// A poll's records are done, and the commit that follows them is not.
    owes_commit: bool,
    /// When the present `poll(1s)` began.
    polling_since: Millis,
    pub(super) stopping: bool,
}

impl ConsumerApp {
    pub(super) fn new(spec: Rc<ConsumerSpec>, bootstrap: Bootstrap, cx: &mut Cx) -> Self {
        let library = spec.config.client.library;
        let mut app = Self {
            work: spec.work,
            consumer: Consumer::new(spec.config.clone(), bootstrap, cx.now),
            activity: Activity::Polling,
            workers: Workers::default(),
            dead_letters: (spec.on_error == OnError::DeadLetter).then(|| {
                let mut config =
                    ProducerConfig::new(&spec.id, library, &Settings::default()).expect("the defaults agree");
                config.client.login = spec.config.client.login.clone();
                Outlet::new(DEAD_LETTER_TOPIC.into(), config, bootstrap, 2)
            }),
            pipeline: None,
            job: None,
            courier: None,
            container: spec.container.as_ref().map(|_| Container::new(cx.now)),
            printed: 0,
            steering: Vec::new(),
            finished: BTreeMap::new(),
            owes_commit: false,
            polling_since: cx.now,
            stopping: false,
            spec,
        };
        match &app.spec.technique {
            Some(Technique::Forward(topic, config)) => app.pipeline = Some(Pipeline::new(topic, config, bootstrap)),
            Some(Technique::Job(kind, interval)) => app.job = Some(Job::new(*kind, *interval, cx.now)),
            Some(Technique::Delivery(delivery, limit)) => app.courier = Some(Courier::new(*delivery, *limit)),
            Some(Technique::Console { .. }) | None => {}
        }
        app.consumer.in_container = app.container.is_some();
        app.workers.rejects = app.spec.delivery() == Some(Delivery::PushPrefetch);
        // Its first `poll()` waits for `initTransactions()`.
        app.activity = if app.pipeline.is_some() { Activity::Committing } else { Activity::Polling };
        app.set_work(app.work, cx);
        match &app.spec.source {
            Source::Subscribe(topics) => app.consumer.subscribe(topics, cx),
            Source::Pattern(pattern) => app.consumer.subscribe_to_pattern(pattern, cx),
            Source::Assign(partitions) => app.consumer.assign(partitions, cx),
        }
        app
    }

    pub(super) fn set_work(&mut self, work: Millis, cx: &mut Cx) {
        self.work = work;
        let ConsumerSpec { config, settings, commit, .. } = &*self.spec;
        let stores_late = *commit == CommitStyle::Auto && !config.enable_auto_offset_store;
        cx.note(ClientFact::Configured(Box::new(Profile {
            library: config.client.library,
            commit: self.spec.job().map_or(if stores_late { "stored" } else { commit.name() }, JobKind::name),
            work,
            workers: self.spec.pool(),
            subscribes: self.spec.source.subscribes(),
            is_static: config.group_instance_id.is_some(),
            classic: config.group_protocol == GroupProtocol::Classic,
            auto_commit_interval_ms: config.auto_commit_interval_ms,
            session_timeout_ms: config.session_timeout_ms,
            heartbeat_interval_ms: config.heartbeat_interval_ms,
            max_poll_interval_ms: config.max_poll_interval_ms,
            metadata_max_age_ms: config.client.metadata_max_age_ms,
            auto_offset_reset: settings
                .get("auto.offset.reset")
                .unwrap_or(if self.job.is_some() { "earliest" } else { "latest" })
                .into(),
            read_committed: config.read_committed,
            is_pushed: self.spec.delivery().is_some_and(Delivery::is_push),
        })));
    }

    pub fn steer(&mut self, partition: Option<TopicPartition>, steer: Steer) {
        self.steering.push((partition, steer));
    }

    pub(super) fn stop(&mut self) {
        self.stopping = true;
    }

    fn has_pool(&self) -> bool {
        self.spec.pool() > 0
    }

    fn outlets(&self) -> impl Iterator<Item = &Outlet> {
        self.dead_letters.iter().chain(self.pipeline.iter().map(|pipeline| &pipeline.outlet))
    }

    fn outlets_mut(&mut self) -> impl Iterator<Item = &mut Outlet> {
        self.dead_letters.iter_mut().chain(self.pipeline.iter_mut().map(|pipeline| &mut pipeline.outlet))
    }

    pub(super) fn handle(
        &mut self,
        input: Input,
        progress: &mut Progress,
        store: &mut Store,
        cx: &mut Cx,
    ) -> Option<Exit> {
        self.outlets_mut().for_each(|outlet| outlet.handle(input.clone(), cx));
        self.consumer.handle(input, cx);
        self.job.iter_mut().for_each(|job| job.restore(store, &mut self.workers, cx));
        let exit = self.run(progress, store, cx);
        self.courier.iter_mut().for_each(|courier| courier.measure(&self.consumer, &self.workers, cx));
        exit
    }

    fn run(&mut self, progress: &mut Progress, store: &mut Store, cx: &mut Cx) -> Option<Exit> {
        loop {
            if self.has_pool()
                && let Err(exit) = self.run_pool(store, cx)
            {
                return Some(exit);
            }
            if matches!(self.activity, Activity::Committing | Activity::Draining) {
                self.recover(cx);
                self.container_committed(cx);
            }
            let is_held = match self.activity {
                Activity::Polling => !self.stopping && self.rests(cx.now),
                Activity::Committing | Activity::Draining => self.is_blocked(cx),
                Activity::Processing | Activity::Closing(_) => false,
            };
            if is_held {
                return None;
            }
            self.activity = match self.activity {
                Activity::Polling if self.stopping => Activity::Draining,
                Activity::Polling => match self.poll(progress, store, cx) {
                    Ok(records) if records.is_empty() && self.patience_ends().is_some_and(|at| at <= cx.now) => {
                        cx.note(ClientFact::Error(Exception::TIMEOUT));
                        self.stopping = true;
                        Activity::Draining
                    }
                    Ok(records) if records.is_empty() && self.next_idle_commit().is_none_or(|at| at > cx.now) => {
                        return None;
                    }
                    Ok(records) => self.take_in(records, store, cx),
                    Err(exception) => give_up(exception, cx),
                },
                Activity::Committing if self.owes_commit => {
                    self.commit(store, cx);
                    Activity::Committing
                }
                Activity::Committing if self.has_pool() || self.workers.is_idle() => {
                    self.polling_since = cx.now;
                    Activity::Polling
                }
                Activity::Committing => {
                    self.workers.begin(1, self.work, !self.may_commit_each(), cx);
                    Activity::Processing
                }
                Activity::Processing => match self.finish_next(cx) {
                    Err(exit) => return Some(exit),
                    Ok(true) => {
                        self.owes_commit = self.may_commit_each() || (self.workers.is_idle() && !self.stopping);
                        Activity::Committing
                    }
                    Ok(false) if self.stopping && self.workers.give_up_retries() => self.hand_back(cx),
                    Ok(false) => return None,
                },
                Activity::Draining if !self.workers.is_idle() => {
                    self.consumer.leave_poll(cx.now);
                    return None;
                }
                Activity::Draining if self.spec.commit == CommitStyle::Transaction && !self.finished.is_empty() => {
                    self.commit(store, cx);
                    Activity::Draining
                }
                Activity::Draining => {
                    self.commit(store, cx);
                    Activity::Closing(Exit::Stopped)
                }
                Activity::Closing(exit) => return self.consumer.close(cx).then_some(exit),
            };
        }
    }

    /// It has reason not to call `poll()` just now.
    fn rests(&mut self, now: Millis) -> bool {
        let rests = self.job.as_ref().is_some_and(|job| job.is_backed_up(&self.workers))
            || self.courier.as_mut().is_some_and(|courier| courier.rests(&self.consumer, &self.workers, now));
        if rests {
            self.consumer.leave_poll(now);
        }
        rests
    }

    fn recover(&mut self, cx: &mut Cx) {
        match self.pipeline.as_mut().map(|pipeline| pipeline.recover(&mut self.consumer, cx)) {
            Some(Ok(true)) => (self.workers, self.finished, self.owes_commit) = Default::default(),
            Some(Err(exception)) => self.activity = give_up(exception, cx),
            Some(Ok(false)) | None => {}
        }
    }

    fn is_blocked(&mut self, cx: &mut Cx) -> bool {
        let is_done = self.owes_commit || self.workers.is_idle();
        self.pipeline.as_mut().is_some_and(|pipeline| pipeline.must_wait(is_done, cx))
            || (self.activity == Activity::Committing && self.consumer.is_committing())
            || self.dead_letters.as_ref().is_some_and(|dead_letters| !dead_letters.is_flushed())
    }

    fn poll(&mut self, progress: &mut Progress, store: &Store, cx: &mut Cx) -> Result<Vec<Records>, Exception> {
        for (partition, steer) in std::mem::take(&mut self.steering) {
            let partitions = partition.map_or_else(|| self.consumer.assignment().cloned().collect(), |one| vec![one]);
            let Steer::Seek(to) = steer else {
                if let Err(exception) = self.consumer.set_paused(partitions, steer == Steer::Pause, cx) {
                    cx.note(ClientFact::Error(exception));
                }
                continue;
            };
            for partition in partitions {
                if self.consumer.assignment().any(|owned| *owned == partition) {
                    progress.sought.insert(partition.clone());
                }
                seek(&mut self.consumer, &partition, to, cx);
            }
        }
        let start_from = self.spec.start_from;
        let on_assigned = |consumer: &mut Consumer, partition: &TopicPartition, cx: &mut Cx| {
            if let Some(to) = start_from.filter(|_| progress.sought.insert(partition.clone())) {
                seek(consumer, partition, to, cx);
            }
            self.job.iter_mut().for_each(|job| job.assigned(partition, store, consumer, cx));
        };
        self.consumer.poll(on_assigned, cx)
    }

    fn take_in(&mut self, mut polled: Vec<Records>, store: &mut Store, cx: &mut Cx) -> Activity {
        self.print(&mut polled, cx);
        let is_empty = polled.is_empty();
        self.pipeline.iter_mut().for_each(|pipeline| pipeline.begin(&polled, &self.consumer));
        if self.spec.commit == CommitStyle::Before {
            self.consumer.commit_sync(None, cx);
        }
        for records in polled {
            let partition = records.partition.clone();
            let oldest = self.workers.oldest_unfinished(&partition);
            match &mut self.job {
                Some(job) => job.receive(records, store, &mut self.workers),
                None if self.spec.delivery().is_some_and(Delivery::is_push) => self.workers.hold(records),
                None => self.workers.add(records),
            }
            if self.has_pool() && oldest != self.workers.oldest_unfinished(&partition) {
                cx.note(ClientFact::Unfinished(partition.clone(), self.workers.oldest_unfinished(&partition)));
            }
        }
        self.courier.iter_mut().for_each(|courier| courier.measure(&self.consumer, &self.workers, cx));
        self.owes_commit = self.has_pool();
        self.container_polled(is_empty, cx);
        Activity::Committing
    }

    /// Stopping in the middle of retries, it seeks back, so that closing does not commit what it never processed.
    fn hand_back(&mut self, cx: &mut Cx) -> Activity {
        let workers = std::mem::take(&mut self.workers);
        // No seek takes back what librdkafka has stored, so it makes no last commit. Auto-commit makes one anyway.
        if self.spec.config.client.library == Library::Librdkafka {
            return Activity::Closing(Exit::Stopped);
        }
        for partition in self.consumer.assignment().cloned().collect::<Vec<_>>() {
            if let Some(offset) = workers.oldest_unfinished(&partition) {
                seek(&mut self.consumer, &partition, SeekTo::Offset(offset), cx);
            }
        }
        Activity::Draining
    }

    pub(super) fn deadline(&self, now: Millis) -> Option<Millis> {
        let awake = self.courier.as_ref().map(|courier| courier.asleep_until).filter(|at| *at > now);
        let cut = self.job.as_ref().and_then(Job::deadline);
        earliest([
            self.outlets().filter_map(|outlet| outlet.producer.deadline(now)).min(),
            self.consumer.deadline(now),
            self.workers.deadline(),
            self.next_idle_commit().filter(|at| *at > now),
            self.patience_ends().filter(|at| *at > now),
            awake,
            cut,
        ])
    }

    pub(super) fn connections(&self) -> impl Iterator<Item = Connection> {
        self.consumer.connections().chain(self.outlets().flat_map(|outlet| outlet.producer.connections()))
    }

    pub(super) fn disconnect(&mut self, cx: &mut Cx) {
        self.consumer.disconnect(cx);
        self.outlets_mut().for_each(|outlet| outlet.producer.disconnect(cx));
    }
}

fn give_up(exception: Exception, cx: &mut Cx) -> Activity {
    cx.note(ClientFact::Error(exception));
    cx.note(ClientFact::Failing(exception));
    Activity::Closing(Exit::Failed(exception))
}

/// The application logs a refused seek and carries on.
fn seek(consumer: &mut Consumer, partition: &TopicPartition, to: SeekTo, cx: &mut Cx) {
    let result = match to {
        SeekTo::Offset(offset) => consumer.seek(partition, offset, cx),
        SeekTo::Earliest => consumer.seek_to(partition, OffsetSpec::Earliest, cx.now),
        SeekTo::Latest => consumer.seek_to(partition, OffsetSpec::Latest, cx.now),
        SeekTo::Time(at) => consumer.seek_to(partition, OffsetSpec::Timestamp(timestamp(at)), cx.now),
    };
    if let Err(exception) = result {
        cx.note(ClientFact::Error(exception));
    }
}
