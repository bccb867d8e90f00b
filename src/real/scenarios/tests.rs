//! The simulation against the recordings, and the comparison against runs that it must tell apart.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::agreement::{Verdict, compare, compare_with};
use super::figures::View;
use super::simulated::reports;
use super::suite::{self, Recording};
use super::{Remote, Trial};
use crate::real::recording;
use crate::scenario::Scenario;

#[test]
fn the_simulation_agrees_with_every_recording() {
    let files = suite::files_under(&suite::folder(), "toml");
    assert!(files.len() >= 20);
    let entrants: Vec<_> = files.iter().map(|file| suite::load(file).unwrap()).collect();
    let disagreements = suite::check(&entrants).unwrap().disagreements;
    assert!(disagreements.is_empty(), "\n{}", disagreements.join("\n"));
    assert_eq!(suite::orphans(), [""; 0].map(std::path::PathBuf::from));
}

fn recorded(name: &str) -> (Scenario, Vec<Value>) {
    let entrant = suite::load(&suite::folder().join(name).with_extension("toml")).unwrap();
    (entrant.scenario, recording::read::<Recording>(&entrant.name).unwrap().answer.moments)
}

/// The figures on which even `./dev real`, which allows more than the suite, says that they differ.
fn different(scenario: &Scenario, real: &[Value]) -> Vec<String> {
    // A difference stands only once every nudge has been tried, and most cases share their scenario.
    static RUNS: Mutex<BTreeMap<String, Vec<Value>>> = Mutex::new(BTreeMap::new());
    let simulate = |nudge| {
        let key = format!("{nudge:?}{}", scenario.text());
        let known = RUNS.lock().unwrap().get(&key).cloned();
        let run = known.map_or_else(|| reports(scenario, nudge), Ok)?;
        RUNS.lock().unwrap().insert(key, run.clone());
        Ok(run)
    };
    let rows = compare_with(View { scenario, own_cluster: true }, real, simulate).unwrap();
    rows.into_iter().filter(|row| row.verdict == Verdict::Different).map(|row| row.path).collect()
}

/// What differs once the recording's last report has this value at this place.
fn with(name: &str, pointer: &str, value: Value) -> Vec<String> {
    let (scenario, mut real) = recorded(name);
    *real.last_mut().unwrap().pointer_mut(pointer).unwrap() = value;
    different(&scenario, &real)
}

#[test]
fn what_is_at_rest_must_be_exact() {
    let crash = |pointer, value| with("basics/crash-between-commits", pointer, value);
    assert_eq!(crash("/groups/billing/offsets/orders-1/committed", json!(299)), ["groups.billing.committed.orders"]);
    assert_eq!(crash("/groups/billing/generation", json!(3)), ["groups.billing.generation"]);
    assert_eq!(crash("/consumers/c1/assignment", json!(["orders-0"])), ["consumers.c1.assignment"]);
    assert_eq!(crash("/consumers/c1/errors", json!({ "CommitFailedException": 1 })), ["consumers.c1.errors"]);
    assert_eq!(crash("/groups/billing/rebalances/1/reason", json!("member-left")), ["groups.billing.rebalances"]);
    assert_eq!(crash("/groups/billing/offsets", json!({})), ["groups.billing.committed.orders"]);
    assert_eq!(
        with("basics/clean-stop", "/groups/billing/audit/duplicated", json!(1)),
        ["groups.billing.audit.duplicated"]
    );
}

#[test]
fn leaders_replicas_and_logs_must_be_exact_after_a_failure() {
    let partition = |field, value| with("cluster/broker-crash", &format!("/topics/orders/partitions/0/{field}"), value);
    for (field, value) in [
        ("leader", json!(3)),
        ("leader_epoch", json!(2)),
        ("isr", json!([1, 2])),
        ("elr", json!([1])),
        ("log_start_offset", json!(1)),
        ("log_end_offset", json!(51)),
        ("records", json!(49)),
        ("replica_end_offsets", json!([30, 50, 49])),
    ] {
        assert_eq!(partition(field, value), [format!("topics.orders.{field}")]);
    }
    assert_eq!(with("cluster/broker-crash", "/unfenced", json!([1, 2, 3])), ["brokers (unfenced)"]);
}

