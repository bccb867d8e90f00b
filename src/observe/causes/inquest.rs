//! Following the facts, to see which of them cause what. Each is looked into before the ledger takes it in.

use std::collections::BTreeSet;

use super::anomalies::Pass;
use super::{Anomaly, Cause, Stall, Witness};
use crate::config::Library;
use crate::node::{Callback, ClientFact, ClusterFact, Exit, Loss, OnError, Pace, PositionedBy};
use crate::observe::ledger::Books;
use crate::observe::{Audience, Ledger};
use crate::protocol::*;

impl Ledger {
    /// By the time of their causes.
    pub fn anomalies(&self, audience: &Audience) -> Vec<Anomaly> {
        self.books(audience)
            .map(|books| books.findings.anomalies.list(&books.delivery, &self.writes))
            .unwrap_or_default()
    }

    /// Oldest first.
    pub fn stalls(&self, audience: &Audience, now: Millis) -> Vec<Stall> {
        self.books(audience)
            .map(|books| books.findings.stalls.list(self.waiting_for(books, now), now))
            .unwrap_or_default()
    }

    /// Why the record was repeated or is skipped, if it was or is.
    pub fn cause_of(&self, audience: &Audience, partition: &TopicPartition, offset: Offset) -> Option<Cause> {
        let books = self.books(audience)?;
        let (reading, anomalies) = (books.delivery.partitions.get(partition)?, &books.findings.anomalies);
        let skipped = offset < reading.resumes_at() && !reading.done.contains(offset);
        anomalies.why_repeated(partition, offset).or_else(|| skipped.then(|| anomalies.why_skipped(partition, offset)))
    }

    pub(in crate::observe) fn look_into_cluster(&mut self, now: Millis, fact: &ClusterFact) {
        match fact {
            ClusterFact::Group { group, fact } => self.look_into_group(now, group, fact),
            ClusterFact::TopicCreated { topic, .. } if now > 0 => _ = self.created.insert(topic.clone(), now),
            ClusterFact::PartitionsAdded { topic, added } => {
                let added: Vec<_> = added.clone().map(|index| TopicPartition::new(topic, index)).collect();
                for (group, books) in &mut self.groups {
                    let audience = Some(Audience::Group(group.clone()));
                    let mut members =
                        self.clients.values().filter(|tally| tally.audience == audience && tally.witness.is_running);
                    if let Some(member) = members.next().filter(|_| books.topics.contains(topic)) {
                        books.findings.stalls.begin(
                            &added,
                            unnoticed("new-partitions", topic, &member.witness, now),
                            now,
                        );
                    }
                }
            }
            ClusterFact::LogStart { partition, offset } => {
                let cause = Cause::new("retention", now, None).with("topic", &partition.topic);
                let start = self.writes.get(partition).map_or(0, |writes| writes.log_start);
                for Books { findings, delivery, .. } in self.all_books() {
                    let unread =
                        delivery.partitions.get(partition).map(|reading| reading.resumes_at().max(start)..*offset);
                    unread.into_iter().for_each(|unread| findings.anomalies.outrun(partition, unread, &cause));
                }
            }
            ClusterFact::TopicDeleted(topic) => {
                let cause = Cause::new("topic-replaced", now, None).with("topic", topic);
                for Books { findings, delivery, .. } in self.all_books() {
                    for (partition, reading) in delivery.partitions.iter().filter(|(it, _)| it.topic == *topic) {
                        findings.anomalies.replace(partition, reading.done.end(), &cause);
                    }
                    findings.stalls.end(|partition, _| partition.topic == *topic, None, now);
                }
            }
            ClusterFact::Truncated { partition, lost, why } => {
                let kind = if *why == Loss::Damage { "truncated" } else { "offsets-reused" };
                let cause = Cause::new(kind, now, None).with("partition", partition);
                self.all_books().for_each(|books| books.findings.anomalies.truncate(partition, lost.clone(), &cause));
            }
            ClusterFact::Rebooted => {
                let cause = Cause::new("reboot", now, None);
                self.clients.values_mut().for_each(|tally| tally.witness = Witness::default());
                for Books { findings, delivery, ownership, .. } in self.all_books() {
                    findings.anomalies.end(delivery, |_, _| true, &cause, false);
                    findings.stalls.begin(ownership.owned(), cause.clone().then("await-start"), now);
                    (findings.pace, findings.awaited, findings.silent) = Default::default();
                }
            }
            _ => {}
        }
    }

