//! A broker: the partitions it holds, the requests it serves, and the groups and transactions it coordinates.
//!
//! An input never reads the log; it queues [`Work`], which the world runs as steps of their own. A
//! piece of work does all its reading before it changes anything, so it can be retried after [`Missing`].

mod authorization;
mod calls;
mod connection;
mod encoding;
mod fetch;
mod follower;
mod group;
mod housekeeping;
mod isr;
mod lifecycle;
mod list_offsets;
mod loading;
mod metadata;
mod partition;
mod produce;
mod producer_state;
mod sasl;
mod transaction;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use calls::Calls;
use connection::Served;
use follower::Fetcher;
pub use group::records;
use group::{Caller, GroupCoordinator};
pub use group::{GroupDescription, MemberDescription};
use lifecycle::Lifecycle;
pub use lifecycle::Phase;
use partition::Partition;
pub use transaction::TransactionMetadata;
use transaction::Transactions;

use crate::config::BrokerConfig;
use crate::log::{ChunkStore, Log, Missing};
use crate::node::{ClusterImage, Connection, Cx, Input, Peer, Timers, earliest};
use crate::protocol::*;

/// How many producer ids a broker can issue in one life.
const PRODUCER_ID_BLOCK: i64 = 1_000_000;

#[derive(Clone, Debug)]
pub struct Broker {
    id: BrokerId,
    config: BrokerConfig,
    life: Lifecycle,
    /// Its copy of the metadata, which may be behind the controller's.
    image: Rc<ClusterImage>,
    partitions: BTreeMap<TopicPartition, Partition>,
    connections: BTreeMap<Connection, Served>,
    /// Of the users who have signed in by SCRAM.
    credentials: BTreeMap<Name, ScramKeys>,
    /// When each held fetch must be answered.
    held_fetches: Timers<Connection>,
    /// This broker as a follower, by leader.
    fetchers: BTreeMap<BrokerId, Fetcher>,
    /// As a leader: when each follower last fetched, and the partitions that lack one in their ISR or are about to.
    fetched_at: BTreeMap<BrokerId, Millis>,
    under_replicated: BTreeSet<TopicPartition>,
    coordinator: GroupCoordinator,
    transactions: Transactions,
    /// The coordinators' partitions that it is still reading.
    loading: BTreeSet<TopicPartition>,
    calls: Calls,
    chores: Timers<Chore>,
    next_producer_id: i64,
    work: VecDeque<Work>,
}

#[derive(Clone, Debug)]
enum Work {
    /// Serve the connection's next request.
    Request(Connection),
    /// Answer the connection's fetch, or go on holding it.
    Fetch(Connection),
    /// With whether it is for `read_committed`.
    ListOffsets(Connection, Rc<[(TopicPartition, OffsetSpec)]>, bool),
    /// Replay a coordinator's partition from this offset.
    Load(TopicPartition, Offset),
    /// Take the answer to a call that it made of itself.
    EndCall(Connection, Box<Response>),
    /// Cut off what the leader does not have.
    Truncate(TopicPartition, Offset),
    /// Fetch from this leader again.
    Follow(BrokerId),
    Clean(TopicPartition),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Chore {
    Heartbeat,
    GiveUpShutdown,
    ShrinkIsr,
    Retention,
    Cleaner,
    ExpireOffsets,
    /// A fetch from this leader has timed out, or a backoff is over.
    FetchTimeout(BrokerId),
    Refetch(BrokerId),
    /// The oldest write of this partition's groups may have timed out.
    GroupWrite(TopicPartition),
    AbortTimedOut,
    WriteMarkers(Name),
    Enlist(Connection),
    CallTimeout(Connection),
}

impl Broker {
    /// It has no process yet, and nothing on its disk.
    pub fn new(id: BrokerId, config: BrokerConfig, image: Rc<ClusterImage>) -> Self {
        Self {
            id,
            config,
            life: Lifecycle::default(),
            image,
            partitions: BTreeMap::new(),
            connections: BTreeMap::new(),
            credentials: BTreeMap::new(),
            held_fetches: Timers::default(),
            fetchers: BTreeMap::new(),
            fetched_at: BTreeMap::new(),
            under_replicated: BTreeSet::new(),
            coordinator: GroupCoordinator::default(),
            transactions: Transactions::new(),
            loading: BTreeSet::new(),
            calls: Calls::default(),
            chores: Timers::default(),
            next_producer_id: 0,
            work: VecDeque::new(),
        }
    }

