//! librdkafka's modelled keys, with its own defaults, ranges and checks, and what they mean in Java's terms.

use super::keys::{self, CLIENT_ID, METADATA_MAX_AGE, REQUEST_TIMEOUT, RETRY_BACKOFF, RETRY_BACKOFF_MAX, int};
use super::resolve::{MAX_IDEMPOTENT_IN_FLIGHT, View};
use super::value::{self, UNBOUNDED};
use super::{AutoOffsetReset, ClientConfig, Conflict, ConsumerConfig, Key, Kind, Library, ProducerConfig};
use crate::protocol::{Acks, GroupProtocol, Name, Partitioner, ServerAssignor, Strategy};

const HOUR_MS: i64 = 3_600_000;
const DAY_MS: i64 = 86_400_000;
/// The default of a consumer's `message.max.bytes`, which is not modelled.
const MESSAGE_MAX_BYTES: i64 = 1_000_000;

const fn range(min: i64, max: i64) -> Kind {
    Kind::Number { min, max }
}

/// The Java key of this name, for what the two libraries have in common.
const fn java(keys: &[Key], name: &str) -> Key {
    let mut index = 0;
    while !keys[index].name.eq_ignore_ascii_case(name) {
        index += 1;
    }
    keys[index]
}

const fn with(key: Key, kind: Kind, default: &'static str) -> Key {
    Key { kind, default, ..key }
}

const fn ranged(key: Key, min: i64, max: i64) -> Key {
    with(key, range(min, max), key.default)
}

const BACKOFF: Key = ranged(RETRY_BACKOFF, 1, 300_000);
const BACKOFF_MAX: Key = ranged(RETRY_BACKOFF_MAX, 1, 300_000);
const SOCKET_TIMEOUT: Key = Key { name: "socket.timeout.ms", ..with(REQUEST_TIMEOUT, range(10, 300_000), "60000") };
const METADATA_REFRESH: Key =
    Key { name: "topic.metadata.refresh.interval.ms", ..ranged(METADATA_MAX_AGE, -1, HOUR_MS) };

const PARTITIONERS: [(&str, Partitioner); 7] = [
    ("consistent_random", Partitioner::ConsistentRandom),
    ("consistent", Partitioner::Consistent),
    ("murmur2_random", Partitioner::Murmur2Random),
    ("murmur2", Partitioner::Murmur2),
    ("fnv1a_random", Partitioner::Fnv1aRandom),
    ("fnv1a", Partitioner::Fnv1a),
    ("random", Partitioner::Random),
];

pub(super) const PRODUCER: &[Key] = &[
    java(keys::PRODUCER, "acks"),
    ranged(java(keys::PRODUCER, "linger.ms"), 0, 900_000),
    Key {
        name: "batch.size",
        kind: int(1),
        default: "1000000",
        help: "The bytes at which a partition's batch is full and goes at once.",
    },
    Key {
        name: "partitioner",
        kind: Kind::Choice(&[
            "consistent_random",
            "consistent",
            "murmur2_random",
            "murmur2",
            "fnv1a_random",
            "fnv1a",
            "random",
        ]),
        default: "consistent_random",
        help: "How a key becomes a partition. The default is CRC32, so a key lands elsewhere than from Java; \
               murmur2_random agrees with Java.",
    },
    Key {
        name: "sticky.partitioning.linger.ms",
        kind: range(0, 900_000),
        default: "10",
        help: "How long records without a key stay with one partition before another is drawn.",
    },
    Key {
        name: "enable.idempotence",
        kind: Kind::Boolean,
        default: "false",
        help: "Numbers each batch, so that a retry is not written twice. Unlike in Java, it is off unless you set it.",
    },
    java(keys::PRODUCER, "retries"),
    Key {
        name: "delivery.timeout.ms",
        kind: int(0),
        default: "300000",
        help: "The time a record has to be acknowledged, waits and retries included. 0 is for ever.",
    },
    with(java(keys::PRODUCER, "max.in.flight.requests.per.connection"), range(1, 1_000_000), "1000000"),
    Key {
        name: "message.max.bytes",
        ..with(java(keys::PRODUCER, "max.request.size"), range(1000, 1_000_000_000), "1000000")
    },
    Key {
        name: "queue.buffering.max.messages",
        kind: int(0),
        default: "100000",
        help: "How many records may await an acknowledgement. Past that, produce() fails at once. 0 is no limit.",
    },
    SOCKET_TIMEOUT,
    BACKOFF,
    BACKOFF_MAX,
    METADATA_REFRESH,
    CLIENT_ID,
];

