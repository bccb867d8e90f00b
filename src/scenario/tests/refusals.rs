//! Bad input: each case is a piece of a document and a part of the message it must get.

use serde_json::json;

use super::{BASE, parse, with_base};
use crate::scenario::Scenario;

/// `cases` has one `piece => message` a line; `document` puts a piece in its place.
fn check(document: impl Fn(&str) -> String, cases: &str) {
    for case in cases.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (piece, expected) = case.split_once(" => ").unwrap();
        refused(&document(piece), expected);
    }
}

fn refused(text: &str, expected: &str) {
    let message = Scenario::parse(text).err().map(|error| error.message).unwrap_or_default();
    assert!(message.contains(expected), "wanted: {expected}\ngot: {message}");
}

#[test]
fn errors_have_a_place_in_characters() {
    for (text, line, column) in [
        ("\u{feff}seed = -1", 1, 8),
        ("title = 'a'\r\n\r\n  sede = 1", 3, 3),
        ("title = '题目' oops", 1, 14),
        ("\n[[topics]]\npartitions = 2", 2, 1),
        ("[cluster]\nconfig = { fetch.max.byte = 1 }", 2, 12),
        ("topics = [{ name = 't' }]\nproducers = [{ id = '生产', topic = 'x' }]", 2, 35),
        (&with_base("{ at = 1, do = 'set', target = 'c', config = { 'session.timeout.ms' = 5 } }"), 4, 81),
    ] {
        let error = Scenario::parse(text).unwrap_err();
        assert_eq!((error.line, error.column), (line, column), "{error}");
    }
}

#[test]
fn documents() {
    check(
        str::to_owned,
        "
        title = => invalid TOML
        titel = 'x' => unknown field `titel` in a scenario (the nearest is `title`); expected `version`, `title`
        version = 2 => `version` `2` is from a newer brokerlab; this one reads version 1
        version = 0 => `version` must be 1, not `0`
        seed = 18446744073709551616 => `seed` must be a whole number from 0 to 18446744073709551615
        duration = '-5s' => `duration` must be a duration such as `500ms`
        duration = nan => from 0 to 3650 days), not `NaN`
        [topics] => `topics` must be a list of tables, each headed `[[topics]]`, not a table
        cluster.brokers = 13 => `brokers` must be a whole number from 1 to 12, not `13`
        cluster.latency = 0 => `latency` must be at least `1ms`
        cluster.config.offsets.topic.replication.factor = 4 => at most the number of brokers, 3, not 4
        expect = [{ path = 'a' }] => an expectation needs `equals`, `min` or `max`
        expect = [{ path = 'a', min = 2, max = 1 }] => `min` (2) must not be above `max` (1)
        expect = [{ path = 'a', equals = inf }] => `equals` must be a finite number
        expect = [{ path = 'a', min = 1, at = '61s' }] => `at` must be within the scenario's `duration` of 60s
        ",
    );
}