    pub fn reconfigure(&mut self, config: BrokerConfig, now: Millis) {
        self.config = config;
        if self.phase().is_serving() {
            self.schedule_housekeeping(now);
        }
    }

    pub fn handle(&mut self, input: Input, cx: &mut Cx, store: &mut ChunkStore) {
        match input {
            Input::FromController(response) => self.hear_controller(response, cx, store),
            Input::Request(connection, request) if !self.phase().is_serving() => self.refuse(connection, request, cx),
            Input::Request(connection, request) => self.receive(connection, request),
            Input::Response(connection, response) if connection.is_call() => {
                self.end_call(connection, response, cx, store)
            }
            Input::Closed(connection) if connection.is_call() && connection.peer == Peer::Broker(self.id) => {
                self.end_call(connection, Response::Error(ErrorCode::NetworkException), cx, store)
            }
            Input::Response(connection, response) => self.replicate(connection, response, cx, store),
            Input::Closed(connection) if connection.peer == Peer::Broker(self.id) => self.lose_leader(connection, cx),
            Input::Closed(connection) => self.forget(connection),
            Input::Wake => {
                while let Some(connection) = self.held_fetches.pop_due(cx.now) {
                    self.work.push_back(Work::Fetch(connection));
                }
                self.expire_group_timers(cx, store);
                while let Some(chore) = self.chores.pop_due(cx.now) {
                    self.do_chore(chore, cx, store);
                }
            }
            Input::ToController(..) => {}
        }
    }

    fn do_chore(&mut self, chore: Chore, cx: &mut Cx, store: &mut ChunkStore) {
        match &chore {
            Chore::Heartbeat => self.heartbeat(cx),
            Chore::GiveUpShutdown => self.exit(cx),
            Chore::ShrinkIsr => self.shrink_isrs(cx),
            Chore::Retention => self.apply_retention(cx, store),
            Chore::Cleaner => self.find_dirty_logs(cx.now),
            Chore::ExpireOffsets => self.expire_offsets(cx, store),
            Chore::FetchTimeout(leader) => self.time_out_fetch(*leader, cx),
            Chore::Refetch(leader) => self.refetch(*leader, cx),
            Chore::GroupWrite(partition) => self.time_out_group_writes(partition, cx, store),
            Chore::AbortTimedOut => self.abort_timed_out_transactions(cx, store),
            Chore::WriteMarkers(id) => self.write_markers(id, cx, store),
            Chore::Enlist(connection) => self.ask_to_enlist(*connection, cx, store),
            Chore::CallTimeout(call) => self.end_call(*call, Response::Error(ErrorCode::RequestTimedOut), cx, store),
        }
        self.repeat(chore, cx.now);
    }

    pub fn deadline(&self) -> Option<Millis> {
        earliest([self.held_fetches.deadline(), self.coordinator.deadline(), self.chores.deadline()])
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
            Work::ListOffsets(connection, wanted, read_committed) => {
                self.list_offsets(connection, &wanted, read_committed, cx, store)?
            }
            Work::Load(partition, offset) => self.load(partition, offset, cx, store)?,
            Work::EndCall(connection, response) => self.end_call(connection, *response, cx, store),
            Work::Truncate(partition, offset) => self.truncate(&partition, offset, cx, store)?,
            Work::Follow(leader) => self.fetch_from_leader(leader, cx),
            Work::Clean(partition) => self.clean(&partition, cx, store)?,
        }
        self.work.pop_front();
        Ok(())
    }

