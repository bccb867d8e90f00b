//! Builds the typed views: fills in the tables' defaults and applies Kafka's checks across keys.

use super::value::{self, UNBOUNDED};
use super::{
    BrokerConfig, CleanupPolicy, ClientConfig, ConsumerConfig, Library, ProducerConfig, Scope, Settings, TopicConfig,
    librdkafka,
};
use crate::protocol::{Acks, GroupProtocol, Name, Partitioner, ServerAssignor};

/// Settings that are each valid but cannot hold together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// The keys involved, the likeliest culprit first.
    pub keys: &'static [&'static str],
    pub message: String,
}

/// A broker remembers this many batches per producer and partition.
pub(super) const MAX_IDEMPOTENT_IN_FLIGHT: i64 = 5;
const JAVA_INT_MAX: i64 = i32::MAX as i64;

/// Settings over their defaults. Both are canonical, so reading them fails only on a mistake in this module.
pub(super) struct View<'a>(pub Scope, pub &'a Settings);

impl View<'_> {
    pub fn text(&self, key: &str) -> &str {
        self.1.get(key).unwrap_or_else(|| self.0.key(key).expect("a modelled key").default)
    }

    pub fn number(&self, key: &str) -> i64 {
        self.text(key).parse::<i64>().expect("a canonical number").min(UNBOUNDED)
    }

    pub fn flag(&self, key: &str) -> bool {
        self.text(key) == "true"
    }

    pub fn is_explicit(&self, key: &str) -> bool {
        self.1.get(key).is_some()
    }

    fn client(&self, id: &Name) -> ClientConfig {
        ClientConfig {
            library: Library::Java,
            client_id: self.1.get("client.id").map_or_else(|| id.clone(), Name::from),
            request_timeout_ms: self.number("request.timeout.ms"),
            retry_backoff_ms: self.number("retry.backoff.ms"),
            retry_backoff_max_ms: self.number("retry.backoff.max.ms"),
            metadata_max_age_ms: self.number("metadata.max.age.ms"),
            login: None,
        }
    }

    /// The protocol, once no setting that it forbids is found.
    pub fn group_protocol(&self) -> Result<GroupProtocol, Conflict> {
        let name = self.text("group.protocol");
        let keys = forbidden(name);
        let Some(index) = keys.iter().position(|key| self.is_explicit(key)) else {
            return Ok(if name == "consumer" { GroupProtocol::Consumer } else { GroupProtocol::Classic });
        };
        let instead = match keys[index] {
            "session.timeout.ms" => "the broker's `group.consumer.session.timeout.ms`",
            "heartbeat.interval.ms" => "the broker's `group.consumer.heartbeat.interval.ms`",
            "partition.assignment.strategy" => "`group.remote.assignor`",
            _ => "`partition.assignment.strategy`",
        };
        let message = format!("`{}` cannot be set when `group.protocol` is `{name}`; use {instead}", keys[index]);
        Err(Conflict { keys: &keys[index..=index], message })
    }

    /// The default gives way in a small cluster.
    fn replication_factor(&self, keys @ [key]: &'static [&'static str; 1], brokers: i32) -> Result<i32, Conflict> {
        let factor = self.number(key) as i32;
        if factor > brokers && self.is_explicit(key) {
            let message = format!("`{key}` must be at most the number of brokers, {brokers}, not {factor}");
            return Err(Conflict { keys, message });
        }
        Ok(factor.min(brokers))
    }

    /// `keys` are a key and those of its least and greatest values.
    fn within(&self, keys: &'static [&'static str; 3]) -> Result<i64, Conflict> {
        let ([key, least, most], [value, min, max]) = (keys, keys.map(|key| self.number(key)));
        if (min..=max).contains(&value) {
            return Ok(value);
        }
        let message = format!("`{key}` ({value}) must lie between `{least}` ({min}) and `{most}` ({max})");
        Err(Conflict { keys, message })
    }
}

/// The settings that cannot be given under this `group.protocol`, even at their defaults.
pub fn forbidden(protocol: &str) -> &'static [&'static str] {
    match protocol {
        "consumer" => &["session.timeout.ms", "heartbeat.interval.ms", "partition.assignment.strategy"],
        _ => &["group.remote.assignor"],
    }
}

