//! The keys of topics and brokers.

use super::{int, long};
use crate::config::{Key, Kind};

/// Far below Kafka's 1 MiB, so that segments can be watched as they roll.
const MIN_SEGMENT_BYTES: i64 = 256;
/// The default of a key that is not modelled. Kafka refuses a follower that would wait for longer.
const REPLICA_SOCKET_TIMEOUT_MS: i64 = 30_000;
/// The default of `group.consumer.max.assignment.interval.ms`, which is not modelled either.
const MAX_ASSIGNMENT_INTERVAL_MS: i64 = 15_000;

pub static TOPIC: &[Key] = &[
    Key {
        name: "segment.bytes",
        kind: int(MIN_SEGMENT_BYTES),
        default: "1073741824",
        help: "The size at which a partition begins a new segment file. Kafka needs at least 1 MiB; here it can go \
               down to 256, so that you can watch.",
    },
    Key {
        name: "segment.ms",
        kind: long(1),
        default: "604800000",
        help: "The span of time after which a partition begins a new segment, even if the current one has room.",
    },
    Key {
        name: "max.message.bytes",
        kind: int(0),
        default: "1048588",
        help: "The largest batch of records that the topic accepts.",
    },
    Key {
        name: "index.interval.bytes",
        kind: int(0),
        default: "4096",
        help: "The bytes of log between index entries. Fewer make a larger index and a shorter scan for each lookup.",
    },
    Key {
        name: "segment.index.bytes",
        kind: int(4),
        default: "10485760",
        help: "The room for each of a segment's indexes. A full index begins a new segment.",
    },
    Key {
        name: "min.insync.replicas",
        kind: int(1),
        default: "1",
        help: "With fewer replicas in sync than this, writes with acks = all are refused, and the high watermark stands still.",
    },
    Key {
        name: "unclean.leader.election.enable",
        kind: Kind::Boolean,
        default: "false",
        help: "Lets a replica that is out of sync lead when no other can. The partition is back sooner, and loses what that replica lacks.",
    },
    Key {
        name: "cleanup.policy",
        kind: Kind::Choice(&["delete", "compact", "compact,delete"]),
        default: "delete",
        help: "What becomes of old segments: delete drops them whole, and compact keeps the last record of each key.",
    },
    Key {
        name: "retention.ms",
        kind: long(-1),
        default: "604800000",
        help: "A segment is deleted once its newest record is this old. -1 is no limit.",
    },
    Key {
        name: "retention.bytes",
        kind: long(i64::MIN),
        default: "-1",
        help: "A partition's oldest segments are deleted for as long as this many bytes would remain. -1 is no limit.",
    },
    Key {
        name: "min.cleanable.dirty.ratio",
        kind: Kind::Ratio,
        default: "0.5",
        help: "A log is compacted once more than this share of its closed segments is new since the last time.",
    },
    Key {
        name: "delete.retention.ms",
        kind: long(0),
        default: "86400000",
        help: "How long a tombstone outlives its first compaction, so that readers can see the deletion.",
    },
    Key {
        name: "min.compaction.lag.ms",
        kind: long(0),
        default: "0",
        help: "A segment is not compacted until its newest record is this old.",
    },
    Key {
        name: "flush.messages",
        kind: long(1),
        default: "9223372036854775807",
        help: "A replica forces its log to disk after this many records. By default it leaves that to the operating system.",
    },
];

