//! SplitMix64. The generator is ours because a run must not change when a library's algorithm does.

use std::hash::Hasher;

use xxhash_rust::xxh3::Xxh3Default;

#[derive(Clone, Debug)]
pub struct Rng(u64);

impl Rng {
    /// An independent stream for each `name` and `life`, so that one node's draws never shift another's.
    pub fn new(seed: u64, name: &str, life: u32) -> Self {
        let mut hasher = Xxh3Default::new();
        hasher.write(&seed.to_le_bytes());
        hasher.write(&life.to_le_bytes());
        hasher.write(name.as_bytes());
        Self(hasher.finish())
    }

    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Uniform in `0..bound`.
    pub fn below(&mut self, bound: i64) -> i64 {
        ((u128::from(self.next()) * bound as u128) >> 64) as i64
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as i64 + 1) as usize);
        }
    }

    /// A UUID as Kafka's own class prints one: 22 characters of URL-safe Base64.
    pub fn kafka_uuid(&mut self) -> String {
        const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
        // Kafka draws again rather than begin with a dash, and the last digit holds only two bits.
        let digit = |place| match place {
            0 => self.below(63),
            21 => self.below(4) * 16,
            _ => self.below(64),
        };
        (0..22).map(digit).map(|digit| char::from(DIGITS[digit as usize])).collect()
    }

    /// A version 4 UUID, as Java prints one.
    pub fn uuid(&mut self) -> String {
        let high = format!("{:016x}", self.next() & !0xf000 | 0x4000);
        let low = format!("{:016x}", self.next() >> 2 | 1 << 63);
        format!("{}-{}-{}-{}-{}", &high[..8], &high[8..12], &high[12..], &low[..4], &low[4..])
    }
}
