//! RecordBatch v2: the unit that producers send, logs store and consumers fetch, in Kafka's own bytes.

mod builder;
mod record;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::hint::black_box;
use std::ops::Range;
use std::rc::Rc;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
pub use builder::BatchBuilder;
use bytes::BufMut;
use crc::{CRC_32_ISCSI, Crc, Table};
pub use record::{Headers, Record};
use record::{put_record, take_sized, take_varint};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Millis, Offset, Outcome, ProducerEpoch, TopicPartition};

/// Milliseconds since 1970, as stored in a record.
pub type Timestamp = i64;

/// Time 0 of every run is 2026-01-01T00:00:00Z, so that the same run always writes the same bytes.
pub const fn timestamp(at: Millis) -> Timestamp {
    1_767_225_600_000 + at
}

pub const BATCH_HEADER_BYTES: usize = 61;
const MAGIC: u8 = 2;
const IS_TRANSACTIONAL: i16 = 1 << 4;
const IS_CONTROL: i16 = 1 << 5;
const HAS_DELETE_HORIZON: i16 = 1 << 6;
const NO_TIMESTAMP: Timestamp = -1;

// Where each header field starts.
const LENGTH_AT: usize = 8;
const LEADER_EPOCH_AT: usize = 12;
const MAGIC_AT: usize = 16;
const CRC_AT: usize = 17;
const ATTRIBUTES_AT: usize = 21;
const LAST_OFFSET_DELTA_AT: usize = 23;
const BASE_TIMESTAMP_AT: usize = 27;
const MAX_TIMESTAMP_AT: usize = 35;
const PRODUCER_ID_AT: usize = 43;
const PRODUCER_EPOCH_AT: usize = 51;
const BASE_SEQUENCE_AT: usize = 53;
const COUNT_AT: usize = 57;

/// Its 16 kB of tables do not compress, and are quicker made than fetched.
static CRC_32C: LazyLock<Crc<u32, Table<16>>> = LazyLock::new(|| Crc::<u32, Table<16>>::new(black_box(&CRC_32_ISCSI)));

/// Who a batch's first record is, for the audit; the others count on from it. It travels beside
/// Kafka's bytes, and survives retries, so a record written twice is still one record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Identity {
    /// The process that made the record; 0 for the cluster itself.
    pub origin: u32,
    /// How many records that process had made for this partition before.
    pub serial: i64,
}

/// What lets a broker recognise a retried batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProducerStamp {
    pub id: i64,
    pub epoch: i16,
    pub base_sequence: i32,
}

impl ProducerStamp {
    pub const NONE: Self = Self { id: -1, epoch: -1, base_sequence: -1 };

    pub fn producer(self) -> ProducerEpoch {
        ProducerEpoch { id: self.id, epoch: self.epoch }
    }

    /// The sequence that follows `count` records. It wraps from `i32::MAX` to 0.
    pub fn next_sequence(self, count: i64) -> i32 {
        ((i64::from(self.base_sequence) + count) & i64::from(i32::MAX)) as i32
    }
}

/// An immutable batch. Clones share its bytes.
#[derive(Clone, PartialEq, Eq)]
pub struct Batch {
    bytes: Rc<[u8]>,
    pub identity: Identity,
}

impl Batch {
    /// The batch at the start of `bytes`, if it is whole and its checksum holds.
    pub fn decode(bytes: &[u8], identity: Identity) -> Option<Self> {
        let length = i32::from_be_bytes(*bytes.get(LENGTH_AT..)?.first_chunk()?);
        let bytes = bytes.get(..usize::try_from(length).ok()? + LEADER_EPOCH_AT)?;
        let sound = bytes.len() >= BATCH_HEADER_BYTES
            && bytes[MAGIC_AT] == MAGIC
            && bytes[CRC_AT..ATTRIBUTES_AT] == CRC_32C.checksum(&bytes[ATTRIBUTES_AT..]).to_be_bytes();
        sound.then(|| Self { bytes: bytes.into(), identity })
    }