pub(super) const CONSUMER: &[Key] = &[
    java(keys::CONSUMER, "group.id"),
    Key {
        name: "auto.offset.reset",
        kind: Kind::Synonyms(&[&["latest", "largest", "end"], &["earliest", "smallest", "beginning"], &["error"]]),
        default: "latest",
        help: "Where to begin when there is no usable committed offset: the end, the start, or nowhere (an error).",
    },
    with(java(keys::CONSUMER, "partition.assignment.strategy"), Kind::Strategies, "range,roundrobin"),
    java(keys::CONSUMER, "group.protocol"),
    java(keys::CONSUMER, "group.remote.assignor"),
    java(keys::CONSUMER, "group.instance.id"),
    Key {
        name: "enable.auto.commit",
        kind: Kind::Boolean,
        default: "true",
        help: "Lets a background thread commit the stored offsets from time to time, whatever the application is doing.",
    },
    Key {
        name: "enable.auto.offset.store",
        kind: Kind::Boolean,
        default: "true",
        help: "Stores a record's offset as poll() hands it out, so it can be committed before it is processed. When \
               off, the application stores it afterwards.",
    },
    Key {
        name: "auto.commit.interval.ms",
        kind: range(0, DAY_MS),
        default: "5000",
        help: "The time between background commits. At 0, it commits only on giving up a partition.",
    },
    ranged(java(keys::CONSUMER, "session.timeout.ms"), 1, HOUR_MS),
    ranged(java(keys::CONSUMER, "heartbeat.interval.ms"), 1, HOUR_MS),
    ranged(java(keys::CONSUMER, "max.poll.interval.ms"), 1, DAY_MS),
    ranged(java(keys::CONSUMER, "fetch.min.bytes"), 1, 100_000_000),
    Key { default: "read_committed", ..java(keys::CONSUMER, "isolation.level") },
    Key { name: "fetch.wait.max.ms", ..ranged(java(keys::CONSUMER, "fetch.max.wait.ms"), 0, 300_000) },
    ranged(java(keys::CONSUMER, "max.partition.fetch.bytes"), 1, 1_000_000_000),
    ranged(java(keys::CONSUMER, "fetch.max.bytes"), 0, 2_147_483_135),
    Key {
        name: "queued.min.messages",
        kind: range(1, 10_000_000),
        default: "100000",
        help: "The background thread fetches ahead until it holds this many records.",
    },
    SOCKET_TIMEOUT,
    BACKOFF,
    BACKOFF_MAX,
    METADATA_REFRESH,
    CLIENT_ID,
];

/// Of two names for one setting, the tables have the one that Java shares.
pub(super) fn unalias(name: &str) -> &str {
    match name {
        "request.required.acks" => "acks",
        "queue.buffering.max.ms" => "linger.ms",
        "message.send.max.retries" => "retries",
        "message.timeout.ms" => "delivery.timeout.ms",
        "max.in.flight" => "max.in.flight.requests.per.connection",
        "fetch.message.max.bytes" => "max.partition.fetch.bytes",
        name => name,
    }
}

fn conflict<T>(keys: &'static [&'static str], message: &str) -> Result<T, Conflict> {
    Err(Conflict { keys, message: message.into() })
}

/// A number below 1 switches the timer off.
fn or_never(ms: i64) -> i64 {
    if ms > 0 { ms } else { UNBOUNDED }
}

fn client(id: &Name, view: &View) -> ClientConfig {
    ClientConfig {
        library: Library::Librdkafka,
        login: None,
        client_id: view.1.get("client.id").map_or_else(|| id.clone(), Name::from),
        request_timeout_ms: view.number("socket.timeout.ms"),
        retry_backoff_ms: view.number("retry.backoff.ms"),
        retry_backoff_max_ms: view.number("retry.backoff.max.ms"),
        metadata_max_age_ms: or_never(view.number("topic.metadata.refresh.interval.ms")),
    }
}

