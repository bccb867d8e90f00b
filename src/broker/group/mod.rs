//! The group coordinator. A group lives on the leader of its partition of `__consumer_offsets`.
//!
//! A group's handlers touch no log and no connection: they return [`Output`]s. A write's completion
//! runs once the high watermark has passed it, and the whole state can be rebuilt by reading the log.

mod classic;
mod consumer;
mod describe;
mod migration;
mod offsets;
pub mod records;
mod state;

use std::collections::BTreeMap;
use std::rc::Rc;

use classic::ClassicGroup;
pub use describe::GroupDescription;
use records::GroupRecord;
use state::{Group, Members};

use super::partition::Waiter;
use super::{Broker, Work};
use crate::config::BrokerConfig;
use crate::log::{ChunkStore, Missing};
use crate::node::{ClusterFact, Connection, Cx, GroupFact, Peer, Rng, Timers, TopicImage};
use crate::protocol::*;

const LOAD_BUFFER_BYTES: i64 = 1024 * 1024;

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
    Sync { generation: i32, assignments: Vec<(Name, Vec<TopicPartition>)> },
    OffsetCommit(Connection, Offsets),
    OffsetFetch(Connection, Vec<TopicPartition>),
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
        if self.coordinator_of(&group).1 != self.id {
            return self.respond(caller.connection, Response::Error(ErrorCode::NotCoordinator), cx);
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
            GroupCx { now: cx.now, rng: cx.rng, config: &self.config, topics: &self.topics, out: Vec::new() };
        handler(group, &mut group_cx);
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
            }
        }
    }

    fn write(&mut self, group: Name, records: &[GroupRecord], then: Completion, cx: &mut Cx, store: &mut ChunkStore) {
        let partition = self.coordinator_of(&group).0;
        if !records.is_empty() {
            let batch = records::encode(&group, records, timestamp(cx.now));
            if let Err(error) = self.append_as_leader(&partition, batch, cx, store) {
                return self.complete_group_write(group, then, Err(error), cx, store);
            }
        }
        let end = self.replica(&partition).log.end().offset;
        self.await_high_watermark(&partition, end, Waiter::Group(group, then));
        self.advance_high_watermark(&partition, cx, store);
    }

    /// Replays a stretch of the log. Loading takes no simulated time, so no request can overtake it.
    pub(super) fn load_groups(
        &mut self,
        partition: TopicPartition,
        offset: Offset,
        cx: &mut Cx,
        store: &mut ChunkStore,
    ) -> Result<(), Missing> {
        let log = &self.partitions[&partition].log;
        let batches = log.read(log.locate(offset, store)?, log.end().offset, LOAD_BUFFER_BYTES, true, store)?;
        for (group, record) in batches.iter().flat_map(Batch::records).filter_map(records::decode) {
            self.coordinator.groups.entry(group).or_default().replay(record);
        }
        if let Some(last) = batches.last() {
            self.work.push_back(Work::LoadGroups(partition, last.next_offset()));
        } else if offset > 0 {
            let here = |group: &&Name| self.coordinator_of(group).0 == partition;
            for group in self.coordinator.groups.keys().filter(here).cloned().collect::<Vec<_>>() {
                self.with_group(group, cx, store, Group::finish_loading);
            }
        }
        Ok(())
    }

    pub fn describe_group(&self, group: &str) -> Option<GroupDescription<'_>> {
        self.coordinator.groups.get(group).map(GroupDescription)
    }
}
