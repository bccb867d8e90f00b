//! Cases for the two hashes: the partition of a key, and the partition of `__consumer_offsets` of a group.

use serde::{Deserialize, Serialize};

use super::{Case, one_in, pick};
use crate::node::Rng;
use crate::protocol::{java_hash_code, partition_for_group, partition_for_key};

#[derive(Serialize, Deserialize)]
pub struct Key {
    hex: String,
    partitions: i32,
}

#[derive(Serialize, Deserialize)]
pub struct GroupId {
    id: String,
    partitions: i32,
}

impl Key {
    pub fn random(rng: &mut Rng) -> Self {
        let longest = *pick(rng, &[8, 40, 40, 2000]);
        let bytes = match one_in(rng, 2) {
            true => text(rng).into_bytes(),
            false => (0..rng.below(longest)).map(|_| rng.next() as u8).collect(),
        };
        Self { hex: bytes.iter().map(|byte| format!("{byte:02x}")).collect(), partitions: partition_count(rng) }
    }

    fn bytes(&self) -> Vec<u8> {
        (0..self.hex.len()).step_by(2).map(|at| u8::from_str_radix(&self.hex[at..at + 2], 16).expect("hex")).collect()
    }
}

impl Case for Key {
    type Answer = i32;
    const LIST: &str = "keys";
    const KEPT: usize = 8;

    fn disagreement(&self, kafka: &i32) -> Option<String> {
        let ours = partition_for_key(&self.bytes(), self.partitions);
        (ours != *kafka).then(|| ours.to_string())
    }

    fn kinds(&self, _: &i32) -> Vec<&'static str> {
        let bytes = self.bytes();
        let content = match str::from_utf8(&bytes) {
            Ok("") => "empty",
            Ok(text) if text.is_ascii() => "ASCII",
            Ok(_) => "not ASCII",
            Err(_) => "not UTF-8",
        };
        // Murmur2 takes four bytes at a time.
        vec![content, ["no tail", "tail of 1", "tail of 2", "tail of 3"][bytes.len() % 4]]
    }
}

impl GroupId {
    pub fn random(rng: &mut Rng) -> Self {
        let mut id = text(rng);
        if one_in(rng, 100) {
            // Seven more characters, as digits in base 31, can steer the hash anywhere.
            let gap = i32::MIN.wrapping_sub(java_hash_code(&format!("{id}AAAAAAA"))).cast_unsigned();
            id.extend((0..7).rev().map(|place| char::from(b'A' + (gap / 31_u32.pow(place) % 31) as u8)));
        }
        Self { id, partitions: if one_in(rng, 2) { 50 } else { partition_count(rng) } }
    }
}

impl Case for GroupId {
    type Answer = i32;
    const LIST: &str = "groups";
    const KEPT: usize = 8;

    fn disagreement(&self, kafka: &i32) -> Option<String> {
        let ours = partition_for_group(&self.id, self.partitions);
        (ours != *kafka).then(|| ours.to_string())
    }

    fn kinds(&self, _: &i32) -> Vec<&'static str> {
        let hash = match java_hash_code(&self.id) {
            i32::MIN => "least hash",
            hash if hash < 0 => "negative hash",
            _ => "positive hash",
        };
        vec![hash, if self.id.chars().any(|c| c.len_utf16() > 1) { "beyond the BMP" } else { "within the BMP" }]
    }
}

fn partition_count(rng: &mut Rng) -> i32 {
    let most = *pick(rng, &[12, 200, 10_000, i32::MAX.into()]);
    1 + rng.below(most) as i32
}

fn text(rng: &mut Rng) -> String {
    const SCRIPTS: [(u32, i64); 4] = [(0x20, 95), (0xa1, 0x400), (0x4e00, 0x5000), (0x1f600, 80)];
    let scripts = &SCRIPTS[..=rng.below(4) as usize];
    let character = |rng: &mut Rng| {
        let (first, count) = *pick(rng, scripts);
        char::from_u32(first + rng.below(count) as u32)
    };
    (0..rng.below(24)).filter_map(|_| character(rng)).collect()
}
