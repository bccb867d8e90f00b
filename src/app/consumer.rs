//! A program that polls, works through the records one by one, and commits in one of the usual styles.
//!
//! Its loop is `poll(1s)`. An empty poll is followed at once by the next, so the two are one wait here.

use std::collections::VecDeque;
use std::rc::Rc;

use super::{CommitStyle, ConsumerSpec, Progress, SeekTo, Source};
use crate::client::{Bootstrap, Consumer};
use crate::node::{ClientFact, Cx, Exit, Input, earliest};
use crate::protocol::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Polling,
    /// Working on the first record in hand.
    Processing {
        until: Millis,
    },
    /// Between records or polls; it stays here while `commitSync()` blocks.
    Committing,
    Closing(Exit),
}

#[derive(Clone, Debug)]
pub struct ConsumerApp {
    /// As it was when this process started.
    pub spec: Rc<ConsumerSpec>,
    pub(super) work: Millis,
    pub consumer: Consumer,
    pub activity: Activity,
    /// What the last poll returned and is not processed yet.
    pub in_hand: VecDeque<Records>,
    /// The consumer is not thread-safe, so a seek waits until the records in hand are done.
    seeks: Vec<(Option<TopicPartition>, SeekTo)>,
    pub(super) stopping: bool,
}

impl ConsumerApp {
    pub(super) fn new(spec: Rc<ConsumerSpec>, bootstrap: Bootstrap, cx: &mut Cx) -> Self {
        let mut consumer = Consumer::new(spec.config.clone(), bootstrap, cx.now);
        match &spec.source {
            Source::Subscribe(topics) => consumer.subscribe(topics, cx),
            Source::Assign(partitions) => consumer.assign(partitions, cx),
        }
        let (in_hand, seeks) = (VecDeque::new(), Vec::new());
        Self { work: spec.work, spec, consumer, activity: Activity::Polling, in_hand, seeks, stopping: false }
    }

    pub fn seek(&mut self, partition: Option<TopicPartition>, to: SeekTo) {
        self.seeks.push((partition, to));
    }

    pub(super) fn stop(&mut self) {
        self.stopping = true;
    }

    pub(super) fn handle(&mut self, input: Input, progress: &mut Progress, cx: &mut Cx) -> Option<Exit> {
        self.consumer.handle(input, cx);
        loop {
            self.activity = match self.activity {
                Activity::Polling if self.stopping => {
                    self.commit_after_poll(cx);
                    Activity::Closing(Exit::Stopped)
                }
                Activity::Polling => match self.poll(progress, cx) {
                    Ok(records) if records.is_empty() => return None,
                    Ok(records) => {
                        self.in_hand = records.into();
                        if self.spec.commit == CommitStyle::Before {
                            self.consumer.commit_sync(None, cx);
                        }
                        Activity::Committing
                    }
                    Err(exception) => {
                        cx.note(ClientFact::Error(exception));
                        Activity::Closing(Exit::Failed(exception))
                    }
                },
                Activity::Committing if self.consumer.is_committing() => return None,
                Activity::Committing if self.in_hand.is_empty() => Activity::Polling,
                Activity::Committing => Activity::Processing { until: cx.now + self.work },
                Activity::Processing { until } if until > cx.now => return None,
                Activity::Processing { .. } => {
                    self.finish_work(cx);
                    Activity::Committing
                }
                Activity::Closing(exit) => return self.consumer.close(cx).then_some(exit),
            };
        }
    }

    fn poll(&mut self, progress: &mut Progress, cx: &mut Cx) -> Result<Vec<Records>, Exception> {
        for (partition, to) in std::mem::take(&mut self.seeks) {
            let partitions = partition.map_or_else(|| self.consumer.assignment().cloned().collect(), |one| vec![one]);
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

    fn finish_work(&mut self, cx: &mut Cx) {
        let Some(first) = self.in_hand.front_mut() else { return };
        let each = self.spec.commit == CommitStyle::Each;
        // Records that take no time are done a batch at a time, which is the same and cheaper.
        let done = first.take(if self.work == 0 && !each { i64::MAX } else { 1 });
        self.in_hand.pop_front_if(|rest| rest.count() == 0);
        let next = each.then(|| Offsets::from([(done.partition.clone(), done.offsets.end)]));
        cx.note(ClientFact::Processed(done));
        if each {
            self.consumer.commit_sync(next, cx);
        } else if self.in_hand.is_empty() && !self.stopping {
            self.commit_after_poll(cx);
        }
    }

    fn commit_after_poll(&mut self, cx: &mut Cx) {
        match self.spec.commit {
            CommitStyle::Sync => self.consumer.commit_sync(None, cx),
            CommitStyle::Async => self.consumer.commit_async(cx),
            CommitStyle::Auto | CommitStyle::Each | CommitStyle::Before | CommitStyle::Never => {}
        }
    }

    pub(super) fn deadline(&self, now: Millis) -> Option<Millis> {
        let work = if let Activity::Processing { until } = self.activity { Some(until) } else { None };
        earliest([self.consumer.deadline(now), work])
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
