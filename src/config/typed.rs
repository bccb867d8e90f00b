//! Settings with defaults filled in and cross-checks passed. Each field is the Java key of the same name.

use std::rc::Rc;

use super::{Access, Library, Login};
use crate::protocol::*;

/// The default of a key that is not modelled.
const TRANSACTION_STATE_LOG_SEGMENT_BYTES: i64 = 100 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BrokerConfig {
    pub planted: Option<super::Bug>,
    pub group_initial_rebalance_delay_ms: Millis,
    pub group_min_session_timeout_ms: Millis,
    pub group_max_session_timeout_ms: Millis,
    pub group_consumer_session_timeout_ms: Millis,
    pub group_consumer_heartbeat_interval_ms: Millis,
    pub group_consumer_assignment_interval_ms: Millis,
    pub offsets_topic_num_partitions: i32,
    /// Defaults to min(3, brokers).
    pub offsets_topic_replication_factor: i32,
    pub offsets_topic_segment_bytes: i64,
    pub fetch_max_bytes: i64,
    pub replica_fetch_wait_max_ms: Millis,
    pub replica_fetch_min_bytes: i64,
    pub replica_fetch_max_bytes: i64,
    pub replica_fetch_response_max_bytes: i64,
    pub replica_lag_time_max_ms: Millis,
    pub broker_session_timeout_ms: Millis,
    pub broker_heartbeat_interval_ms: Millis,
    pub auto_leader_rebalance_enable: bool,
    pub leader_imbalance_check_interval_seconds: i64,
    pub log_retention_check_interval_ms: Millis,
    pub log_cleaner_backoff_ms: Millis,
    pub offsets_commit_timeout_ms: Millis,
    pub offsets_retention_minutes: i64,
    pub offsets_retention_check_interval_ms: Millis,
    pub auto_create_topics_enable: bool,
    pub num_partitions: i32,
    pub default_replication_factor: i32,
    pub transaction_max_timeout_ms: Millis,
    pub transaction_abort_timed_out_transaction_cleanup_interval_ms: Millis,
    pub transaction_state_log_num_partitions: i32,
    /// Defaults to min(3, brokers).
    pub transaction_state_log_replication_factor: i32,
    pub transaction_state_log_min_isr: i64,
    pub access: Rc<Access>,
}

impl BrokerConfig {
    /// The partitions, replication factor and settings of one of the coordinators' topics.
    pub fn internal_topic(&self, name: &str) -> Option<(i32, i32, TopicConfig)> {
        let compacted = || TopicConfig {
            segment_bytes: self.offsets_topic_segment_bytes,
            cleanup_policy: CleanupPolicy { compact: true, delete: false },
            ..TopicConfig::default()
        };
        match name {
            OFFSETS_TOPIC => {
                Some((self.offsets_topic_num_partitions, self.offsets_topic_replication_factor, compacted()))
            }
            TRANSACTIONS_TOPIC => Some((
                self.transaction_state_log_num_partitions,
                self.transaction_state_log_replication_factor,
                TopicConfig {
                    min_insync_replicas: self.transaction_state_log_min_isr,
                    segment_bytes: TRANSACTION_STATE_LOG_SEGMENT_BYTES,
                    ..compacted()
                },
            )),
            _ => None,
        }
    }
}

/// `Default` is Kafka's defaults.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TopicConfig {
    pub segment_bytes: i64,
    pub segment_ms: Millis,
    pub segment_index_bytes: i64,
    pub index_interval_bytes: i64,
    pub max_message_bytes: i64,
    pub min_insync_replicas: i64,
    pub unclean_leader_election_enable: bool,
    pub cleanup_policy: CleanupPolicy,
    /// Negative for no limit, as is the next.
    pub retention_ms: Millis,
    pub retention_bytes: i64,
    /// In millionths.
    pub min_cleanable_dirty_ratio: i64,
    pub delete_retention_ms: Millis,
    pub min_compaction_lag_ms: Millis,
    pub flush_messages: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CleanupPolicy {
    pub compact: bool,
    pub delete: bool,
}

impl TopicConfig {
    /// A partition is never asked for more replicas than it has.
    pub fn min_isr(&self, replicas: usize) -> usize {
        self.min_insync_replicas.min(replicas as i64) as usize
    }
}

/// What producers and consumers have in common.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClientConfig {
    pub library: Library,
    pub client_id: Name,
    pub request_timeout_ms: Millis,
    pub retry_backoff_ms: Millis,
    pub retry_backoff_max_ms: Millis,
    pub metadata_max_age_ms: Millis,
    pub login: Option<Rc<Login>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProducerConfig {
    pub client: ClientConfig,
    pub acks: Acks,
    /// As it ends up, after Kafka's rules for switching it off.
    pub enable_idempotence: bool,
    pub linger_ms: Millis,
    pub batch_size: i64,
    pub retries: i64,
    pub delivery_timeout_ms: Millis,
    pub max_in_flight_requests_per_connection: i64,
    pub buffer_memory: i64,
    /// librdkafka's: with this many records unacknowledged, another is refused at once.
    pub queue_buffering_max_messages: Option<i64>,
    pub max_block_ms: Millis,
    pub max_request_size: i64,
    /// For Java, what `partitioner.ignore.keys` amounts to.
    pub partitioner: Partitioner,
    /// librdkafka's: keyless records change partition by time, where Java's do by bytes.
    pub sticky_partitioning_linger_ms: Option<Millis>,
    pub partitioner_adaptive_partitioning_enable: bool,
    pub transactional_id: Option<Name>,
    pub transaction_timeout_ms: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AutoOffsetReset {
    Earliest,
    Latest,
    None,
    ByDuration(Millis),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConsumerConfig {
    pub client: ClientConfig,
    pub group_id: Option<Name>,
    pub group_instance_id: Option<Name>,
    pub group_protocol: GroupProtocol,
    pub group_remote_assignor: Option<ServerAssignor>,
    pub auto_offset_reset: AutoOffsetReset,
    /// As it ends up: off without a group, or under any commit style but `auto`.
    pub enable_auto_commit: bool,
    pub auto_commit_interval_ms: Millis,
    pub session_timeout_ms: Millis,
    pub heartbeat_interval_ms: Millis,
    pub max_poll_interval_ms: Millis,
    pub max_poll_records: i64,
    pub fetch_min_bytes: i64,
    pub fetch_max_wait_ms: Millis,
    pub fetch_max_bytes: i64,
    pub max_partition_fetch_bytes: i64,
    /// Never empty.
    pub partition_assignment_strategy: Vec<Strategy>,
    pub default_api_timeout_ms: Millis,
    pub allow_auto_create_topics: bool,
    /// `isolation.level`.
    pub read_committed: bool,
    /// librdkafka's: `poll()` marks each record for the next commit as it hands it out.
    pub enable_auto_offset_store: bool,
    /// librdkafka's: it fetches ahead until it holds this many records.
    pub queued_min_messages: i64,
}
