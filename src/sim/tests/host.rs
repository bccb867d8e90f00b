//! What the page does around a world, with a map in place of IndexedDB.

use std::collections::{BTreeMap, BTreeSet};

use crate::log::{Chunk, ChunkId, ChunkStore, Missing, OpenError, SavePlan, Torn};
use crate::protocol::Millis;
use crate::scenario::Scenario;
use crate::sim::history::{Bookmark, History};
use crate::sim::{Manifest, World};

#[derive(Clone, Default)]
pub struct Disk {
    pub manifest: String,
    pub chunks: BTreeMap<ChunkId, Vec<u8>>,
}

impl Disk {
    pub fn ids(&self) -> BTreeSet<ChunkId> {
        self.chunks.keys().copied().collect()
    }

    /// The chunks that are asked for in opening the workspace and reading every replica to its end.
    pub fn needed(&self) -> BTreeSet<ChunkId> {
        let mut host = Host::open(self.clone(), &[]).unwrap();
        host.files();
        let absent = host.store.missing(self.ids()).0;
        self.ids().into_iter().filter(|id| !absent.contains(id)).collect()
    }

    fn load(&self, missing: Missing, store: &mut ChunkStore) {
        assert!(!missing.0.is_empty(), "a miss must say what to load");
        for id in missing.0 {
            let chunk = Chunk::decode(self.chunks.get(&id).expect("the disk lacks a chunk"));
            assert_eq!(chunk.id(), id);
            store.load(id, chunk);
        }
    }
}

pub struct Host {
    pub world: World,
    pub history: History,
    pub store: ChunkStore,
    pub disk: Disk,
    /// The cache's budget in bytes.
    pub cache: i64,
    pub loads: usize,
}

impl Host {
    pub fn new(scenario: &str) -> Self {
        let world = World::new(Scenario::parse(scenario).unwrap());
        let history = History::new(&world);
        Self { world, history, store: ChunkStore::default(), disk: Disk::default(), cache: i64::MAX, loads: 0 }
    }

    pub fn open(disk: Disk, torn: &[Torn]) -> Result<Self, OpenError> {
        let mut store = ChunkStore::default();
        loop {
            let manifest: Manifest = serde_json::from_str(&disk.manifest).unwrap();
            let authored = manifest.authored_events;
            match World::open(manifest, torn, &mut store) {
                Err(OpenError::Missing(missing)) => disk.load(missing, &mut store),
                opened => {
                    let world = opened?;
                    let history = History::opened(&world, authored);
                    return Ok(Self { world, history, store, disk, cache: i64::MAX, loads: 0 });
                }
            }
        }
    }

    pub fn load(&mut self, missing: Missing) {
        self.loads += 1;
        self.disk.load(missing, &mut self.store);
    }

    pub fn step(&mut self, limit: Millis) -> bool {
        loop {
            match self.history.step(&mut self.world, limit, &mut self.store) {
                Ok(ran) => {
                    self.store.evict(self.cache);
                    return ran;
                }
                Err(missing) => self.load(missing),
            }
        }
    }

    pub fn run_until(&mut self, limit: Millis) {
        while self.step(limit) {}
    }

    pub fn seek(&mut self, time: Millis) {
        self.run_until(self.world.now());
        self.history.approach(&mut self.world, time);
        self.run_until(time);
    }

    pub fn dispatch(&mut self, event: serde_json::Value) {
        self.history.dispatch(&mut self.world, &[event], &mut self.store).unwrap();
        self.run_until(self.world.now());
    }

    pub fn return_to(&mut self, bookmark: &Bookmark) {
        self.history.take_up(&mut self.world, bookmark, &mut self.store);
        self.seek(bookmark.horizon);
        self.seek(bookmark.now);
    }

    pub fn begin_save(&self) -> (String, SavePlan) {
        assert!(self.world.is_settled());
        let (manifest, tails) = self.history.image(&self.world);
        (serde_json::to_string(&manifest).unwrap(), self.store.plan_save(tails))
    }

    pub fn commit(&mut self, (manifest, plan): (String, SavePlan)) {
        self.disk.manifest = manifest;
        self.disk.chunks.extend(plan.put.iter().map(|(id, chunk)| (*id, chunk.encode())));
        self.disk.chunks.retain(|id, _| !plan.delete.contains(id));
        self.store.saved(plan);
        self.store.evict(self.cache);
    }

    pub fn save(&mut self) {
        self.commit(self.begin_save());
    }

    /// Every replica's files, by path.
    pub fn files(&mut self) -> BTreeMap<String, Vec<u8>> {
        loop {
            let misses: Vec<_> = self.world.files(&self.store).filter_map(Result::err).collect();
            if misses.is_empty() {
                return self.world.files(&self.store).flat_map(Result::unwrap).collect();
            }
            misses.into_iter().for_each(|missing| self.load(missing));
        }
    }
}
