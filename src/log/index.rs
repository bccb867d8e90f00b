//! A segment's sparse indexes: `.index` (offset to file position) and `.timeindex` (time to offset).

use bytes::BufMut;
use serde::{Deserialize, Serialize};

use crate::protocol::Timestamp;

/// A batch's last offset, relative to the segment's base, and where that batch starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OffsetEntry {
    pub relative_offset: i32,
    pub position: i32,
}

/// The largest timestamp so far, and the last offset of the batch that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeEntry {
    pub timestamp: Timestamp,
    pub relative_offset: i32,
}

#[derive(Clone, Debug, Default)]
pub struct Indexes {
    pub offsets: Vec<OffsetEntry>,
    pub times: Vec<TimeEntry>,
}

impl Indexes {
    /// The time index keeps its last slot for the entry written when the segment closes.
    pub fn is_full(&self, max_bytes: i64) -> bool {
        self.offsets.len() as i64 >= max_bytes / 8 || self.times.len() as i64 >= max_bytes / 12 - 1
    }

    pub fn add_time(&mut self, entry: TimeEntry) {
        if self.times.last().is_none_or(|last| entry.timestamp > last.timestamp) {
            self.times.push(entry);
        }
    }

    /// Where to start scanning for an offset: the greatest entry at or below it, else the start.
    pub fn position(&self, relative_offset: i64) -> i64 {
        let after = self.offsets.partition_point(|entry| i64::from(entry.relative_offset) <= relative_offset);
        self.offsets[..after].last().map_or(0, |entry| entry.position.into())
    }

    /// The relative offset at which to start scanning for a timestamp.
    pub fn offset(&self, timestamp: Timestamp) -> i64 {
        let after = self.times.partition_point(|entry| entry.timestamp <= timestamp);
        self.times[..after].last().map_or(0, |entry| entry.relative_offset.into())
    }

    pub fn index_file(&self) -> Vec<u8> {
        let mut file = Vec::new();
        for entry in &self.offsets {
            file.put_i32(entry.relative_offset);
            file.put_i32(entry.position);
        }
        file
    }

    pub fn timeindex_file(&self) -> Vec<u8> {
        let mut file = Vec::new();
        for entry in &self.times {
            file.put_i64(entry.timestamp);
            file.put_i32(entry.relative_offset);
        }
        file
    }
}
