//! Random scenarios from a seed: sane ones, which must settle, and odd ones, which must only not break.

use std::fmt::Write;

/// No event comes later than this.
pub const EVENTS_END_MS: i64 = 20_000;

/// `consumer` stands for that protocol, and `mixed` for a group in which each member draws its own.
const STRATEGIES: [&str; 6] = ["range", "roundrobin", "sticky", "cooperative-sticky", "consumer", "mixed"];
const COMMIT_STYLES: [&str; 7] = ["auto", "sync", "async", "each", "finished", "before", "never"];
const QUICK_SESSIONS: &str = "'group.consumer.session.timeout.ms' = 6000, 'group.consumer.min.session.timeout.ms' = 1, \
    'group.consumer.heartbeat.interval.ms' = 1000, 'group.consumer.min.heartbeat.interval.ms' = 1, ";
const POSITIONS: [&str; 7] = ["0", "7", "1000000", "'earliest'", "'latest'", "{ time = '-1h' }", "{ time = '3650d' }"];

/// Keys, each with the values that it may take.
type Choices = &'static [(&'static str, &'static [&'static str])];

const INT: &str = "2147483647";
const LONG: &str = "9223372036854775807";

const SANE_BROKER: Choices =
    &[("group.initial.rebalance.delay.ms", &["0", "500"]), ("offsets.topic.segment.bytes", &["4096"])];
const SANE_TOPIC: Choices = &[
    ("segment.bytes", &["20000"]),
    ("segment.ms", &["1", "2000"]),
    ("index.interval.bytes", &["0", "300"]),
    ("segment.index.bytes", &["48"]),
    ("max.message.bytes", &["500"]),
];
const SANE_PRODUCER: Choices = &[
    ("acks", &["0", "1", "'all'"]),
    ("linger.ms", &["0", "200"]),
    ("batch.size", &["0", "600"]),
    ("max.in.flight.requests.per.connection", &["1", "2"]),
    ("request.timeout.ms", &["700", "1000"]),
    ("delivery.timeout.ms", &["31000"]),
    ("retries", &["1", "3"]),
];
const SANE_CONSUMER: Choices = &[
    ("max.poll.records", &["1", "10"]),
    ("auto.commit.interval.ms", &["500"]),
    ("fetch.min.bytes", &["2000"]),
    ("max.partition.fetch.bytes", &["1", "1000"]),
    ("fetch.max.bytes", &["1", "2000"]),
];

const ODD_BROKER: Choices = &[
    ("group.initial.rebalance.delay.ms", &["0", "0", "1", INT]),
    ("group.min.session.timeout.ms", &["0"]),
    ("group.max.session.timeout.ms", &[INT]),
    ("offsets.topic.segment.bytes", &["256", "1024"]),
    ("offsets.topic.replication.factor", &["1"]),
    ("fetch.max.bytes", &["1024", INT]),
    ("replica.fetch.wait.max.ms", &["0", "30000"]),
    ("replica.fetch.min.bytes", &["0", "5000", INT]),
    ("replica.fetch.max.bytes", &["0", INT]),
    ("replica.fetch.response.max.bytes", &["0", INT]),
];
const ODD_TOPIC: Choices = &[
    ("segment.bytes", &["256", "700", INT]),
    ("segment.ms", &["1", LONG]),
    ("index.interval.bytes", &["0", INT]),
    ("segment.index.bytes", &["4", "24", INT]),
    ("max.message.bytes", &["0", "300", "300", INT]),
];
const ODD_CLIENT: Choices = &[
    ("request.timeout.ms", &["0", "3", "300", "300"]),
    ("retry.backoff.ms", &["0", "1", LONG]),
    ("retry.backoff.max.ms", &["0", LONG]),
    ("metadata.max.age.ms", &["0", LONG]),
    ("client.id", &["'同じ'"]),
];
const ODD_PRODUCER: Choices = &[
    ("acks", &["0", "1"]),
    ("linger.ms", &["0", "1000", INT, LONG]),
    ("batch.size", &["0", "1", "300", INT]),
    ("retries", &["0", "1"]),
    ("delivery.timeout.ms", &["1400", INT]),
    ("max.in.flight.requests.per.connection", &["1", "2"]),
    ("partitioner.ignore.keys", &["true"]),
    ("partitioner.adaptive.partitioning.enable", &["false"]),
    ("buffer.memory", &["0", "16384", "40000", LONG]),
    ("max.block.ms", &["0", "50", LONG]),
    ("max.request.size", &["0", "400", INT]),
];
const ODD_CONSUMER: Choices = &[
    ("auto.commit.interval.ms", &["0", "50", INT]),
    ("heartbeat.interval.ms", &["0", "20", "500"]),
    ("session.timeout.ms", &["600", "3001", "6000", INT]),
    ("max.poll.interval.ms", &["1", "300", "4000", INT]),
    ("max.poll.records", &["1", INT]),
    ("fetch.min.bytes", &["0", INT]),
    ("fetch.max.wait.ms", &["0", INT]),
    ("max.partition.fetch.bytes", &["0", INT]),
    ("fetch.max.bytes", &["0", INT]),
    ("default.api.timeout.ms", &["0", "100", INT]),
];

