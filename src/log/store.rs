//! The page cache: the chunks that are in memory, and which of them the disk still lacks.
//!
//! It lives outside the world. What it holds decides when a step must wait, never what the step does.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use super::{Chunk, ChunkId};
use crate::protocol::Millis;

const IDLE_MS: Millis = 3_600_000;

/// A step needs these chunks loaded. It has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missing(pub Vec<ChunkId>);

#[derive(Clone, Debug)]
struct Resident {
    chunk: Chunk,
    last_used: Cell<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct ChunkStore {
    resident: BTreeMap<ChunkId, Resident>,
    resident_bytes: i64,
    clock: Cell<u64>,
    /// The simulated hour of the last [`Self::evict_idle`], and `clock` then.
    swept: (i64, u64),
    /// Every chunk that a log names for good, in memory or not, with its size.
    sealed: BTreeMap<ChunkId, i64>,
    sealed_bytes: i64,
    unsaved: BTreeSet<ChunkId>,
    unsaved_bytes: i64,
    /// The logs' unsealed ends, as the last save stored them. The next save replaces those that grew.
    saved_tails: BTreeMap<ChunkId, i64>,
    /// On the disk, but cut off by recovery or a new future. The next save deletes those that nothing names.
    abandoned: BTreeSet<ChunkId>,
    /// About how much the logs have let go of since the last [`Self::retain`].
    discarded_bytes: i64,
}

/// The chunk changes of one save.
#[derive(Debug)]
pub struct SavePlan {
    pub put: Vec<(ChunkId, Chunk)>,
    pub delete: Vec<ChunkId>,
    tails: BTreeMap<ChunkId, i64>,
}

impl ChunkStore {
    /// Takes a chunk that a log will name from now on.
    pub fn put(&mut self, chunk: Chunk) -> ChunkId {
        let id = chunk.id();
        if self.adopt(id, chunk.size()) {
            self.unsaved.insert(id);
            self.unsaved_bytes += chunk.memory();
            self.load(id, chunk);
        } else if !self.resident.contains_key(&id) {
            // A replay writes what the disk already has, and is about to read it.
            self.load(id, chunk);
        }
        id
    }

    /// Notes that a log names this chunk. Says whether that is news.
    pub(super) fn adopt(&mut self, id: ChunkId, size: i64) -> bool {
        let new = self.sealed.insert(id, size).is_none();
        if new {
            self.sealed_bytes += size;
        }
        new
    }

    /// Lets the next save delete a chunk, unless a log names it by then.
    pub fn abandon(&mut self, id: ChunkId) {
        self.abandoned.insert(id);
    }

    /// A log no longer names this many bytes of chunks, though another log or a snapshot may.
    pub fn discard(&mut self, bytes: i64) {
        self.discarded_bytes += bytes;
    }

    /// Enough may be garbage to be worth finding out what is.
    pub fn is_worth_collecting(&self) -> bool {
        self.discarded_bytes > self.sealed_bytes / 4
    }

    pub fn size_of(&self, id: ChunkId) -> i64 {
        self.sealed.get(&id).copied().unwrap_or(0)
    }

    /// Forgets every sealed chunk but these. The disk keeps them until the next save, whose manifest names none.
    pub fn retain(&mut self, named: &BTreeSet<ChunkId>) {
        self.discarded_bytes = 0;
        for (id, size) in self.sealed.extract_if(.., |id, _| !named.contains(id)) {
            let memory = self.resident.remove(&id).map_or(0, |resident| resident.chunk.memory());
            self.sealed_bytes -= size;
            self.resident_bytes -= memory;
            self.unsaved_bytes -= if self.unsaved.remove(&id) { memory } else { 0 };
            self.abandoned.insert(id);
        }
    }

    /// Brings a chunk into memory.
    pub fn load(&mut self, id: ChunkId, chunk: Chunk) {
        self.resident_bytes += chunk.memory();
        if let Some(old) = self.resident.insert(id, Resident { chunk, last_used: self.clock.clone() }) {
            self.resident_bytes -= old.chunk.memory();
        }
    }

