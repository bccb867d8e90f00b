//! What a consumer's process was last seen to do, and the causes that follow from that.

use std::collections::{BTreeMap, BTreeSet};

use super::Cause;
use crate::config::Library;
use crate::node::{Callback, ClientFact, Exit, Fault, OnError, Profile};
use crate::protocol::{Exception, Millis, Name, Offset, TopicPartition};

type Place = (TopicPartition, Offset);

#[derive(Clone, Debug, Default)]
pub struct Witness {
    pub is_running: bool,
    pub(super) started: Millis,
    pub(in crate::observe) profile: Option<Profile>,
    poll: Poll,
    /// The record that holds the polling thread, since when, and how long it takes if it is not poison.
    held_by: Option<(Place, Millis, Option<Millis>)>,
    /// The poison records that a pool is retrying, and since when.
    retrying: BTreeMap<Place, Millis>,
    fatal_record: Option<Place>,
    /// The error over which it is closing.
    failure: Option<Exception>,
    paused: BTreeSet<TopicPartition>,
    paused_at: Millis,
    /// The latest of each, as its start and its end.
    freeze: Option<(Millis, Millis)>,
    isolation: Option<(Millis, Millis)>,
    /// Why it is out of its group, until it is given partitions again.
    pub(super) ousted: Option<Cause>,
    /// What it owned when it was put out, and has not let go of since.
    pub(super) held: BTreeSet<TopicPartition>,
}

/// The last poll that returned records, and the work on them so far.
#[derive(Clone, Debug, Default)]
struct Poll {
    at: Millis,
    count: i64,
    done: i64,
    /// Not all of them take the consumer's present `work`.
    uneven: bool,
    slowest: Option<(Millis, Place)>,
}

impl Cause {
    pub(super) fn about(self, (partition, offset): &Place) -> Self {
        self.with("partition", partition).with("offset", offset)
    }
}

impl Witness {
    /// Says whether what keeps it from reading may have changed.
    pub(super) fn see(&mut self, now: Millis, fact: &ClientFact) -> bool {
        use ClientFact::*;
        match fact {
            Started { .. } => *self = Self { is_running: true, started: now, ..Self::default() },
            Exited(_) => self.is_running = false,
            Failing(exception) => self.failure = Some(*exception),
            Configured(profile) => {
                self.poll.uneven |=
                    self.profile.replace(Profile::clone(profile)).is_some_and(|old| old.work != profile.work);
            }
            Polled(records) => {
                self.poll = Poll {
                    at: now,
                    count: records.iter().map(|(_, run)| run.end - run.start).sum(),
                    ..Poll::default()
                };
            }
            Processed(records) => {
                self.poll.done += records.count();
                return self.held_by.take().is_some();
            }
            SlowRecord { partition, offset, work } if !self.has_pool() => {
                let place = (partition.clone(), *offset);
                (self.poll.uneven, self.poll.slowest) =
                    (true, self.poll.slowest.take().max(Some((*work, place.clone()))));
                self.held_by = Some((place, now, Some(*work)));
            }
            Poisoned { partition, offset, then } => self.poisoned((partition.clone(), *offset), *then, now),
            Paused(partitions) => {
                self.paused.extend(partitions.iter().cloned());
                self.paused_at = now;
            }
            Resumed(partitions) | Listener(Callback::Revoked | Callback::Lost, partitions) => {
                self.paused.retain(|partition| !partitions.contains(partition));
            }
            Struck { fault, lasts } => {
                let span = if *fault == Fault::Freeze { &mut self.freeze } else { &mut self.isolation };
                let (start, end) = span.filter(|(_, end)| *end > now).unwrap_or((now, now));
                *span = Some((start, end.max(now + lasts)));
            }
            _ => {}
        }
        matches!(
            fact,
            SlowRecord { .. }
                | Poisoned { .. }
                | Paused(_)
                | Resumed(_)
                | Struck { .. }
                | Recovered(_)
                | Listener(Callback::Assigned, _)
        )
    }

    fn poisoned(&mut self, place: Place, then: OnError, now: Millis) {
        match then {
            OnError::Retry if self.has_pool() => _ = self.retrying.entry(place).or_insert(now),
            OnError::Retry if matches!(self.held_by, Some((_, _, None))) => {}
            OnError::Retry => self.held_by = Some((place, now, None)),
            OnError::Skip | OnError::DeadLetter | OnError::Redeliver => {
                (self.held_by, self.poll.done) = (None, self.poll.done + 1)
            }
            OnError::Crash => self.fatal_record = Some(place),
        }
    }

    fn has_pool(&self) -> bool {
        self.profile.as_ref().is_some_and(|profile| profile.workers > 0)
    }