    #[inline(always)]
    fn field<const N: usize>(&self, at: usize) -> [u8; N] {
        *self.bytes[at..].first_chunk().expect("a batch holds a whole header")
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The header holds the checksum of everything after it, so it stands for the whole batch.
    pub fn header(&self) -> &[u8] {
        &self.bytes[..BATCH_HEADER_BYTES]
    }

    pub fn size(&self) -> i64 {
        self.bytes.len() as i64
    }

    pub fn base_offset(&self) -> Offset {
        i64::from_be_bytes(self.field(0))
    }

    pub fn last_offset(&self) -> Offset {
        self.base_offset() + i64::from(i32::from_be_bytes(self.field(LAST_OFFSET_DELTA_AT)))
    }

    pub fn next_offset(&self) -> Offset {
        self.last_offset() + 1
    }

    pub fn count(&self) -> i64 {
        i32::from_be_bytes(self.field(COUNT_AT)).into()
    }

    pub fn max_timestamp(&self) -> Timestamp {
        i64::from_be_bytes(self.field(MAX_TIMESTAMP_AT))
    }

    pub fn stamp(&self) -> ProducerStamp {
        ProducerStamp {
            id: i64::from_be_bytes(self.field(PRODUCER_ID_AT)),
            epoch: i16::from_be_bytes(self.field(PRODUCER_EPOCH_AT)),
            base_sequence: i32::from_be_bytes(self.field(BASE_SEQUENCE_AT)),
        }
    }

    pub fn crc(&self) -> u32 {
        u32::from_be_bytes(self.field(CRC_AT))
    }

    pub fn leader_epoch(&self) -> i32 {
        i32::from_be_bytes(self.field(LEADER_EPOCH_AT))
    }

    fn attributes(&self) -> i16 {
        i16::from_be_bytes(self.field(ATTRIBUTES_AT))
    }

    /// Markers are too.
    pub fn is_transactional(&self) -> bool {
        self.attributes() & IS_TRANSACTIONAL != 0
    }

    pub fn transactional(self) -> Self {
        self.with_attributes(IS_TRANSACTIONAL)
    }

    fn with_attributes(mut self, more: i16) -> Self {
        let (attributes, stamp) = (self.attributes() | more, self.stamp());
        (&mut Rc::make_mut(&mut self.bytes)[ATTRIBUTES_AT..]).put_i16(attributes);
        self.stamped(stamp)
    }

    /// The control batch that ends a transaction in one partition. Its key and its value begin with a version.
    pub fn marker(producer: ProducerEpoch, outcome: Outcome, coordinator_epoch: i32, now: Timestamp) -> Self {
        let key = [0, 0, 0, u8::from(outcome == Outcome::Commit)];
        let value = [&[0, 0][..], &coordinator_epoch.to_be_bytes()].concat();
        let mut builder = BatchBuilder::new(Identity::default(), now);
        builder.try_push(0, now, Some(&key), Some(&value));
        builder.build(producer.at(-1)).with_attributes(IS_TRANSACTIONAL | IS_CONTROL)
    }

    pub fn is_marker(&self) -> bool {
        self.attributes() & IS_CONTROL != 0
    }

    /// What it says, if it is a marker that compaction has not emptied.
    pub fn outcome(&self) -> Option<Outcome> {
        let key = self.is_marker().then(|| self.records().next()?.key)??;
        Some(if key.last() == Some(&1) { Outcome::Commit } else { Outcome::Abort })
    }

    /// How many records it had before any compaction.
    pub fn span(&self) -> i64 {
        self.next_offset() - self.base_offset()
    }

    /// The serial numbers of those records.
    pub fn serials(&self) -> Range<i64> {
        self.identity.serial..self.identity.serial + self.span()
    }

    /// Its first consecutive offsets at or after `from`. Compaction leaves gaps.
    pub fn run_from(&self, from: Offset) -> Option<Range<Offset>> {
        if self.count() == self.span() {
            return Some(from.max(self.base_offset())..self.next_offset()).filter(|run| !run.is_empty());
        }
        let mut offsets = self.records().map(|record| record.offset).skip_while(|offset| *offset < from);
        let first = offsets.next()?;
        Some(first..first + 1 + offsets.zip(first + 1..).take_while(|(offset, next)| offset == next).count() as i64)
    }

    /// When its tombstones may go. Compaction stores that in place of the base timestamp.
    pub fn delete_horizon(&self) -> Option<Timestamp> {
        (self.attributes() & HAS_DELETE_HORIZON != 0).then(|| i64::from_be_bytes(self.field(BASE_TIMESTAMP_AT)))
    }

    /// With only some of its records, which keep their offsets. A tombstone among them sets `horizon`, if none is set.
    pub fn retain(&self, horizon: Timestamp, keep: impl Fn(&Record) -> bool) -> Self {
        let kept: Vec<_> = self.records_with_headers().filter(|(record, _)| keep(record)).collect();
        let horizon =
            self.delete_horizon().or(kept.iter().any(|(record, _)| record.value.is_none()).then_some(horizon));
        if kept.len() as i64 == self.count() && horizon == self.delete_horizon() {
            return self.clone();
        }
        let base_timestamp = horizon.or(kept.first().map(|(record, _)| record.timestamp)).unwrap_or(NO_TIMESTAMP);
        let mut bytes = self.header().to_vec();
        for (record, headers) in &kept {
            let deltas = [record.timestamp - base_timestamp, record.offset - self.base_offset()];
            put_record(&mut bytes, deltas, [record.key, record.value], *headers);
        }
        let length = (bytes.len() - LEADER_EPOCH_AT) as i32;
        (&mut bytes[LENGTH_AT..]).put_i32(length);
        (&mut bytes[ATTRIBUTES_AT..])
            .put_i16(self.attributes() | if horizon.is_some() { HAS_DELETE_HORIZON } else { 0 });
        (&mut bytes[BASE_TIMESTAMP_AT..]).put_i64(base_timestamp);
        let newest = kept.iter().map(|(record, _)| record.timestamp).max();
        (&mut bytes[MAX_TIMESTAMP_AT..]).put_i64(newest.unwrap_or(self.max_timestamp()));
        (&mut bytes[COUNT_AT..]).put_i32(kept.len() as i32);
        Self { bytes: bytes.into(), identity: self.identity }.stamped(self.stamp())
    }

    /// As the leader stores it. The checksum does not cover these two fields.
    pub fn placed(mut self, base_offset: Offset, leader_epoch: i32) -> Self {
        let bytes = Rc::make_mut(&mut self.bytes);
        (&mut bytes[..]).put_i64(base_offset);
        (&mut bytes[LEADER_EPOCH_AT..]).put_i32(leader_epoch);
        self
    }

    pub fn stamped(mut self, stamp: ProducerStamp) -> Self {
        let bytes = Rc::make_mut(&mut self.bytes);
        let mut fields = &mut bytes[PRODUCER_ID_AT..];
        fields.put_i64(stamp.id);
        fields.put_i16(stamp.epoch);
        fields.put_i32(stamp.base_sequence);
        let crc = CRC_32C.checksum(&bytes[ATTRIBUTES_AT..]);
        (&mut bytes[CRC_AT..]).put_u32(crc);
        self
    }

    /// Without decoding the records. One that has none ends in their count, and no header here has an empty value.
    pub fn has_headers(&self) -> bool {
        let mut rest = &self.bytes[BATCH_HEADER_BYTES..];
        std::iter::from_fn(|| take_sized(&mut rest)?).any(|record| record.last() != Some(&0))
    }

    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.records_with_headers().map(|(record, _)| record)
    }