/// A scenario, and what the checks need to know about it.
#[derive(Default)]
pub struct Case {
    pub text: String,
    /// Each consumer's id and group.
    pub members: Vec<(String, String)>,
    /// Groups in which some member may commit before it has processed.
    pub lossy_groups: Vec<String>,
    pub idempotent_producers: Vec<String>,
    /// For a while the network is slower than the clients' timeouts.
    pub storm: bool,
    /// Some consumer is frozen or isolated for a while.
    pub faults: bool,
}

struct Generator {
    state: u64,
    odd: bool,
    /// A topic or partitions are added during the run.
    grows: bool,
    case: Case,
}

pub fn generate(seed: u64, odd: bool) -> Case {
    let mut generator = Generator { state: seed * 2 + u64::from(odd), odd, grows: false, case: Case::default() };
    generator.scenario(seed);
    generator.case
}

/// Takes keys out of settings that `Generator::settings` has written.
fn without(config: &str, keys: &[&str]) -> String {
    config
        .split_inclusive(", ")
        .filter(|entry| !keys.iter().any(|key| entry.starts_with(&format!("'{key}'"))))
        .collect()
}

impl Generator {
    /// SplitMix64.
    fn below(&mut self, bound: i64) -> i64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as i64
    }

    fn one_in(&mut self, n: i64) -> bool {
        self.below(n) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as i64) as usize]
    }

    fn either<T: Copy>(&mut self, sane: &[T], odd: &[T]) -> T {
        self.pick(if self.odd { odd } else { sane })
    }

    /// Some of the keys, each followed by a comma.
    fn settings(&mut self, sane: Choices, odd: &[Choices]) -> String {
        let (choices, rarity) = if self.odd { (odd.concat(), self.pick(&[3, 8])) } else { (sane.to_vec(), 3) };
        let mut text = String::new();
        for (key, values) in choices {
            if self.one_in(rarity) {
                write!(text, "'{key}' = {}, ", self.pick(values)).unwrap();
            }
        }
        text
    }

    fn line(&mut self, text: String) {
        self.case.text += &text;
        self.case.text.push('\n');
    }

    fn event(&mut self, at: i64, what: &str, fields: String) {
        self.line(format!("[[events]]\nat = {at}\ndo = '{what}'\n{fields}"));
    }

    /// Round times, so that events often fall in the same millisecond or just after each other.
    fn moment(&mut self) -> i64 {
        self.below(EVENTS_END_MS / 500) * 500 + self.pick(&[0, 0, 1, 3, 7, 12])
    }

    fn scenario(&mut self, seed: u64) {
        let (brokers, latency) = (1 + self.below(4), self.either(&[1, 1, 5, 20], &[1, 1, 3, 40, 900]));
        let (config, partitions) = (self.settings(SANE_BROKER, &[ODD_BROKER]), 1 + self.below(3));
        self.line(format!("seed = {seed}\n[cluster]\nbrokers = {brokers}\nlatency = {latency}"));
        self.line(format!("config = {{ {config}{QUICK_SESSIONS}'offsets.topic.num.partitions' = {partitions} }}"));
        self.topic("a", brokers, false);
        let (late, widens) = (self.one_in(3), self.one_in(4));
        self.grows = late || widens;
        self.topic("b", brokers, late);
        let producers = 1 + self.below(2);
        (0..producers).for_each(|n| self.producer(format!("p{n}")));
        // A mixed group that turns classic while a `consumer` member is cut off refuses that member for good.
        let strategies = [(); 2].map(|()| self.either(&STRATEGIES[..5], &STRATEGIES));
        for n in 0..2 + self.below(4) {
            let group = if n < 2 { n } else { self.below(2) * self.below(2) };
            self.consumer(format!("c{n}"), format!("g{group}"), strategies[group as usize], n < 2);
        }
        if widens {
            let at = self.below(EVENTS_END_MS / 2);
            self.event(at, "add_partitions", "topic = 'a'\npartitions = 7".into());
        }
        if self.odd && self.one_in(2) {
            let (at, to) = (self.moment(), self.pick(&POSITIONS));
            self.event(at, "reset_offsets", format!("group = 'g0'\ntopic = 'a'\nto = {to}"));
        }
        if self.odd && self.one_in(2) {
            let (at, protocol) = (self.moment(), self.pick(&["classic", "consumer"]));
            let config = format!("config = {{ 'group.protocol' = '{protocol}' }}");
            self.event(at, "rolling_restart", format!("group = 'g0'\nevery = 2000\ndown = 500\n{config}"));
        }
        for _ in 0..self.below(3) {
            let at = self.moment();
            self.event(at, "reboot", String::new());
        }
        self.case.storm = self.one_in(2);
        if self.case.storm {
            let (at, slow) = (self.below(10_000), self.pick(&[400, 600, 1500, 7000]));
            let until = at + self.below(10_000);
            self.event(at, "set", format!("target = 'cluster'\nlatency = {slow}"));
            self.event(until, "set", format!("target = 'cluster'\nlatency = {latency}"));
        }
    }

    fn topic(&mut self, name: &str, brokers: i64, late: bool) {
        let (partitions, factor) = (1 + self.below(5), 1 + self.below(brokers));
        let config = self.settings(SANE_TOPIC, &[ODD_TOPIC]);
        let fields = format!("partitions = {partitions}\nreplication_factor = {factor}\nconfig = {{ {config} }}");
        if late {
            let at = self.moment();
            return self.event(at, "create_topic", format!("topic = '{name}'\n{fields}"));
        }
        self.line(format!("[[topics]]\nname = '{name}'\n{fields}"));
        if self.one_in(2) {
            let (records, over) = (self.pick(&[1, 60, 200]), self.pick(&["0", "'2h'"]));
            self.line(format!("prefill = {{ records = {records}, over = {over}, keys = 7 }}"));
        }
        if self.one_in(3) {
            let (at, config) = (self.moment(), self.settings(SANE_TOPIC, &[ODD_TOPIC]));
            if !config.is_empty() {
                self.event(at, "set", format!("target = 'topic:{name}'\nconfig = {{ {config} }}"));
            }
        }
    }

    fn producer(&mut self, id: String) {
        let (topic, keys) = (self.pick(&["a", "b"]), self.pick(&["'none'", "5", "['', 'ключ']"]));
        let (rate, size) = (self.either(&[8, 30], &[0, 10, 50, 100_000]), self.either(&[10, 100], &[0, 100, 70_000]));
        let mut config = self.settings(SANE_PRODUCER, &[ODD_PRODUCER, ODD_CLIENT]);
        if !self.odd && config.contains("request.timeout.ms") {
            config = config.replace("31000", "1500");
        }
        if !["'acks' = 0", "'acks' = 1", "'retries' = 0"].iter().any(|off| config.contains(off)) {
            self.case.idempotent_producers.push(id.clone());
        }
        self.line(format!("[[producers]]\nid = '{id}'\ntopic = '{topic}'\nrate = {rate}\ncount = 150"));
        self.line(format!("keys = {keys}\nvalue_size = {size}\nconfig = {{ {config} }}"));
        for _ in 0..self.below(3) {
            let (at, count) = (self.moment(), self.pick(&[1, 40]));
            let plain = ["", "key = ''", "tombstone = true", "value = 'é'", "partition = 0", "work = 30"];
            let extra = self.either(&plain, &[&plain[..], &["poison = true", "poison = true", "work = 9000"]].concat());
            self.event(at, "send", format!("target = '{id}'\ncount = {count}\n{extra}"));
        }
        self.strike(&id, 0);
        self.ups_and_downs(&id, 0);
    }

    /// An `anchor` subscribes to everything and is never removed, so that its group can always drain.
    fn consumer(&mut self, id: String, group: String, strategy: &str, anchor: bool) {
        let (work, mut commit) = (self.either(&[0, 0, 3, 10], &[0, 1, 50, 5000]), self.pick(&COMMIT_STYLES));
        let mut source =
            format!("subscribe = {}", if anchor { "['a', 'b']" } else { self.pick(&["['a', 'b']", "'b'"]) });
        let mut config = self.settings(SANE_CONSUMER, &[ODD_CONSUMER, ODD_CLIENT]);
        let mut strategy = if strategy == "mixed" { self.pick(&["consumer", "range"]) } else { strategy };
        let librdkafka = strategy != "sticky" && self.one_in(4);
        let workers = self.pick(&[0, 0, 0, 3]);
        if self.one_in(5) {
            source = "pattern = '[ab]'".into();
        }
        let mut membership = format!("'group.id' = '{group}', ");
        if self.odd {
            strategy = self.pick(&[strategy, strategy, "range,cooperative-sticky", "sticky,roundrobin,range"]);
            if self.one_in(5) {
                source = "assign = ['a-0', 'b-0']".into();
                if self.one_in(2) {
                    (membership, commit) = (String::new(), "never");
                }
            }
            if self.one_in(4) {
                write!(source, ", start_from = {}", self.pick(&POSITIONS)).unwrap();
            }
        } else {
            config += "'session.timeout.ms' = 6000, 'heartbeat.interval.ms' = 1000, 'metadata.max.age.ms' = 5000, ";
            // A JoinGroup whose answer an isolation has swallowed is given up only after this long.
            config += "'max.poll.interval.ms' = 30000, ";
            // Under small size limits each batch waits this long, and the backlog must still clear in time.
            if config.contains("fetch.min.bytes") {
                config += "'fetch.max.wait.ms' = 100, ";
            }
        }
        let reset = self.either(&["earliest"], &["earliest", "earliest", "latest", "none", "by_duration:PT1S"]);
        config += &format!("{membership}'auto.offset.reset' = '{reset}', ");
        // Under the `consumer` protocol a static member that is back too soon after a crash is refused for good.
        // Under the classic one, a static leader that restarts takes partitions added meanwhile for assigned.
        if (self.odd || (strategy != "consumer" && !self.grows)) && self.one_in(4) {
            let instance = self.either(&[&*id], &[&*id, &*id, "shared"]);
            config += &format!("'group.instance.id' = '{instance}', ");
        }
        if strategy == "consumer" {
            let assignor = self.pick(&["uniform", "range"]);
            config = without(&config, &["session.timeout.ms", "heartbeat.interval.ms"]);
            config += &format!("'group.protocol' = 'consumer', 'group.remote.assignor' = '{assignor}'");
        } else {
            config += &format!("'partition.assignment.strategy' = '{strategy}'");
        }
        if librdkafka {
            config = without(&config, &["request.timeout.ms", "default.api.timeout.ms", "max.poll.records"]);
            config = without(&config, &["fetch.max.bytes"]);
            config = config.replace("fetch.max.wait.ms", "fetch.wait.max.ms");
            config = config.replace("metadata.max.age.ms", "topic.metadata.refresh.interval.ms");
            source += ", client = 'librdkafka'";
        }
        let on_error = self.pick(&["retry", "skip", "dead-letter", "crash"]);
        write!(source, ", workers = {workers}, on_error = '{on_error}'").unwrap();
        let added = if self.one_in(3) { self.moment() } else { 0 };
        let fields = format!("id = '{id}', {source}, work = {work}, commit = '{commit}', config = {{ {config} }}");
        self.event(added, "add", format!("consumer = {{ {fields} }}"));
        for _ in 0..if self.odd { self.below(3) } else { 0 } {
            let (at, to, which) = (self.moment(), self.pick(&POSITIONS), self.pick(&["", "", "partition = 'b-0'"]));
            self.event(at.max(added), "seek", format!("target = '{id}'\nto = {to}\n{which}"));
        }
        for _ in 0..if self.odd { self.below(3) } else { 0 } {
            let (at, what) = (self.moment(), self.pick(&["pause", "resume"]));
            self.event(at.max(added), what, format!("target = '{id}'"));
        }
        self.case.faults |= self.strike(&id, added);
        self.ups_and_downs(&id, added);
        if !anchor && self.one_in(4) {
            let at = self.moment();
            self.event(at.max(added), "remove", format!("target = '{id}'"));
        }
        let polled_is_committed = workers > 0 && !["each", "finished", "never"].contains(&commit);
        if commit == "before" || polled_is_committed || (librdkafka && commit == "auto") {
            self.case.lossy_groups.push(group.clone());
        }
        self.case.members.push((id, group));
    }

    /// Says whether it has frozen or isolated the client.
    fn strike(&mut self, id: &str, added: i64) -> bool {
        let struck = self.one_in(5);
        if struck {
            let (at, what, lasts) = (self.moment(), self.pick(&["freeze", "isolate"]), self.pick(&[1, 800, 9000]));
            self.event(at.max(added), what, format!("target = '{id}'\nfor = {lasts}"));
        }
        struck
    }

    /// Whatever happens to a client, it is started again in the end.
    fn ups_and_downs(&mut self, id: &str, added: i64) {
        for _ in 0..self.below(5) {
            let (at, what) = (self.moment(), self.pick(&["stop", "crash", "start", "start"]));
            self.event(at.max(added), what, format!("target = '{id}'"));
        }
        self.event(EVENTS_END_MS, "start", format!("target = '{id}'"));
    }
}
