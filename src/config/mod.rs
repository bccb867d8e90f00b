//! Kafka's settings: one table of keys, and the typed views that brokers and clients read.

mod typed;

use std::collections::BTreeMap;

pub use typed::*;

/// Whose setting a key is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Broker,
    Topic,
    Producer,
    Consumer,
}

/// The values that a key accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Boolean,
    Number { min: i64, max: i64 },
    Text,
    /// One of these words (a key may accept further spellings or forms).
    Choice(&'static [&'static str]),
    /// A list of assignors.
    Strategies,
}

/// A modelled setting.
#[derive(Debug, PartialEq, Eq)]
pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    /// Kafka's default in canonical text; empty for null.
    pub default: &'static str,
    /// One or two plain sentences for a newcomer.
    pub help: &'static str,
}

impl Scope {
    /// Every modelled key, the most instructive first.
    pub fn keys(self) -> &'static [Key] {
        todo!()
    }
}

/// The modelled keys that were set explicitly, each checked and in canonical text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings(BTreeMap<&'static str, String>);

impl Settings {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }
}
