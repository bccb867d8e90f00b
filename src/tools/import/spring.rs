//! From Spring Boot's properties to Kafka's, as `KafkaProperties` and `KafkaConfigBuilder` of Boot 4.2 have it.

use std::collections::BTreeMap;

use super::{Fate, Pair, fates};
use crate::app::AckMode;
use crate::config::iso_duration;
use crate::config::wording::{one_of, whole_number};
use crate::tools::{Client, Role, say};

#[derive(Clone, Copy)]
enum Unit {
    Plain,
    Duration,
    DataSize,
    /// Any case, with `-` or `_`.
    Enum,
}

/// Boot's name, Kafka's, and how Boot reads the value.
type Property = (&'static str, &'static str, Unit);

const CLIENT: [Property; 2] =
    [("bootstrap-servers", "bootstrap.servers", Unit::Plain), ("client-id", "client.id", Unit::Plain)];
const CONSUMER: [Property; 12] = [
    ("auto-commit-interval", "auto.commit.interval.ms", Unit::Duration),
    ("auto-offset-reset", "auto.offset.reset", Unit::Plain),
    ("enable-auto-commit", "enable.auto.commit", Unit::Plain),
    ("fetch-max-wait", "fetch.max.wait.ms", Unit::Duration),
    ("fetch-min-size", "fetch.min.bytes", Unit::DataSize),
    ("group-id", "group.id", Unit::Plain),
    ("heartbeat-interval", "heartbeat.interval.ms", Unit::Duration),
    ("isolation-level", "isolation.level", Unit::Enum),
    ("key-deserializer", "key.deserializer", Unit::Plain),
    ("max-poll-interval", "max.poll.interval.ms", Unit::Duration),
    ("max-poll-records", "max.poll.records", Unit::Plain),
    ("value-deserializer", "value.deserializer", Unit::Plain),
];
const PRODUCER: [Property; 8] = [
    ("acks", "acks", Unit::Plain),
    ("batch-size", "batch.size", Unit::DataSize),
    ("buffer-memory", "buffer.memory", Unit::DataSize),
    ("compression-type", "compression.type", Unit::Plain),
    ("key-serializer", "key.serializer", Unit::Plain),
    ("retries", "retries", Unit::Plain),
    ("transaction-id-prefix", "transactional.id", Unit::Plain),
    ("value-serializer", "value.serializer", Unit::Plain),
];
const LISTENER: [Property; 4] = [
    ("concurrency", "concurrency", Unit::Plain),
    ("ack-mode", "ack_mode", Unit::Enum),
    ("ack-count", "ack_count", Unit::Plain),
    ("ack-time", "ack_time", Unit::Duration),
];
const LISTENER_NOT_MODELLED: &str = "type async-acks client-id poll-timeout no-poll-threshold idle-between-polls \
    idle-event-interval idle-partition-event-interval monitor-interval log-container-config missing-topics-fatal \
    immediate-stop await-async-results-on-stop auto-startup change-consumer-thread-name observation-enabled \
    auth-exception-retry-interval admin";
const SECTIONS_NOT_MODELLED: [&str; 5] = ["admin", "streams", "template", "retry", "security"];
const MAX_PLACEHOLDERS: usize = 16;
const MAX_VALUE_BYTES: usize = 2000;

fn properties(role: Option<Role>) -> impl Iterator<Item = &'static Property> {
    let own: &[Property] = match role {
        Some(Role::Consumer) => &CONSUMER,
        Some(_) => &PRODUCER,
        None => &[],
    };
    CLIENT.iter().chain(own)
}

/// Boot's own name for a Kafka key, if it has one.
pub fn spring_property(role: Role, key: &str) -> Option<&'static str> {
    properties(Some(role)).find(|(_, known, _)| *known == key).map(|(name, ..)| *name)
}

/// Spring's serializers read these from the client's own settings.
pub(super) fn is_serializers(key: &str) -> bool {
    ["spring.json.", "spring.deserializer."].iter().any(|prefix| key.starts_with(prefix))
}