#[test]
fn a_time_may_be_off_by_a_heartbeat_and_duplicates_by_a_commit_interval() {
    let crash = |pointer, value: i64| with("basics/crash-between-commits", pointer, json!(value)).len();
    // The session ends at 63 s, and 50 records are processed between two commits.
    assert_eq!(
        [59_400, 60_000, 66_400, 66_600].map(|at| crash("/groups/billing/rebalances/1/started_ms", at)),
        [1, 0, 0, 1]
    );
    assert_eq!([5, 48, 52].map(|count| crash("/groups/billing/audit/duplicated", count)), [0, 0, 1]);
}

#[test]
fn what_kafka_draws_at_random_must_agree_in_its_counts() {
    let spread = |offsets: [i64; 4]| {
        let (scenario, mut real) = recorded("producer/keyless");
        for (index, offset) in offsets.into_iter().enumerate() {
            real[0]["topics"]["orders"]["partitions"][index]["high_watermark"] = json!(offset);
        }
        different(&scenario, &real)
    };
    assert_eq!(spread([0, 0, 400, 0]), [""; 0]);
    assert_eq!(spread([0, 1, 400, 0]), ["topics.orders.high_watermark (total)"]);
    let greedy = with("groups/sticky-tie", "/consumers/c3/assignment", json!(["orders-1", "orders-3"]));
    assert_eq!(greedy, ["groups.billing.assignment (counts)"]);
    // No tie is broken in this one, so it has no such freedom.
    let swapped = with("groups/join-cooperative", "/consumers/c3/assignment", json!(["orders-0", "orders-1"]));
    assert_eq!(swapped, ["consumers.c3.assignment"]);
}

