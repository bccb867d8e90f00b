//! Configs as people keep them, and as they arrive after a journey through editors and chats.

use std::collections::BTreeMap;
use std::fs;

use super::*;
use crate::node::Rng;
use crate::tools::diagnose::{Case, Trial, Workload};
use crate::tools::export::export;

const SECRETS: [&str; 2] = ["FAKE-SECRET", "example.invalid"];

/// Each sample's name, text and model-written expected reading.
fn samples() -> Vec<(String, String, BTreeMap<String, String>)> {
    let paths =
        fs::read_dir("tests/fixtures/configs").unwrap().map(|entry| entry.unwrap().path().display().to_string());
    let sample = |path: String| {
        let name = path.strip_suffix(".expected.json")?.to_owned();
        let expected = serde_json::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
        Some((name.clone(), fs::read_to_string(name).unwrap(), expected))
    };
    let samples: Vec<_> = paths.filter_map(sample).collect();
    assert!(samples.len() >= 7);
    samples
}

fn read(text: &str) -> Import {
    import(text, Answers::default()).unwrap_or_else(|refusal| panic!("{refusal:?}: {text}"))
}

fn sample(name: &str) -> Import {
    read(&fs::read_to_string(format!("tests/fixtures/configs/{name}")).unwrap())
}

fn config(text: &str) -> String {
    read(text).config().iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
}

/// The line, the fate and the reason of the last entry whose name ends so.
fn fate(import: &Import, name: &str) -> (usize, Fate, &'static str) {
    let named = import.entries.iter().filter(|entry| entry.name.as_ref().is_some_and(|own| own.ends_with(name)));
    let entry = named.max_by_key(|entry| entry.line).expect(name);
    (entry.line, entry.fate, entry.why.as_ref().map_or("", |why| why.key))
}

#[test]
fn every_sample_reads_as_expected_however_it_was_saved() {
    for (name, text, expected) in samples() {
        let comment = if name.ends_with(".java") { "//" } else { "#" };
        let variants = [
            text.clone(),
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
            text.replace('\n', "\r"),
            format!("\n\n{comment} 配置 — настройки cfg.put(\"a\", 1)\n{}\n\n", text.replace('\n', " \t\n")),
            format!("```\n{}```", text.replace(' ', "\u{a0}")),
            text.trim_end().into(),
        ];
        for (index, variant) in variants.iter().enumerate() {
            let import = read(variant);
            let found: BTreeMap<_, _> = import.config().into_iter().map(|(key, it)| (key.to_owned(), it)).collect();
            assert_eq!(found, expected, "{name}, variant {index}");
            assert!(!import.asks_client && !import.asks_role && import.setup.conflict().is_none(), "{name}");
        }
    }
}

#[test]
fn no_secret_or_host_reaches_the_review_a_scenario_or_an_export() {
    let sly = [
        "spring.datasource.password=FAKE-SECRET-db\nspring.kafka.consumer.group-id=g-${spring.datasource.password}",
        "bootstrap.servers=k1.example.invalid:9092,\nk2.example.invalid:9092\ngroup.id=on-k1.example.invalid\nFAKE-SECRET",
        "max.poll.records=FAKE-SECRET\nsasl.jaas.config=x required\npassword=\"FAKE-SECRET\";",
    ];
    for text in samples().into_iter().map(|(_, text, _)| text).chain(sly.map(String::from)) {
        let import = read(&text);
        let case = Case { setup: import.setup.clone(), workload: Workload::default() };
        let scenarios =
            case.trials().map(|trial| case.scenario(trial, 0).unwrap().text().to_owned()).collect::<Vec<_>>();
        let all = format!("{import:?} {scenarios:?} {:?}", Client::ALL.map(|client| export(&import.setup, client)));
        assert!(!SECRETS.iter().any(|secret| all.contains(secret)), "{all}");
    }
    let setup = read("group.id=g\nclient.id=web-7.example.invalid\ngroup.instance.id=web-7.example.invalid").setup;
    let scenario = Case { setup, workload: Workload::default() }.scenario(Trial::Crash, 0).unwrap();
    assert!(scenario.text().contains("group.instance.id") && !scenario.text().contains("web-7"));
}

#[test]
fn each_setting_is_given_its_fate_and_its_line() {
    let yaml = sample("spring-application.yml");
    assert_eq!(fate(&yaml, "linger-ms"), (13, Fate::Ignored, "why.not-boots"));
    assert_eq!(fate(&yaml, "client-id"), (20, Fate::Unresolved, "why.unresolved"));
    assert_eq!(fate(&yaml, "max-poll-records"), (37, Fate::Ignored, "why.profile"));
    assert_eq!(fate(&yaml, "sasl.jaas.config"), (7, Fate::Secret, ""));
    assert_eq!(
        Vec::from_iter(yaml.setup.listener),
        [("ack_mode", "manual_immediate".into()), ("concurrency", "2".into())]
    );
    assert_eq!((yaml.setup.client, yaml.setup.role), (Client::Spring, Role::Both));

    let spring = sample("spring-application.properties");
    assert_eq!(fate(&spring, "kafka.properties.session.timeout.ms"), (13, Fate::Ignored, "why.overruled"));
    assert_eq!(fate(&spring, "trusted.packages"), (16, Fate::NotModelled, ""));
    assert_eq!(fate(&sample("java-client.properties"), "max.poll.records"), (19, Fate::Applied, "why.applied"));
    assert_eq!(fate(&sample("java-client.properties"), "group.id").0, 5);
    assert_eq!(fate(&sample("librdkafka.conf"), "compression.codec"), (9, Fate::NotModelled, ""));
    let python = sample("confluent-kafka-dict.py");
    assert_eq!(fate(&python, "group.instance.id"), (7, Fate::Unresolved, "why.static"));
    assert!(python.setup.is_static && python.setup.client == Client::Librdkafka);
}