    pub(in crate::observe) fn look_into_client(&mut self, now: Millis, client: &Name, fact: &ClientFact) {
        use ClientFact::*;
        if matches!(
            fact,
            Sent(_) | ProduceSent { .. } | Acked { .. } | FetchSent { .. } | FetchAnswered { .. } | HeartbeatSent
        ) {
            return;
        }
        let tally = self.clients.entry(client.clone()).or_default();
        let review = tally.witness.see(now, fact);
        let audience = match fact {
            SelfAssigned { group, .. } => Audience::of(client, group.as_ref()),
            _ => match tally.audience.clone() {
                Some(audience) => audience,
                None => return,
            },
        };
        let member_id = tally
            .member_id
            .clone()
            .filter(|member_id| !matches!(fact, Processed(_) | Polled(_)) && self.members.contains_key(member_id));
        if let (Audience::Group(group), Some(member_id), JoinSent | Joined { .. }) = (&audience, &member_id, fact) {
            // A classic member's part is to join. The other kind's is to reach the new epoch.
            let paced = self
                .groups
                .get(group)
                .is_some_and(|books| matches!(books.findings.pace, Some(Pace::Heartbeats { .. })));
            if paced != matches!(fact, JoinSent) {
                self.heard_from(group, member_id, now);
            }
        }
        let rival =
            if let Positioned { partition, .. } = fact { self.rival(&audience, partition, client, now) } else { None };
        let Self { clients, groups, loners, created, writes, .. } = self;
        let books = match &audience {
            Audience::Group(group) => groups.entry(group.clone()).or_default(),
            Audience::Loner(client) => loners.entry(client.clone()).or_default(),
        };
        if let Processed(records) = fact {
            let reading = books.delivery.reading(&records.partition);
            let producer =
                || clients.iter().find(|(_, tally)| tally.processes.contains(&records.batch.identity.origin));
            let sent_at = records.batch.max_timestamp() - timestamp(0);
            let is_copy =
                || writes.get(&records.partition).is_some_and(|it| it.copies.count(records.offsets.clone()) > 0);
            let copied = || match is_copy() {
                true => Cause::new("producer-retry", sent_at, producer().map(|(producer, _)| producer)),
                false => Cause::new("records-returned", now, None).with("partition", &records.partition),
            };
            books.findings.anomalies.processed(reading, records, copied);
        }
        let Some(tally) = clients.get_mut(client) else { return };
        if let Subscribed { topics, .. } = fact {
            // Only now is it known that the pattern matches, so the stall is dated back.
            let new = topics
                .iter()
                .filter(|topic| !books.topics.contains(*topic))
                .filter_map(|topic| created.get_key_value(topic));
            for (topic, at) in new.filter(|(_, at)| **at > tally.witness.started) {
                let partitions = writes.keys().filter(|partition| partition.topic == *topic);
                books.findings.stalls.begin(partitions, unnoticed("new-topic", topic, &tally.witness, *at), *at);
            }
        }
        let mut inquest =
            Inquest { now, client, member_id, closing: tally.closing, witness: &mut tally.witness, books };
        inquest.look_into(fact, rival);
        if review && inquest.witness.ousted.is_none() {
            inquest.review_stalls();
        }
    }

    /// Why somebody else is reading the partition too.
    fn rival(&self, audience: &Audience, partition: &TopicPartition, client: &Name, now: Millis) -> Option<Cause> {
        let other = self.books(audience)?.findings.anomalies.rival(partition, client)?;
        let ousted = self.tally(other)?.witness.ousted.clone().map(|cause| cause.then("commit-refused"));
        Some(ousted.unwrap_or_else(|| Cause::new("two-readers", now, Some(client)).with("other", other)))
    }
}

/// Partitions that the group has yet to see in its metadata.
fn unnoticed(kind: &str, topic: &Name, member: &Witness, at: Millis) -> Cause {
    let java = member.profile.as_ref().is_none_or(|profile| profile.library == Library::Java);
    let refresh = if java { "metadata.max.age.ms" } else { "topic.metadata.refresh.interval.ms" };
    let age = member.profile.as_ref().map_or(0, |profile| profile.metadata_max_age_ms);
    Cause::new(kind, at, None).with("topic", topic).with("refresh", refresh).lasting("age", age)
}

