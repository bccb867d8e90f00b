//! A broker: the partitions it holds, the requests it serves, and the groups it coordinates.
//!
//! An input never reads the log; it queues [`Work`], which the world runs as steps of their own. A
//! piece of work does all its reading before it changes anything, so it can be retried after [`Missing`].

mod connection;
mod fetch;
mod follower;
mod group;
mod list_offsets;
mod metadata;
mod partition;
mod produce;
mod producer_state;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use connection::Served;
use follower::Fetcher;
pub use group::GroupDescription;
pub use group::records;
use group::{Caller, GroupCoordinator};
use partition::Partition;

use crate::config::BrokerConfig;
use crate::log::{ChunkStore, Log, Missing};
use crate::node::{Connection, Cx, Input, Timers, TopicImage, earliest};
use crate::protocol::*;

/// How many producer ids a broker can issue in one life.
const PRODUCER_ID_BLOCK: i64 = 1_000_000;

#[derive(Clone, Debug)]
pub struct Broker {
    id: BrokerId,
    config: BrokerConfig,
    topics: BTreeMap<Name, Rc<TopicImage>>,
    partitions: BTreeMap<TopicPartition, Partition>,
    connections: BTreeMap<Connection, Served>,
    /// When each held fetch must be answered.
    held_fetches: Timers<Connection>,
    /// This broker as a follower, by leader.
    fetchers: BTreeMap<BrokerId, Fetcher>,
    coordinator: GroupCoordinator,
    next_producer_id: i64,
    work: VecDeque<Work>,
}

#[derive(Clone, Debug)]
enum Work {
    /// Serve the connection's next request.
    Request(Connection),
    /// Answer the connection's fetch, or go on holding it.
    Fetch(Connection),
    ListOffsets(Connection, Rc<[(TopicPartition, OffsetSpec)]>),
    /// Replay a partition of `__consumer_offsets` from this offset.
    LoadGroups(TopicPartition, Offset),
}

impl Broker {
    /// No two brokers, and no two lives of one, may have the same `producer_id_block`.
    pub fn new(id: BrokerId, config: BrokerConfig, producer_id_block: i64) -> Self {
        Self {
            id,
            config,
            topics: BTreeMap::new(),
            partitions: BTreeMap::new(),
            connections: BTreeMap::new(),
            held_fetches: Timers::default(),
            fetchers: BTreeMap::new(),
            coordinator: GroupCoordinator::default(),
            next_producer_id: producer_id_block * PRODUCER_ID_BLOCK,
            work: VecDeque::new(),
        }
    }

    pub fn reconfigure(&mut self, config: BrokerConfig) {
        self.config = config;
    }

    pub fn handle(&mut self, input: Input, cx: &mut Cx, store: &mut ChunkStore) {
        match input {
            Input::Request(connection, request) => self.receive(connection, request),
            Input::Response(connection, response) => self.replicate(connection.broker, response, cx, store),
            Input::Closed(connection) => self.forget(connection),
            Input::Metadata(topic) => {
                self.apply_metadata(topic, |_| Log::default());
                self.follow(cx);
            }
            Input::Wake => {
                while let Some(connection) = self.held_fetches.pop_due(cx.now) {
                    self.work.push_back(Work::Fetch(connection));
                }
                self.expire_group_timers(cx, store);
            }
        }
    }

    pub fn deadline(&self) -> Option<Millis> {
        earliest([self.held_fetches.deadline(), self.coordinator.deadline()])
    }

    pub fn has_work(&self) -> bool {
        !self.work.is_empty()
    }

    /// Does the next piece of work.
    pub fn work(&mut self, cx: &mut Cx, store: &mut ChunkStore) -> Result<(), Missing> {
        let Some(work) = self.work.front().cloned() else { return Ok(()) };
        match work {
            Work::Request(connection) => self.serve_next(connection, cx, store),
            Work::Fetch(connection) => self.try_fetch(connection, cx, store)?,
            Work::ListOffsets(connection, wanted) => self.list_offsets(connection, &wanted, cx, store)?,
            Work::LoadGroups(partition, offset) => self.load_groups(partition, offset, cx, store)?,
        }
        self.work.pop_front();
        Ok(())
    }

    fn serve(&mut self, connection: Connection, request: Request, cx: &mut Cx, store: &mut ChunkStore) {
        match request {
            Request::Metadata { topics, all } => self.respond(connection, self.metadata(topics, all), cx),
            Request::InitProducerId => {
                self.respond(connection, Response::InitProducerId { producer_id: self.next_producer_id }, cx);
                self.next_producer_id += 1;
            }
            Request::Produce { acks, batches } => self.produce(connection, acks, batches, cx, store),
            Request::Fetch(request) => self.fetch(connection, request, cx, store),
            Request::ListOffsets(wanted) => self.work.push_back(Work::ListOffsets(connection, wanted.into())),
            Request::FindCoordinator { group } => {
                let coordinator = self.coordinator_of(&group).1;
                self.respond(connection, Response::FindCoordinator { coordinator }, cx);
            }
            Request::Group { group, instance_id, request } => {
                self.serve_group(Caller { connection, instance_id }, group, *request, cx, store)
            }
        }
    }

    /// The partition, if this broker leads it.
    fn led(&self, partition: &TopicPartition) -> Result<&Partition, ErrorCode> {
        match self.partitions.get(partition) {
            Some(replica) if replica.metadata().leader == self.id => Ok(replica),
            _ if self.topics.contains_key(&partition.topic) => Err(ErrorCode::NotLeaderOrFollower),
            _ => Err(ErrorCode::UnknownTopicOrPartition),
        }
    }

    pub fn log(&self, partition: &TopicPartition) -> Option<&Log> {
        self.partitions.get(partition).map(|replica| &replica.log)
    }

    pub fn logs(&self) -> impl Iterator<Item = (&TopicPartition, &Log)> {
        self.partitions.iter().map(|(partition, replica)| (partition, &replica.log))
    }

    /// Writes history straight into a replica, as if it had been replicated long ago.
    pub fn prefill(&mut self, partition: &TopicPartition, batch: Batch, store: &mut ChunkStore) {
        if let Some(replica) = self.partitions.get_mut(partition) {
            let end = batch.next_offset();
            replica.append(batch, store);
            replica.log.raise_high_watermark(end);
        }
    }
}