#[test]
fn mistakes_that_the_real_client_would_ignore_or_refuse_are_named() {
    for (text, name, expected) in [
        ("max.poll.records=1\nmax.poll.intervall.ms=5", "intervall.ms", (2, Fate::Ignored, "why.misspelt")),
        ("c = {'group.id': 'g', 'max.poll.records': 5}", "records", (1, Fate::Ignored, "why.share-groups")),
        ("c = {'group.id': 'g', 'default.api.timeout.ms': 5}", "timeout.ms", (1, Fate::Refused, "why.javas")),
        ("max.poll.records=0", "records", (1, Fate::Refused, "why.value")),
        ("max.poll.records=5\npartition.assignment.strategy=range", "strategy", (2, Fate::Refused, "why.class")),
        ("spring.kafka.consumer.max.poll.records=5", "records", (1, Fate::Ignored, "why.not-boots")),
        ("spring.kafka.properties.isolation.level=read_committed", "level", (1, Fate::Ignored, "why.spring-isolation")),
        ("spring.kafka.consumer.fetch-max-wait=1.5s", "wait", (1, Fate::Refused, "why.duration")),
        ("spring.kafka.listener.ack-mode=often", "mode", (1, Fate::Refused, "why.value")),
        ("spring.kafka.consumer.group-id=${a}\na=${a}", "group-id", (1, Fate::Unresolved, "why.unresolved")),
    ] {
        assert_eq!(fate(&read(text), name), expected, "{text}");
    }
    assert!(read("acks=1\nenable.idempotence=true").setup.conflict().unwrap().contains("`acks` must be `all`"));
}