/// One fact of one consumer's, and the books that it goes into.
struct Inquest<'a> {
    now: Millis,
    client: &'a Name,
    member_id: Option<Name>,
    closing: bool,
    witness: &'a mut Witness,
    books: &'a mut Books,
}

impl Inquest<'_> {
    fn cause(&self, kind: &str) -> Cause {
        Cause::new(kind, self.now, Some(self.client))
    }

    fn look_into(&mut self, fact: &ClientFact, rival: Option<Cause>) {
        use ClientFact::*;
        let client = self.client;
        match fact {
            Positioned { partition, offset, by } => self.positioned(partition, *offset, *by, rival),
            Polled(records) => records
                .iter()
                .for_each(|(partition, run)| self.books.findings.anomalies.handed_out(partition, client, run.end)),
            Poisoned { partition, offset, then: then @ (OnError::Skip | OnError::DeadLetter) } => {
                let cause = self.cause(&format!("poison-{}", then.name())).about(&(partition.clone(), *offset));
                self.books.findings.anomalies.drop_records(partition, *offset..offset + 1, &cause);
            }
            Dropped(partition, offsets) => {
                let cause = self.cause("push-overflow");
                self.books.findings.anomalies.drop_records(partition, offsets.clone(), &cause);
            }
            PollTimedOut { .. } => {
                let cause = self.witness.busy("poll-timeout", client, self.now);
                let stall = self.awaiting(cause.clone(), true);
                let owned = self.books.ownership.owned_by(client).cloned().collect();
                self.books.findings.stalls.replace(&owned, Some(stall), self.now);
                self.fall_silent(&cause);
                self.witness.ousted.get_or_insert(cause);
            }
            GivenMemberId(member_id) => _ = self.books.findings.silent.remove(member_id),
            SelfAssigned { partitions, .. } | Listener(Callback::Assigned, partitions) => {
                self.witness.ousted = None;
                let last = self.books.ownership.rebalances.back();
                let wait = last.and_then(|last| Some((last.wait.as_ref()?, last.ended_ms.unwrap_or(self.now))));
                self.books.findings.stalls.end(
                    |partition, _| partitions.binary_search(partition).is_ok(),
                    wait,
                    self.now,
                );
            }
            Listener(callback, partitions) => self.let_go(*callback, partitions),
            Failing(_) => self.fall_silent(&self.witness.why_closing(client, self.now)),
            Exited(exit) => self.exited(*exit),
            _ => {}
        }
    }

    fn positioned(&mut self, partition: &TopicPartition, offset: Offset, by: PositionedBy, rival: Option<Cause>) {
        let Some(profile) = &self.witness.profile else { return };
        let cause = self.cause(match by {
            PositionedBy::Committed | PositionedBy::Reset | PositionedBy::Stored => "no-committed-offset",
            PositionedBy::Abort => "transaction-aborted",
            PositionedBy::OutOfRange => "out-of-range",
            PositionedBy::Truncation => "log-truncated",
            PositionedBy::Seek | PositionedBy::SeekToTime => "seek",
            PositionedBy::Redelivery => "redelivery",
        });
        let cause = cause.with("reset", &profile.auto_offset_reset);
        let (reading, anomalies) = (&*self.books.delivery.reading(partition), &mut self.books.findings.anomalies);
        if !matches!(by, PositionedBy::Committed | PositionedBy::Stored) {
            let from = reading.cursors.get(self.client).copied().unwrap_or(Offset::MAX).min(reading.resumes_at());
            anomalies.pass_over((partition, reading), from..offset, &cause);
        }
        let (behind, ahead) = self.witness.exposure();
        let commit_interval = profile.auto_commit_interval_ms;
        let pass = Pass { offsets: offset..offset, behind: behind.into(), ahead: ahead.into(), commit_interval };
        let resumes = matches!(by, PositionedBy::Committed | PositionedBy::Reset | PositionedBy::Stored);
        let chosen = (!resumes).then_some(cause);
        anomalies.begin((partition, reading), self.client, pass, chosen, rival);
    }

    fn let_go(&mut self, callback: Callback, partitions: &[TopicPartition]) {
        let refused = self.witness.ousted.is_some() || callback == Callback::Lost;
        let paced = matches!(self.books.findings.pace, Some(Pace::Heartbeats { .. }));
        let eager = !paced && self.books.ownership.gives_up_all(self.client, partitions.len());
        let cause = match &self.witness.ousted {
            Some(ousted) => ousted.clone(),
            None if self.closing => self.witness.why_closing(self.client, self.now),
            None if refused => self.witness.fault_since(self.now - 1, self.client).unwrap_or(self.cause("lost")),
            None => self.cause(if eager { "rebalance" } else { "rebalance-moves" }),
        };
        let (client, stall) =
            (self.client, if self.closing { self.awaiting(cause.clone(), true) } else { cause.clone() });
        let Books { findings, delivery, ownership, .. } = self.books;
        let which = |partition: &TopicPartition| partitions.binary_search(partition).is_ok();
        findings.anomalies.end(delivery, |partition, reader| reader == client && which(partition), &cause, refused);
        self.witness.held.retain(|partition| !which(partition));
        let owned = ownership.owned_by(client).filter(|partition| which(partition)).cloned().collect();
        findings.stalls.replace(&owned, Some(stall), self.now);
    }

    fn exited(&mut self, exit: Exit) {
        let (client, cause) = (self.client, self.witness.exit(exit, self.client, self.now));
        let (holdings, stall) = (self.holdings(), self.awaiting(cause.clone(), exit != Exit::Crashed));
        self.books.findings.stalls.replace(&holdings, Some(stall), self.now);
        self.fall_silent(&cause);
        let Books { findings, delivery, .. } = self.books;
        findings.anomalies.end(delivery, |_, reader| reader == client, &cause, false);
        let (_, ahead) = self.witness.exposure();
        // A pool may still hold records of partitions that it gave up long ago.
        for (partition, reading) in &delivery.partitions {
            if let Some(oldest) = reading.pooled.get(client) {
                let end = reading.committed.unwrap_or(0);
                findings.anomalies.pass_over((partition, reading), *oldest..end, &cause.clone().then(ahead));
            }
        }
    }

    /// Adds what its partitions wait for, now that it is gone. `told` says whether it could tell the coordinator.
    fn awaiting(&self, cause: Cause, told: bool) -> Cause {
        let Some(profile) = &self.witness.profile else { return cause };
        let (setting, brokers) = self.books.session(profile.classic);
        let then = match (profile.subscribes, profile.is_static) {
            (false, _) => "await-start",
            (true, true) if !told && !profile.classic => "await-unreleased",
            (true, true) => "await-static",
            (true, false) if !told && !profile.classic => "await-session-consumer",
            (true, false) if !told => "await-session",
            (true, false) => "await-member",
        };
        cause.then(then).with("session", setting).lasting("timeout", brokers.unwrap_or(profile.session_timeout_ms))
    }

    fn fall_silent(&mut self, cause: &Cause) {
        if let Some(member_id) = self.member_id.clone() {
            self.books.findings.silent.entry(member_id).or_insert_with(|| cause.clone());
        }
    }

    /// What it owns, and what it would own but for a freeze.
    fn holdings(&self) -> BTreeSet<TopicPartition> {
        let Books { ownership, findings, .. } = &*self.books;
        ownership.owned_by(self.client).chain(findings.stalls.hindered(self.client)).cloned().collect()
    }

    /// Gives each of its partitions the stall that goes with its present hindrance, or none.
    fn review_stalls(&mut self) {
        let mut groups: Vec<(Option<Cause>, BTreeSet<_>)> = Vec::new();
        for partition in self.holdings() {
            let hindrance = self.witness.hindrance(&partition, self.client, self.now);
            match groups.iter_mut().find(|(cause, _)| *cause == hindrance) {
                Some((_, partitions)) => _ = partitions.insert(partition),
                None => groups.push((hindrance, BTreeSet::from([partition]))),
            }
        }
        groups
            .into_iter()
            .for_each(|(cause, partitions)| self.books.findings.stalls.replace(&partitions, cause, self.now));
    }
}
