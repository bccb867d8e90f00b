//! The keys of the Java producer and consumer.

use super::{int, long};
use crate::config::{Key, Kind};

pub const REQUEST_TIMEOUT: Key = Key {
    name: "request.timeout.ms",
    kind: int(0),
    default: "30000",
    help: "How long the client waits for a broker's answer before it gives the request up.",
};

pub const RETRY_BACKOFF: Key = Key {
    name: "retry.backoff.ms",
    kind: long(0),
    default: "100",
    help: "The pause before the first retry of a failed request. It doubles with each further failure.",
};

pub const RETRY_BACKOFF_MAX: Key = Key {
    name: "retry.backoff.max.ms",
    kind: long(0),
    default: "1000",
    help: "The longest that the pause between retries can grow.",
};

pub const METADATA_MAX_AGE: Key = Key {
    name: "metadata.max.age.ms",
    kind: long(0),
    default: "300000",
    help: "How often the client asks again which partitions exist and who leads them, even when nothing has gone \
           wrong.",
};

pub const CLIENT_ID: Key = Key {
    name: "client.id",
    kind: Kind::Text,
    default: "",
    help: "The name that brokers know this client by. Left empty, it is the client's id in the scenario.",
};

pub const PRODUCER: &[Key] = &[
    Key {
        name: "acks",
        kind: Kind::Choice(&["all", "1", "0"]),
        default: "all",
        help: "Who must have a record before it counts as written: every in-sync replica (all), the leader alone (1), \
               or nobody (0).",
    },
    Key {
        name: "linger.ms",
        kind: long(0),
        default: "5",
        help: "How long a batch waits for more records before it is sent. A longer wait makes fewer, larger requests.",
    },
    Key {
        name: "batch.size",
        kind: int(0),
        default: "16384",
        help: "The bytes at which a partition's batch is full and goes at once. Records without a key change \
               partition about this often.",
    },
    Key {
        name: "enable.idempotence",
        kind: Kind::Boolean,
        default: "true",
        help: "Numbers each batch, so that a retry is not written twice. Unless you set it, acks below all or retries \
               = 0 turns it off.",
    },
    Key {
        name: "retries",
        kind: int(0),
        default: "2147483647",
        help: "How many times a failed batch is sent again. Usually delivery.timeout.ms runs out first.",
    },
    Key {
        name: "delivery.timeout.ms",
        kind: int(0),
        default: "120000",
        help: "The time a batch has to be acknowledged, waits and retries included. At least linger.ms plus \
               request.timeout.ms.",
    },
    Key {
        name: "max.in.flight.requests.per.connection",
        kind: int(1),
        default: "5",
        help: "How many requests may await an answer from one broker. Idempotence allows at most 5.",
    },
    Key {
        name: "transactional.id",
        kind: Kind::Text,
        default: "",
        help: "Makes the producer transactional. A new producer with the same id fences the old one, and aborts what that \
               left open.",
    },
    Key {
        name: "transaction.timeout.ms",
        kind: int(1),
        default: "60000",
        help: "How long a transaction may stay open before its coordinator aborts it.",
    },
    Key {
        name: "partitioner.ignore.keys",
        kind: Kind::Boolean,
        default: "false",
        help: "Places records as if they had no key, so one key no longer stays in one partition.",
    },
    Key {
        name: "partitioner.adaptive.partitioning.enable",
        kind: Kind::Boolean,
        default: "true",
        help: "Steers records without a key towards the partitions with the fewest batches waiting.",
    },
    Key {
        name: "buffer.memory",
        kind: long(0),
        default: "33554432",
        help: "The bytes of unacknowledged batches that the producer may hold. When they are used up, send() waits.",
    },
    Key {
        name: "max.block.ms",
        kind: long(0),
        default: "60000",
        help: "How long send() waits for metadata or buffer space before the record fails.",
    },
    Key {
        name: "max.request.size",
        kind: int(0),
        default: "1048576",
        help: "The most bytes in one request. A larger record fails without being sent.",
    },
    REQUEST_TIMEOUT,
    RETRY_BACKOFF,
    RETRY_BACKOFF_MAX,
    METADATA_MAX_AGE,
    CLIENT_ID,
];

