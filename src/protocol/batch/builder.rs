//! Filling a batch with records, and closing it.

use bytes::BufMut;
use integer_encoding::VarInt;

use super::record::{put_record, record_body_len, sized_len};
use super::{
    BATCH_HEADER_BYTES, Batch, COUNT_AT, Headers, Identity, LEADER_EPOCH_AT, LENGTH_AT, MAGIC, ProducerStamp, Timestamp,
};

/// The most that a record's length, attributes and deltas can take.
const MAX_RECORD_OVERHEAD: usize = 21;

/// A batch that is still being filled.
#[derive(Clone, Debug)]
pub struct BatchBuilder {
    bytes: Vec<u8>,
    identity: Identity,
    count: i32,
    base_timestamp: Timestamp,
    max_timestamp: Timestamp,
}

impl BatchBuilder {
    pub fn new(identity: Identity, base_timestamp: Timestamp) -> Self {
        Self { bytes: vec![0; BATCH_HEADER_BYTES], identity, count: 0, base_timestamp, max_timestamp: base_timestamp }
    }

    /// Makes room for a batch of about this size.
    pub fn reserve(&mut self, bytes: i64) {
        self.bytes.reserve(bytes as usize);
    }

    /// The client's pessimistic guess at a batch that holds only this record.
    pub fn upper_bound(key: Option<&[u8]>, value: Option<&[u8]>) -> i64 {
        (BATCH_HEADER_BYTES + MAX_RECORD_OVERHEAD + sized_len(key) + sized_len(value) + 1) as i64
    }

    pub fn size(&self) -> i64 {
        self.bytes.len() as i64
    }

    pub fn count(&self) -> i64 {
        self.count.into()
    }

    /// Adds a record unless it would take the batch past `limit` bytes. The first always fits.
    pub fn try_push(&mut self, limit: i64, timestamp: Timestamp, key: Option<&[u8]>, value: Option<&[u8]>) -> bool {
        self.try_push_with(limit, timestamp, [key, value], Headers::NONE)
    }

    /// `fields` are the key and the value.
    pub fn try_push_with(
        &mut self,
        limit: i64,
        timestamp: Timestamp,
        fields: [Option<&[u8]>; 2],
        headers: Headers,
    ) -> bool {
        let deltas = [timestamp - self.base_timestamp, self.count.into()];
        let body = record_body_len(deltas, fields, headers);
        if self.count > 0 && self.size() + (body + (body as i64).required_space()) as i64 > limit {
            return false;
        }
        put_record(&mut self.bytes, deltas, fields, headers);
        self.count += 1;
        self.max_timestamp = self.max_timestamp.max(timestamp);
        true
    }

    pub fn build(mut self, stamp: ProducerStamp) -> Batch {
        let length = (self.bytes.len() - LEADER_EPOCH_AT) as i32;
        let mut header = &mut self.bytes[LENGTH_AT..];
        header.put_i32(length);
        header.put_i32(-1); // the leader fills in its epoch
        header.put_u8(MAGIC);
        header.put_u32(0); // `stamped` fills in the checksum
        header.put_i16(0); // uncompressed, CreateTime, not transactional
        header.put_i32(self.count - 1);
        header.put_i64(self.base_timestamp);
        header.put_i64(self.max_timestamp);
        (&mut self.bytes[COUNT_AT..]).put_i32(self.count);
        Batch { bytes: self.bytes.into(), identity: self.identity }.stamped(stamp)
    }
}