impl BrokerConfig {
    pub fn new(brokers: i32, settings: &Settings) -> Result<Self, Conflict> {
        let view = View(Scope::Broker, settings);
        const SESSION: &str = "group.consumer.session.timeout.ms";
        const HEARTBEAT: &str = "group.consumer.heartbeat.interval.ms";
        let session =
            view.within(&[SESSION, "group.consumer.min.session.timeout.ms", "group.consumer.max.session.timeout.ms"])?;
        let heartbeat = view.within(&[
            HEARTBEAT,
            "group.consumer.min.heartbeat.interval.ms",
            "group.consumer.max.heartbeat.interval.ms",
        ])?;
        if heartbeat >= session {
            let message = format!("`{HEARTBEAT}` ({heartbeat}) must be below `{SESSION}` ({session})");
            return Err(Conflict { keys: &[HEARTBEAT, SESSION], message });
        }
        const WAIT: &str = "replica.fetch.wait.max.ms";
        const LAG: &str = "replica.lag.time.max.ms";
        let (wait, lag) = (view.number(WAIT), view.number(LAG));
        if wait > lag {
            return Err(Conflict {
                keys: &[WAIT, LAG],
                message: format!("`{WAIT}` ({wait}) must not be above `{LAG}` ({lag})"),
            });
        }
        Ok(Self {
            group_consumer_session_timeout_ms: session,
            group_consumer_heartbeat_interval_ms: heartbeat,
            group_consumer_assignment_interval_ms: view.number("group.consumer.assignment.interval.ms"),
            group_initial_rebalance_delay_ms: view.number("group.initial.rebalance.delay.ms"),
            group_min_session_timeout_ms: view.number("group.min.session.timeout.ms"),
            group_max_session_timeout_ms: view.number("group.max.session.timeout.ms"),
            offsets_topic_num_partitions: view.number("offsets.topic.num.partitions") as i32,
            offsets_topic_replication_factor: view
                .replication_factor(&["offsets.topic.replication.factor"], brokers)?,
            offsets_topic_segment_bytes: view.number("offsets.topic.segment.bytes"),
            fetch_max_bytes: view.number("fetch.max.bytes"),
            replica_fetch_wait_max_ms: view.number("replica.fetch.wait.max.ms"),
            replica_fetch_min_bytes: view.number("replica.fetch.min.bytes"),
            replica_fetch_max_bytes: view.number("replica.fetch.max.bytes"),
            replica_fetch_response_max_bytes: view.number("replica.fetch.response.max.bytes"),
            planted: None,
            replica_lag_time_max_ms: view.number("replica.lag.time.max.ms"),
            broker_session_timeout_ms: view.number("broker.session.timeout.ms"),
            broker_heartbeat_interval_ms: view.number("broker.heartbeat.interval.ms"),
            leader_imbalance_check_interval_seconds: view.number("leader.imbalance.check.interval.seconds"),
            log_retention_check_interval_ms: view.number("log.retention.check.interval.ms"),
            log_cleaner_backoff_ms: view.number("log.cleaner.backoff.ms"),
            offsets_commit_timeout_ms: view.number("offsets.commit.timeout.ms"),
            offsets_retention_minutes: view.number("offsets.retention.minutes"),
            offsets_retention_check_interval_ms: view.number("offsets.retention.check.interval.ms"),
            auto_leader_rebalance_enable: view.flag("auto.leader.rebalance.enable"),
            auto_create_topics_enable: view.flag("auto.create.topics.enable"),
            num_partitions: view.number("num.partitions") as i32,
            default_replication_factor: view.number("default.replication.factor") as i32,
            transaction_max_timeout_ms: view.number("transaction.max.timeout.ms"),
            transaction_abort_timed_out_transaction_cleanup_interval_ms: view
                .number("transaction.abort.timed.out.transaction.cleanup.interval.ms"),
            transaction_state_log_num_partitions: view.number("transaction.state.log.num.partitions") as i32,
            transaction_state_log_replication_factor: view
                .replication_factor(&["transaction.state.log.replication.factor"], brokers)?,
            transaction_state_log_min_isr: view.number("transaction.state.log.min.isr"),
            access: Default::default(),
        })
    }
}

