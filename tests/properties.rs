//! What must hold in every run, checked on random scenarios.
//!
//! `SEEDS=0..5000 cargo test --test properties` tries more. A failure prints its scenario.

mod generator;

use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use brokerlab::{Scenario, Simulation};
use generator::{Case, EVENTS_END_MS, generate};
use serde_json::Value;

/// Enough for a slow network to clear, sessions to expire, and the slowest reader to catch up.
const SETTLED_MS: i64 = EVENTS_END_MS + 100_000;

fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("SEEDS") else { return default };
    let range = text.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    range.expect("SEEDS is a range such as 0..5000")
}

fn for_each_case(seeds: Range<u64>, odd: bool, check: impl Fn(&Case, Scenario)) {
    let (mut failed, mut refused) = (Vec::new(), 0);
    for seed in seeds.clone() {
        let case = generate(seed, odd);
        match Scenario::parse(&case.text) {
            Ok(scenario) if catch_unwind(AssertUnwindSafe(|| check(&case, scenario.clone()))).is_ok() => {}
            Ok(_) => failed.push(seed),
            // Odd values may contradict each other, which Kafka refuses too.
            Err(_) if odd => refused += 1,
            Err(error) => panic!("{error} in\n{}", case.text),
        }
    }
    assert!(failed.is_empty(), "seeds {failed:?} failed; the first is\n{}", generate(failed[0], odd).text);
    assert!(refused <= seeds.count() * 3 / 4, "{refused} scenarios were refused, so little was tested");
}

fn report_at(simulation: &mut Simulation, time_ms: i64) -> Value {
    simulation.run_until(time_ms).unwrap();
    simulation.report()
}

fn number(value: &Value) -> i64 {
    value.as_i64().unwrap_or_else(|| panic!("{value} is not a number"))
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().unwrap().iter()
}

fn partition<'a>(report: &'a Value, name: &str) -> &'a Value {
    let (topic, index) = name.rsplit_once('-').unwrap();
    &report["topics"][topic]["partitions"][index.parse::<usize>().unwrap()]
}

/// The partitions that a group's members hold, with any repeats.
fn owned<'a>(case: &Case, report: &'a Value, group: &str) -> Vec<&'a str> {
    let members = case.members.iter().filter(|(_, its)| its == group);
    let lists = members.filter_map(|(id, _)| report["consumers"][id]["assignment"].as_array());
    lists.flatten().map(|name| name.as_str().unwrap()).collect()
}

fn check_writes(case: &Case, report: &Value) {
    for id in &case.idempotent_producers {
        let (audit, errors) = (&report["producers"][id]["audit"], &report["producers"][id]["errors"]);
        // A hole in Kafka itself: if the broker refuses a batch and stores the next, but that answer is lost,
        // the producer starts a new epoch and sends the stored batch under new numbers.
        let refused = errors.get("RecordTooLargeException").or(errors.get("RecordBatchTooLargeException")).is_some();
        let renumbered = refused && errors.get("TimeoutException").is_some();
        assert!(audit["duplicated"] == 0 || renumbered, "idempotent {id} wrote twice");
        assert_eq!(audit["lost"], 0, "{id} lost what was acknowledged");
    }
    for (id, producer) in entries(&report["producers"]) {
        assert!(number(&producer["acked"]) + number(&producer["failed"]) <= number(&producer["sent"]), "{id}");
    }
}

/// Every visible record is processed, pending or skipped, and only one of them.
fn check_accounts(report: &Value) {
    let copies: i64 = entries(&report["producers"]).map(|(_, producer)| number(&producer["audit"]["duplicated"])).sum();
    for (name, group) in entries(&report["groups"]) {
        let logs = entries(&group["offsets"]).map(|(name, _)| partition(report, name));
        let visible: i64 = logs.filter_map(|log| log["high_watermark"].as_i64()).sum();
        let counts = ["processed", "pending", "skipped"].map(|count| number(&group["audit"][count]));
        // The report does not say which partitions hold the copies.
        let distinct = visible - copies..=visible;
        assert!(counts.iter().all(|count| *count >= 0), "{name}: {counts:?}");
        assert!(distinct.contains(&counts.iter().sum()), "{name}: {counts:?} of {distinct:?}");
        check_causes(name, group);
    }
}

