//! The producers' side of the audit: which records reached a partition's log, how often and in what order.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ranges::Ranges;
use crate::protocol::{Batch, Offset};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Writes {
    pub high_watermark: Offset,
    /// Offsets that hold a record for the second time or more.
    pub copies: Ranges,
    /// By the process that made the records.
    pub streams: BTreeMap<u32, Stream>,
}

/// One process's records for one partition, by serial number.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stream {
    written: Ranges,
    acked: Ranges,
    /// Records from here on may still be on their way, so under acks=0 they are not lost yet.
    settled: i64,
    pub duplicated: i64,
    pub reordered: i64,
}

impl Writes {
    fn stream(&mut self, batch: &Batch) -> &mut Stream {
        self.streams.entry(batch.identity.origin).or_default()
    }

    pub fn appended(&mut self, batch: &Batch) {
        let (serials, to_offset) = (batch.serials(), batch.base_offset() - batch.identity.serial);
        let stream = self.streams.entry(batch.identity.origin).or_default();
        let mut repeated = 0;
        for copy in stream.written.within(serials.clone()) {
            repeated += copy.end - copy.start;
            self.copies.insert(copy.start + to_offset..copy.end + to_offset);
        }
        stream.duplicated += repeated;
        if serials.end <= stream.written.end() {
            stream.reordered += batch.count() - repeated;
        }
        stream.written.insert(serials);
        self.settled(batch);
    }

    /// The broker has dealt with the batch, one way or the other.
    pub fn settled(&mut self, batch: &Batch) {
        let stream = self.stream(batch);
        stream.settled = stream.settled.max(batch.serials().end);
    }

    pub fn acked(&mut self, batch: &Batch) {
        self.stream(batch).acked.insert(batch.serials());
    }

    /// Nothing is on its way any more.
    pub fn settle_all(&mut self) {
        self.streams.values_mut().for_each(|stream| stream.settled = stream.settled.max(stream.acked.end()));
    }
}

impl Stream {
    pub fn lost(&self) -> i64 {
        self.acked.within(0..self.settled).map(|acked| acked.end - acked.start - self.written.count(acked)).sum()
    }
}
