//! Fetch: answer at once if enough is readable, else hold the request until there is or its wait ends.
//!
//! Fetches are incremental, and only partitions with news are looked at, so idle ones cost nothing.
//! Unlike Kafka a session belongs to its connection, and a response never ends in a partial batch.

use std::collections::{BTreeMap, BTreeSet};

use super::{Broker, Work};
use crate::log::{ChunkStore, Log, Mark, Missing};
use crate::node::{Connection, Cx, Peer};
use crate::protocol::*;

#[derive(Clone, Debug, Default)]
pub(super) struct Session {
    entries: BTreeMap<TopicPartition, Entry>,
    /// The partitions that may have something to report.
    active: BTreeSet<TopicPartition>,
    turns: u64,
    open: Option<OpenFetch>,
}

#[derive(Clone, Debug)]
struct Entry {
    offset: Offset,
    reported_high_watermark: Option<Offset>,
    /// Lowest is read first. A partition that returned records goes to the back, so none starves.
    turn: u64,
}

/// A request that has not been answered yet.
#[derive(Clone, Copy, Debug)]
struct OpenFetch {
    follower: bool,
    deadline: Millis,
    min_bytes: i64,
    max_bytes: i64,
    partition_max_bytes: i64,
    /// A `Work::Fetch` is queued for it.
    queued: bool,
    /// It has been found wanting before.
    held: bool,
}

/// What of a partition a fetch may read.
struct Readable<'a> {
    log: &'a Log,
    start: Mark,
    end: Mark,
}

type Answers = Vec<(TopicPartition, Result<FetchedPartition, ErrorCode>)>;

impl Session {
    pub fn partitions(&self) -> impl Iterator<Item = &TopicPartition> {
        self.entries.keys()
    }
}

impl Broker {
    pub(super) fn fetch(&mut self, connection: Connection, request: FetchRequest, cx: &mut Cx, store: &mut ChunkStore) {
        let session = &mut self.connections.entry(connection).or_default().session;
        for partition in &request.forgotten {
            session.entries.remove(partition);
            session.active.remove(partition);
            if let Some(replica) = self.partitions.get_mut(partition) {
                replica.watchers.remove(&connection);
            }
        }
        for (partition, offset) in &request.partitions {
            session.turns += 1;
            let new = Entry { offset: *offset, reported_high_watermark: None, turn: session.turns };
            session.entries.entry(partition.clone()).or_insert(new).offset = *offset;
            session.active.insert(partition.clone());
            if let Some(replica) = self.partitions.get_mut(partition) {
                replica.watchers.insert(connection);
            }
        }
        session.open = Some(OpenFetch {
            follower: request.replica_id.is_some(),
            deadline: cx.now + request.max_wait_ms,
            min_bytes: request.min_bytes,
            max_bytes: request.max_bytes.min(self.config.fetch_max_bytes),
            partition_max_bytes: request.partition_max_bytes,
            queued: true,
            held: false,
        });
        self.work.push_back(Work::Fetch(connection));

        // A follower's next fetch is its only acknowledgement of the last one.
        let Some(follower) = request.replica_id else { return };
        for (partition, offset) in &request.partitions {
            if self.led(partition).is_ok() {
                self.replica(partition).follower_ends.insert(follower, *offset);
                self.advance_high_watermark(partition, cx, store);
            }
        }
    }

    /// A partition's log end (for followers) or high watermark (for everyone) has moved.
    pub(super) fn wake_fetches(&mut self, partition: &TopicPartition, log_end: bool) {
        for connection in &self.partitions[partition].watchers {
            let follower = matches!(connection.peer, Peer::Broker(_));
            let Some(served) = self.connections.get_mut(connection).filter(|_| follower || !log_end) else { continue };
            served.session.active.insert(partition.clone());
            // A follower hears of a new high watermark only when its fetch returns for another reason.
            if let Some(open) = served.session.open.as_mut().filter(|open| !open.queued && follower == log_end) {
                open.queued = true;
                self.work.push_back(Work::Fetch(*connection));
            }
        }
    }