#[test]
fn topics() {
    check(
        |fields| format!("topics = [{{ name = 'a.b' }}, {{ {fields} }}]"),
        "
        name = 'a b' => `name` must be a topic name (1 to 249 ASCII letters
        name = '..' => `name` must be a topic name
        name = 'a.b' => there is already a topic called `a.b`
        name = 'a_b' => topic `a_b` collides with `a.b`
        name = '__consumer_offsets' => Kafka keeps that topic for itself
        name = 't', partitions = 0 => from 1 to 2,000, not `0`
        name = 't', partitions = 2000 => brings the total to 2,001 partitions; the limit is 2,000
        name = 't', replication_factor = 4 => from 1 to 3 (`brokers` is 3), not `4`
        name = 't', replicas = [[]] => a list of brokers for each partition
        name = 't', replicas = [[1, 1]] => names broker 1 twice
        name = 't', replicas = [[1, 2], [3]] => as long as the replication factor, 2, not 1
        name = 't', replicas = [[1]], partitions = 2 => one list per partition: 2, not 1
        name = 't', prefill.records = 100_000_001 => from 0 to 100,000,000
        name = 't', prefill = { records = 1, value_size = 170, keys = 10 }, config.segment.bytes = 256 => up to 257 bytes
        name = 't', prefill = { records = 1, value_size = 2e6 } => `max.message.bytes` of 1,048,588
        ",
    );
}

#[test]
fn producers() {
    check(
        |fields| format!("topics = [{{ name = 'orders' }}]\nproducers = [{{ topic = 'orders', {fields} }}]"),
        "
        rate = 1 => a producer needs `id`
        id = '' => `id` must be text of 1 to 249 characters
        id = 'broker-2' => `id` cannot be `broker-2`
        id = 'leader:x' => `id` cannot be `leader:x`
        id = 'p', rate = 1000000.001 => from 0 to 1,000,000 records a second, in steps of 0.001
        id = 'p', rate = 0.0005 => in steps of 0.001, not `0.0005`
        id = 'p', keys = [] => `keys` must be a list of keys, `none` or a whole number from 1
        id = 'p', value_size = 16777217 => from 0 to 16,777,216
        id = 'p', partition = 1 => `partition` must be a partition of `orders` (0), not `1`
        id = 'p', start = 'later' => `start` must be `manual` or a duration
        id = 'p', client = 'sarama' => `client` must be `java`, `librdkafka` or `spring`, not `sarama`
        id = 'p', skew = 0.5 => `skew` is the share of records that take the first key, so it needs `keys`
        id = 'p', keys = 2, skew = 80 => `skew` must be a share from 0 to 1
        id = 'p', client = 'librdkafka', config = { 'buffer.memory' = 1 } => `buffer.memory` is a Java producer setting, not a librdkafka producer setting
        id = 'p', client = 'librdkafka', config = { acks = 1, 'request.required.acks' = 1 } => `request.required.acks` is another name for `acks`
        id = 'p', transaction = {} => `transaction` needs a `transactional.id`
        id = 'p', transaction = { records = 0 }, config.'transactional.id' = 't' => `records` must be
        id = 'p', sasl = { user = 'a b', password = 'x' } => a user's name has 1 to
        id = 'p', sasl = { user = 'a', password = 7 } => a password is 1 to
        id = 'p', sasl = { user = 'a', password = 'x', mechanism = 'GSSAPI' } => must be `PLAIN` or `SCRAM-SHA-256`
        id = 'p', acks = 1 => (Kafka's settings go in `config`)
        id = 'p', config = { acks = [1] } => `acks` must be `all`, `1`, `0` or `-1`, not a list
        id = 'p', config = { linger.ms = 1, 'linger.ms' = 1 } => `linger.ms` is given twice
        id = 'p', config = { group.id = 'g' } => `group.id` is a consumer setting, not a producer setting
        ",
    );
}

#[test]
fn consumers() {
    check(
        |fields| format!("topics = [{{ name = 'orders' }}]\nconsumers = [{{ id = 'c', {fields} }}]"),
        "
        work = 1 => a consumer needs `subscribe` (topics), `pattern` or `assign` (partitions)
        pattern = 'ord.*' => `pattern` needs a `group.id`
        pattern = 'a)(b' => `pattern` must be a regular expression, but `a)(b` is not
        pattern = 'a', assign = 'orders-0' => a consumer takes `pattern` or `assign`, not both
        subscribe = 'orders', assign = 'orders-0' => not both
        subscribe = [] => `subscribe` must be one or more topics, not an empty list
        subscribe = 'order' => unknown topic `order` (the nearest is `orders`)
        subscribe = '__consumer_offsets' => Kafka keeps that topic for itself
        subscribe = 'orders' => `subscribe` needs a `group.id`
        assign = 'orders' => such as `orders-0`, not `orders`
        assign = 'orders-1' => names `orders-1`, but the last partition is `orders-0`
        assign = 'orders-0', start_from = -1 => or an offset from 0
        assign = 'orders-0', commit = 'sync' => `commit` must be `never` without a `group.id`
        assign = 'orders-0', commit = 'asnyc' => not `asnyc` (the nearest is `async`)
        assign = 'orders-0', commit = 'each', config.enable.auto.commit = true => contradicts `enable.auto.commit = true`
        ",
    );
}

#[test]
fn techniques() {
    check(
        |fields| format!("topics = [{{ name = 'a' }}]\nconsumers = [{{ id = 'c', assign = 'a-0', {fields} }}]"),
        "
        job = 'direct', delivery = 'busy-poll' => a consumer takes `job` or `delivery`, not both
        interval = '1s' => `interval` needs `job`
        job = 'receiver' => this `job` commits offsets, so it needs a `group.id`
        job = 'direct', start_from = 5 => a job counts from the beginning
        job = 'direct', workers = 2 => so it takes no `workers`
        job = 'direct', commit = 'never' => this `job` decides when offsets are committed
        config.'transactional.id' = 't' => so it needs `forward_to`
        ",
    );
}

#[test]
fn security() {
    check(
        |fields| format!("security.acls = [{{ principal = 'a', {fields} }}]"),
        "
        topic = 't' => an ACL needs exactly one of `allow` or `deny`
        allow = 'Read', topic = 't', group = 'g' => an ACL needs exactly one of `topic`
        allow = 'Fly', topic = 't' => `allow` must be `Read`
        ",
    );
}

#[test]
fn events() {
    let later = "{ at = '9s', do = 'add', producer = { id = 'late', topic = 't' } }, { at = '9s', do = 'create_topic', topic = 'u' }";
    check(
        |fields| with_base(&format!("{{ at = '5s', {fields} }}, {later}")),
        "
        target = 'c' => an event needs `do`
        do = 'melt', target = 'c' => `do` must be `start`, `stop`, `crash`
        do = 'freeze', target = 'c' => a `freeze` event needs `for`
        do = 'isolate', target = 'c', for = 0 => `for` must be at least `1ms`
        do = 'rolling_restart', group = 'nobody' => `group` names `nobody`, which is no consumer's `group.id`
        do = 'add_partitions', topic = 't', partitions = 1 => `partitions` must be the new total
        do = 'stop' => a `stop` event needs `target`
        do = 'stop', target = 'c2' => unknown client `c2` (the nearest is `c`)
        do = 'remove', target = 'broker-1' => `target` must be a client's id, not `broker-1`
        do = 'stop', target = 'cluster' => `target` must be a client's id, `broker-N`, `leader:PARTITION` or
        do = 'stop', target = 'broker-9' => `target` names `broker-9`, but the brokers are `broker-1` to `broker-3`
        do = 'crash', target = 'coordinator:h' => `target` names the unknown group `h`
        do = 'cut', between = ['c', 'p'], for = 1 => `between` must be two ends that talk to each other
        do = 'cut', between = ['broker-1'], for = 1 => `between` must be two ends that talk to each other
        do = 'slow', target = 'c', between = ['c', 'broker-1'], for = 1, latency = 1 => give either `target` or `between`
        do = 'stop', target = 'late' => `target` `late` is added only after this event, at 9s
        do = 'send', target = 'c' => the `target` of `send` must be a producer, but `c` is a consumer
        do = 'send', target = 'p', poison = 'very' => `poison` must be `true` or `false`
        do = 'send', target = 'p', count = 1000001 => from 1 to 1,000,000
        do = 'send', target = 'p', value = 'v', tombstone = true => a tombstone has no value
        do = 'seek', target = 'p', to = 0 => must be a consumer, but `p` is a producer
        do = 'seek', target = 'c', to = 0, partition = 'u-0' => a partition of a topic in the consumer's `subscribe`
        do = 'set', target = 'c' => needs something to change: `config`, `work`, `commit`, `workers`, `on_error` or `sasl`
        do = 'set', target = 'c', rate = 1 => unknown field `rate` in a `set` event for this client
        do = 'set', target = 't', config = {} => for the topic, write `topic:t`
        do = 'set', target = 'topic:u', config = {} => created only after this event
        do = 'set', target = 'cluster', config.offsets.topic.num.partitions = 1 => cannot change once the cluster is running
        do = 'add' => needs exactly one of `producer` and `consumer`
        do = 'add', producer = { id = 'c', topic = 't' } => `id` `c` is taken
        do = 'add', producer = { id = 'q', topic = 't', start = '4s' } => no earlier than the `add` at 5s
        do = 'add', producer = { id = 'q', topic = 't', rate = 1e6 } => over the limit of 1,000,000 records a second
        do = 'create_topic', topic = 't' => there is already a topic called `t`
        do = 'create_topic', topic = 'v', prefill.records = 1 => unknown field `prefill` in a `create_topic` event
        ",
    );
    let merged = "{ at = 2, do = 'set', target = 'p', config.acks = 1 },
                  { at = 1, do = 'set', target = 'p', config.enable.idempotence = true }";
    refused(&with_base(merged), "`acks` must be `all` when `enable.idempotence` is true");
}

#[test]
fn limits_are_exact() {
    parse(&"#".repeat(Scenario::MAX_BYTES));
    refused(&"#".repeat(Scenario::MAX_BYTES + 1), "the limit of 1 MB (1,048,576 bytes)");

    let add = |id| format!("{{ at = 2, do = 'add', producer = {{ id = 'p{id}', topic = 't' }} }},");
    let adds: String = (0..499).map(add).collect();
    parse(&with_base(&format!("{adds} {{ at = 1, do = 'remove', target = 'c' }}")));
    refused(&with_base(&adds), "`p498` is one client too many; the limit is 500 at once");

    let level = format!("{}a = {{", "a.".repeat(70));
    refused(&format!("{}{}", level.repeat(70), "}".repeat(70)), "nested deeper than the limit of 12");
    refused(&format!("[[expect]]\npath = 'p'\nequals.{}a = 1", "a.".repeat(70)), "nested deeper than the limit of 12");
}

#[test]
fn added_events() {
    let deep = (0..100).fold(json!(1), |inner, _| json!([inner]));
    for (event, expected) in [
        (json!("crash"), "an event must be an object"),
        (json!({ "do": "reboot", "at": 5 }), "leave out `at`"),
        (json!({ "do": "set", "target": "p", "keys": [null] }), "cannot hold null"),
        (json!({ "do": "set", "target": "p", "keys": deep }), "nested deeper"),
        (json!({ "do": "send", "target": "p", "count": 1.5 }), "not `1.5`"),
        (json!({ "do": "send", "target": "p", "count": 1e300 }), "`count` must be a whole number"),
        (json!({ "do": "reboot", "a\n]b": 1 }), "unknown field `a\\n]b`"),
    ] {
        let message = parse(BASE).with_events(0, &[event]).unwrap_err().message;
        assert!(message.contains(expected), "{message}");
    }
}
