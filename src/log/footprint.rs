//! What a log holds on to: chunks in the store, and memory of its own.

use super::index::{OffsetEntry, TimeEntry};
use super::segment::Sealed;
use super::{ChunkId, Log, Segment};
use crate::protocol::{Batch, Offset};

/// Roughly what a broker keeps beside each log.
const REPLICA_BYTES: usize = 256;

impl Log {
    /// Every sealed chunk that it names.
    pub fn chunk_ids(&self) -> impl Iterator<Item = ChunkId> {
        let records = self.segments_from(0).flat_map(|segment| &segment.chunks).map(|chunk| chunk.id);
        records.chain(self.catalog.pages.iter().copied())
    }

    /// The size of the batches that are in no chunk yet.
    pub fn tail_bytes(&self) -> i64 {
        self.tail.size()
    }

    /// The memory that a copy takes, without the bytes of batches, which it shares.
    pub fn bookkeeping_bytes(&self) -> i64 {
        let segment = |segment: &Segment| {
            let lists = segment.chunks.len() * size_of::<Sealed>()
                + segment.indexes.offsets.len() * size_of::<OffsetEntry>()
                + segment.indexes.times.len() * size_of::<TimeEntry>();
            // They grow, so a new copy does not fit the hole that an old one leaves.
            size_of::<Segment>() + 2 * lists
        };
        let own = size_of::<Self>() + self.catalog.open_page.len() + self.tail.len() * size_of::<(i64, Batch)>();
        (REPLICA_BYTES + own + self.segments_from(0).map(segment).sum::<usize>()) as i64
    }

    /// The size of the log from an offset on, as near as the indexes can tell.
    pub fn bytes_from(&self, offset: Offset) -> i64 {
        let rest = |segment: &Segment| segment.size - segment.indexes.position(offset - segment.base_offset);
        self.segments_from(offset).map(rest).sum()
    }
}