    pub fn records_with_headers(&self) -> impl Iterator<Item = (Record<'_>, Headers<'_>)> {
        let base_offset = self.base_offset();
        let base_timestamp = i64::from_be_bytes(self.field(BASE_TIMESTAMP_AT));
        let mut rest = &self.bytes[BATCH_HEADER_BYTES..];
        std::iter::from_fn(move || {
            let mut body = take_sized(&mut rest)??.get(1..)?; // after the attributes byte
            let timestamp = base_timestamp + take_varint(&mut body)?;
            let offset = base_offset + take_varint(&mut body)?;
            let record = Record { offset, timestamp, key: take_sized(&mut body)?, value: take_sized(&mut body)? };
            Some((record, Headers(body)))
        })
    }
}

impl Hash for Batch {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.header());
        self.identity.hash(state);
    }
}

impl Serialize for Batch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.identity.origin, self.identity.serial, BASE64_STANDARD.encode(&self.bytes)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Batch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (origin, serial, text): (_, _, String) = Deserialize::deserialize(deserializer)?;
        let bytes = BASE64_STANDARD.decode(text).map_err(de::Error::custom)?;
        Self::decode(&bytes, Identity { origin, serial }).ok_or_else(|| de::Error::custom("a batch is damaged"))
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Batch({}..={})", self.base_offset(), self.last_offset())
    }
}

/// Consecutive records of one batch, as `poll()` hands them out. Part of the workspace format.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Records {
    pub partition: TopicPartition,
    pub batch: Batch,
    pub offsets: Range<Offset>,
}

impl Records {
    pub fn count(&self) -> i64 {
        self.offsets.end - self.offsets.start
    }

    /// Their share of the batch's bytes.
    pub fn size(&self) -> i64 {
        self.batch.size() * self.count() / self.batch.count()
    }

    /// Takes up to `count` records off the front.
    pub fn take(&mut self, count: i64) -> Self {
        let offsets = self.offsets.start..self.offsets.start + count.min(self.count());
        self.offsets.start = offsets.end;
        Self { offsets, ..self.clone() }
    }
}
