//! The audit's books: everything that the report counts. It and all it contains are part of the
//! workspace format, so a field may be added, with a default, but never renamed or removed.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::causes::{Cause, Findings, Witness};
use super::costs::Costs;
use super::delivery::{Audit, Delivery};
use super::ownership::Ownership;
use super::push_bounded;
use super::transactions::Endings;
use super::writes::{Stream, Writes};
use crate::node::{BrokerFact, Callback, ClientFact, ClusterFact, Fault, GroupFact, Obstacle, OnError};
use crate::protocol::*;

const IGNORED_KEPT: usize = 100;
const FORMER_MEMBERS_KEPT: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    pub(super) writes: BTreeMap<TopicPartition, Writes>,
    pub(super) clients: BTreeMap<Name, Tally>,
    pub groups: BTreeMap<Name, Books>,
    /// Consumers without a `group.id`, each audited alone.
    pub(super) loners: BTreeMap<Name, Books>,
    /// Events that found their client not running: when, which client, and the event's `do`.
    pub ignored: Vec<(Millis, Name, String)>,
    /// When `reset_offsets` found which group not empty.
    #[serde(default)]
    pub refused_resets: Vec<(Millis, Name)>,
    /// Events for the cluster that did nothing: when, the event's `do`, its target, and why.
    #[serde(default)]
    pub obstructed: Vec<(Millis, String, Name, Obstacle)>,
    /// When each topic was created, if after time 0.
    #[serde(default)]
    pub(super) created: BTreeMap<Name, Millis>,
    /// Member ids that have been issued and not yet seen to leave.
    #[serde(skip)]
    pub(super) members: BTreeMap<Name, Name>,
    /// The last few that have left. A new coordinator may not have heard of that.
    #[serde(skip)]
    pub(super) former_members: VecDeque<(Name, Name)>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub transactions: BTreeMap<Name, Endings>,
    /// When a broker's process last died.
    #[serde(default)]
    pub(super) last_crash: Millis,
}

/// Whom records are owed to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Audience {
    Group(Name),
    Loner(Name),
}