/// Every duplicate, skip, rebalance and stall has a cause, in words with nothing left out.
fn check_causes(name: &str, group: &Value) {
    let list = |name: &str| group[name].as_array().unwrap().iter();
    for kind in ["duplicated", "skipped"] {
        let explained: i64 =
            list("anomalies").filter(|found| found["kind"] == kind).map(|found| number(&found["count"])).sum();
        assert_eq!(explained, group["audit"][kind], "{name}: {kind}");
    }
    for entry in list("anomalies").chain(list("rebalances")).chain(list("stalls")) {
        for cause in [Some(&entry["cause"]), entry.get("wait").filter(|wait| !wait.is_null())].into_iter().flatten() {
            let words = format!("{} {}", cause["text"], cause["prevent"]);
            assert!(cause["kind"] != "unknown" && cause["text"] != "" && !words.contains('?'), "{name}: {entry}");
        }
    }
    let open = list("rebalances").any(|rebalance| rebalance["ended_ms"].is_null());
    assert!(!open || group["state"] != "Stable", "{name} is stable in the middle of a rebalance");
    for anomaly in list("anomalies") {
        assert!(
            anomaly["cause"]["prevent"].is_string() && anomaly["cause"]["setting"].is_string(),
            "{name}: {anomaly}"
        );
    }
}

fn check_settled(case: &Case, report: &Value) {
    let copies: i64 = entries(&report["producers"]).map(|(_, producer)| number(&producer["audit"]["duplicated"])).sum();
    for (name, group) in entries(&report["groups"]) {
        let (audit, mut owned) = (&group["audit"], owned(case, report, name));
        owned.sort_unstable();
        assert_eq!(group["state"], "Stable", "{name}");
        assert_eq!(owned, entries(&group["offsets"]).map(|(name, _)| name).collect::<Vec<_>>(), "{name}");
        assert_eq!(audit["pending"], 0, "{name} did not drain");
        assert!(
            group["stalls"].as_array().unwrap().iter().all(|stall| !stall["ended_ms"].is_null()),
            "{name} stands still"
        );
        let stored: i64 = owned.iter().map(|name| number(&partition(report, name)["records"])).sum();
        assert_eq!(number(&audit["processed"]) + number(&audit["skipped"]), stored - copies, "{name}");
        assert!(case.lossy_groups.contains(name) || audit["skipped"] == 0, "{name} skipped records");
    }
    for (id, client) in entries(&report["consumers"]).chain(entries(&report["producers"])) {
        assert_eq!(client["state"], "running", "{id}");
    }
}

#[test]
fn sane_clusters_keep_their_promises_and_settle() {
    for_each_case(seeds(0..200), false, |case, scenario| {
        let mut simulation = Simulation::new(scenario);
        for time_ms in (0..EVENTS_END_MS + 10_000).step_by(499) {
            let report = report_at(&mut simulation, time_ms);
            check_accounts(&report);
            // A member that is cut off does not know that it has been replaced.
            for (group, _) in entries(&report["groups"]).filter(|_| !case.storm && !case.faults) {
                let owned = owned(case, &report, group);
                assert_eq!(owned.len(), BTreeSet::from_iter(&owned).len(), "two owners at {time_ms}: {owned:?}");
            }
        }
        let report = report_at(&mut simulation, SETTLED_MS);
        check_writes(case, &report);
        check_settled(case, &report);
    });
}

#[test]
fn odd_settings_break_nothing_and_runs_repeat_exactly() {
    for_each_case(seeds(0..200), true, |case, scenario| {
        let end = EVENTS_END_MS + 5000;
        let report = report_at(&mut Simulation::new(scenario.clone()), end);
        check_writes(case, &report);
        check_accounts(&report);

        let mut again = Simulation::new(scenario);
        (0..end).step_by(777).for_each(|time_ms| again.run_until(time_ms).unwrap());
        assert_eq!(report_at(&mut again, end), report, "where a run pauses changed it");
    });
}
