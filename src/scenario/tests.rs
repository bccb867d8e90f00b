//! What documents mean. `refusals` has the ones that mean nothing.

mod refusals;

use std::rc::Rc;

use serde_json::json;

use super::*;
use crate::app::{ClientSpec, CommitStyle, ConsumerSpec, Keys, ProducerSpec, SeekTo, SendSpec, Source};
use crate::protocol::{Acks, Strategy, TopicPartition};

/// One topic, a producer `p` and a consumer `c`, for tests to add to.
const BASE: &str = r#"topics = [{ name = "t", partitions = 2 }]
producers = [{ id = "p", topic = "t", rate = 1 }]
consumers = [{ id = "c", subscribe = "t", config = { group.id = "g" } }]
"#;

fn parse(text: &str) -> Scenario {
    Scenario::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// The examples in the manual, which together are one scenario.
fn manual() -> String {
    let blocks = include_str!("../../docs/scenario.md").split("```toml").skip(1);
    blocks.map(|block| block.split("```").next().unwrap()).collect()
}

fn with_base(events: &str) -> String {
    format!("{BASE}events = [{events}]")
}

fn producer(spec: &ClientSpec) -> &ProducerSpec {
    let ClientSpec::Producer(spec) = spec else { panic!("not a producer") };
    spec
}

fn consumer(spec: &ClientSpec) -> &ConsumerSpec {
    let ClientSpec::Consumer(spec) = spec else { panic!("not a consumer") };
    spec
}

fn last_action(scenario: &Scenario) -> &Action {
    &scenario.events.last().unwrap().action
}

fn last_set(scenario: &Scenario) -> &ClientSpec {
    let Action::SetClient(spec) = last_action(scenario) else { panic!("not a client's `set`") };
    spec
}

fn outline(scenario: &Scenario) -> Vec<String> {
    let line = |event: &Event| match &event.action {
        Action::Add(spec) => format!("{} Add({})", event.at, spec.id()),
        action => format!("{} {action:?}", event.at).replace('"', ""),
    };
    scenario.events.iter().map(line).collect()
}

#[test]
fn an_empty_document_is_an_empty_cluster() {
    let scenario = parse("");
    assert_eq!(
        (scenario.seed, scenario.duration(), scenario.cluster.brokers, scenario.cluster.latency),
        (0, 60_000, 3, 1)
    );
    assert!(scenario.topics.is_empty() && scenario.clients.is_empty() && scenario.events.is_empty());
}

#[test]
fn the_manuals_example_means_what_it_says() {
    let scenario = parse(&manual());
    assert_eq!((scenario.seed, scenario.duration(), scenario.warnings()), (7, 90_000, &[][..]));
    let topic = &scenario.topics[0];
    assert_eq!(
        (&*topic.name, topic.partitions, topic.replication_factor, topic.config.segment_bytes),
        ("orders", 6, 3, 4096)
    );
    let prefill = Prefill { records: 500, over: 172_800_000, keys: Keys::Numbered(20), value_size: 100 };
    assert_eq!(topic.prefill, Some(prefill));
    let p1 = producer(&scenario.clients[0]);
    assert_eq!((p1.milli_rate, p1.count, p1.value_size), (12_000, Some(600), 100));
    assert_eq!(p1.keys, Keys::Listed(["ada".into(), "bo".into(), "cy".into()].into()));
    let c1 = consumer(&scenario.clients[1]);
    assert_eq!((c1.work, c1.commit, c1.config.group_id.as_deref()), (40, CommitStyle::Auto, Some("billing")));
    assert_eq!(outline(&scenario)[..3], ["0 Start(p1)", "2000 Start(c1)", "20000 Crash(c1)"]);
    assert_eq!(scenario.expectations[0].equals, Some(json!(0)));
}

#[test]
fn spelling_does_not_matter() {
    let clean = "title = 'a'\nseed = 5\n[[topics]]\nname = 't'\npartitions = 2\n[[consumers]]\nid = 'c'\nsubscribe = ['t']\n\
                 work = '1.5s'\nconfig = { 'group.id' = 'g', 'max.poll.records' = 5000, 'enable.auto.commit' = true, \
                 'partition.assignment.strategy' = 'sticky,range' }";
    let odd = "\u{feff}title = '''\r\na'''\r\nseed = '5'\r\nversion = '1'\r\n[[topics]]\r\nname = 't'\r\npartitions = 2.0\r\n\
               [[consumers]]\r\nid = 'c'\r\nclient = 'java'\r\nsubscribe = ['t', 't']\r\nwork = 1_500\r\n[consumers.config]\r\n\
               group.id = 'g'\r\nmax.poll.records = '5000'\r\nenable.auto.commit = 'true'\r\n\
               partition.assignment.strategy = ['StickyAssignor', 'range']\r\n";
    assert_eq!(parse(odd).text(), odd);
    assert_eq!(Scenario { text: clean.into(), ..parse(odd) }, parse(clean));
    assert_eq!(
        consumer(&parse(odd).clients[0]).config.partition_assignment_strategy,
        [Strategy::Sticky, Strategy::Range]
    );
}

#[test]
fn durations_are_exact() {
    for (text, millis) in [
        ("0", 0),
        ("250", 250),
        ("500ms", 500),
        ("1.001s", 1001),
        ("2m", 120_000),
        ("0.5 h", 1_800_000),
        ("3650d", 315_360_000_000),
    ] {
        assert_eq!(Scenario::parse_duration(text), Ok(millis));
        assert_eq!(Scenario::parse_duration(&duration::format(millis)), Ok(millis));
    }
    for text in ["", "s", ".", "-1s", "0.5ms", "1.0001s", "3651d", "1w", "1m30s", "NaN", "1e3s", &"9".repeat(38)] {
        assert!(Scenario::parse_duration(text).unwrap_err().starts_with("expected a duration such as"), "{text}");
    }
}

#[test]
fn replicas_give_the_topic_its_shape() {
    let topic = parse("topics = [{ name = 't', replicas = [[3, 1], [1, 2], [2, 3]] }]").topics.remove(0);
    assert_eq!((topic.partitions, topic.replication_factor), (3, 2));
    assert_eq!(topic.replicas, Some(vec![vec![3, 1], vec![1, 2], vec![2, 3]].into()));
    let topic = parse("cluster.brokers = 2\ntopics = [{ name = 't' }]").topics.remove(0);
    assert_eq!((topic.partitions, topic.replication_factor), (1, 2));
}

#[test]
fn a_client_may_name_a_topic_that_is_created_later() {
    let scenario = parse(
        "consumers = [{ id = '读者', assign = ['new-1', 'new-0'], start_from = { time = '-1d' } }]
         events = [{ at = '5s', do = 'create_topic', topic = 'new', partitions = 2 }]",
    );
    let reader = consumer(&scenario.clients[0]);
    assert_eq!(reader.source, Source::Assign([0, 1].map(|number| TopicPartition::new(&"new".into(), number)).into()));
    assert_eq!((reader.start_from, reader.commit), (Some(SeekTo::Time(-86_400_000)), CommitStyle::Never));
    assert_eq!(&*reader.config.client.client_id, "读者");
    assert!(scenario.topics.is_empty());
}

#[test]
fn send_and_seek_carry_their_fields() {
    let send = SendSpec {
        key: Some("k".into()),
        value: None,
        tombstone: true,
        partition: Some(1),
        count: 1,
        mark: Default::default(),
    };
    let seek = |partition, to| Action::Steer { target: "c".into(), partition, steer: crate::app::Steer::Seek(to) };
    for (fields, expected) in [
        ("do = 'send', target = 'p', key = 'k', tombstone = 'true', partition = 1", Action::Send("p".into(), send)),
        ("do = 'seek', target = 'c', to = 'earliest'", seek(None, SeekTo::Earliest)),
        ("do = 'seek', target = 'c', to = { time = '10s' }", seek(None, SeekTo::Time(10_000))),
        (
            "do = 'seek', target = 'c', to = '100', partition = 't-1'",
            seek(TopicPartition::parse("t-1"), SeekTo::Offset(100)),
        ),
    ] {
        assert_eq!(last_action(&parse(&with_base(&format!("{{ at = 1, {fields} }}")))), &expected);
    }
}

#[test]
fn a_set_holds_all_earlier_changes_in_time_order() {
    let scenario = parse(&with_base(
        "{ at = 3, do = 'set', target = 'p', rate = 0.001, partition = 'none', config = { linger.ms = 50 } },
         { at = 2, do = 'set', target = 'p', keys = 3, partition = 1, config = { acks = 1, linger.ms = 9 } }",
    ));
    let spec = producer(last_set(&scenario));
    assert_eq!((spec.milli_rate, &spec.keys, spec.partition), (1, &Keys::Numbered(3), None));
    assert_eq!((spec.config.acks, spec.config.linger_ms, spec.config.enable_idempotence), (Acks::Leader, 50, false));

    let scenario = parse(&with_base(
        "{ at = 1, do = 'set', target = 'cluster', latency = '20ms' },
         { at = 1, do = 'set', target = 'topic:t', config = { segment.ms = 10 } },
         { at = 2, do = 'set', target = 'cluster', config = { fetch.max.bytes = 2048 } },
         { at = 2, do = 'set', target = 'topic:t', config = { segment.bytes = 256 } }",
    ));
    let [.., Event { action: Action::SetCluster(cluster), .. }, Event { action: Action::SetTopic(topic), .. }] =
        &scenario.events[..]
    else {
        panic!("{:?}", scenario.events)
    };
    assert_eq!((cluster.latency, cluster.config.fetch_max_bytes, scenario.cluster.latency), (20, 2048, 1));
    assert_eq!((topic.partitions, topic.config.segment_ms, topic.config.segment_bytes), (2, 10, 256));
}

#[test]
fn the_newer_of_commit_and_auto_commit_wins() {
    const ON: &str = "config.enable.auto.commit = true";
    const OFF: &str = "config.enable.auto.commit = false";
    for (sets, expected) in [
        (&["work = 1"][..], CommitStyle::Auto),
        (&[OFF], CommitStyle::Sync),
        (&["commit = 'each'", "work = 1"], CommitStyle::Each),
        (&["commit = 'each'", OFF], CommitStyle::Each),
        (&["commit = 'each'", ON], CommitStyle::Auto),
        (&["commit = 'auto'", OFF], CommitStyle::Sync),
        (&[ON, "commit = 'async'"], CommitStyle::Async),
        (&[OFF, "commit = 'auto'", "work = 1"], CommitStyle::Auto),
    ] {
        let events: String = sets.iter().map(|set| format!("{{ at = 1, do = 'set', target = 'c', {set} }},")).collect();
        let scenario = parse(&with_base(&events));
        let spec = consumer(last_set(&scenario));
        assert_eq!(
            (spec.commit, spec.config.enable_auto_commit),
            (expected, expected == CommitStyle::Auto),
            "{sets:?}"
        );
    }
    let gains_a_group = parse(
        "topics = [{ name = 't' }]
         consumers = [{ id = 'c', assign = 't-0' }]
         events = [{ at = 1, do = 'set', target = 'c', config.group.id = 'g' }]",
    );
    assert_eq!(consumer(last_set(&gains_a_group)).commit, CommitStyle::Auto);
}

#[test]
fn an_added_event_comes_after_all_others_at_its_time() {
    let scenario = parse(
        "topics = [{ name = 't' }]
         consumers = [{ id = 'c', assign = 't-0', start = 5 }, { id = 'idle', assign = 't-0', start = 'manual' }]
         producers = [{ id = 'p', topic = 't', start = 5 }]
         events = [
           { at = 6, do = 'reboot' },
           { at = 5, do = 'stop', target = 'c' },
           { at = 1, do = 'add', producer = { id = 'late', topic = 't', start = 5 } },
           { at = 5, do = 'add', producer = { id = 'now', topic = 't' } },
         ]",
    );
    assert_eq!(
        outline(&scenario.with_events(5, &[json!({ "do": "crash", "target": "p" })]).unwrap()),
        [
            "1 Add(late)",
            "5 Start(p)",
            "5 Start(c)",
            "5 Stop(c)",
            "5 Start(late)",
            "5 Add(now)",
            "5 Start(now)",
            "5 Crash(p)",
            "6 Reboot"
        ]
    );
}

#[test]
fn removing_a_client_drops_its_later_events() {
    let scenario = parse(
        "topics = [{ name = 't' }]
         producers = [{ id = 'p', topic = 't', rate = 1e6, start = '2s' }]
         events = [
           { at = '20s', do = 'crash', target = 'p' },
           { at = '30s', do = 'add', producer = { id = 'q', topic = 't', start = 'manual' } },
         ]",
    );
    let removal = scenario.with_events(1000, &[json!({ "do": "remove", "target": "p" })]).unwrap();
    assert_eq!(outline(&removal), ["1000 Remove(p)", "30000 Add(q)"]);
    assert_eq!(removal.warnings(), ["the `crash` event at 20s is left out, because `p` has been removed by then"]);

    let full_rate = [json!({ "do": "set", "target": "q", "rate": 1e6 })];
    assert!(scenario.with_events(40_000, &full_rate).is_err());
    assert!(removal.with_events(40_000, &full_rate).is_ok());
}

#[test]
fn expectations_hold_values_as_the_report_would() {
    let scenario =
        parse("expect = [{ path = 'a.b', equals = ['x', 1.0, { y = 0.5 }] }, { at = '1m', path = 'c', min = '2' }]");
    assert_eq!(scenario.expectations[0].equals, Some(json!(["x", 1, { "y": 0.5 }])));
    assert_eq!(
        scenario.expectations[1],
        Expectation { at: Some(60_000), path: "c".into(), equals: None, min: Some(2.0), max: None }
    );
}

#[test]
fn a_setting_that_is_not_modelled_warns_once_without_its_value() {
    let event = "{ at = 1, do = 'set', target = 'p', config = { ssl.key.password = 'hunter2' } },";
    assert_eq!(
        parse(&with_base(&event.repeat(2))).warnings(),
        ["`ssl.key.password` is a real Kafka producer setting, but it is not modelled and has no effect"]
    );
}

#[test]
fn added_events_keep_the_text() {
    let stop = [json!({ "target": "c", "do": "stop", "for": null })];
    let inline = "  { at = \"12.345s\", do = \"stop\", target = \"c\" },\n";
    for (before, after) in [
        ("# mine", "# mine\n\n[[events]]\nat = \"12.345s\"\ndo = \"stop\"\ntarget = \"c\"\n".to_owned()),
        (
            "[[events]]\r\nat = 1\r\ndo = 'reboot'\r\n",
            "[[events]]\r\nat = 1\r\ndo = 'reboot'\r\n\r\n[[events]]\r\nat = \"12.345s\"\r\ndo = \"stop\"\r\ntarget = \"c\"\r\n".into(),
        ),
        ("events = [] # none\n[cluster]", format!("events = [\n{inline}] # none\n[cluster]")),
        ("events = [{ at = 1, do = 'reboot' } # a, b\n]", format!("events = [{{ at = 1, do = 'reboot' }}, # a, b\n{inline}]")),
        ("events = [{ at = 1, do = 'reboot' },]", format!("events = [{{ at = 1, do = 'reboot' }},\n{inline}]")),
    ] {
        let scenario = parse(&format!("\u{feff}{BASE}{before}")).with_seed(9).with_events(12_345, &stop).unwrap();
        assert_eq!((scenario.text(), scenario.seed), (&*format!("\u{feff}{BASE}{after}"), 9));
    }
}

#[test]
fn any_text_in_an_added_event_stays_text() {
    let text = "\"\"\"'''\r\n[[events]]\n# \\ \0\u{7f}\u{feff} <b>ключ</b> 🙂";
    for document in [BASE.to_owned(), with_base("")] {
        let events = [
            json!({ "do": "add", "producer": { "id": text, "topic": "t", "rate": 0.5, "config": { "linger.ms": 5.0 } } }),
            json!({ "do": "send", "target": text, "key": "", "value": text, "count": 5.0 }),
        ];
        let scenario = parse(&document).with_events(0, &events).unwrap();
        let send = SendSpec {
            key: Some(Rc::from("")),
            value: Some(text.into()),
            tombstone: false,
            partition: None,
            count: 5,
            mark: Default::default(),
        };
        assert_eq!(last_action(&scenario), &Action::Send(text.into(), send));
    }
}

#[test]
fn a_megabyte_of_events_and_warnings_is_read() {
    let event = |at| format!("{{at={at},do='stop',target='c'}},");
    let scenario =
        parse(&with_base(&format!("{{at=0,do='remove',target='c'}},{}", (0..32_000).map(event).collect::<String>())));
    assert_eq!(scenario.warnings().len(), 32_000);
}

#[test]
fn no_mutation_panics() {
    const VALUES: [&str; 16] = [
        "0",
        "-1",
        "nan",
        "-inf",
        "1e308",
        "9223372036854775807",
        "0xffffffffffffffffffffffffffffffffff",
        "''",
        "'é-1'",
        "[]",
        "[[]]",
        "{}",
        "true",
        "1979-05-27",
        "'3650d'",
        "'topic:orders'",
    ];
    const SYMBOLS: [char; 12] = ['[', ']', '{', '}', '"', '\'', '=', '.', ',', '\n', '\r', '字'];
    let mut draws = (0_u64..).map(|count| xxhash_rust::xxh3::xxh3_64(&count.to_le_bytes()));
    let mut below = |bound: usize| (draws.next().unwrap() % bound as u64) as usize;
    let (manual, mut accepted) = (manual(), 0);
    for _ in 0..5000 {
        let mut text = manual.clone();
        for _ in 0..=below(3) {
            let at = text.floor_char_boundary(below(text.len()));
            match (below(4), text[at..].find("= ").map(|found| at + found + 2)) {
                (0, _) => text.insert(at, SYMBOLS[below(SYMBOLS.len())]),
                (1, _) | (_, None) => text.replace_range(at..text.floor_char_boundary(at + below(30)), ""),
                (_, Some(start)) => {
                    let end = text[start..].find([',', '}', '\n']).map_or(text.len(), |found| start + found);
                    text.replace_range(start..end, VALUES[below(VALUES.len())]);
                }
            }
        }
        match Scenario::parse(&text) {
            Ok(scenario) => accepted += usize::from(scenario.with_events(1, &[json!({ "do": "reboot" })]).is_ok()),
            Err(error) => assert!(error.line <= text.lines().count() + 1, "{error}\n{text}"),
        }
    }
    assert!(accepted > 50, "the mutations should get past the TOML parser");
}

#[test]
fn pasting_accidents_are_named() {
    let cases = [("```toml\nseed = 1\n```", "Markdown fence"), ("title = “x”", "curly quotes")];
    for (text, cause) in cases {
        let message = Scenario::parse(text).unwrap_err().message;
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn odd_spaces_count_as_spaces_but_not_in_text() {
    let scenario =
        Scenario::parse("\u{feff}\u{3000}title\u{a0}=\u{a0}'a\u{3000}# \"b'\u{a0}# 标题\r\nseed\u{3000}= 7").unwrap();
    assert_eq!((scenario.title.as_deref(), scenario.seed), (Some("a\u{3000}# \"b"), 7));
}