impl TopicConfig {
    pub fn new(settings: &Settings) -> Self {
        let view = View(Scope::Topic, settings);
        let policy = view.text("cleanup.policy");
        let ratio: f64 = view.text("min.cleanable.dirty.ratio").parse().expect("a canonical ratio");
        Self {
            segment_bytes: view.number("segment.bytes"),
            segment_ms: view.number("segment.ms"),
            segment_index_bytes: view.number("segment.index.bytes"),
            index_interval_bytes: view.number("index.interval.bytes"),
            max_message_bytes: view.number("max.message.bytes"),
            min_insync_replicas: view.number("min.insync.replicas"),
            retention_ms: view.number("retention.ms"),
            retention_bytes: view.number("retention.bytes"),
            delete_retention_ms: view.number("delete.retention.ms"),
            min_compaction_lag_ms: view.number("min.compaction.lag.ms"),
            flush_messages: view.number("flush.messages"),
            unclean_leader_election_enable: view.flag("unclean.leader.election.enable"),
            cleanup_policy: CleanupPolicy { compact: policy.contains("compact"), delete: policy.contains("delete") },
            min_cleanable_dirty_ratio: (ratio * 1e6).round() as i64,
        }
    }
}

impl Default for TopicConfig {
    fn default() -> Self {
        Self::new(&Settings::default())
    }
}

impl ProducerConfig {
    /// `id` is the `client.id` unless the settings give one.
    pub fn new(id: &Name, library: Library, settings: &Settings) -> Result<Self, Conflict> {
        let view = View(library.producer(), settings);
        if library == Library::Librdkafka {
            return librdkafka::producer(id, &view);
        }
        let mut config = Self {
            client: view.client(id),
            acks: value::acks(view.text("acks")),
            enable_idempotence: view.flag("enable.idempotence"),
            // A `long` that the Java producer narrows to an `int`.
            linger_ms: view.number("linger.ms").min(JAVA_INT_MAX),
            batch_size: view.number("batch.size"),
            retries: view.number("retries"),
            delivery_timeout_ms: view.number("delivery.timeout.ms"),
            max_in_flight_requests_per_connection: view.number("max.in.flight.requests.per.connection"),
            buffer_memory: view.number("buffer.memory"),
            queue_buffering_max_messages: None,
            max_block_ms: view.number("max.block.ms"),
            max_request_size: view.number("max.request.size"),
            partitioner: if view.flag("partitioner.ignore.keys") {
                Partitioner::Random
            } else {
                Partitioner::Murmur2Random
            },
            sticky_partitioning_linger_ms: None,
            partitioner_adaptive_partitioning_enable: view.flag("partitioner.adaptive.partitioning.enable"),
            transactional_id: settings.get("transactional.id").map(Name::from),
            transaction_timeout_ms: view.number("transaction.timeout.ms"),
        };
        if config.enable_idempotence {
            config.settle_idempotence(view.is_explicit("enable.idempotence"))?;
        }
        if config.transactional_id.is_some() && !config.enable_idempotence {
            let message =
                "`transactional.id` needs idempotence: `enable.idempotence` on, `acks` at `all`, and `retries` above 0";
            return Err(Conflict {
                keys: &["transactional.id", "enable.idempotence", "acks", "retries"],
                message: message.into(),
            });
        }
        config.settle_delivery_timeout(view.is_explicit("delivery.timeout.ms"))?;
        Ok(config)
    }

    /// Idempotence that is only the default gives way silently; idempotence that was asked for does not.
    fn settle_idempotence(&mut self, explicit: bool) -> Result<(), Conflict> {
        if explicit && self.retries == 0 {
            let message = "`retries` must be at least 1 when `enable.idempotence` is true".into();
            return Err(Conflict { keys: &["retries", "enable.idempotence"], message });
        }
        if explicit && self.acks != Acks::All {
            let message = "`acks` must be `all` when `enable.idempotence` is true".into();
            return Err(Conflict { keys: &["acks", "enable.idempotence"], message });
        }
        // Kafka makes this check even when it is about to switch idempotence off.
        let in_flight = self.max_in_flight_requests_per_connection;
        if in_flight > MAX_IDEMPOTENT_IN_FLIGHT {
            let message = format!(
                "`max.in.flight.requests.per.connection` must be at most {MAX_IDEMPOTENT_IN_FLIGHT}, not {in_flight}, \
                 unless `enable.idempotence` is set to false"
            );
            return Err(Conflict { keys: &["max.in.flight.requests.per.connection", "enable.idempotence"], message });
        }
        self.enable_idempotence = self.retries > 0 && self.acks == Acks::All;
        Ok(())
    }