/// Boot takes `max-poll-records`, `maxPollRecords` and `max_poll_records` for one name.
fn relaxed(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}

/// A document for a profile counts only if the text itself makes that profile active.
pub(super) fn active(documents: Vec<Vec<Pair>>) -> Vec<Pair> {
    let profiles = |pairs: &[Pair], names: &[&str]| {
        let list = pairs.iter().rfind(|pair| names.contains(&&*relaxed(&pair.name)))?.value.as_deref()?;
        Some(list.split(',').take(MAX_PLACEHOLDERS).map(|name| name.trim().to_owned()).collect::<Vec<_>>())
    };
    let active = documents.iter().find_map(|pairs| profiles(pairs, &["spring.profiles.active"]));
    let active = active.unwrap_or(vec!["default".into()]);
    let holds =
        |profile: &String| active.iter().any(|it| it == profile.trim_start_matches('!')) != profile.starts_with('!');
    let document = |pairs: Vec<Pair>| {
        let own = profiles(&pairs, &["spring.config.activate.onprofile", "spring.profiles"]);
        let counts = own.is_none_or(|own| own.iter().any(holds));
        pairs.into_iter().map(move |pair| if counts { pair } else { pair.fated(Fate::Ignored, say("why.profile")) })
    };
    documents.into_iter().flat_map(document).collect()
}

/// What is not about Kafka is left out.
pub(super) fn map(pairs: Vec<Pair>) -> Vec<Pair> {
    let counted = pairs.iter().filter(|pair| pair.fate.is_none());
    let values: BTreeMap<_, _> = counted.filter_map(|pair| Some((relaxed(&pair.name), pair.value.clone()?))).collect();
    let mapped = |pair: Pair| {
        // People also paste only the part of the file that is about Kafka.
        let is_section = ["consumer.", "producer.", "listener."].iter().any(|section| pair.name.starts_with(section));
        let path = pair.name.strip_prefix("spring.").unwrap_or(&pair.name).strip_prefix("kafka.");
        let path = path.or(is_section.then_some(&pair.name))?.to_owned();
        if pair.fate.is_some() {
            return Some(pair);
        }
        Some(bind(Pair { value: pair.value.and_then(|value| resolve(value, &values)), ..pair }, &path))
    };
    pairs.into_iter().filter_map(mapped).collect()
}

/// Fills in `${name}` and `${name:default}` from the text's own properties, innermost first.
fn resolve(mut value: String, values: &BTreeMap<String, String>) -> Option<String> {
    for _ in 0..MAX_PLACEHOLDERS {
        let Some(start) = value.rfind("${") else { return Some(value) };
        let end = start + value[start..].find('}')?;
        let (name, default) = value[start + 2..end]
            .split_once(':')
            .map_or((&value[start + 2..end], None), |(name, default)| (name, Some(default)));
        let filling = values
            .get(&relaxed(name))
            .map(String::as_str)
            .or(default)
            .filter(|it| it.len() < MAX_VALUE_BYTES)?
            .to_owned();
        value.replace_range(start..=end, &filling);
    }
    None
}

