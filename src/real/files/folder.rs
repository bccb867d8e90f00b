//! A replica's folder of segments: reading it with our code, and writing it again.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::Differences;
use crate::config::{Scope, Settings, TopicConfig};
use crate::log::{ChunkStore, Log};
use crate::protocol::*;

/// Base64 in JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Bytes(pub Vec<u8>);

impl From<Bytes> for String {
    fn from(bytes: Bytes) -> Self {
        BASE64_STANDARD.encode(bytes.0)
    }
}

impl TryFrom<String> for Bytes {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(Self)
    }
}

/// A topic's settings.
pub type Config = BTreeMap<String, String>;

/// Files by name.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Folder(pub BTreeMap<String, Bytes>);

impl Folder {
    fn with_extension(&self, extension: &str) -> impl Iterator<Item = (&String, &[u8])> {
        self.0.iter().filter(move |(name, _)| name.ends_with(extension)).map(|(name, bytes)| (name, &*bytes.0))
    }

    pub fn segments(&self) -> impl Iterator<Item = &String> {
        self.with_extension(".log").map(|(name, _)| name)
    }

    pub fn index_entries(&self) -> usize {
        let entries = |extension, size| self.with_extension(extension).map(move |(_, bytes)| bytes.len() / size);
        entries(".index", 8).chain(entries(".timeindex", 12)).sum()
    }

    /// Every batch up to the first that our code cannot read.
    pub fn batches(&self, name: &str, differences: &mut Differences) -> Vec<Batch> {
        let mut batches = Vec::new();
        for (file, mut rest) in self.with_extension(".log") {
            while !rest.is_empty() {
                let Some(batch) = Batch::decode(rest, Identity::default()) else {
                    differences.note(format!("{name}/{file}: we cannot read its last {} bytes", rest.len()));
                    return batches;
                };
                rest = &rest[batch.bytes().len()..];
                batches.push(batch);
            }
        }
        batches
    }

    /// Appends the batches to a log of ours, whose files must be these.
    pub fn rewrite(
        &self,
        name: &str,
        batches: &[Batch],
        config: &Config,
        differences: &mut Differences,
    ) -> (Log, ChunkStore) {
        let mut settings = Settings::default();
        for (key, value) in config {
            settings.set(Scope::Topic.key(key).expect("a modelled key"), value).expect("a valid value");
        }
        let (config, mut log, mut store) = (TopicConfig::new(&settings), Log::default(), ChunkStore::default());
        batches.iter().for_each(|batch| log.append(batch.clone(), &config, &mut store));

        let files = log.files(&store).flat_map(|segment| segment.expect("nothing is evicted").named());
        let ours = Self(files.map(|(file, bytes)| (file, Bytes(bytes))).collect());
        let [our_names, names] = [&ours, self].map(|folder| folder.0.keys().collect::<Vec<_>>());
        differences.same_lists(&format!("{name}: the files"), &our_names, &names);
        for (file, ours) in ours.0.iter().filter(|_| our_names == names) {
            differences.same_lists(&format!("{name}/{file}: the bytes"), &ours.0, &self.0[file].0);
        }
        (log, store)
    }
}

/// The batches must hold the records that Kafka read, and our builder must make the same bytes of those records.
pub fn check_records(name: &str, batches: &[Batch], kafkas: &[Record], differences: &mut Differences) {
    let ours: Vec<_> = batches.iter().flat_map(Batch::records).collect();
    differences.same_lists(&format!("{name}: the records"), &ours, kafkas);
    let mut rest = kafkas;
    for batch in batches {
        let Some(records @ [first, ..]) = rest.split_off(..batch.count() as usize) else {
            return differences.note(format!("{name}: Kafka read no records for {batch:?}"));
        };
        let mut builder = BatchBuilder::new(Identity::default(), first.timestamp);
        for record in records {
            builder.try_push(i64::MAX, record.timestamp, record.key, record.value);
        }
        let built = builder.build(batch.stamp()).placed(first.offset, 0);
        differences.same_lists(&format!("{name}: the bytes of {batch:?}"), built.bytes(), batch.bytes());
    }
}
