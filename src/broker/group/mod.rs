//! The group coordinator. A group lives on the leader of its partition of `__consumer_offsets`.
//!
//! A group's handlers touch no log and no connection: they return [`Output`]s. A write's completion
//! runs once the high watermark has passed it, and the whole state can be rebuilt by reading the log.

mod classic;
mod consumer;
mod describe;
mod expiry;
mod loading;
mod migration;
mod offsets;
pub mod records;
mod state;

use std::collections::BTreeMap;
use std::rc::Rc;

use classic::ClassicGroup;
pub use describe::{GroupDescription, MemberDescription};
use records::GroupRecord;
use state::{Group, Members};

use super::partition::Waiter;
use super::{Broker, Chore};
use crate::config::BrokerConfig;
use crate::log::ChunkStore;
use crate::node::{ClusterFact, Connection, Cx, GroupFact, Peer, Rng, Timers, TopicImage, earliest};
use crate::protocol::*;

#[derive(Clone, Debug, Default)]
pub(super) struct GroupCoordinator {
    groups: BTreeMap<Name, Group>,
    /// Each group's next timer.
    timers: Timers<Name>,
}

impl GroupCoordinator {
    pub fn deadline(&self) -> Option<Millis> {
        self.timers.deadline()
    }
}

/// Where a request comes from.
pub struct Caller {
    pub connection: Connection,
    pub instance_id: Option<Name>,
}

/// What a group's handler may use.
pub struct GroupCx<'a> {
    now: Millis,
    rng: &'a mut Rng,
    config: &'a BrokerConfig,
    topics: &'a BTreeMap<Name, Rc<TopicImage>>,
    out: Vec<Output>,
}

enum Output {
    Reply(Connection, Response),
    /// With no records it only waits for earlier writes.
    Write(Vec<GroupRecord>, Completion),
    WriteInTransaction(ProducerEpoch, Vec<GroupRecord>, Connection),
    Note(GroupFact),
}

impl GroupCx<'_> {
    fn reply(&mut self, connection: Connection, response: Result<Response, ErrorCode>) {
        self.out.push(Output::Reply(connection, response.unwrap_or_else(Response::Error)));
    }

    fn write(&mut self, records: Vec<GroupRecord>, then: Completion) {
        self.out.push(Output::Write(records, then));
    }

    fn note_issued(&mut self, member_id: &Name, caller: &Caller) {
        if let Peer::Process(process) = caller.connection.peer {
            self.note(GroupFact::IdIssued { member_id: member_id.clone(), process });
        }
    }

    fn note(&mut self, fact: GroupFact) {
        self.out.push(Output::Note(fact));
    }
}

/// What is left to do once a write is replicated.
#[derive(Clone, Debug)]
pub enum Completion {
    Nothing,
    Reply(Connection, Response),
    Sync {
        generation: i32,
        assignments: Vec<(Name, Vec<TopicPartition>)>,
    },
    /// Without a connection if its caller has been told that it timed out.
    OffsetCommit(Option<Connection>, Offsets),
    TxnOffsetCommit(Connection),
    /// With whether the offsets must be stable.
    OffsetFetch(Connection, Vec<TopicPartition>, bool),
}

impl Completion {
    /// Who waits for it, unless the group knows that.
    pub fn caller(&self) -> Option<Connection> {
        match self {
            Self::Reply(connection, _) | Self::OffsetFetch(connection, ..) | Self::TxnOffsetCommit(connection) => {
                Some(*connection)
            }
            Self::OffsetCommit(connection, _) => *connection,
            Self::Nothing | Self::Sync { .. } => None,
        }
    }
}

impl Broker {
    pub(super) fn serve_group(
        &mut self,
        caller: Caller,
        group: Name,
        request: GroupRequest,
        cx: &mut Cx,
        store: &mut ChunkStore,
    ) {
        let (partition, _) = self.image.coordinator_of(&group);
        if !self.leads(&partition) {
            return self.respond(caller.connection, Response::Error(ErrorCode::NotCoordinator), cx);
        } else if self.loading.contains(&partition) {
            return self.respond(caller.connection, Response::Error(ErrorCode::CoordinatorLoadInProgress), cx);
        }
        self.with_group(group, cx, store, |group, cx| {
            if let Err(error) = group.serve(&caller, request, cx) {
                cx.reply(caller.connection, Err(error));
            }
        });
    }

    pub(super) fn expire_group_timers(&mut self, cx: &mut Cx, store: &mut ChunkStore) {
        while let Some(group) = self.coordinator.timers.pop_due(cx.now) {
            self.with_group(group, cx, store, Group::expire_timers);
        }
    }

    pub(super) fn complete_group_write(
        &mut self,
        group: Name,
        completion: Completion,
        written: Result<(), ErrorCode>,
        cx: &mut Cx,
        store: &mut ChunkStore,
    ) {
        self.with_group(group, cx, store, |group, cx| group.complete(completion, written, cx));
    }