pub static BROKER: &[Key] = &[
    Key {
        name: "group.initial.rebalance.delay.ms",
        kind: int(0),
        default: "3000",
        help: "How long an empty group waits for more members after the first joins, so that they can share one \
               rebalance.",
    },
    Key {
        name: "group.min.session.timeout.ms",
        kind: int(0),
        default: "6000",
        help: "The shortest session.timeout.ms with which a consumer may join a group.",
    },
    Key {
        name: "group.max.session.timeout.ms",
        kind: int(0),
        default: "1800000",
        help: "The longest session.timeout.ms with which a consumer may join a group.",
    },
    Key {
        name: "group.consumer.session.timeout.ms",
        kind: int(1),
        default: "45000",
        help: "Under group.protocol = consumer, how long the coordinator goes without a heartbeat before it drops a member.",
    },
    Key {
        name: "group.consumer.heartbeat.interval.ms",
        kind: int(1),
        default: "5000",
        help: "Under group.protocol = consumer, how often members are told to heartbeat. A partition takes up to two of \
               these to change hands.",
    },
    Key {
        name: "group.consumer.assignment.interval.ms",
        kind: Kind::Number { min: 0, max: MAX_ASSIGNMENT_INTERVAL_MS },
        default: "1000",
        help: "The least time between two runs of the coordinator's assignor for one group.",
    },
    Key {
        name: "group.consumer.min.session.timeout.ms",
        kind: int(1),
        default: "45000",
        help: "The least that group.consumer.session.timeout.ms may be.",
    },
    Key {
        name: "group.consumer.max.session.timeout.ms",
        kind: int(1),
        default: "60000",
        help: "The most that group.consumer.session.timeout.ms may be.",
    },
    Key {
        name: "group.consumer.min.heartbeat.interval.ms",
        kind: int(1),
        default: "5000",
        help: "The least that group.consumer.heartbeat.interval.ms may be.",
    },
    Key {
        name: "group.consumer.max.heartbeat.interval.ms",
        kind: int(1),
        default: "15000",
        help: "The most that group.consumer.heartbeat.interval.ms may be.",
    },
    Key {
        name: "offsets.topic.num.partitions",
        kind: Kind::Number { min: 1, max: 200 },
        default: "50",
        help: "The partitions of __consumer_offsets. A group's id picks one, and its leader is the group's \
               coordinator.",
    },
    Key {
        name: "offsets.topic.replication.factor",
        kind: Kind::Number { min: 1, max: i16::MAX as i64 },
        default: "3",
        help: "How many brokers keep a copy of committed offsets. In a cluster of fewer than 3, the default is all of \
               them.",
    },
    Key {
        name: "offsets.topic.segment.bytes",
        kind: int(MIN_SEGMENT_BYTES),
        default: "104857600",
        help: "The size at which a partition of __consumer_offsets begins a new segment file.",
    },
    Key {
        name: "fetch.max.bytes",
        kind: int(1024),
        default: "57671680",
        help: "The most bytes that a broker returns for one fetch, whatever the fetch asks for.",
    },
    Key {
        name: "replica.fetch.wait.max.ms",
        kind: Kind::Number { min: 0, max: REPLICA_SOCKET_TIMEOUT_MS },
        default: "500",
        help: "The longest that a leader holds a follower's fetch while it waits for replica.fetch.min.bytes.",
    },
    Key {
        name: "replica.fetch.min.bytes",
        kind: int(0),
        default: "1",
        help: "The bytes that a follower's fetch waits for. More than 1 can delay every write with acks = all.",
    },
    Key {
        name: "replica.fetch.max.bytes",
        kind: int(0),
        default: "1048576",
        help: "The most bytes that a follower takes from one partition in one fetch.",
    },
    Key {
        name: "replica.fetch.response.max.bytes",
        kind: int(0),
        default: "10485760",
        help: "The most bytes that a follower takes from all partitions together in one fetch.",
    },
    Key {
        name: "broker.session.timeout.ms",
        kind: int(1),
        default: "9000",
        help: "How long the controller goes without a heartbeat before it fences a broker and moves its partitions.",
    },
    Key {
        name: "broker.heartbeat.interval.ms",
        kind: int(1),
        default: "2000",
        help: "How often a broker tells the controller that it is alive.",
    },
    Key {
        name: "replica.lag.time.max.ms",
        kind: long(0),
        default: "30000",
        help: "A follower that has not caught up for this long is dropped from the ISR. The leader checks every half of it.",
    },
    Key {
        name: "auto.leader.rebalance.enable",
        kind: Kind::Boolean,
        default: "true",
        help: "Has the controller give each partition back to its first replica, once that is in sync again.",
    },
    Key {
        name: "leader.imbalance.check.interval.seconds",
        kind: long(1),
        default: "300",
        help: "How often the controller looks for partitions to give back to their first replica.",
    },
    Key {
        name: "log.retention.check.interval.ms",
        kind: long(1),
        default: "300000",
        help: "How often a broker looks for segments that retention allows it to delete.",
    },
    Key {
        name: "log.cleaner.backoff.ms",
        kind: long(0),
        default: "15000",
        help: "How long the log cleaner sleeps when it has nothing to compact.",
    },
    Key {
        name: "offsets.commit.timeout.ms",
        kind: int(1),
        default: "5000",
        help: "How long a coordinator waits for its write to be replicated before it answers with an error.",
    },
    Key {
        name: "offsets.retention.minutes",
        kind: int(1),
        default: "10080",
        help: "How long an empty group's committed offsets are kept.",
    },
    Key {
        name: "offsets.retention.check.interval.ms",
        kind: long(1),
        default: "600000",
        help: "How often a coordinator looks for offsets that have expired.",
    },
    Key {
        name: "transaction.max.timeout.ms",
        kind: int(1),
        default: "900000",
        help: "The longest transaction.timeout.ms that a producer may ask for.",
    },
    Key {
        name: "transaction.abort.timed.out.transaction.cleanup.interval.ms",
        kind: int(1),
        default: "10000",
        help: "How often a coordinator looks for transactions that have been open for too long.",
    },
    Key {
        name: "transaction.state.log.num.partitions",
        kind: Kind::Number { min: 1, max: 200 },
        default: "50",
        help: "The partitions of __transaction_state. A transactional.id picks one, and its leader is the coordinator.",
    },
    Key {
        name: "transaction.state.log.replication.factor",
        kind: Kind::Number { min: 1, max: i16::MAX as i64 },
        default: "3",
        help: "How many brokers keep a copy of __transaction_state. In a cluster of fewer than 3, the default is all of \
               them.",
    },
    Key {
        name: "transaction.state.log.min.isr",
        kind: int(1),
        default: "2",
        help: "The min.insync.replicas of __transaction_state.",
    },
    Key {
        name: "auto.create.topics.enable",
        kind: Kind::Boolean,
        default: "true",
        help: "Creates a topic as soon as a client asks about one that does not exist.",
    },
    Key {
        name: "num.partitions",
        kind: Kind::Number { min: 1, max: 100 },
        default: "1",
        help: "The partitions of a topic that is created automatically.",
    },
    Key {
        name: "default.replication.factor",
        kind: Kind::Number { min: 1, max: i16::MAX as i64 },
        default: "1",
        help: "How many brokers keep a copy of a topic that is created automatically.",
    },
];
