//! The group coordinator. A group lives on the leader of its partition of `__consumer_offsets`.
//!
//! A group's handlers touch no log and no connection: they return [`Output`]s. A write's completion
//! runs once the high watermark has passed it, and the whole state can be rebuilt by reading the log.

mod classic;
mod join;
mod liveness;
mod offsets;
pub mod records;
mod sync;

use std::collections::BTreeMap;

use classic::ClassicGroup;
pub use classic::GroupDescription;
use records::GroupRecord;

use super::partition::Waiter;
use super::{Broker, Work};
use crate::config::BrokerConfig;
use crate::log::{ChunkStore, Missing};
use crate::node::{ClusterFact, Connection, Cx, GroupFact, Rng, Timers};
use crate::protocol::*;

const LOAD_BUFFER_BYTES: i64 = 1024 * 1024;

#[derive(Clone, Debug, Default)]
pub(super) struct GroupCoordinator {
    groups: BTreeMap<Name, ClassicGroup>,
    /// Each group's next timer.
    timers: Timers<Name>,
}

impl GroupCoordinator {
    pub fn deadline(&self) -> Option<Millis> {
        self.timers.deadline()
    }
}

/// What a group's handler may use.
struct GroupCx<'a> {
    now: Millis,
    rng: &'a mut Rng,
    config: &'a BrokerConfig,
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

    fn note(&mut self, fact: GroupFact) {
        self.out.push(Output::Note(fact));
    }
}

/// What is left to do once a write is replicated.
#[derive(Clone, Debug)]
pub(super) enum Completion {
    Nothing,
    Sync { generation: i32, assignments: Vec<(Name, Vec<TopicPartition>)> },
    OffsetCommit(Connection, Offsets),
    OffsetFetch(Connection, Vec<TopicPartition>),
}

impl Broker {
    pub(super) fn serve_group(
        &mut self,
        connection: Connection,
        group: Name,
        request: GroupRequest,
        cx: &mut Cx,
        store: &mut ChunkStore,
    ) {
        if self.coordinator_of(&group).1 != self.id {
            return self.respond(connection, Response::Error(ErrorCode::NotCoordinator), cx);
        }
        self.with_group(group, cx, store, |group, cx| {
            let outcome = match request {
                GroupRequest::JoinGroup(request) => group.join(connection, request, cx),
                GroupRequest::SyncGroup { member, assignments } => group.sync(connection, &member, assignments, cx),
                GroupRequest::Heartbeat { member } => group.heartbeat(connection, &member, cx),
                GroupRequest::LeaveGroup { member_id, reason } => group.leave(connection, &member_id, reason, cx),
                GroupRequest::OffsetCommit { member, offsets } => group.commit(connection, &member, offsets, cx),
                GroupRequest::OffsetFetch { partitions } => {
                    // It queues behind commits in flight, so a new owner sees its predecessor's last one.
                    cx.out.push(Output::Write(Vec::new(), Completion::OffsetFetch(connection, partitions)));
                    Ok(())
                }
            };
            if let Err(error) = outcome {
                cx.reply(connection, Err(error));
            }
        });
    }

    pub(super) fn expire_group_timers(&mut self, cx: &mut Cx, store: &mut ChunkStore) {
        while let Some(group) = self.coordinator.timers.pop_due(cx.now) {
            self.with_group(group, cx, store, ClassicGroup::expire_timers);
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
        self.with_group(group, cx, store, |group, cx| match completion {
            Completion::Nothing => {}
            Completion::Sync { generation, assignments } => group.finish_sync(generation, assignments, written, cx),
            Completion::OffsetCommit(connection, offsets) => group.finish_commit(connection, offsets, written, cx),
            Completion::OffsetFetch(connection, partitions) => cx.reply(connection, Ok(group.committed(partitions))),
        });
    }

    /// Runs a handler on a group and carries out what it asked for.
    fn with_group(
        &mut self,
        name: Name,
        cx: &mut Cx,
        store: &mut ChunkStore,
        handler: impl FnOnce(&mut ClassicGroup, &mut GroupCx),
    ) {
        let known = self.coordinator.groups.contains_key(&name);
        let group = self.coordinator.groups.entry(name.clone()).or_default();
        let mut group_cx = GroupCx { now: cx.now, rng: cx.rng, config: &self.config, out: Vec::new() };
        handler(group, &mut group_cx);
        match group.timers.deadline() {
            Some(at) => {
                // A first join stores the group, still empty. Its answer does not wait for that.
                if !known {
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
                self.with_group(group, cx, store, ClassicGroup::finish_loading);
            }
        }
        Ok(())
    }

    pub fn describe_group(&self, group: &str) -> Option<GroupDescription<'_>> {
        self.coordinator.groups.get(group).map(GroupDescription)
    }
}