    /// Runs a handler on a group and carries out what it asked for.
    fn with_group(
        &mut self,
        name: Name,
        cx: &mut Cx,
        store: &mut ChunkStore,
        handler: impl FnOnce(&mut Group, &mut GroupCx),
    ) {
        let known = self.coordinator.groups.contains_key(&name);
        let group = self.coordinator.groups.entry(name.clone()).or_default();
        let mut group_cx =
            GroupCx { now: cx.now, rng: cx.rng, config: &self.config, topics: &self.image.topics, out: Vec::new() };
        handler(group, &mut group_cx);
        let describes = |output: &Output| matches!(output, Output::Write(records, _) if records.iter().any(|it| matches!(it, GroupRecord::Metadata(_))));
        if group_cx.out.iter().any(describes) {
            group.described_at = timestamp(cx.now);
        }
        match group.deadline() {
            Some(at) => {
                // A first join stores the group, still empty. Its answer does not wait for that.
                if !known && matches!(group.members, Members::Classic(_)) {
                    let empty = ClassicGroup::default().metadata(&[], group_cx.now);
                    group_cx.out.insert(0, Output::Write(vec![empty], Completion::Nothing));
                }
                self.coordinator.timers.set(name.clone(), at);
            }
            // Only a join or a commit brings a group into being; a lookup or a refused request does not.
            None if !known && group.offsets.is_empty() => _ = self.coordinator.groups.remove(&name),
            None => self.coordinator.timers.cancel(&name),
        }
        for output in group_cx.out {
            match output {
                Output::Reply(connection, response) => self.respond(connection, response, cx),
                Output::Note(fact) => cx.note(ClusterFact::Group { group: name.clone(), fact }),
                Output::Write(records, completion) => self.write(name.clone(), &records, completion, cx, store),
                Output::WriteInTransaction(producer, records, caller) => {
                    self.write_in_transaction(name.clone(), producer, records, caller, cx, store)
                }
            }
        }
    }

    fn write(&mut self, group: Name, records: &[GroupRecord], then: Completion, cx: &mut Cx, store: &mut ChunkStore) {
        let partition = self.image.coordinator_of(&group).0;
        if !records.is_empty() {
            let batch = records::encode(&group, records, timestamp(cx.now));
            if let Err(error) = self.append_as_leader(&partition, batch, cx, store) {
                return self.complete_group_write(group, then, Err(error), cx, store);
            }
        }
        self.await_replication(group, then, cx, store);
    }

    fn write_in_transaction(
        &mut self,
        group: Name,
        producer: ProducerEpoch,
        records: Vec<GroupRecord>,
        caller: Connection,
        cx: &mut Cx,
        store: &mut ChunkStore,
    ) {
        let batch = records::encode(&group, &records, timestamp(cx.now)).stamped(producer.at(0)).transactional();
        if let Err(error) = self.append_as_leader(&self.image.coordinator_of(&group).0, batch, cx, store) {
            return self.respond(caller, Response::Error(error), cx);
        }
        let pending = self.coordinator.groups.entry(group.clone()).or_default().pending.entry(producer.id).or_default();
        for record in records {
            if let GroupRecord::Offset { partition, offset } = record {
                pending.insert(partition, offset);
            }
        }
        self.await_replication(group, Completion::TxnOffsetCommit(caller), cx, store);
    }

    fn await_replication(&mut self, group: Name, then: Completion, cx: &mut Cx, store: &mut ChunkStore) {
        let partition = self.image.coordinator_of(&group).0;
        let end = self.replica(&partition).log.end().offset;
        let until = cx.now + self.config.offsets_commit_timeout_ms;
        self.await_high_watermark(&partition, end, Waiter::Group { group, completion: then, until });
        if self.chores.get(&Chore::GroupWrite(partition.clone())).is_none() {
            self.chores.set(Chore::GroupWrite(partition.clone()), until);
        }
        self.advance_high_watermark(&partition, cx, store);
    }

    /// The records stay in the log, so a commit that has timed out may still take effect.
    pub(super) fn time_out_group_writes(&mut self, partition: &TopicPartition, cx: &mut Cx, store: &mut ChunkStore) {
        let (mut late, mut next) = (Vec::new(), None);
        for (_, waiter) in &mut self.replica(partition).waiting {
            let Waiter::Group { group, completion, until } = waiter else { continue };
            if *until > cx.now {
                next = earliest([next, Some(*until).filter(|until| *until < Millis::MAX)]);
                continue;
            }
            let rest = if let Completion::OffsetCommit(_, offsets) = completion {
                Completion::OffsetCommit(None, offsets.clone())
            } else {
                Completion::Nothing
            };
            late.push((group.clone(), std::mem::replace(completion, rest)));
            *until = Millis::MAX;
        }
        next.into_iter().for_each(|at| self.chores.set(Chore::GroupWrite(partition.clone()), at));
        for (group, completion) in late {
            self.complete_group_write(group, completion, Err(ErrorCode::CoordinatorNotAvailable), cx, store);
        }
    }

    pub fn groups(&self) -> impl Iterator<Item = &Name> {
        self.coordinator.groups.keys()
    }

    pub fn describe_group(&self, group: &str) -> Option<GroupDescription<'_>> {
        self.coordinator.groups.get(group).map(GroupDescription)
    }
}
