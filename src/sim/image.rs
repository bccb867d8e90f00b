//! The saved workspace, and rebooting from it.
//!
//! A workspace is what a cluster would have on disk, with the scenario, the clock, each application's
//! progress and the audit's ledger. It holds nothing of a node's memory, so opening one is a reboot, and
//! the `reboot` event is made of the same two halves: [`World::image`] and `restore`.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::expect::Outcome;
use super::prefill::Prefilling;
use super::{ClientState, ENGINE_VERSION, World};
use crate::app::{Progress, Stores};
use crate::broker::Phase;
use crate::controller::Controller;
use crate::log::{Chunk, ChunkId, ChunkStore, Log, LogImage, Missing, OpenError, Torn};
use crate::node::{ClusterFact, ClusterImage, Loss, Registration, TopicImage};
use crate::observe::{Digest, Ledger, Observer, Recent, Timeline};
use crate::protocol::*;
use crate::scenario::Scenario;

/// Raise it, and add a migration, whenever an older engine could not read what this one writes.
pub const FORMAT_VERSION: u32 = 2;

/// Format 1 had this many blocks of producer ids for each boot.
const BLOCKS_PER_BOOT: i64 = 16;

/// Everything in a workspace but the chunks that it names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    engine: String,
    pub scenario: String,
    now: Millis,
    boots: u32,
    last_process: u32,
    prefilling: VecDeque<Prefilling>,
    topics: BTreeMap<Name, Vec<SavedPartition>>,
    clients: BTreeMap<Name, SavedClient>,
    checked: BTreeMap<usize, Outcome>,
    ledger: Ledger,
    digest: Digest,
    /// Events that the page had yet to add, and adds on opening.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub owed_events: Vec<serde_json::Value>,
    /// How many of the scenario's written events came with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub authored_events: Option<usize>,
    /// The earlier time that the page was showing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rewound_to: Option<Millis>,
    #[serde(default)]
    timeline: Option<Timeline>,
    /// Format 1 lacks it: all its brokers were running.
    #[serde(default)]
    cluster: SavedCluster,
    #[serde(default, skip_serializing_if = "Stores::is_empty")]
    stores: Stores,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct SavedCluster {
    metadata_offset: i64,
    producer_id_blocks: Option<i64>,
    brokers: BTreeMap<BrokerId, SavedBroker>,
    implied_topics: BTreeSet<Name>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct SavedBroker {
    phase: Phase,
    incarnation: u32,
    clean_shutdown: bool,
    restart: bool,
    registration: Registration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedPartition {
    leader: BrokerId,
    leader_epoch: i32,
    replicas: Vec<BrokerId>,
    isr: Vec<BrokerId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    elr: Vec<BrokerId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    last_known_leader: Option<BrokerId>,
    /// Whose log counts and in which epoch it led, if that is not the leader's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    keeper: Option<(BrokerId, i32)>,
    /// The epoch of its last unclean election.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unclean: Option<i32>,
    /// Empty logs are left out.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    logs: BTreeMap<BrokerId, LogImage>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedClient {
    state: ClientState,
    progress: Progress,
}

impl Manifest {
    /// The chunks that opening it reads, and whose they are.
    pub fn catalog_pages(&self) -> impl Iterator<Item = (ChunkId, TopicPartition)> {
        let partitions =
            self.topics.iter().flat_map(|(topic, all)| (0..).map(|index| TopicPartition::new(topic, index)).zip(all));
        partitions.flat_map(|(partition, saved)| {
            saved.logs.values().flat_map(|log| &log.pages).map(move |id| (*id, partition.clone()))
        })
    }
}

impl World {
    /// The workspace as of now, and the chunks that it names which are not in the store. It changes nothing.
    pub fn image(&self) -> (Manifest, Vec<(ChunkId, Chunk)>) {
        let mut tails = Vec::new();
        let mut save_partition = |(partition, metadata): (TopicPartition, &PartitionMetadata)| {
            // A broker that has yet to hear that a topic was deleted still has the old one's log.
            let serial = self.controller.image().topics[&partition.topic].serial;
            let logs = metadata.replicas.iter().filter(|id| self.broker(**id).knows_topic(&partition.topic, serial));
            let logs = logs.filter_map(|id| Some((*id, self.broker(*id).log(&partition)?.image(&mut tails))));
            let logs = logs.filter(|(_, log)| *log != LogImage::default()).collect();
            let PartitionMetadata { leader, leader_epoch, replicas, isr, elr, last_known_leader, .. } =
                metadata.clone();
            let keeper =
                self.lineage.leaders.get(&partition).copied().filter(|keeper| *keeper != (leader, leader_epoch));
            let unclean = self.lineage.unclean.get(&partition).copied();
            SavedPartition { leader, leader_epoch, replicas, isr, elr, last_known_leader, keeper, unclean, logs }
        };
        let topics = self.controller.image().topics.keys();
        let topics =
            topics.map(|name| (name.clone(), self.partitions(name).map(&mut save_partition).collect())).collect();
        let clients = self.clients.iter().map(|client| {
            let closing = client.app().is_some_and(|app| app.is_stopping()) && !client.restart;
            let state = if closing { ClientState::Stopped } else { client.state };
            (client.spec.id().clone(), SavedClient { state, progress: client.progress.clone() })
        });
        let image = self.controller.image();
        let brokers = (1..).zip(&self.brokers).map(|(id, host)| {
            let (phase, (incarnation, clean_shutdown)) = (host.broker.phase(), host.broker.incarnation());
            (
                id,
                SavedBroker {
                    phase,
                    incarnation,
                    clean_shutdown,
                    restart: host.restart,
                    registration: image.brokers[&id],
                },
            )
        });
        let cluster = SavedCluster {
            metadata_offset: image.offset,
            producer_id_blocks: Some(self.producer_id_blocks),
            brokers: brokers.collect(),
            implied_topics: self.implied_topics.clone(),
        };
        let manifest = Manifest {
            format: FORMAT_VERSION,
            engine: ENGINE_VERSION.into(),
            scenario: self.scenario.text().into(),
            now: self.now,
            boots: self.boots,
            last_process: self.last_process,
            prefilling: self.prefilling.clone(),
            topics,
            clients: clients.collect(),
            checked: self.checks.done.clone(),
            ledger: self.observer.ledger.clone(),
            digest: self.observer.digest,
            owed_events: Vec::new(),
            authored_events: None,
            rewound_to: None,
            timeline: Some(self.observer.recent.timeline.clone()),
            cluster,
            stores: self.stores.clone(),
        };
        (manifest, tails)
    }

    /// The `reboot` event.
    pub(super) fn reboot(&mut self, store: &mut ChunkStore) -> Result<(), Missing> {
        let (manifest, tails) = self.image();
        for (_, chunk) in tails {
            store.put(chunk);
        }
        let recent = self.observer.recent.clone();
        *self = match Self::restore(manifest, self.scenario.clone(), self.events_done + 1, recent, &[], store) {
            Ok(world) => world,
            Err(OpenError::Missing(missing)) => return Err(missing),
            Err(OpenError::Damaged(why)) => unreachable!("a fresh image does not open: {why}"),
        };
        Ok(())
    }

    /// Opens a saved workspace. That adds a `reboot` event to its scenario, which thus still tells the whole run.
    /// `store` must be one that no other world has used, also when recovering from a `torn` chunk.
    pub fn open(mut manifest: Manifest, torn: &[Torn], store: &mut ChunkStore) -> Result<Self, OpenError> {
        let saved = Scenario::parse(&manifest.scenario)
            .map_err(|error| OpenError::Damaged(format!("its scenario, {error}")))?;
        if !manifest.prefilling.is_empty() {
            return Self::restore(manifest, Rc::new(saved), 0, Recent::default(), torn, store);
        }
        // A scenario that has reached its size limit must still open, if without the record of it.
        let scenario = saved.with_events(manifest.now, &[json!({ "do": "reboot" })]).unwrap_or(saved);
        let events_done = scenario.events.partition_point(|event| event.at <= manifest.now);
        let timeline = manifest.timeline.take().unwrap_or_else(|| Timeline::starting(manifest.now));
        let recent = Recent { timeline, ..Recent::default() };
        Self::restore(manifest, Rc::new(scenario), events_done, recent, torn, store)
    }

    fn restore(
        manifest: Manifest,
        scenario: Rc<Scenario>,
        events_done: usize,
        recent: Recent,
        torn: &[Torn],
        store: &mut ChunkStore,
    ) -> Result<Self, OpenError> {
        let pages = manifest.catalog_pages().map(|(id, _)| id);
        let missing = store.missing(pages.filter(|id| torn.iter().all(|torn| torn.id != *id)));
        if !missing.0.is_empty() {
            return Err(OpenError::Missing(missing));
        }
        // While history is still being written nothing has run, so there is nothing to reboot.
        let rebooting = manifest.prefilling.is_empty();
        let mut world = Self::at_event(scenario, events_done, manifest.boots + u32::from(rebooting));
        (world.now, world.last_process, world.prefilling) = (manifest.now, manifest.last_process, manifest.prefilling);
        world.stores = manifest.stores;
        world.checks.resume(manifest.checked);
        world.observer = Observer { digest: manifest.digest, ledger: manifest.ledger, recent, ..Observer::default() };
        if rebooting {
            world.observer.cluster(world.now, ClusterFact::Rebooted);
        }

        let (mut logs, cluster) = (BTreeMap::new(), manifest.cluster);
        let saved = |id| cluster.brokers.get(&id).copied().unwrap_or_default();
        let brokers = (1..=world.cluster.brokers).map(|id| (id, saved(id).registration)).collect();
        let mut image = ClusterImage { offset: cluster.metadata_offset, brokers, topics: BTreeMap::new() };
        world.implied_topics = cluster.implied_topics.clone();
        for (serial, (name, saved)) in (1..).zip(manifest.topics) {
            let (partitions, config) =
                (world.restore_topic(&name, saved, &mut logs, torn, store)?, world.topic_config(&name));
            image.topics.insert(name.clone(), Rc::new(TopicImage { name, serial, partitions, config }));
        }
        if !image.topics.contains_key(OFFSETS_TOPIC) || image.topics.values().any(|topic| topic.partitions.is_empty()) {
            return Err(OpenError::Damaged(format!("it has no {OFFSETS_TOPIC}")));
        }
        world.topics.retain(|topic| image.topics.contains_key(&topic.name));
        let implied: Vec<_> =
            cluster.implied_topics.iter().filter(|name| image.topics.contains_key(*name)).cloned().collect();
        let topics = image.topics.len() as TopicSerial;
        world.controller = Controller::new(world.cluster.config.clone(), image, topics, world.now);
        implied.iter().for_each(|name| world.imply_topic(name));
        if rebooting {
            world.producer_id_blocks = cluster.producer_id_blocks.unwrap_or(i64::from(world.boots) * BLOCKS_PER_BOOT);
        }
        let standing = |id| (saved(id).phase, saved(id).incarnation, saved(id).clean_shutdown);
        world.boot(standing, |broker, partition| logs.remove(&(broker, partition.clone())).unwrap_or_default());
        (1..).zip(&mut world.brokers).for_each(|(id, host)| host.restart = saved(id).restart);

        let mut clients = manifest.clients;
        for index in 0..world.clients.len() {
            let client = &mut world.clients[index];
            let Some(saved) = clients.remove(client.spec.id()) else { continue };
            (client.state, client.progress) = (saved.state, saved.progress);
            if saved.state == ClientState::Running {
                world.start(index);
            }
        }
        Ok(world)
    }

    fn restore_topic(
        &mut self,
        name: &Name,
        saved: Vec<SavedPartition>,
        logs: &mut BTreeMap<(BrokerId, TopicPartition), Log>,
        torn: &[Torn],
        store: &mut ChunkStore,
    ) -> Result<TopicMetadata, OpenError> {
        let config = self.topic_config(name);
        let mut partitions = Vec::new();
        for (index, saved) in (0..).zip(saved) {
            let SavedPartition { leader, leader_epoch, replicas, isr, elr, last_known_leader, logs: images, .. } =
                saved;
            let (partition, keeper) = (
                TopicPartition::new(name, index),
                saved.keeper.or((leader != NO_LEADER).then_some((leader, leader_epoch))),
            );
            let named = isr.iter().chain(&elr).copied().chain(last_known_leader).chain(keeper.map(|(id, _)| id));
            let mut named = named.chain((leader != NO_LEADER).then_some(leader));
            if replicas.is_empty()
                || named.any(|id| !replicas.contains(&id))
                || replicas.iter().any(|id| !(1..=self.cluster.brokers).contains(id))
            {
                return Err(OpenError::Damaged(format!("{partition} is on brokers that do not exist")));
            }
            let first = keeper.map_or(replicas[0], |(id, _)| id);
            let image = images.get(&first).cloned().unwrap_or_default();
            let log = Log::open(&image, torn, &config, store)?;
            let lost = log.end().offset..image.end_offset;
            for (id, image) in images.iter().filter(|(id, _)| **id != first) {
                // A follower may hold the lost records under another chunk's name. It must not run ahead of its leader.
                let copy = if lost.is_empty() {
                    Log::open(image, torn, &config, store)?
                } else {
                    image.abandon(store);
                    log.clone()
                };
                logs.insert((*id, partition.clone()), copy);
            }
            logs.insert((first, partition.clone()), log);
            self.lineage.leaders.extend(keeper.map(|keeper| (partition.clone(), keeper)));
            self.lineage.unclean.extend(saved.unclean.map(|epoch| (partition.clone(), epoch)));
            if !lost.is_empty() {
                self.observer.cluster(self.now, ClusterFact::Truncated { partition, lost, why: Loss::Damage });
            }
            partitions.push(PartitionMetadata {
                leader,
                leader_epoch,
                partition_epoch: 0,
                replicas,
                isr,
                elr,
                last_known_leader,
            });
        }
        Ok(partitions.into())
    }
}