/// `path` is what follows `spring.kafka.`.
fn bind(mut pair: Pair, path: &str) -> Pair {
    let (section, rest) = path.split_once('.').unwrap_or((path, ""));
    if section == "listener" {
        return bind_listener(pair, rest);
    }
    pair.role = Role::Both.each().find(|role| role.name() == section);
    let name = if pair.role.is_some() { rest } else { path };
    // A client's own properties count above the common ones, and `properties` above Boot's named ones.
    pair.rank = 2 * u8::from(pair.role.is_some());
    if let Some(key) = name.strip_prefix("properties").filter(|key| key.starts_with(['.', '['])) {
        let pair = Pair { key: key.trim_matches(['.', '[', ']']).into(), rank: pair.rank + 1, ..pair };
        return match &*pair.key {
            "isolation.level" if pair.role.is_none() => pair.fated(Fate::Ignored, say("why.spring-isolation")),
            key if key.starts_with("spring.") => pair.fated(Fate::NotModelled, None),
            _ => pair,
        };
    }
    let first = name.split(['.', '[']).next().unwrap_or_default();
    match properties(pair.role).find(|(known, ..)| relaxed(known) == relaxed(name.split('[').next().unwrap_or(name))) {
        Some((_, key, unit)) => convert(Pair { key: (*key).into(), ..pair }, *unit),
        None if matches!(first, "ssl" | "jaas") => pair.fated(Fate::Secret, None),
        None if SECTIONS_NOT_MODELLED.contains(&first) => pair.fated(Fate::NotModelled, None),
        None if pair.value.is_none() && name.contains("<<") => pair.fated(Fate::Unresolved, say("why.unresolved")),
        None => {
            let (key, role) = (name.replace(['-', '_'], ".").to_lowercase(), pair.role.map_or("", Role::name));
            let why = match fates::knows(Client::Java, &key) {
                true => say("why.not-boots")
                    .with("instead", format!("spring.kafka.{role}.properties.{key}").replace("..", ".")),
                false => say("why.not-boots-nor-kafkas"),
            };
            pair.fated(Fate::Ignored, why)
        }
    }
}

pub(super) fn bind_listener(pair: Pair, name: &str) -> Pair {
    let pair = Pair { role: Some(Role::Consumer), is_listeners: true, ..pair };
    if name == "type" && pair.value.as_deref().is_some_and(|kind| kind.eq_ignore_ascii_case("batch")) {
        return pair.fated(Fate::NotModelled, say("why.batch"));
    }
    let Some((_, field, unit)) = LISTENER.iter().find(|(known, ..)| relaxed(known) == relaxed(name)) else {
        let first = relaxed(name.split('.').next().unwrap_or(name));
        return match LISTENER_NOT_MODELLED.split(' ').any(|known| relaxed(known) == first) {
            true => pair.fated(Fate::NotModelled, None),
            false => pair.fated(Fate::Ignored, say("why.not-boots-nor-kafkas")),
        };
    };
    let pair = convert(Pair { key: (*field).into(), ..pair }, *unit);
    let modes = AckMode::ALL.map(AckMode::name);
    let (is_valid, allowed) = match pair.value.as_deref() {
        None => return pair,
        Some(mode) if *field == "ack_mode" => (modes.contains(&mode), one_of(&modes)),
        Some(number) => (number.parse::<i32>().is_ok_and(|it| it > 0), whole_number(1, i32::MAX.into())),
    };
    if is_valid { pair } else { pair.fated(Fate::Refused, say("why.value").with("allowed", allowed)) }
}

fn convert(pair: Pair, unit: Unit) -> Pair {
    let Some(text) = pair.value.as_deref().map(str::trim) else { return pair };
    let scaled = |units: &[(&str, i64)]| {
        let (digits, suffix) = text.split_at(text.find(|sign: char| !sign.is_ascii_digit()).unwrap_or(text.len()));
        let (_, size) = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(suffix))?;
        digits.parse::<i64>().ok()?.checked_mul(*size)
    };
    let (number, why) = match unit {
        Unit::Plain => return pair,
        Unit::Enum => return Pair { value: Some(text.replace('-', "_").to_lowercase()), ..pair },
        Unit::Duration => {
            let units = [("", 1), ("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000), ("d", 86_400_000)];
            (scaled(&units).or_else(|| iso_duration(text)), "why.duration")
        }
        Unit::DataSize => (scaled(&[("", 1), ("B", 1), ("KB", 1 << 10), ("MB", 1 << 20), ("GB", 1 << 30)]), "why.size"),
    };
    match number {
        Some(number) => Pair { value: Some(number.to_string()), ..pair },
        None => pair.fated(Fate::Refused, say(why)),
    }
}
