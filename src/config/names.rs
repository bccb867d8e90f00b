//! Tells a real Kafka key that is not modelled from a mistake.
//!
//! The files in `names/` list the public keys of Kafka 4.4.0's `ConfigDef`s: those of `ProducerConfig`,
//! `ConsumerConfig`, `LogConfig` and `AbstractKafkaConfig`. The other two have the names in librdkafka 2.15's
//! `CONFIGURATION.md`.

use super::wording::{nearest, quote};
use super::{Key, Scope};

impl Scope {
    /// The key of this name; `None` if Kafka has it but it is not modelled; an error if Kafka has no such key.
    pub fn look_up(self, name: &str) -> Result<Option<&'static Key>, String> {
        let key = self.key(name);
        if key.is_some() || self.has(name) {
            return Ok(key);
        }
        let owners_among = |scopes: &[Self]| -> Vec<_> {
            let java =
                |scope: &Self| Self::LIBRDKAFKA.contains(&self) && matches!(scope, Self::Producer | Self::Consumer);
            let describe = |scope: &Self| format!("{}{}", if java(scope) { "Java " } else { "" }, scope.name());
            scopes.iter().filter(|scope| scope.has(name)).map(describe).collect()
        };
        let mut owners = owners_among(&Self::ALL);
        if owners.is_empty() {
            owners = owners_among(&Self::LIBRDKAFKA);
        }
        let hint = nearest(name, self.keys().iter().map(|key| key.name).chain(self.real_names()));
        let (name, scope) = (quote(name), self.name());
        Err(if owners.is_empty() {
            format!("{name} is not a {} setting{hint}", self.full_name())
        } else {
            format!("{name} is a {} setting, not a {scope} setting{hint}", owners.join(" or "))
        })
    }

    /// `Kafka producer`, `librdkafka producer`.
    pub fn full_name(self) -> String {
        format!("{}{}", if Self::ALL.contains(&self) { "Kafka " } else { "" }, self.name())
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
            Self::LibrdkafkaProducer => include_str!("names/librdkafka-producer.txt"),
            Self::LibrdkafkaConsumer => include_str!("names/librdkafka-consumer.txt"),
        }
        .lines()
    }
}