#[test]
fn code_yields_literals_constants_and_products_and_nothing_else() {
    assert_eq!(
        config(r#"conf->set("linger.ms", std::to_string(2 * 20), errstr); conf->set("acks", acks, e);"#),
        "linger.ms=40"
    );
    assert_eq!(
        config(r#"rd_kafka_conf_set(conf, "max.in.flight", "3", errstr, sizeof(errstr));"#),
        "max.in.flight.requests.per.connection=3"
    );
    assert_eq!(config("conf = {'acks': -1, 'linger.ms': 100 // 2}\nconf['retries'] = 3\nrun()"), "acks=all retries=3");
    let java = r#"p.put(ISOLATION_LEVEL_CONFIG, IsolationLevel.READ_COMMITTED.name().toLowerCase());
        p.put(ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG, List.of(StickyAssignor.class.getName()));
        p.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 10); p.put("max.poll.records", base + 1);
        p.put("fetch.min.bytes", (1) + (2)); p.put(ConsumerConfig.METADATA_MAX_AGE_CONFIG, "1000");"#;
    assert_eq!(
        config(java),
        "isolation.level=read_committed metadata.max.age.ms=1000 \
         partition.assignment.strategy=org.apache.kafka.clients.consumer.StickyAssignor"
    );
}

#[test]
fn other_ways_of_writing_the_same_are_read() {
    assert_eq!(config("ssl.truststore.location=C:\\users\\certs\\a.jks\nacks=1"), "acks=1");
    assert_eq!(config("  consumer:\n    max_poll_interval: PT2M\n"), "max.poll.interval.ms=120000");
    let profiles =
        "spring.profiles.active=prod\n#---\nspring.config.activate.on-profile=prod\nspring.kafka.producer.acks=0";
    assert_eq!(config(profiles), "acks=0");
    let dump = "app | ConsumerConfig values:\napp | \tgroup.protocol = consumer\napp | \tsession.timeout.ms = 45000\n\
        AdminClientConfig values:\n\trequest.timeout.ms = 1";
    assert_eq!(config(dump), "group.protocol=consumer");
}

#[test]
fn it_asks_where_the_text_does_not_say() {
    let unsure = read("client.id=a\nretry.backoff.ms=5");
    assert!(unsure.asks_client && unsure.asks_role);
    let answers = Answers { client: Some(Client::Librdkafka), role: Some(Role::Producer) };
    let told = import("acks=1\ngroup.id=g", answers).unwrap();
    assert!(!told.asks_client && !told.asks_role);
    assert_eq!(fate(&told, "group.id"), (2, Fate::Ignored, "why.other-role"));
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let refusal = |text: &str| import(text, Answers::default()).unwrap_err().key;
    assert_eq!(refusal(&"#".repeat((1 << 20) + 1)), "import.too-large");
    assert_eq!(refusal(&"acks=1\n".repeat(2001)), "import.too-many");
    assert_eq!(refusal("Dear colleague, here it is"), "import.nothing");
    assert_eq!(refusal("spring:\n  kafka:\n    a: [1\n  b: 2"), "import.bad-yaml");
    assert_eq!(refusal(&format!("spring:\n  kafka: {}", "[".repeat(40))), "import.too-deep");
}

#[test]
fn an_export_reads_back_as_what_was_exported() {
    let odd = read("group.id=账单 \\\\ \"a\": #b\nmax.poll.records=7").setup;
    for setup in samples().iter().map(|(_, text, _)| read(text).setup).chain([odd]) {
        for target in Client::ALL {
            let (text, answers) = (export(&setup, target), Answers { client: Some(target), role: Some(setup.role) });
            let back = import(&text, answers).unwrap();
            assert!(back.entries.iter().all(|entry| entry.fate == Fate::Applied), "{text}\n{:?}", back.entries);
            if target == setup.client {
                assert_eq!(Setup { is_static: setup.is_static, ..back.setup }, setup, "{text}");
            }
        }
    }
}

#[test]
fn no_text_makes_it_panic() {
    let samples = samples();
    let pieces: Vec<_> =
        "${ } \\ \\u \\ud800 \" ' /* ( ) * &a *a <<: - [ { : , \n \t 账 \0 99999999999999999999 --- .class"
            .split(' ')
            .collect();
    for seed in 0..1500 {
        let rng = &mut Rng::new(seed, "import", 0);
        let mut text = samples[rng.below(samples.len() as i64) as usize].1.clone();
        for _ in 0..=rng.below(6) {
            let start = text.floor_char_boundary(rng.below(text.len() as i64 + 1) as usize);
            let end = text.floor_char_boundary(start + rng.below(12) as usize);
            text.replace_range(start..end, pieces[rng.below(pieces.len() as i64) as usize]);
        }
        if let Ok(import) = import(&text, Answers::default()) {
            assert!(!import.entries.is_empty());
            _ = Case { setup: import.setup, workload: Workload::default() }.scenario(Trial::Deploy, 0);
        }
    }
    // Each would take hours if the work grew with the square of the text.
    for piece in ["/* ", "\"", "p.put(\"acks\", (", "${a", "'acks': [", "a:\n b:\n"] {
        _ = import(&format!("p.put(\"acks\", 1);{}", piece.repeat(100_000 / piece.len())), Answers::default());
        _ = import(&format!("spring.kafka.client-id={}", piece.repeat(100_000 / piece.len())), Answers::default());
    }
}

#[test]
fn what_surrounds_a_config_in_a_source_tree_does_not_mislead() {
    assert_eq!(config("group.id=g\nspring.json.trusted.packages=*"), "group.id=g");
    let yaml = "info:\n  version: @project.version@\n---\nspring:\n  config.activate.on-profile: '!test'\n  kafka:\n    \
        listener.type: batch\n    consumer.group-id: g";
    assert_eq!(config(yaml), "group.id=g");
    assert!(read(yaml).entries.iter().any(Entry::is_misleading));

    let bean = read(
        "props.put(ConsumerConfig.GROUP_ID_CONFIG, \"g\");\nnew DefaultKafkaConsumerFactory<>(props);\nfactory.setConcurrency(3);\n\
         factory.getContainerProperties().setAckMode(ContainerProperties.AckMode.MANUAL);",
    );
    assert_eq!(bean.setup.client, Client::Spring);
    assert_eq!(Vec::from_iter(bean.setup.listener), [("ack_mode", "manual".into()), ("concurrency", "3".into())]);

    let dict =
        "c = {'group.id': 'g', 'on_commit': cb, 'logger': log,\n// \"session.timeout.ms\": 6000,\n}\nd = {'colour': 1}";
    assert_eq!(config(dict), "group.id=g");
    assert!(read(dict).entries.iter().all(|entry| entry.fate != Fate::Refused));
}

#[test]
fn a_host_is_noticed_without_its_domain() {
    for servers in ["kafka-prod-01:9092", "SSL://kafka-prod-01.example.invalid:9093"] {
        assert_eq!(
            config(&format!("bootstrap.servers={servers}\ngroup.id=app-kafka-prod-01\nmax.poll.records=5")),
            "max.poll.records=5"
        );
    }
    assert_eq!(config("bootstrap.servers=broker:29092\ngroup.id=broker-audit"), "group.id=broker-audit");
}

#[test]
fn an_export_to_another_client_goes_on_committing_after_the_work() {
    let stores = read("group.id=g\nenable.auto.commit=true\nenable.auto.offset.store=false").setup;
    assert!(export(&stores, Client::Spring).contains("enable-auto-commit: \"false\""));
    assert!(
        export(&stores, Client::Java).contains("must commit") && !export(&stores, Client::Librdkafka).contains("must")
    );
    assert!(export(&read("spring.kafka.consumer.group-id=g").setup, Client::Java).contains("must commit"));
}
