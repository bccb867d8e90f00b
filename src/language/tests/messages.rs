//! The engine's refusals and warnings come out as Chinese, or else as they went in.

use std::fs;
use std::path::Path;

use regex_lite::Regex;

use super::chinese;
use crate::config::Scope;
use crate::scenario::Scenario;

const BASE: &str = "topics = [{ name = 't', partitions = 2 }]
    producers = [{ id = 'p', topic = 't', rate = 1 }]
    consumers = [{ id = 'c', subscribe = 't', config.group.id = 'g' }]";

/// Outside code, no two lower-case words follow each other. The regex library's own words are the exception.
fn assert_translated(messages: impl IntoIterator<Item = String>) {
    let (catalogue, code) = (chinese().messages, Regex::new("`[^`]*`|正则表达式，但.*").unwrap());
    let english = Regex::new(r"\b[a-z]{2,},? [a-z]{2}").unwrap();
    let left: Vec<_> = messages
        .into_iter()
        .map(|message| (catalogue.translate(&message), message))
        .filter(|(own, _)| own.as_ref().is_none_or(|own| english.is_match(&code.replace_all(own, "码"))))
        .collect();
    assert!(left.is_empty(), "{left:#?}");
}

fn refusal(document: &str) -> String {
    Scenario::parse(document).expect_err(document).to_string()
}

#[test]
fn every_case_in_the_tables_of_refusals_is_translated() {
    let later = "{ at = '9s', do = 'add', producer = { id = 'late', topic = 't' } }, \
                 { at = '9s', do = 'create_topic', topic = 'u' }";
    let (mut test, mut messages) = ("", Vec::new());
    for line in include_str!("../../scenario/tests/refusals.rs").lines() {
        test = line.strip_prefix("fn ").and_then(|rest| rest.split('(').next()).unwrap_or(test);
        let Some((piece, expected)) = line.trim().split_once(" => ") else { continue };
        let message = refusal(&match test {
            "documents" => piece.into(),
            "topics" => format!("topics = [{{ name = 'a.b' }}, {{ {piece} }}]"),
            "producers" => format!("topics = [{{ name = 'orders' }}]\nproducers = [{{ topic = 'orders', {piece} }}]"),
            "consumers" => format!("topics = [{{ name = 'orders' }}]\nconsumers = [{{ id = 'c', {piece} }}]"),
            "techniques" => {
                format!("topics = [{{ name = 'a' }}]\nconsumers = [{{ id = 'c', assign = 'a-0', {piece} }}]")
            }
            "security" => format!("security.acls = [{{ principal = 'a', {piece} }}]"),
            "events" => format!("{BASE}\nevents = [{{ at = '5s', {piece} }}, {later}]"),
            "" | "check" => continue,
            _ => panic!("say here how `{test}` makes its documents"),
        });
        assert!(message.contains(expected), "{message}");
        messages.push(message);
    }
    assert!(messages.len() > 90, "the tables were misread");
    assert_translated(messages);
}

#[test]
fn every_wrong_value_and_wrong_name_of_a_setting_is_translated() {
    let scopes = || Scope::ALL.into_iter().chain(Scope::LIBRDKAFKA);
    let keys = || scopes().flat_map(Scope::keys);
    assert_translated(keys().flat_map(|key| ["", "?"].map(|text| key.canonical(text).err())).flatten());
    let names = || keys().map(|key| key.name).chain(["lingre.ms", ""]);
    assert_translated(scopes().flat_map(|scope| names().filter_map(move |name| scope.look_up(name).err())));
}

#[test]
fn conflicts_warnings_and_pasting_accidents_are_translated() {
    let set = |target, config| {
        format!("{BASE}\nevents = [{{ at = 1, do = 'set', target = '{target}', config = {{ {config} }} }}]")
    };
    let documents = [
        set("p", "enable.idempotence = true, acks = 1"),
        set("p", "enable.idempotence = true, retries = 0"),
        set("p", "max.in.flight.requests.per.connection = 6"),
        set("p", "delivery.timeout.ms = 30004"),
        set("c", "session.timeout.ms = 3000"),
        set("c", "group.instance.id = 'a b'"),
        set("c", "group.protocol = 'consumer', session.timeout.ms = 45000"),
        set("c", "group.remote.assignor = 'range'"),
        "cluster.config.group.consumer.session.timeout.ms = 1".into(),
        "topics = [{ name = 't' }]\nconsumers = [{ id = 'c', assign = 't-0', config.enable.auto.commit = true }]"
            .into(),
        "#".repeat(Scenario::MAX_BYTES + 1),
        format!("a = {}", "[".repeat(20)),
        "```toml\nseed = 1\n```".into(),
        "title = “x”".into(),
    ];
    assert_translated(documents.map(|document| refusal(&document)));
    assert_translated([Scenario::parse_duration("soon").unwrap_err()]);
    assert_translated([Scenario::parse(&set("p", "ssl.key.password = 'x'")).unwrap().warnings()[0].clone()]);
}

fn code_in(path: &Path) -> String {
    match path.is_dir() {
        _ if path.file_stem().is_some_and(|stem| stem == "tests") => String::new(),
        true => fs::read_dir(path).unwrap().map(|entry| code_in(&entry.unwrap().path())).collect(),
        false if path.extension().is_some_and(|extension| extension == "rs") => fs::read_to_string(path).unwrap(),
        false => String::new(),
    }
}

/// This finds a message that is new or reworded, even if no test provokes it.
#[test]
fn every_phrase_in_the_code_that_refuses_is_in_a_catalogue() {
    let known: String = chinese().messages.0.into_keys().map(|template| template + "\n").collect();
    let code = ["src/scenario", "src/config"].map(|folder| code_in(Path::new(folder))).concat();
    let code = Regex::new(r"\\\n *").unwrap().replace_all(&code, "");
    let literal = Regex::new(r##"//.*|r#".*"#|'\\?"'|expect\("[^"]*"|"((?:[^"\\]|\\.)*)""##).unwrap();
    let phrase = Regex::new("[a-z']+(?: [a-z']+)+").unwrap();
    let literals = literal.captures_iter(&code).filter_map(|found| found.get(1));
    let phrases: Vec<_> = literals.flat_map(|text| phrase.find_iter(text.as_str())).map(|it| it.as_str()).collect();
    assert!(phrases.contains(&"a tombstone has no value"), "the code was misread");
    assert_eq!(phrases.into_iter().filter(|phrase| !known.contains(phrase)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_message_is_translated_whole_or_not_at_all_and_quoted_text_is_left_alone() {
    let messages = chinese().messages;
    for (english, expected) in [
        ("`acks` must be `all`, `1` or `0`, not a list", Some("`acks` 必须是 `all`、`1` 或 `0`，而不是列表")),
        ("there is already a topic called `a list`", Some("已经有名为 `a list` 的主题")),
        ("there is already a topic called `主题a{topic}`", Some("已经有名为 `主题a{topic}` 的主题")),
        ("`acks` must be something new, not `2`", None),
        ("`one` has never heard of `two`", None),
    ] {
        assert_eq!(messages.translate(english).as_deref(), expected);
    }
}