    pub(super) fn try_fetch(&mut self, connection: Connection, cx: &mut Cx, store: &ChunkStore) -> Result<(), Missing> {
        let Some(session) = self.connections.get(&connection).map(|served| &served.session) else { return Ok(()) };
        let Some(open) = session.open else { return Ok(()) };
        let answers = self.read_if_satisfied(session, open, cx.now, store)?;

        let session = &mut self.connections.entry(connection).or_default().session;
        let Some(mut answers) = answers else {
            session.open = Some(OpenFetch { queued: false, held: true, ..open });
            self.held_fetches.set(connection, open.deadline);
            return Ok(());
        };
        session.open = None;
        answers.retain(|(partition, answer)| {
            let (Ok(fetched), Some(entry)) = (answer, session.entries.get_mut(partition)) else { return true };
            let news = entry.reported_high_watermark.replace(fetched.high_watermark) != Some(fetched.high_watermark);
            if !fetched.batches.is_empty() {
                session.turns += 1;
                entry.turn = session.turns;
            } else if entry.offset >= visible_end(&self.partitions[partition].log, open).offset {
                session.active.remove(partition);
            }
            news || !fetched.batches.is_empty()
        });
        self.held_fetches.cancel(&connection);
        self.respond(connection, Response::Fetch(answers), cx);
        Ok(())
    }

    fn read_if_satisfied(
        &self,
        session: &Session,
        open: OpenFetch,
        now: Millis,
        store: &ChunkStore,
    ) -> Result<Option<Answers>, Missing> {
        let mut satisfied = now >= open.deadline || session.entries.is_empty();
        let (mut available, mut over_limit) = (0, false);
        let mut candidates = Vec::with_capacity(session.active.len());
        for partition in &session.active {
            let entry = &session.entries[partition];
            let readable = match self.led(partition).map(|replica| &replica.log) {
                Ok(log) if (log.start_offset()..=log.end().offset).contains(&entry.offset) => {
                    Ok(Readable { log, start: log.locate(entry.offset, store)?, end: visible_end(log, open) })
                }
                Ok(_) => Err(ErrorCode::OffsetOutOfRange),
                Err(error) => Err(error),
            };
            match &readable {
                Ok(Readable { start, end, .. }) if start.offset >= end.offset => {}
                Ok(Readable { start, end, .. }) if start.segment == end.segment => {
                    available += (end.position - start.position).min(open.partition_max_bytes);
                    over_limit |= end.position - start.position > open.partition_max_bytes;
                }
                // Waiting cannot mend an error, nor add to a segment that has rolled.
                _ => satisfied = true,
            }
            candidates.push((entry.turn, partition, readable));
        }
        satisfied |= available >= open.min_bytes;
        // On arrival Kafka counts the bytes it reads, and a first batch may be larger than its partition's limit.
        if !satisfied && (open.held || !over_limit) {
            return Ok(None);
        }

        candidates.sort_by_key(|(turn, ..)| *turn);
        let mut returned = 0;
        let mut answers = Vec::with_capacity(candidates.len());
        for (_, partition, readable) in candidates {
            let answer = match readable {
                Ok(Readable { log, start, end }) => {
                    let limit = open.partition_max_bytes.min(open.max_bytes - returned);
                    let batches = log.read(start, end.offset, limit, returned == 0, store)?;
                    returned += batches.iter().map(Batch::size).sum::<i64>();
                    Ok(FetchedPartition { high_watermark: log.high_watermark().offset, batches })
                }
                Err(error) => Err(error),
            };
            answers.push((partition.clone(), answer));
        }
        Ok((satisfied || returned >= open.min_bytes).then_some(answers))
    }

    /// When this broker will give up waiting on the fetch that it holds for `peer`.
    pub fn holds_fetch_until(&self, peer: Peer) -> Option<Millis> {
        let connection = |serial| Connection { peer, broker: self.id, serial };
        self.connections.range(connection(0)..=connection(u32::MAX)).find_map(|(held, _)| self.held_fetches.get(held))
    }
}

fn visible_end(log: &Log, open: OpenFetch) -> Mark {
    if open.follower { log.end() } else { log.high_watermark() }
}
