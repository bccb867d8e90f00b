//! Kafka's settings: one table of keys, and the typed views that brokers and clients read.

mod access;
mod bugs;
mod keys;
mod librdkafka;
mod names;
mod resolve;
#[cfg(test)]
mod tests;
mod typed;
mod value;
pub(crate) mod wording;

use std::collections::BTreeMap;

pub use access::*;
pub use bugs::Bug;
pub use resolve::{Conflict, forbidden};
pub use typed::*;
pub use value::iso_duration;

/// Whose setting a key is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Broker,
    Topic,
    Producer,
    Consumer,
    LibrdkafkaProducer,
    LibrdkafkaConsumer,
}

/// A value of a client's `client`: whose keys, defaults and behaviour it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Library {
    Java,
    Librdkafka,
}

impl Library {
    pub const ALL: [Self; 2] = [Self::Java, Self::Librdkafka];

    pub fn name(self) -> &'static str {
        match self {
            Self::Java => "java",
            Self::Librdkafka => "librdkafka",
        }
    }

    pub fn producer(self) -> Scope {
        match self {
            Self::Java => Scope::Producer,
            Self::Librdkafka => Scope::LibrdkafkaProducer,
        }
    }

    pub fn consumer(self) -> Scope {
        match self {
            Self::Java => Scope::Consumer,
            Self::Librdkafka => Scope::LibrdkafkaConsumer,
        }
    }
}

/// The values that a key accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Boolean,
    Number {
        min: i64,
        max: i64,
    },
    /// A decimal number from 0 to 1.
    Ratio,
    Text,
    /// One of these words (a key may accept further spellings or forms).
    Choice(&'static [&'static str]),
    /// One of these words, each of which is also known by the other names after it.
    Synonyms(&'static [&'static [&'static str]]),
    /// A list of assignors.
    Strategies,
}

/// A modelled setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    /// Kafka's default in canonical text; empty for null.
    pub default: &'static str,
    /// One or two plain sentences for a newcomer.
    pub help: &'static str,
}

impl Scope {
    /// Those of Apache Kafka itself.
    pub const ALL: [Self; 4] = [Self::Producer, Self::Consumer, Self::Topic, Self::Broker];
    pub const LIBRDKAFKA: [Self; 2] = [Self::LibrdkafkaProducer, Self::LibrdkafkaConsumer];

    pub fn name(self) -> &'static str {
        match self {
            Self::Broker => "broker",
            Self::Topic => "topic",
            Self::Producer => "producer",
            Self::Consumer => "consumer",
            Self::LibrdkafkaProducer => "librdkafka producer",
            Self::LibrdkafkaConsumer => "librdkafka consumer",
        }
    }

    /// Every modelled key, the most instructive first.
    pub fn keys(self) -> &'static [Key] {
        match self {
            Self::Broker => keys::BROKER,
            Self::Topic => keys::TOPIC,
            Self::Producer => keys::PRODUCER,
            Self::Consumer => keys::CONSUMER,
            Self::LibrdkafkaProducer => librdkafka::PRODUCER,
            Self::LibrdkafkaConsumer => librdkafka::CONSUMER,
        }
    }

    /// The modelled key of this name, or of which this is an alias.
    pub fn key(self, name: &str) -> Option<&'static Key> {
        let name = if Self::LIBRDKAFKA.contains(&self) { librdkafka::unalias(name) } else { name };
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

    /// Drops those that the present `group.protocol` forbids.
    pub fn fit_protocol(&mut self, protocol: &str) {
        resolve::forbidden(protocol).iter().for_each(|key| self.remove(key));
    }

    /// These settings with `newer` laid over them.
    pub fn merged(&self, newer: &Self) -> Self {
        Self(self.0.iter().chain(&newer.0).map(|(key, text)| (*key, text.clone())).collect())
    }
}
