//! What a consumer's process was last seen to do, and the causes that follow from that.

use super::Cause;
use crate::config::Library;
use crate::node::{ClientFact, Exit, Fault, OnError, Profile};
use crate::protocol::{Millis, Name, Offset, TopicPartition};

#[derive(Clone, Debug, Default)]
pub struct Witness {
    pub is_running: bool,
    pub(super) profile: Option<Profile>,
    /// How many records the last poll returned, and when.
    polled: (i64, Millis),
    /// The slowest or the last poison record since that poll, with the time that a slow one takes.
    hitch: Option<(TopicPartition, Offset, Option<Millis>)>,
    fatal_record: Option<(TopicPartition, Offset)>,
    /// The latest, with its start and its end.
    fault: Option<(Fault, Millis, Millis)>,
    /// Why it is out of its group, until it is given partitions again.
    pub(super) ousted: Option<Cause>,
}

impl Witness {
    pub(super) fn see(&mut self, now: Millis, fact: &ClientFact) {
        match fact {
            ClientFact::Started { .. } => *self = Self { is_running: true, ..Self::default() },
            ClientFact::Exited(_) => self.is_running = false,
            ClientFact::Configured(profile) => self.profile = Some(Profile::clone(profile)),
            ClientFact::Polled(records) => {
                (self.polled, self.hitch) = ((records.iter().map(|(_, run)| run.end - run.start).sum(), now), None);
            }
            ClientFact::SlowRecord { partition, offset, work }
                if self.hitch.as_ref().is_none_or(|old| old.2 < Some(*work)) =>
            {
                self.hitch = Some((partition.clone(), *offset, Some(*work)));
            }
            ClientFact::Poisoned { partition, offset, then: OnError::Retry } => {
                self.hitch = Some((partition.clone(), *offset, None));
            }
            ClientFact::Poisoned { partition, offset, then: OnError::Crash } => {
                self.fatal_record = Some((partition.clone(), *offset))
            }
            ClientFact::Struck { fault, lasts } => self.fault = Some((*fault, now, now + lasts)),
            _ => {}
        }
    }

    pub(super) fn has_pool(&self) -> bool {
        self.profile.as_ref().is_some_and(|profile| profile.workers > 0)
    }

    pub(super) fn exit(&self, exit: Exit, client: &Name, now: Millis) -> Cause {
        let cause = |kind| Cause::new(kind, now, Some(client));
        match (exit, &self.ousted) {
            (Exit::Failed(_), Some(ousted)) => ousted.clone(),
            (Exit::Failed(exception), ..) => cause("failed").with("error", exception.0),
            (Exit::Stopped, ..) => cause("stop"),
            (Exit::Crashed, _) => match &self.fatal_record {
                Some((partition, offset)) => cause("poison-crash").with("partition", partition).with("offset", offset),
                None => cause("crash"),
            },
        }
    }

    /// The freeze or isolation that it has suffered from at some time since `since`.
    pub(super) fn fault_since(&self, since: Millis, client: &Name) -> Option<Cause> {
        let (fault, start, end) = self.fault.filter(|(.., end)| *end > since)?;
        let kind = if fault == Fault::Freeze { "freeze" } else { "isolate" };
        let classic = self.profile.as_ref().is_none_or(|profile| profile.classic);
        let session = if classic { "session.timeout.ms" } else { "group.consumer.session.timeout.ms" };
        Some(Cause::new(kind, start, Some(client)).lasting("lasts", end - start).with("session", session))
    }

    /// What keeps it from calling `poll()`, with the arithmetic. The kind begins with `prefix`.
    pub(super) fn busy(&self, prefix: &str, client: &Name, now: Millis) -> Cause {
        let (count, since) = self.polled;
        let (work, limit) =
            self.profile.as_ref().map_or((0, 0), |profile| (profile.work, profile.max_poll_interval_ms));
        let total = if self.has_pool() { 0 } else { count.saturating_mul(work) };
        let cause = |kind| Cause::new(&format!("{prefix}{kind}"), now, Some(client)).lasting("limit", limit);
        match (self.hitch.as_ref().filter(|_| !self.has_pool()), self.fault) {
            (Some((partition, offset, None)), _) => {
                cause("-poison").with("partition", partition).with("offset", offset)
            }
            (Some((partition, offset, Some(slow))), _) if total < now - since => {
                cause("-slow-record").with("partition", partition).with("offset", offset).lasting("work", *slow)
            }
            _ if total >= now - since => cause("").with("count", count).lasting("work", work).lasting("total", total),
            (_, Some((Fault::Freeze, start, end))) if end >= since => cause("-frozen").lasting("lasts", end - start),
            _ if self.has_pool() => cause("-pool"),
            _ => cause("-blocked").with("count", count).lasting("total", total),
        }
    }

    /// Why records that it has processed may be uncommitted, and why committed ones may be unprocessed.
    pub(super) fn exposure(&self) -> (&'static str, &'static str) {
        let Some(profile) = &self.profile else { return ("uncommitted-poll", "ahead") };
        let behind = match profile.commit {
            "auto" | "stored" => "uncommitted-auto",
            "never" => "uncommitted-never",
            "each" | "finished" if self.has_pool() => "uncommitted-pool",
            "each" | "before" => "uncommitted-in-flight",
            _ if profile.library == Library::Librdkafka => "uncommitted-in-flight",
            _ => "uncommitted-poll",
        };
        let ahead = match profile.commit {
            _ if self.has_pool() => "ahead-pool",
            "before" => "ahead-before",
            "auto" if profile.library == Library::Librdkafka => "ahead-stored",
            _ => "ahead",
        };
        (behind, ahead)
    }
}