pub(super) fn producer(id: &Name, view: &View) -> Result<ProducerConfig, Conflict> {
    const IN_FLIGHT: &str = "max.in.flight.requests.per.connection";
    let (acks, retries, mut in_flight) =
        (value::acks(view.text("acks")), view.number("retries"), view.number(IN_FLIGHT));
    let (linger_ms, delivery_timeout_ms) = (view.number("linger.ms"), or_never(view.number("delivery.timeout.ms")));
    let enable_idempotence = view.flag("enable.idempotence");
    if enable_idempotence {
        if acks != Acks::All {
            return conflict(&["acks", "enable.idempotence"], "`acks` must be `all` when `enable.idempotence` is true");
        } else if retries == 0 {
            let message = "`retries` must be at least 1 when `enable.idempotence` is true";
            return conflict(&["retries", "enable.idempotence"], message);
        } else if in_flight > MAX_IDEMPOTENT_IN_FLIGHT && view.is_explicit(IN_FLIGHT) {
            let message = "`max.in.flight` must be at most 5 when `enable.idempotence` is true";
            return conflict(&[IN_FLIGHT, "enable.idempotence"], message);
        }
        in_flight = in_flight.min(MAX_IDEMPOTENT_IN_FLIGHT);
    }
    if delivery_timeout_ms <= linger_ms && view.is_explicit("linger.ms") {
        return conflict(&["delivery.timeout.ms", "linger.ms"], "`delivery.timeout.ms` must be above `linger.ms`");
    }
    let partitioner = PARTITIONERS.into_iter().find(|(name, _)| *name == view.text("partitioner"));
    Ok(ProducerConfig {
        client: client(id, view),
        acks,
        enable_idempotence,
        linger_ms: linger_ms.min(delivery_timeout_ms - 1),
        batch_size: view.number("batch.size").min(view.number("message.max.bytes")),
        retries,
        delivery_timeout_ms,
        max_in_flight_requests_per_connection: in_flight,
        buffer_memory: UNBOUNDED,
        queue_buffering_max_messages: Some(view.number("queue.buffering.max.messages")).filter(|most| *most > 0),
        // A record for an unknown topic waits in the queue for as long as any other.
        max_block_ms: delivery_timeout_ms,
        max_request_size: view.number("message.max.bytes"),
        partitioner: partitioner.expect("a canonical partitioner").1,
        sticky_partitioning_linger_ms: Some(view.number("sticky.partitioning.linger.ms")),
        partitioner_adaptive_partitioning_enable: false,
        transactional_id: None,
        transaction_timeout_ms: 0,
    })
}

pub(super) fn consumer(id: &Name, view: &View) -> Result<ConsumerConfig, Conflict> {
    const STRATEGY: &[&str] = &["partition.assignment.strategy"];
    let Some(group_id) = view.1.get("group.id") else {
        return conflict(&[], "a librdkafka consumer needs a `group.id` in `config`, even with `assign`");
    };
    // Unlike Java, it lets a classic member have a `group.remote.assignor`, and ignores it.
    let group_protocol =
        if view.text("group.protocol") == "classic" { GroupProtocol::Classic } else { view.group_protocol()? };
    if view.number("fetch.max.bytes") < MESSAGE_MAX_BYTES {
        let message =
            format!("librdkafka needs `fetch.max.bytes` to be at least its `message.max.bytes`, {MESSAGE_MAX_BYTES}");
        return conflict(&["fetch.max.bytes"], &message);
    }
    let (session, max_poll) = (view.number("session.timeout.ms"), view.number("max.poll.interval.ms"));
    if group_protocol == GroupProtocol::Classic && max_poll < session {
        let message = format!(
            "librdkafka needs `max.poll.interval.ms` ({max_poll}) to be at least `session.timeout.ms` ({session})"
        );
        return conflict(&["max.poll.interval.ms", "session.timeout.ms"], &message);
    }
    let strategies = value::strategies(view.text(STRATEGY[0])).expect("canonical strategies");
    if strategies.contains(&Strategy::Sticky) {
        return conflict(
            STRATEGY,
            "librdkafka has no `sticky` assignor; it has `range`, `roundrobin` and `cooperative-sticky`",
        );
    } else if strategies.contains(&Strategy::CooperativeSticky) && strategies.len() > 1 {
        return conflict(STRATEGY, "librdkafka cannot list `cooperative-sticky` together with an eager assignor");
    }
    let (mut client, fetch_max_wait_ms) = (client(id, view), view.number("fetch.wait.max.ms"));
    let default_api_timeout_ms = client.request_timeout_ms;
    client.request_timeout_ms += fetch_max_wait_ms;
    Ok(ConsumerConfig {
        client,
        group_id: Some(group_id.into()),
        group_instance_id: view.1.get("group.instance.id").map(Name::from),
        group_protocol,
        group_remote_assignor: ServerAssignor::named(view.text("group.remote.assignor")),
        auto_offset_reset: value::auto_offset_reset(view.text("auto.offset.reset")).unwrap_or(AutoOffsetReset::None),
        enable_auto_commit: view.flag("enable.auto.commit"),
        auto_commit_interval_ms: or_never(view.number("auto.commit.interval.ms")),
        session_timeout_ms: session,
        heartbeat_interval_ms: view.number("heartbeat.interval.ms"),
        max_poll_interval_ms: max_poll,
        max_poll_records: 1,
        fetch_min_bytes: view.number("fetch.min.bytes"),
        fetch_max_wait_ms,
        fetch_max_bytes: view.number("fetch.max.bytes"),
        max_partition_fetch_bytes: view.number("max.partition.fetch.bytes"),
        partition_assignment_strategy: strategies,
        default_api_timeout_ms,
        enable_auto_offset_store: view.flag("enable.auto.offset.store"),
        allow_auto_create_topics: false,
        read_committed: view.text("isolation.level") == "read_committed",
        queued_min_messages: view.number("queued.min.messages"),
    })
}
