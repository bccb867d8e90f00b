//! Kafka's settings: one table of keys, and the typed views that brokers and clients read.

mod keys;
mod names;
mod resolve;
#[cfg(test)]
mod tests;
mod typed;
mod value;
pub(crate) mod wording;

use std::collections::BTreeMap;

pub use resolve::Conflict;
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
    Number {
        min: i64,
        max: i64,
    },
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
    pub const ALL: [Self; 4] = [Self::Producer, Self::Consumer, Self::Topic, Self::Broker];

    pub fn name(self) -> &'static str {
        match self {
            Self::Broker => "broker",
            Self::Topic => "topic",
            Self::Producer => "producer",
            Self::Consumer => "consumer",
        }
    }

    /// Every modelled key, the most instructive first.
    pub fn keys(self) -> &'static [Key] {
        match self {
            Self::Broker => keys::BROKER,
            Self::Topic => keys::TOPIC,
            Self::Producer => keys::PRODUCER,
            Self::Consumer => keys::CONSUMER,
        }
    }

    /// The modelled key of this name.
    pub fn key(self, name: &str) -> Option<&'static Key> {
        self.keys().iter().find(|key| key.name == name)
    }
}

/// The modelled keys that were set explicitly, each checked and in canonical text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings(BTreeMap<&'static str, String>);

impl Settings {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// Checks `text` and stores it. The error names the key and the values it takes.
    pub fn set(&mut self, key: &Key, text: &str) -> Result<(), String> {
        self.0.insert(key.name, key.canonical(text)?);
        Ok(())
    }

    pub fn remove(&mut self, key: &str) {
        self.0.remove(key);
    }

    /// These settings with `newer` laid over them.
    pub fn merged(&self, newer: &Self) -> Self {
        Self(self.0.iter().chain(&newer.0).map(|(key, text)| (*key, text.clone())).collect())
    }
}