    pub(super) fn get(&self, id: ChunkId) -> Option<&Chunk> {
        let resident = self.resident.get(&id)?;
        self.clock.set(self.clock.get() + 1);
        resident.last_used.set(self.clock.get());
        Some(&resident.chunk)
    }

    /// Those of `ids` that are not in memory.
    pub fn missing(&self, ids: impl IntoIterator<Item = ChunkId>) -> Missing {
        Missing(ids.into_iter().filter(|id| !self.resident.contains_key(id)).collect())
    }

    /// Drops the saved chunks that nothing has used for a simulated hour. A wasm memory never shrinks, so a long run
    /// must not fill the cache with what nobody reads.
    pub fn evict_idle(&mut self, now: Millis) {
        let (hour, clock) = self.swept;
        if now / IDLE_MS == hour {
            return;
        }
        let is_idle = |id: &ChunkId, it: &mut Resident| it.last_used.get() < clock && !self.unsaved.contains(id);
        self.resident_bytes -= self.resident.extract_if(.., is_idle).map(|(_, it)| it.chunk.memory()).sum::<i64>();
        self.clock.set(self.clock.get() + 1);
        self.swept = (now / IDLE_MS, self.clock.get());
    }

    /// Drops the saved chunks that were used longest ago. Call it between steps, so that a step which
    /// needs more than the budget at once can still finish.
    pub fn evict(&mut self, budget: i64) {
        if self.resident_bytes <= budget || self.resident.len() == self.unsaved.len() {
            return;
        }
        let saved = self.resident.iter().filter(|(id, _)| !self.unsaved.contains(id));
        let mut by_age: Vec<_> = saved.map(|(id, resident)| (resident.last_used.get(), *id)).collect();
        by_age.sort_unstable();
        for (_, id) in by_age {
            // Going an eighth below the budget spares a sort for every new chunk.
            if self.resident_bytes <= budget - budget / 8 {
                break;
            }
            self.resident_bytes -= self.resident.remove(&id).map_or(0, |resident| resident.chunk.memory());
        }
    }

    /// What the disk needs in order to hold every sealed chunk and these tails.
    pub fn plan_save(&self, tails: Vec<(ChunkId, Chunk)>) -> SavePlan {
        let tails: BTreeMap<_, _> = tails.into_iter().filter(|(id, _)| !self.sealed.contains_key(id)).collect();
        let outgrown = |id: &&ChunkId| !tails.contains_key(id) && !self.sealed.contains_key(id);
        let sealed = self.unsaved.iter().map(|id| (id, &self.resident[id].chunk));
        let grown = tails.iter().filter(|(id, _)| !self.saved_tails.contains_key(id));
        SavePlan {
            put: sealed.chain(grown).map(|(id, chunk)| (*id, chunk.clone())).collect(),
            delete: self.saved_tails.keys().chain(&self.abandoned).filter(outgrown).copied().collect(),
            tails: tails.iter().map(|(id, chunk)| (*id, chunk.size())).collect(),
        }
    }

    /// The plan's transaction has committed.
    pub fn saved(&mut self, plan: SavePlan) {
        for (id, chunk) in &plan.put {
            if self.unsaved.remove(id) {
                self.unsaved_bytes -= chunk.memory();
            }
        }
        self.saved_tails = plan.tails;
        // What was abandoned while the transaction was open is left for the next.
        plan.delete.iter().for_each(|id| _ = self.abandoned.remove(id));
        self.abandoned.retain(|id| !self.sealed.contains_key(id));
    }

    pub fn resident_bytes(&self) -> i64 {
        self.resident_bytes
    }

    pub fn unsaved_bytes(&self) -> i64 {
        self.unsaved_bytes
    }

    /// The size of all logs, counting what replicas share once.
    pub fn stored_bytes(&self) -> i64 {
        self.sealed_bytes + self.saved_tails.values().sum::<i64>()
    }

    pub fn stored_bytes_after(&self, plan: &SavePlan) -> i64 {
        self.sealed_bytes + plan.tails.values().sum::<i64>()
    }
}
