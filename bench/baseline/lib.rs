//! The bare loops that `./dev bench` holds the engine against. They share no code with it, so tuning cannot move them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::black_box;

use crc::{CRC_32_ISCSI, Crc, Table};
use integer_encoding::VarInt;

static CRC_32C: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&CRC_32_ISCSI);
const HEADER_BYTES: usize = 61;
const CRC_AT: usize = 17;
const CHECKED_FROM: usize = 21;
const PENDING_EVENTS: u64 = 100;

fn put(out: &mut Vec<u8>, number: i64) {
    let mut buffer = [0; 10];
    let length = number.encode_var(&mut buffer);
    out.extend_from_slice(&buffer[..length]);
}

fn take(bytes: &mut &[u8]) -> i64 {
    let (number, length) = i64::decode_var(bytes).expect("it has just been encoded");
    *bytes = &bytes[length..];
    number
}

fn encode(batch: &mut Vec<u8>, records: i64, fields: [&[u8]; 2]) {
    batch.clear();
    batch.resize(HEADER_BYTES, 0);
    let sized: usize = fields.iter().map(|field| (field.len() as i64).required_space() + field.len()).sum();
    for delta in 0..records {
        put(batch, (2 + 2 * delta.required_space() + sized) as i64);
        [0, delta, delta].into_iter().for_each(|number| put(batch, number)); // attributes, timestamp, offset
        for field in fields {
            put(batch, field.len() as i64);
            batch.extend_from_slice(field);
        }
        put(batch, 0); // headers
    }
    let crc = CRC_32C.checksum(&batch[CHECKED_FROM..]);
    batch[CRC_AT..CHECKED_FROM].copy_from_slice(&crc.to_be_bytes());
}

fn decode(batch: &[u8]) -> u32 {
    assert_eq!(batch[CRC_AT..CHECKED_FROM], CRC_32C.checksum(&batch[CHECKED_FROM..]).to_be_bytes());
    let (mut rest, mut records) = (&batch[HEADER_BYTES..], 0);
    while !rest.is_empty() {
        black_box([(); 4].map(|()| take(&mut rest)));
        for _ in 0..2 {
            let length = take(&mut rest) as usize;
            black_box(rest.split_off(..length));
        }
        take(&mut rest);
        records += 1;
    }
    records
}

/// Encodes, checksums, verifies and decodes batches of 100-byte values with 8-byte keys. Returns the records decoded.
#[unsafe(no_mangle)]
pub extern "C" fn batches(count: u32, records_each: u32) -> u32 {
    let mut batch = Vec::new();
    let turn = |_| {
        encode(&mut batch, records_each.into(), black_box([b"key-1234", &[b' '; 100]]));
        decode(black_box(&batch))
    };
    (0..count).map(turn).sum()
}

/// Pops a 32-byte event off a heap and pushes it back a little later. Returns the time reached.
#[unsafe(no_mangle)]
pub extern "C" fn turns(count: u32) -> f64 {
    let mut queue: BinaryHeap<_> = (0..PENDING_EVENTS).map(|at| Reverse((at, at, [at; 2]))).collect();
    let mut now = 0;
    for sequence in 0..u64::from(count) {
        let Reverse((at, _, payload)) = queue.pop().expect("each is put back");
        let delay = 1 + (sequence.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 55);
        queue.push(Reverse((at + delay, sequence, payload)));
        now = at;
    }
    now as f64
}
