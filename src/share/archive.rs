//! An exported workspace: an opening line, a [`Header`] as JSON, and the stored chunks one after another.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Refusal;

const MAGIC: &str = "brokerlab-workspace";
const VERSION: u32 = 1;
pub const MAX_BYTES: usize = 1 << 30;
/// The opening line is within this many.
pub const OPENING_BYTES: usize = 80;
const NAME_CHARS: usize = 80;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub name: String,
    /// The workspace's two records, as they are stored.
    pub manifest: String,
    pub summary: Option<String>,
    /// Each one's id and length.
    pub chunks: Vec<(String, u32)>,
    /// Those that were damaged in the browser already. Damage to any other is the file's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub damaged: Vec<String>,
}

/// Where the header is.
#[derive(Debug, PartialEq)]
pub struct Opening {
    pub header: std::ops::Range<usize>,
    checksum: u64,
}

impl Opening {
    /// `start` is the file's first [`OPENING_BYTES`], and `size` its length.
    pub fn read(start: &[u8], size: usize) -> Result<Self, Refusal> {
        let line = start.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
        let text = String::from_utf8_lossy(line);
        let mut words = text.strip_prefix(MAGIC).ok_or("import.foreign")?.split_whitespace();
        let mut number =
            |radix| words.next().and_then(|word| u64::from_str_radix(word, radix).ok()).ok_or("import.damaged");
        if number(10)? > VERSION.into() {
            return Err("import.newer".into());
        }
        let (length, checksum) = (number(10)?, number(16)?);
        if size > MAX_BYTES {
            Err("workspaces.too-large".into())
        } else if length > size.saturating_sub(line.len()) as u64 {
            Err("import.cut-off".into())
        } else {
            Ok(Self { header: line.len()..line.len() + length as usize, checksum })
        }
    }

    /// `size` is the file's length, which the header must account for.
    pub fn header(&self, bytes: &[u8], size: usize) -> Result<Header, Refusal> {
        let header = serde_json::from_slice::<Header>(bytes).ok().filter(|_| xxh3_64(bytes) == self.checksum);
        let header = header.ok_or("import.damaged")?;
        let chunks: u64 = header.chunks.iter().map(|(_, length)| u64::from(*length)).sum();
        match (self.header.end as u64 + chunks).cmp(&(size as u64)) {
            std::cmp::Ordering::Greater => Err("import.cut-off".into()),
            std::cmp::Ordering::Less => Err("import.damaged".into()),
            std::cmp::Ordering::Equal => Ok(header),
        }
    }
}

impl Header {
    /// All that comes before the chunks.
    pub fn text(&self) -> String {
        let json = serde_json::to_string(self).expect("it has no maps");
        format!("{MAGIC} {VERSION} {} {:016x}\n{json}", json.len(), xxh3_64(json.as_bytes()))
    }
}

/// A name as it is kept: on one line, and not too long.
pub fn tidy_name(typed: &str) -> String {
    typed.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(NAME_CHARS).collect()
}

/// `wanted`, with a number after it if it is taken.
pub fn unused_name(wanted: &str, taken: &[String]) -> String {
    let stem: String = tidy_name(wanted).chars().take(NAME_CHARS - 4).collect();
    let mut names = [tidy_name(wanted)].into_iter().chain((2..).map(|number| format!("{stem} {number}")));
    names.find(|name| !taken.contains(name)).expect("numbers do not run out")
}

/// Only letters and digits of the name go into it.
pub fn file_name(name: &str) -> String {
    let words: Vec<_> = name.split(|sign: char| !sign.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem: String = words.join("-").chars().take(50).collect();
    format!("{}.brokerlab", if stem.is_empty() { "workspace" } else { &stem })
}
