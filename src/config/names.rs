//! Tells a real Kafka key that is not modelled from a mistake.
//!
//! The files in `names/` list the public keys of Kafka 4.4.0's `ConfigDef`s: those of `ProducerConfig`,
//! `ConsumerConfig`, `LogConfig` and `AbstractKafkaConfig`.

use super::wording::{nearest, quote};
use super::{Key, Scope};

impl Scope {
    /// The key of this name; `None` if Kafka has it but it is not modelled; an error if Kafka has no such key.
    pub fn look_up(self, name: &str) -> Result<Option<&'static Key>, String> {
        let key = self.key(name);
        if key.is_some() || self.has(name) {
            return Ok(key);
        }
        let owners: Vec<_> = Self::ALL.into_iter().filter(|scope| scope.has(name)).map(Self::name).collect();
        let hint = nearest(name, self.keys().iter().map(|key| key.name).chain(self.real_names()));
        let (name, scope) = (quote(name), self.name());
        Err(if owners.is_empty() {
            format!("{name} is not a Kafka {scope} setting{hint}")
        } else {
            format!("{name} is a {} setting, not a {scope} setting{hint}", owners.join(" or "))
        })
    }

    /// Whether Kafka has this key, modelled or not.
    pub fn has(self, name: &str) -> bool {
        self.real_names().any(|real| real == name)
    }

    pub fn real_names(self) -> std::str::Lines<'static> {
        match self {
            Self::Broker => include_str!("names/broker.txt"),
            Self::Topic => include_str!("names/topic.txt"),
            Self::Producer => include_str!("names/producer.txt"),
            Self::Consumer => include_str!("names/consumer.txt"),
        }
        .lines()
    }
}
