//! A program that polls, works through the records or hands them to a pool, and commits in one of the usual styles.
//!
//! Its loop is `poll(1s)`. An empty poll is followed at once by the next, so the two are one wait here.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::dead_letters::DeadLetters;
use super::workers::{Job, Workers};
use super::{CommitStyle, ConsumerSpec, Progress, SeekTo, Source, Steer};
use crate::client::{Bootstrap, Consumer};
use crate::config::Library;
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
    dead_letters: Option<DeadLetters>,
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
            dead_letters: (spec.on_error == OnError::DeadLetter)
                .then(|| DeadLetters::new(&spec.id, library, bootstrap)),
            steering: Vec::new(),
            finished: BTreeMap::new(),
            owes_commit: false,
            polling_since: cx.now,
            stopping: false,
            spec,
        };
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
            commit: if stores_late { "stored" } else { commit.name() },
            work,
            workers: self.spec.workers,
            subscribes: self.spec.source.subscribes(),
            is_static: config.group_instance_id.is_some(),
            classic: config.group_protocol == GroupProtocol::Classic,
            auto_commit_interval_ms: config.auto_commit_interval_ms,
            session_timeout_ms: config.session_timeout_ms,
            heartbeat_interval_ms: config.heartbeat_interval_ms,
            max_poll_interval_ms: config.max_poll_interval_ms,
            metadata_max_age_ms: config.client.metadata_max_age_ms,
            auto_offset_reset: settings.get("auto.offset.reset").unwrap_or("latest").into(),
        })));
    }

    pub fn steer(&mut self, partition: Option<TopicPartition>, steer: Steer) {
        self.steering.push((partition, steer));
    }

    pub(super) fn stop(&mut self) {
        self.stopping = true;
    }

    fn has_pool(&self) -> bool {
        self.spec.workers > 0
    }

    /// It names the offsets that it commits, where the other styles commit the position.
    fn commits_finished(&self) -> bool {
        self.spec.commit == CommitStyle::Each || (self.spec.commit == CommitStyle::Finished && self.has_pool())
    }

    pub(super) fn handle(&mut self, input: Input, progress: &mut Progress, cx: &mut Cx) -> Option<Exit> {
        if let Some(dead_letters) = &mut self.dead_letters {
            dead_letters.handle(input.clone(), cx);
        }
        self.consumer.handle(input, cx);
        loop {
            if self.has_pool()
                && let Err(exit) = self.run_pool(cx)
            {
                return Some(exit);
            }
            self.activity = match self.activity {
                Activity::Polling if self.stopping => Activity::Draining,
                Activity::Polling => match self.poll(progress, cx) {
                    Ok(records) if records.is_empty() && self.next_pool_commit().is_none_or(|at| at > cx.now) => {
                        return None;
                    }
                    Ok(records) => self.take_in(records, cx),
                    Err(exception) => {
                        cx.note(ClientFact::Error(exception));
                        Activity::Closing(Exit::Failed(exception))
                    }
                },
                Activity::Committing | Activity::Draining if self.is_blocked() => return None,
                Activity::Committing if self.owes_commit => {
                    self.commit(cx);
                    Activity::Committing
                }
                Activity::Committing if self.has_pool() || self.workers.is_idle() => {
                    self.polling_since = cx.now;
                    Activity::Polling
                }
                Activity::Committing => {
                    self.workers.begin(1, self.work, self.spec.commit != CommitStyle::Each, cx);
                    Activity::Processing
                }
                Activity::Processing => match self.workers.finish_next(self.work, self.spec.on_error, cx) {
                    Some(job) => {
                        if let Err(exit) = self.after(job, cx) {
                            return Some(exit);
                        }
                        self.owes_commit = self.commits_finished() || (self.workers.is_idle() && !self.stopping);
                        Activity::Committing
                    }
                    None if self.stopping && self.workers.give_up_retries() => self.hand_back(cx),
                    None => return None,
                },
                Activity::Draining if !self.workers.is_idle() => {
                    self.consumer.leave_poll(cx.now);
                    return None;
                }
                Activity::Draining => {
                    self.commit(cx);
                    Activity::Closing(Exit::Stopped)
                }
                Activity::Closing(exit) => return self.consumer.close(cx).then_some(exit),
            };
        }
    }

    fn is_blocked(&self) -> bool {
        (self.activity == Activity::Committing && self.consumer.is_committing())
            || self.dead_letters.as_ref().is_some_and(|dead_letters| !dead_letters.is_flushed())
    }

    fn poll(&mut self, progress: &mut Progress, cx: &mut Cx) -> Result<Vec<Records>, Exception> {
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
        };
        self.consumer.poll(on_assigned, cx)
    }

    fn take_in(&mut self, polled: Vec<Records>, cx: &mut Cx) -> Activity {
        if self.spec.commit == CommitStyle::Before {
            self.consumer.commit_sync(None, cx);
        }
        for records in polled {
            let partition = records.partition.clone();
            let oldest = self.workers.oldest_unfinished(&partition);
            self.workers.add(records);
            if self.has_pool() && oldest != self.workers.oldest_unfinished(&partition) {
                cx.note(ClientFact::Unfinished(partition.clone(), self.workers.oldest_unfinished(&partition)));
            }
        }
        self.owes_commit = self.has_pool();
        Activity::Committing
    }

    fn run_pool(&mut self, cx: &mut Cx) -> Result<(), Exit> {
        loop {
            if self.stopping {
                self.workers.give_up_retries();
            }
            self.workers.begin(self.spec.workers, self.work, true, cx);
            match self.workers.finish_next(self.work, self.spec.on_error, cx) {
                Some(job) => self.after(job, cx)?,
                None if self.stopping && self.workers.give_up_retries() => {}
                None => return Ok(()),
            }
        }
    }

    /// What follows when a record is done with, one way or the other.
    fn after(&mut self, job: Job, cx: &mut Cx) -> Result<(), Exit> {
        let Job { records, mark, .. } = job;
        if mark.poison && self.spec.on_error == OnError::Crash {
            return Err(Exit::Crashed);
        }
        let (partition, mut next) = (records.partition.clone(), Some(records.offsets.end));
        if let Some(dead_letters) = self.dead_letters.as_mut().filter(|_| mark.poison) {
            dead_letters.send(records, cx);
        }
        if self.has_pool() {
            let oldest = self.workers.oldest_unfinished(&partition);
            cx.note(ClientFact::Unfinished(partition.clone(), oldest));
            // After a rebalance the pool may hold records that lie beyond the position.
            next = self.consumer.position(&partition).map(|position| oldest.unwrap_or(position).min(position));
        }
        let Some(next) = next else { return Ok(()) };
        if !self.spec.config.enable_auto_offset_store {
            self.consumer.store_offset(&partition, next);
        }
        if self.commits_finished() {
            self.finished.insert(partition, next);
        }
        Ok(())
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

    fn commit(&mut self, cx: &mut Cx) {
        self.owes_commit = false;
        match self.spec.commit {
            _ if self.commits_finished() => {
                let mut finished = std::mem::take(&mut self.finished);
                finished.retain(|partition, _| !self.has_pool() || self.consumer.position(partition).is_some());
                self.consumer.commit_sync(Some(finished.into_iter().collect()), cx);
            }
            CommitStyle::Sync | CommitStyle::Finished => self.consumer.commit_sync(None, cx),
            CommitStyle::Async => self.consumer.commit_async(cx),
            CommitStyle::Auto | CommitStyle::Each | CommitStyle::Before | CommitStyle::Never => {}
        }
    }

    /// When the present poll returns empty, if there is finished work to commit then.
    fn next_pool_commit(&self) -> Option<Millis> {
        (self.activity == Activity::Polling && !self.finished.is_empty())
            .then_some(self.polling_since + POLL_TIMEOUT_MS)
    }

    pub(super) fn deadline(&self, now: Millis) -> Option<Millis> {
        let dead_letters = self.dead_letters.as_ref().and_then(|dead_letters| dead_letters.producer.deadline());
        earliest([self.consumer.deadline(now), self.workers.deadline(), self.next_pool_commit(), dead_letters])
    }

    pub(super) fn connections(&self) -> impl Iterator<Item = Connection> {
        self.consumer
            .connections()
            .chain(self.dead_letters.iter().flat_map(|dead_letters| dead_letters.producer.connections()))
    }

    pub(super) fn disconnect(&mut self, cx: &mut Cx) {
        self.consumer.disconnect(cx);
        self.dead_letters.iter_mut().for_each(|dead_letters| dead_letters.producer.disconnect(cx));
    }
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