#[test]
fn a_simulation_with_one_wrong_default_is_caught() {
    for (name, setting) in [
        ("basics/crash-between-commits", r#""session.timeout.ms" = 35000"#),
        ("basics/steady-group", r#""partition.assignment.strategy" = "roundrobin""#),
        ("commits/auto-commit-waits-for-a-poll", r#""auto.commit.interval.ms" = 3000"#),
    ] {
        let (scenario, real) = recorded(name);
        let wrong = Scenario::parse(&scenario.text().replace(r#""group.id""#, &format!(r#"{setting}, "group.id""#)));
        assert_ne!(different(&wrong.unwrap(), &real), [""; 0], "{setting}");
    }
}

#[test]
fn the_suite_does_not_let_timing_excuse_how_a_scenario_ends() {
    let (scenario, mut real) = recorded("basics/poll-interval-exceeded");
    // The fourth failure comes 2 s after the end.
    real[0]["consumers"]["c1"]["errors"]["CommitFailedException"] = json!(4);
    let rows = compare(View { scenario: &scenario, own_cluster: true }, &real).unwrap();
    let row = rows.iter().find(|row| row.path == "consumers.c1.errors").unwrap();
    assert_eq!((row.verdict, suite::passes(row, &scenario)), (Verdict::Close, false));
}

#[test]
fn an_edited_scenario_does_not_pass_on_its_old_recording() {
    let mut entrant = suite::load(&suite::folder().join("basics/clean-stop.toml")).unwrap();
    entrant.scenario = Scenario::parse(&entrant.scenario.text().replace("rate = 10", "rate = 11")).unwrap();
    assert!(suite::check(&[entrant]).unwrap_err().contains("has changed since it was recorded"));
}

fn trial(text: &str, remote: bool) -> Result<Trial, String> {
    let remote = remote.then(|| Remote { bootstrap_server: "localhost:9092".into(), command_config: String::new() });
    Trial::new("test", Scenario::parse(text).unwrap(), None, remote)
}

#[test]
fn what_a_real_cluster_cannot_do_is_refused_by_name() {
    let producer = "topics = [{ name = 't' }]\nproducers = [{ id = 'p', topic = 't'";
    let consumer = "topics = [{ name = 't' }]\nconsumers = [{ id = 'c', config = { 'group.id' = 'g' }";
    let librdkafka = format!("{consumer}, subscribe = 't', client = 'librdkafka'");
    let restarts = "{ at = 1, do = 'crash', target = 'p' }, { at = 1, do = 'start', target = 'p' },".repeat(25);
    for (text, name) in [
        ("cluster.latency = '20ms'".into(), "`latency`"),
        ("events = [{ at = '1s', do = 'reboot' }]".into(), "`reboot` at 1000 ms"),
        ("events = [{ at = '1s', do = 'set', target = 'cluster', latency = 2 }]".into(), "`set` of `cluster`"),
        ("cluster.config = { 'offsets.topic.segment.bytes' = 1000 }".into(), "`offsets.topic.segment.bytes`"),
        ("duration = '2h'".into(), "`duration`"),
        (format!("topics = [{{ name = '{}' }}]", "t".repeat(231)), "249 characters"),
        (format!("{producer}, rate = 2001 }}]"), "`rate`"),
        ("topics = [{ name = 't', prefill = { records = 1000001 } }]".into(), "1000000 records"),
        (format!("{producer} }}]\nevents = [{restarts}]"), "`crash`"),
        (format!("{producer} }}]\nevents = [{{ at = 1, do = 'isolate', target = 'p', for = 1 }}]"), "`isolate`"),
        ("events = [{ at = 1, do = 'power_loss', target = 'broker-1' }]".into(), "`power_loss`"),
        ("events = [{ at = 1, do = 'cut', between = ['broker-1', 'broker-2'], for = 1 }]".into(), "`cut`"),
        ("events = [{ at = 1, do = 'isolate', target = 'broker-1', for = 1 }]".into(), "`isolate`"),
        ("events = [{ at = 1, do = 'drop_responses', target = 'broker-1', for = 1 }]".into(), "`drop_responses`"),
        ("events = [{ at = 1, do = 'slow', target = 'broker-1', latency = 5, for = 1 }]".into(), "`slow`"),
        (format!("{consumer}, pattern = 'a|^t' }}]"), "`pattern`"),
        (format!("{librdkafka}, workers = 2 }}]"), "`workers`"),
        (format!("{librdkafka}, start_from = 0 }}]"), "`start_from`"),
        (format!("{librdkafka} }}]\nevents = [{{ at = 1, do = 'seek', target = 'c', to = 0 }}]"), "`seek`"),
    ] {
        for remote in [false, true] {
            assert!(trial(&text, remote).is_err_and(|why| why.contains(name)), "{text}");
        }
    }
    assert!(trial("events = [{ at = '61s', do = 'reboot' }]", false).is_ok(), "it is past the end");
}

#[test]
fn a_report_that_nobody_could_give_is_refused() {
    let alone = "cluster.brokers = 1\nevents = [{ at = 1, do = 'stop', target = 'broker-1' }]";
    assert!(trial(alone, false).is_err_and(|why| why.contains("at 60000 ms: no broker is running")));
    let orphaned = "topics = [{ name = 't' }]
        consumers = [{ id = 'c', subscribe = 't', config = { 'group.id' = 'g' } }]
        events = [{ at = '58s', do = 'crash', target = 'coordinator:g' }]";
    assert!(trial(orphaned, false).is_err_and(|why| why.contains("group g has no running coordinator")));
    assert!(trial(&orphaned.replace("58s", "40s"), false).is_ok());
}

#[test]
fn what_would_need_its_brokers_is_refused_on_the_users_cluster_only() {
    let early = "producers = [{ id = 'p', topic = 't' }]\nevents = [{ at = '1s', do = 'create_topic', topic = 't' }]";
    for (text, name) in [
        ("topics = [{ name = 't', replicas = [[1]] }]", "`replicas`"),
        ("topics = [{ name = 't', config = { 'segment.bytes' = 1000 } }]", "`segment.bytes`"),
        (early, "`create_topic`"),
        (
            &early.replace("producers", "consumers").replace("topic = 't' }]\n", "assign = 't-0' }]\n"),
            "`create_topic` of t",
        ),
        ("topics = [{ name = 't' }]\nevents = [{ at = 1, do = 'delete_topic', topic = 't' }]", "`delete_topic`"),
        ("events = [{ at = 1, do = 'start', target = 'broker-1' }]", "`start` of broker-1"),
        ("events = [{ at = 1, do = 'stop', target = 'broker-1' }]", "`stop` of broker-1"),
        ("topics = [{ name = 't' }]\nevents = [{ at = 1, do = 'crash', target = 'leader:t-0' }]", "`crash` of leader"),
        ("events = [{ at = 1, do = 'freeze', target = 'broker-1', for = 1 }]", "`freeze` of broker-1"),
        ("events = [{ at = 1, do = 'elect_leaders' }]", "`elect_leaders`"),
        ("topics = [{ name = 't' }]\nproducers = [{ id = 'p', topic = 't', client = 'librdkafka' }]", "librdkafka"),
    ] {
        assert!(trial(text, true).is_err_and(|why| why.contains(name)), "{text}");
        assert!(trial(text, false).is_ok_and(|trial| trial.footprint().is_none()), "{text}");
    }
}