    /// There must be time for one attempt. The default is raised to allow it; an explicit value is not.
    fn settle_delivery_timeout(&mut self, explicit: bool) -> Result<(), Conflict> {
        let one_attempt = (self.linger_ms + self.client.request_timeout_ms).min(JAVA_INT_MAX);
        if explicit && self.delivery_timeout_ms < one_attempt {
            let message = format!(
                "`delivery.timeout.ms` ({}) must be at least `linger.ms` + `request.timeout.ms` ({one_attempt})",
                self.delivery_timeout_ms
            );
            return Err(Conflict { keys: &["delivery.timeout.ms", "linger.ms", "request.timeout.ms"], message });
        }
        self.delivery_timeout_ms = self.delivery_timeout_ms.max(one_attempt);
        Ok(())
    }
}

impl ConsumerConfig {
    /// `id` is the `client.id` unless the settings give one.
    pub fn new(id: &Name, library: Library, settings: &Settings) -> Result<Self, Conflict> {
        let view = View(library.consumer(), settings);
        if library == Library::Librdkafka {
            return librdkafka::consumer(id, &view);
        }
        let group_protocol = view.group_protocol()?;
        let group_id = settings.get("group.id").map(Name::from);
        let auto_commit = view.flag("enable.auto.commit");
        if group_id.is_none() && auto_commit && view.is_explicit("enable.auto.commit") {
            let message = "`enable.auto.commit` cannot be true without a `group.id` to commit for".into();
            return Err(Conflict { keys: &["enable.auto.commit"], message });
        }
        let (heartbeat, session) = (view.number("heartbeat.interval.ms"), view.number("session.timeout.ms"));
        // A consumer outside any group has no heartbeat, and Kafka does not check it.
        if group_id.is_some() && heartbeat >= session {
            let message =
                format!("`heartbeat.interval.ms` ({heartbeat}) must be below `session.timeout.ms` ({session})");
            return Err(Conflict { keys: &["heartbeat.interval.ms", "session.timeout.ms", "group.id"], message });
        }
        Ok(Self {
            client: view.client(id),
            enable_auto_commit: auto_commit && group_id.is_some(),
            group_instance_id: instance_id(settings)?.filter(|_| group_id.is_some()),
            group_id,
            group_protocol,
            group_remote_assignor: ServerAssignor::named(view.text("group.remote.assignor")),
            auto_offset_reset: value::auto_offset_reset(view.text("auto.offset.reset")).expect("a canonical reset"),
            auto_commit_interval_ms: view.number("auto.commit.interval.ms"),
            session_timeout_ms: session,
            heartbeat_interval_ms: heartbeat,
            max_poll_interval_ms: view.number("max.poll.interval.ms"),
            max_poll_records: view.number("max.poll.records"),
            fetch_min_bytes: view.number("fetch.min.bytes"),
            fetch_max_wait_ms: view.number("fetch.max.wait.ms"),
            fetch_max_bytes: view.number("fetch.max.bytes"),
            max_partition_fetch_bytes: view.number("max.partition.fetch.bytes"),
            partition_assignment_strategy: value::strategies(view.text("partition.assignment.strategy"))
                .expect("canonical strategies"),
            default_api_timeout_ms: view.number("default.api.timeout.ms"),
            enable_auto_offset_store: true,
            allow_auto_create_topics: view.flag("allow.auto.create.topics"),
            read_committed: view.text("isolation.level") == "read_committed",
            queued_min_messages: 0,
        })
    }
}

/// Java's consumer holds it to the rules for a topic's name.
fn instance_id(settings: &Settings) -> Result<Option<Name>, Conflict> {
    match settings.get("group.instance.id") {
        Some(id) if !crate::protocol::is_legal_name(id) => {
            let message =
                "`group.instance.id` may have only ASCII letters, digits, `.`, `_` and `-`, and cannot be `.` or `..`";
            Err(Conflict { keys: &["group.instance.id"], message: message.into() })
        }
        id => Ok(id.map(Name::from)),
    }
}