pub const CONSUMER: &[Key] = &[
    Key {
        name: "group.id",
        kind: Kind::Text,
        default: "",
        help: "Consumers with the same group.id share the partitions and one set of committed offsets. Each group \
               reads every record.",
    },
    Key {
        name: "auto.offset.reset",
        kind: Kind::Choice(&["latest", "earliest", "none"]),
        default: "latest",
        help: "Where to begin when there is no usable committed offset: the end, the start, or nowhere (an error). \
               by_duration:P1D begins a day back.",
    },
    Key {
        name: "partition.assignment.strategy",
        kind: Kind::Strategies,
        default: "range,cooperative-sticky",
        help: "The ways of dividing partitions that this member offers, its favourite first. The group uses one that \
               every member offers.",
    },
    Key {
        name: "group.protocol",
        kind: Kind::Choice(&["classic", "consumer"]),
        default: "classic",
        help: "Under classic, all members rejoin and one of them assigns. Under consumer (KIP-848) the coordinator \
               assigns, and only members whose partitions change take part.",
    },
    Key {
        name: "group.remote.assignor",
        kind: Kind::Choice(&["uniform", "range"]),
        default: "",
        help: "Under group.protocol = consumer, the assignor that this member votes for. If nobody votes, it is uniform.",
    },
    Key {
        name: "group.instance.id",
        kind: Kind::Text,
        default: "",
        help: "Makes a member static: if it restarts within its session it gets its partitions back without a \
               rebalance. Each instance needs its own.",
    },
    Key {
        name: "enable.auto.commit",
        kind: Kind::Boolean,
        default: "true",
        help: "Lets poll() commit, from time to time, the offsets of records that it handed out earlier.",
    },
    Key {
        name: "auto.commit.interval.ms",
        kind: int(0),
        default: "5000",
        help: "The time between automatic commits. What was processed since the last one is processed again after a \
               crash.",
    },
    Key {
        name: "session.timeout.ms",
        kind: int(0),
        default: "45000",
        help: "How long the coordinator goes without a heartbeat before it drops a member. A crashed member's \
               partitions wait this long.",
    },
    Key {
        name: "heartbeat.interval.ms",
        kind: int(0),
        default: "3000",
        help: "How often a member tells the coordinator that it is alive, which is also how it hears of a rebalance. \
               Must be below session.timeout.ms.",
    },
    Key {
        name: "max.poll.interval.ms",
        kind: int(1),
        default: "300000",
        help: "The longest the application may take between polls. Past it, the consumer leaves its group.",
    },
    Key {
        name: "max.poll.records",
        kind: int(1),
        default: "500",
        help: "The most records that one poll() hands out. It does not change how much is fetched.",
    },
    Key {
        name: "fetch.min.bytes",
        kind: int(0),
        default: "1",
        help: "The broker holds a fetch until it has this many bytes to return, or fetch.max.wait.ms has passed.",
    },
    Key {
        name: "fetch.max.wait.ms",
        kind: int(0),
        default: "500",
        help: "The longest that the broker holds a fetch while it waits for fetch.min.bytes.",
    },
    Key {
        name: "max.partition.fetch.bytes",
        kind: int(0),
        default: "1048576",
        help: "The most bytes that one fetch takes from one partition. The first batch of a response comes whole even \
               if it is larger.",
    },
    Key {
        name: "fetch.max.bytes",
        kind: int(0),
        default: "52428800",
        help: "The most bytes that one fetch takes from all partitions together. The first batch comes whole even if \
               it is larger.",
    },
    Key {
        name: "isolation.level",
        kind: Kind::Choice(&["read_uncommitted", "read_committed"]),
        default: "read_uncommitted",
        help: "read_committed drops aborted records, and stops before the first open transaction. read_uncommitted \
               hands out everything.",
    },
    Key {
        name: "default.api.timeout.ms",
        kind: int(0),
        default: "60000",
        help: "How long a blocking call such as commitSync() keeps trying before it throws.",
    },
    REQUEST_TIMEOUT,
    RETRY_BACKOFF,
    RETRY_BACKOFF_MAX,
    METADATA_MAX_AGE,
    CLIENT_ID,
    Key {
        name: "allow.auto.create.topics",
        kind: Kind::Boolean,
        default: "true",
        help: "Lets the broker create a topic that this consumer subscribes to, if it does not exist.",
    },
];