impl Audience {
    pub fn of(client: &Name, group: Option<&Name>) -> Self {
        group.map_or_else(|| Self::Loner(client.clone()), |group| Self::Group(group.clone()))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Books {
    pub(super) topics: BTreeSet<Name>,
    pub delivery: Delivery,
    pub ownership: Ownership,
    #[serde(default)]
    pub(super) findings: Findings,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub sent: i64,
    pub acked: i64,
    pub failed: i64,
    pub processed: i64,
    pub errors: BTreeMap<String, i64>,
    #[serde(default)]
    pub costs: Costs,
    /// The client's processes, past and present.
    pub(super) processes: BTreeSet<u32>,
    pub audience: Option<Audience>,
    /// The latest that it was given, even by a process that has died since.
    #[serde(skip)]
    pub member_id: Option<Name>,
    #[serde(skip)]
    member_alive: bool,
    #[serde(skip)]
    pub(super) closing: bool,
    /// What it owned when it was frozen, and may find that it still owns.
    #[serde(skip)]
    suspended: Vec<TopicPartition>,
    #[serde(skip)]
    pub(super) witness: Witness,
}

impl Books {
    fn owe(&mut self, partition: &TopicPartition, now: Millis) {
        self.delivery.reading(partition);
        self.ownership.track(partition, now);
    }

    fn release(&mut self, now: Millis, which: impl Fn(&TopicPartition, &Name) -> bool) {
        for (partition, reading) in &mut self.delivery.partitions {
            reading.cursors.retain(|client, _| !which(partition, client));
        }
        self.ownership.release(now, which);
    }
}

impl Ledger {
    pub fn books(&self, audience: &Audience) -> Option<&Books> {
        match audience {
            Audience::Group(group) => self.groups.get(group),
            Audience::Loner(client) => self.loners.get(client),
        }
    }

    pub fn books_of(&self, client: &Name) -> Option<&Books> {
        self.books(self.tally(client)?.audience.as_ref()?)
    }

    pub fn tally(&self, client: &Name) -> Option<&Tally> {
        self.clients.get(client)
    }

    pub fn audit(&self, audience: &Audience) -> Audit {
        self.books(audience).map(|books| books.delivery.audit(&self.writes)).unwrap_or_default()
    }

    /// What a producer has written to a topic, over all its lives.
    pub fn streams<'a>(&'a self, client: &Name, topic: &Name) -> impl Iterator<Item = &'a Stream> + use<'a> {
        let processes = self.tally(client).map(|tally| &tally.processes);
        let partitions = self.writes.range(TopicPartition::new(topic, 0)..TopicPartition::new(topic, i32::MAX));
        let streams = partitions.flat_map(|(_, writes)| &writes.streams);
        streams.filter(move |(origin, _)| processes.is_some_and(|own| own.contains(origin))).map(|(_, stream)| stream)
    }

    /// The client that started a process.
    pub fn client_of_process(&self, process: u32) -> Option<&Name> {
        self.clients.iter().find(|(_, tally)| tally.processes.contains(&process)).map(|(client, _)| client)
    }

    /// The client behind a member id, which is more readable than the id.
    pub fn client_of_member<'a>(&'a self, member_id: &'a Name) -> &'a Name {
        self.members.get(member_id).unwrap_or(member_id)
    }

    /// The process that was given this member id is still running.
    pub fn is_live_member(&self, member_id: &Name) -> bool {
        self.tally(self.client_of_member(member_id))
            .is_some_and(|tally| tally.member_alive && tally.member_id.as_ref() == Some(member_id))
    }

    pub fn high_watermark(&self, partition: &TopicPartition) -> Offset {
        self.writes.get(partition).map_or(0, |writes| writes.high_watermark)
    }

    /// By partition. A consumer without a group never commits, so only its position can say how far behind it is.
    pub fn lags(&self, audience: &Audience) -> impl Iterator<Item = i64> + Clone {
        let commits = matches!(audience, Audience::Group(_));
        let readings = self.books(audience).into_iter().flat_map(|books| &books.delivery.partitions);
        readings.map(move |(partition, reading)| {
            let from = if commits { reading.committed.unwrap_or(0) } else { reading.resumes_at() };
            (self.high_watermark(partition) - from).max(0)
        })
    }

    pub fn is_compacted(&self, partition: &TopicPartition, offset: Offset) -> bool {
        self.writes.get(partition).is_some_and(|writes| writes.compacted.contains(offset))
    }

    /// The parts of `offsets` that are not known to be compacted.
    pub fn uncompacted(&self, partition: &TopicPartition, offsets: Range<Offset>) -> Vec<Range<Offset>> {
        self.writes.get(partition).map(|writes| writes.compacted.gaps(&offsets).collect()).unwrap_or_default()
    }

    /// How far it has been told of the log, where it keeps track.
    pub fn log_end(&self, partition: &TopicPartition) -> Option<Offset> {
        self.writes.get(partition)?.log_end()
    }

    pub(super) fn all_books(&mut self) -> impl Iterator<Item = &mut Books> {
        self.groups.values_mut().chain(self.loners.values_mut())
    }

    pub(super) fn cluster(&mut self, now: Millis, fact: &ClusterFact) {
        match fact {
            ClusterFact::TopicCreated { topic, .. } if is_internal(topic) => {}
            ClusterFact::TopicCreated { topic, partitions } => self.add_partitions(topic, 0..*partitions, now),
            ClusterFact::PartitionsAdded { topic, added } => self.add_partitions(topic, added.clone(), now),
            ClusterFact::Appended { partition, batch } => {
                self.with_writes(partition, |writes| writes.appended(batch, now))
            }
            ClusterFact::Refused { partition, batch } => {
                self.with_writes(partition, |writes| writes.missed(batch, Cause::unanswered(now)));
            }
            ClusterFact::Strayed { partition, batch, broker } => {
                self.with_writes(partition, |writes| writes.missed(batch, Cause::strayed(*broker, now)));
            }
            ClusterFact::Unwritten { partition, batch, why } => {
                self.with_writes(partition, |writes| writes.unwritten(batch, Cause::of_loss(*why, now)));
            }
            ClusterFact::LogStart { partition, offset } => {
                self.with_writes(partition, |writes| writes.log_start = *offset)
            }
            ClusterFact::Compacted { partition, removed } => {
                self.with_writes(partition, |writes| {
                    removed.iter().for_each(|run| writes.compacted.insert(run.clone()))
                });
            }
            ClusterFact::TopicDeleted(topic) => {
                self.writes.retain(|partition, _| partition.topic != *topic);
                for books in self.all_books() {
                    books.delivery.partitions.retain(|partition, _| partition.topic != *topic);
                    books.ownership.forget(topic, now);
                }
            }
            ClusterFact::Ignored(what, target, why) if self.obstructed.len() < IGNORED_KEPT => {
                self.obstructed.push((now, (*what).into(), target.clone(), *why));
            }
            ClusterFact::Broker { fact: BrokerFact::Crashed | BrokerFact::PowerLost, .. } => self.last_crash = now,
            ClusterFact::Transaction { id, fact } => self.transactions.entry(id.clone()).or_default().note(*fact),
            ClusterFact::Ignored(..)
            | ClusterFact::SignInRefused { .. }
            | ClusterFact::Denied { .. }
            | ClusterFact::Metadata(_)
            | ClusterFact::Broker { .. }
            | ClusterFact::LinkStruck { .. } => {}
            ClusterFact::HighWatermark { partition, offset } => {
                // A new leader's starts lower, but what was committed stays so.
                self.with_writes(partition, |writes| writes.high_watermark = writes.high_watermark.max(*offset));
            }
            ClusterFact::Truncated { partition, lost, .. } => {
                self.with_writes(partition, |writes| writes.truncate(lost.start));
                let readings = self.all_books().filter_map(|books| books.delivery.partitions.get_mut(partition));
                readings.for_each(|reading| reading.truncate(lost.clone()));
            }
            ClusterFact::Group { group, fact } => self.group(now, group, fact),
            ClusterFact::Rebooted => {
                self.members.clear();
                self.clients.values_mut().for_each(|tally| tally.suspended.clear());
                self.writes.values_mut().for_each(Writes::settle_all);
                for books in self.all_books() {
                    books.release(now, |_, _| true);
                    books.ownership.rebalance_ended(now);
                    // The coordinators are about to say which commits their logs still hold.
                    for reading in books.delivery.partitions.values_mut() {
                        (reading.committed, reading.pooled) = (None, BTreeMap::new());
                    }
                }
            }
        }
    }

    fn add_partitions(&mut self, topic: &Name, added: std::ops::Range<i32>, now: Millis) {
        for partition in added.map(|index| TopicPartition::new(topic, index)) {
            self.all_books().filter(|books| books.topics.contains(topic)).for_each(|books| books.owe(&partition, now));
            self.writes.insert(partition, Writes::new());
        }
    }

    fn with_writes(&mut self, partition: &TopicPartition, change: impl FnOnce(&mut Writes)) {
        if let Some(writes) = self.writes.get_mut(partition) {
            change(writes);
        }
    }

    fn group(&mut self, now: Millis, group: &Name, fact: &GroupFact) {
        let books = self.groups.entry(group.clone()).or_default();
        match fact {
            // The search for causes opens a rebalance's entry.
            GroupFact::RebalanceStarted { .. } | GroupFact::MemberAdded { .. } | GroupFact::MemberRemoved { .. } => {}
            GroupFact::OffsetsReset(_) | GroupFact::Migrated(_) => {}
            GroupFact::ResetRefused => {
                self.refused_resets.extend((self.refused_resets.len() < IGNORED_KEPT).then(|| (now, group.clone())));
            }
            GroupFact::Replaced { old: member_id, .. } | GroupFact::Evicted { member_id, .. } => {
                let client =
                    self.members.get(member_id).and_then(|client| Some((client, self.clients.get_mut(client)?)));
                if let Some((client, tally)) = client.filter(|(_, tally)| tally.member_id.as_ref() == Some(member_id)) {
                    tally.suspended.clear();
                    books.ownership.release(now, |_, owner| owner == client);
                }
                if matches!(fact, GroupFact::Replaced { .. }) {
                    self.members.remove(member_id);
                }
            }
            GroupFact::IdIssued { member_id, process } => {
                let issued = self.clients.iter_mut().find(|(_, tally)| tally.processes.contains(process));
                if let Some((client, tally)) = issued {
                    let alive = tally.witness.is_running && tally.processes.last() == Some(process);
                    (tally.member_id, tally.member_alive) = (Some(member_id.clone()), alive);
                    self.members.insert(member_id.clone(), client.clone());
                }
            }
            GroupFact::TakenOver { rebalancing: true, .. } => {}
            GroupFact::OffsetsDeleted(partitions) => {
                for partition in partitions {
                    books
                        .delivery
                        .partitions
                        .get_mut(partition)
                        .into_iter()
                        .for_each(|reading| reading.committed = None);
                }
            }
            GroupFact::RebalanceEnded { .. } | GroupFact::TakenOver { .. } => books.ownership.rebalance_ended(now),
            GroupFact::Committed(offsets) | GroupFact::Loaded(offsets) => {
                for (partition, offset) in offsets.iter().filter(|(partition, _)| self.writes.contains_key(partition)) {
                    books.delivery.reading(partition).committed = Some(*offset);
                }
            }
        }
        if let GroupFact::RebalanceStarted { reason, member_id, .. } | GroupFact::MemberRemoved { reason, member_id } = fact
            && reason.is_departure()
            // Under the `consumer` protocol a live member comes back with the same id, perhaps before it has left.
            && !(self.is_live_member(member_id) && self.keeps_member_id(member_id))
            && let Some(former) = self.members.remove_entry(member_id)
        {
            push_bounded(&mut self.former_members, former, FORMER_MEMBERS_KEPT);
        }
    }

    /// Returns how many records the fact says were processed again.
    pub(super) fn client(&mut self, now: Millis, client: &Name, fact: &ClientFact) -> i64 {
        let tally = self.clients.entry(client.clone()).or_default();
        match fact {
            ClientFact::Started { process } => {
                tally.processes.insert(*process);
                tally.closing = false;
            }
            ClientFact::Closing => tally.closing = true,
            ClientFact::Ignored(what) if self.ignored.len() < IGNORED_KEPT => {
                self.ignored.push((now, client.clone(), (*what).into()));
            }
            ClientFact::Error(exception) | ClientFact::Logged(exception) => {
                *tally.errors.entry(exception.0.into()).or_default() += 1;
            }
            ClientFact::Sent(count) => tally.sent += count,
            ClientFact::SendFailed { count, exception } => {
                tally.failed += count;
                *tally.errors.entry(exception.0.into()).or_default() += count;
            }
            ClientFact::Acked { partition, batch, .. } => {
                tally.acked += batch.count();
                self.with_writes(partition, |writes| writes.acked(batch));
            }
            ClientFact::GivenMemberId(member_id) => {
                (tally.member_id, tally.member_alive) = (Some(member_id.clone()), true);
                self.members.insert(member_id.clone(), client.clone());
            }
            _ => return self.consumer(now, client, fact),
        }
        0
    }

    fn consumer(&mut self, now: Millis, client: &Name, fact: &ClientFact) -> i64 {
        let Some(tally) = self.clients.get_mut(client) else { return 0 };
        match fact {
            ClientFact::Subscribed { group, .. } => tally.audience = Some(Audience::Group(group.clone())),
            ClientFact::SelfAssigned { group, .. } => tally.audience = Some(Audience::of(client, group.as_ref())),
            _ => {}
        }
        let books = match &tally.audience {
            Some(Audience::Group(group)) => self.groups.entry(group.clone()).or_default(),
            Some(Audience::Loner(client)) => self.loners.entry(client.clone()).or_default(),
            None => return 0,
        };
        let profile = tally.witness.profile.as_ref();
        tally.costs.note(now, fact, profile.is_some_and(|profile| profile.is_pushed));
        if matches!(fact, ClientFact::Subscribed { .. } | ClientFact::SelfAssigned { .. }) {
            books.delivery.isolate(profile.is_some_and(|profile| profile.read_committed));
        }
        match fact {
            ClientFact::Subscribed { topics, .. } => {
                let new: BTreeSet<_> = topics.iter().filter(|topic| books.topics.insert((*topic).clone())).collect();
                self.writes
                    .keys()
                    .filter(|partition| new.contains(&partition.topic))
                    .for_each(|owed| books.owe(owed, now));
            }
            ClientFact::SelfAssigned { partitions, .. } => {
                partitions.iter().for_each(|partition| books.owe(partition, now));
                books.ownership.assigned(client, partitions, now);
            }
            ClientFact::Listener(Callback::Assigned, partitions) => books.ownership.assigned(client, partitions, now),
            ClientFact::Listener(callback, partitions) => {
                if *callback == Callback::Revoked {
                    books.ownership.revoked(partitions.len() as i64, tally.closing);
                }
                books.release(now, |partition, owner| owner == client && partitions.binary_search(partition).is_ok());
            }
            // It has left the group, but it goes on with the records in its hands.
            ClientFact::PollTimedOut { .. } => books.ownership.release(now, |_, owner| owner == client),
            ClientFact::Exited(_) => {
                (tally.member_alive, tally.suspended) = (false, Vec::new());
                books.delivery.partitions.values_mut().for_each(|reading| _ = reading.pooled.remove(client));
                books.release(now, |_, owner| owner == client);
            }
            ClientFact::Positioned { partition, offset, .. } => {
                books.delivery.reading(partition).positioned(client, *offset)
            }
            ClientFact::Struck { fault: Fault::Freeze, .. } => {
                tally.suspended.extend(books.ownership.owned_by(client).cloned());
                books.ownership.release(now, |_, owner| owner == client);
            }
            ClientFact::Recovered(Fault::Freeze) => {
                books.ownership.assigned(client, &std::mem::take(&mut tally.suspended), now)
            }
            ClientFact::Unfinished(partition, Some(oldest)) => {
                books.delivery.reading(partition).pooled.insert(client.clone(), *oldest);
            }
            ClientFact::Unfinished(partition, None) => _ = books.delivery.reading(partition).pooled.remove(client),
            ClientFact::Poisoned { partition, offset, then: OnError::Skip | OnError::DeadLetter } => {
                books.delivery.reading(partition).advance(client, offset + 1);
            }
            ClientFact::Dropped(partition, offsets) => books.delivery.reading(partition).advance(client, offsets.end),
            ClientFact::Processed(records) => {
                tally.processed += records.count();
                let in_log = self.writes.get(&records.partition).is_some_and(|writes| writes.holds(records));
                return books.delivery.processed(client, records, in_log);
            }
            _ => {}
        }
        0
    }
}