    pub(super) fn exit(&self, exit: Exit, client: &Name, now: Millis) -> Cause {
        let cause = |kind| Cause::new(kind, now, Some(client));
        match (exit, &self.ousted, &self.fatal_record) {
            (Exit::Failed(_), Some(ousted), _) => ousted.clone(),
            (Exit::Failed(exception), ..) => {
                let is_denial = exception.0.to_lowercase().contains("authorization");
                cause(if is_denial { "denied" } else { "failed" }).with("error", exception.0)
            }
            (Exit::Stopped, ..) => cause("stop"),
            (Exit::Crashed, _, Some(place)) => cause("poison-crash").about(place),
            (Exit::Crashed, _, None) => cause("crash"),
        }
    }

    pub(super) fn why_closing(&self, client: &Name, now: Millis) -> Cause {
        self.exit(self.failure.map_or(Exit::Stopped, Exit::Failed), client, now)
    }

    /// Of a freeze and an isolation that have ended after `since` or not yet, the one that ends last.
    pub(super) fn fault_since(&self, since: Millis, client: &Name) -> Option<Cause> {
        let faults = [("isolate", self.isolation), ("freeze", self.freeze)]
            .into_iter()
            .filter_map(|(kind, span)| Some((kind, span?)));
        let (kind, (start, end)) = faults.filter(|(_, (_, end))| *end > since).max_by_key(|(_, (_, end))| *end)?;
        let classic = self.profile.as_ref().is_none_or(|profile| profile.classic);
        let session = if classic { "session.timeout.ms" } else { "group.consumer.session.timeout.ms" };
        Some(Cause::new(kind, start, Some(client)).lasting("lasts", end - start).with("session", session))
    }

    /// What keeps it from reading a partition that it has, if anything does.
    pub(super) fn hindrance(&self, partition: &TopicPartition, client: &Name, now: Millis) -> Option<Cause> {
        let cause = |kind, at: &Millis| Cause::new(kind, *at, Some(client));
        let held = self.held_by.as_ref().map(|(place, since, work)| match work {
            Some(work) => cause("slow-record", since).about(place).lasting("work", *work),
            None => cause("poison-retry", since).about(place),
        });
        let workers = self.profile.as_ref().map_or(0, |profile| profile.workers);
        let last =
            self.retrying.iter().max_by_key(|(_, since)| **since).filter(|_| self.retrying.len() as i64 >= workers);
        let jammed = last.map(|(place, since)| cause("poison-pool", since).about(place).with("count", workers));
        let paused = self.paused.contains(partition).then(|| cause("pause", &self.paused_at));
        self.fault_since(now, client).or(held).or(jammed).or(paused)
    }

    /// What keeps it from calling `poll()`, with the arithmetic. The kind begins with `prefix`.
    pub(super) fn busy(&self, prefix: &str, client: &Name, now: Millis) -> Cause {
        let Poll { at, count, done, uneven, slowest } = &self.poll;
        let (work, limit) =
            self.profile.as_ref().map_or((0, 0), |profile| (profile.work, profile.max_poll_interval_ms));
        let cause = |kind| Cause::new(&format!("{prefix}{kind}"), now, Some(client)).lasting("limit", limit);
        let (total, is_most) = (count.saturating_mul(work), |part: Millis| 2 * part > now - at);
        match (&self.held_by, slowest, self.freeze) {
            (Some((place, _, None)), ..) => cause("-poison").about(place),
            _ if total >= now - at && !uneven && !self.has_pool() => {
                cause("").with("count", count).lasting("work", work).lasting("total", total)
            }
            (.., Some((start, end))) if is_most(end.min(now) - start.max(*at)) => {
                cause("-frozen").lasting("lasts", end - start)
            }
            (_, Some((slow, place)), _) if is_most(*slow) => cause("-slow-record").about(place).lasting("work", *slow),
            _ if self.has_pool() => cause("-pool"),
            _ => cause("-long").with("count", count).with("done", done).lasting("spent", now - at),
        }
    }

    /// Why records that it has processed may be uncommitted, and why committed ones may be unprocessed.
    pub(super) fn exposure(&self) -> (&'static str, &'static str) {
        let Some(profile) = &self.profile else { return ("uncommitted-poll", "ahead") };
        let behind = match profile.commit {
            "auto" | "stored" => "uncommitted-auto",
            "never" => "uncommitted-never",
            "transaction" => "uncommitted-transaction",
            "checkpoint" | "direct" | "database" => "unsaved",
            "receiver" => "uncommitted-in-flight",
            "receiver-wal" => "replayed",
            "each" | "finished" if self.has_pool() => "uncommitted-pool",
            "each" | "before" => "uncommitted-in-flight",
            _ if profile.library == Library::Librdkafka => "uncommitted-in-flight",
            _ => "uncommitted-poll",
        };
        let ahead = match profile.commit {
            "receiver" | "receiver-wal" => "ahead-receiver",
            _ if self.has_pool() => "ahead-pool",
            "before" => "ahead-before",
            "auto" if profile.library == Library::Librdkafka => "ahead-stored",
            _ => "ahead",
        };
        (behind, ahead)
    }
}
