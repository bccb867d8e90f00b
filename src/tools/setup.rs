//! Somebody's client settings, as far as they are modelled.

use std::collections::BTreeMap;

use crate::config::{ConsumerConfig, Library, ProducerConfig, Scope, Settings};
use crate::protocol::Strategy;

/// librdkafka's names for what Java calls otherwise, and Java's.
const RENAMED: [(&str, &str); 4] = [
    ("message.max.bytes", "max.request.size"),
    ("fetch.wait.max.ms", "fetch.max.wait.ms"),
    ("socket.timeout.ms", "request.timeout.ms"),
    ("topic.metadata.refresh.interval.ms", "metadata.max.age.ms"),
];
pub const STRATEGY: &str = "partition.assignment.strategy";
pub const INSTANCE_ID: &str = "group.instance.id";
/// These may name a machine, so a scenario gets ids of its own in their place.
pub const IDS: [&str; 3] = ["client.id", INSTANCE_ID, "transactional.id"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Client {
    #[default]
    Java,
    Spring,
    Librdkafka,
}

impl Client {
    pub const ALL: [Self; 3] = [Self::Java, Self::Spring, Self::Librdkafka];

    /// As a scenario's `client`.
    pub fn name(self) -> &'static str {
        ["java", "spring", "librdkafka"][self as usize]
    }

    pub fn library(self) -> Library {
        if self == Self::Librdkafka { Library::Librdkafka } else { Library::Java }
    }

    pub fn scope(self, role: Role) -> Scope {
        if role == Role::Producer { self.library().producer() } else { self.library().consumer() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Consumer,
    Producer,
    #[default]
    Both,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Consumer, Self::Producer, Self::Both];

    pub fn name(self) -> &'static str {
        ["consumer", "producer", "both"][self as usize]
    }

    pub fn includes(self, role: Self) -> bool {
        self == role || self == Self::Both
    }

    /// The one or two that it stands for.
    pub fn each(self) -> impl Iterator<Item = Self> + Clone {
        [Self::Consumer, Self::Producer].into_iter().filter(move |role| self.includes(*role))
    }
}

/// `Default` is the Java clients with nothing set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setup {
    pub client: Client,
    pub role: Role,
    pub consumer: Settings,
    pub producer: Settings,
    /// Spring's, under the names of a scenario's fields.
    pub listener: BTreeMap<&'static str, String>,
    /// Each instance has a `group.instance.id`, even if its value is not known.
    pub is_static: bool,
}

impl Setup {
    pub fn settings(&self, role: Role) -> &Settings {
        if role == Role::Producer { &self.producer } else { &self.consumer }
    }

    pub fn settings_mut(&mut self, role: Role) -> &mut Settings {
        if role == Role::Producer { &mut self.producer } else { &mut self.consumer }
    }

    /// What is set, under the client's own names.
    pub fn explicit(&self, role: Role) -> impl Iterator<Item = (&'static str, &str)> {
        let keys = self.client.scope(role).keys().iter();
        keys.filter_map(move |key| Some((key.name, self.settings(role).get(key.name)?)))
    }

    /// As it is set or by default. `None` if this client has no such key.
    pub fn value(&self, role: Role, name: &str) -> Option<&str> {
        let key = self.client.scope(role).key(name)?;
        Some(self.settings(role).get(key.name).unwrap_or(key.default))
    }

    pub fn number(&self, role: Role, name: &str) -> Option<i64> {
        self.value(role, name)?.parse().ok()
    }

    /// The consumers of one instance.
    pub fn concurrency(&self) -> i64 {
        self.listener.get("concurrency").and_then(|count| count.parse().ok()).unwrap_or(1)
    }

    /// What is set, as the Java client would be given it. A key that only librdkafka has keeps its name.
    pub fn in_java(&self, role: Role) -> impl Iterator<Item = (&'static str, String)> {
        self.explicit(role).map(|(name, value)| {
            let class = |name| Strategy::ALL.into_iter().find(|it| it.name() == name).map(Strategy::class);
            let value = match (name, value) {
                (STRATEGY, _) => value.split(',').filter_map(class).collect::<Vec<_>>().join(","),
                ("auto.offset.reset", "error") => "none".into(),
                _ => value.into(),
            };
            (RENAMED.iter().find(|(own, _)| *own == name).map_or(name, |(_, java)| java), value)
        })
    }

    /// Why the real client would refuse to start.
    pub fn conflict(&self) -> Option<String> {
        let (id, library, mut consumer) = ("client".into(), self.client.library(), self.consumer.clone());
        // The group is often named in the code.
        consumer.set(Scope::Consumer.key("group.id")?, "group").ok()?;
        let conflict = |role| match role {
            Role::Producer => ProducerConfig::new(&id, library, &self.producer).err(),
            _ => ConsumerConfig::new(&id, library, &consumer).err(),
        };
        self.role.each().find_map(conflict).map(|conflict| conflict.message)
    }
}

/// librdkafka's name for a key of Java's.
pub fn in_librdkafka(java: &str) -> &str {
    RENAMED.iter().find(|(_, known)| *known == java).map_or(java, |(own, _)| own)
}