    fn serve(&mut self, connection: Connection, request: Request, cx: &mut Cx, store: &mut ChunkStore) {
        if let Err(error) = self.authorize_request(connection, &request, cx) {
            self.respond(connection, Response::Error(error), cx);
        } else if let Some(request) = self.enlist(connection, request, cx) {
            self.carry_out(connection, request, cx, store);
        }
    }

    fn carry_out(&mut self, connection: Connection, request: Request, cx: &mut Cx, store: &mut ChunkStore) {
        match request {
            Request::ApiVersions => self.respond(connection, Response::Done, cx),
            Request::SaslHandshake(mechanism) => self.agree_on(connection, mechanism, cx),
            Request::SaslAuthenticate(message) => self.authenticate(connection, &message, cx),
            Request::Metadata { topics, all, allow_auto_topic_creation } => {
                let response = self.metadata(connection, topics, all, allow_auto_topic_creation, cx);
                self.respond(connection, response, cx);
            }
            Request::InitProducerId => {
                let producer = ProducerEpoch { id: self.issue_producer_id(), epoch: 0 };
                self.respond(connection, Response::Producer(producer), cx);
            }
            Request::Produce { acks, batches, .. } => self.produce(connection, acks, batches, cx, store),
            Request::Fetch(request) => self.fetch(connection, request, cx, store),
            Request::ListOffsets { wanted, read_committed } => {
                self.work.push_back(Work::ListOffsets(connection, wanted.into(), read_committed))
            }
            Request::FindCoordinator(key) => {
                let coordinator = match key {
                    CoordinatorKey::Group(group) => self.image.coordinator_of(&group).1,
                    CoordinatorKey::Transaction(id) => self.find_transaction_coordinator(&id, cx),
                };
                let response = match coordinator {
                    NO_LEADER => Response::Error(ErrorCode::CoordinatorNotAvailable),
                    coordinator => Response::FindCoordinator { coordinator },
                };
                self.respond(connection, response, cx);
            }
            Request::Group { group, instance_id, request } => {
                self.serve_group(Caller { connection, instance_id }, group, *request, cx, store)
            }
            Request::Transaction { transactional_id, request } => {
                if let Err(error) = self.serve_transaction(connection, transactional_id, request, cx, store) {
                    self.respond(connection, Response::Error(error), cx);
                }
            }
            Request::WriteTxnMarkers { marker, partitions } => {
                self.append_markers(connection, &marker, partitions, cx, store)
            }
        }
    }

    fn issue_producer_id(&mut self) -> i64 {
        self.next_producer_id += 1;
        self.next_producer_id - 1
    }

    /// The partition, if this broker leads it.
    fn led(&self, partition: &TopicPartition) -> Result<&Partition, ErrorCode> {
        match self.partitions.get(partition) {
            Some(replica) if replica.leading.is_some() => Ok(replica),
            _ if self.image.partition(partition).is_some() => Err(ErrorCode::NotLeaderOrFollower),
            _ => Err(ErrorCode::UnknownTopicOrPartition),
        }
    }

    pub fn log(&self, partition: &TopicPartition) -> Option<&Log> {
        self.partitions.get(partition).map(|replica| &replica.log)
    }

    pub fn knows_topic(&self, name: &Name, serial: TopicSerial) -> bool {
        self.image.topics.get(name).is_some_and(|topic| topic.serial == serial)
    }

    /// As far as it knows.
    pub fn leads(&self, partition: &TopicPartition) -> bool {
        self.led(partition).is_ok()
    }

    pub fn logs(&self) -> impl Iterator<Item = (&TopicPartition, &Log)> {
        self.partitions.iter().map(|(partition, replica)| (partition, &replica.log))
    }

    /// Writes history straight into a replica, as if it had been replicated long ago.
    pub fn prefill(&mut self, partition: &TopicPartition, batch: Batch, store: &mut ChunkStore) {
        if let Some(replica) = self.partitions.get_mut(partition) {
            let end = batch.next_offset();
            replica.log.append(batch, &replica.topic.config, store);
            replica.log.raise_high_watermark(end);
        }
    }
}
