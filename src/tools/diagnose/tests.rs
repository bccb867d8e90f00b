//! Configs with a known fault: the trials must find it, and what is suggested must mend it.

use super::*;
use crate::sim::Simulation;
use crate::tools::import::{Answers, import};

fn case(config: &str, workload: [&str; 5]) -> Case {
    Case { setup: import(config, Answers::default()).unwrap().setup, workload: Workload::read(workload).unwrap() }
}

fn verdict(case: &Case) -> Verdict {
    let mut diagnosis = Diagnosis::new(case.clone()).unwrap();
    while diagnosis.advance(10_000) {}
    diagnosis.verdict().unwrap().clone()
}

fn found(verdict: &Verdict, harm: Harm) -> Option<&Finding> {
    verdict.findings(None).into_iter().map(|(finding, _)| finding).find(|finding| finding.harm == harm)
}

fn suggested(finding: &Finding) -> Vec<String> {
    let changes = |changes: &[Change]| changes.iter().map(Change::to_string).collect::<Vec<_>>().join(", ");
    finding.suggestions.iter().map(|suggestion| changes(&suggestion.changes)).collect()
}

#[test]
fn a_poll_that_outlasts_its_interval_is_found_with_its_threshold_and_mended() {
    let slow = case("max.poll.records=50\nmax.poll.interval.ms=30000", ["2", "2", "1", "", "700ms"]);
    let before = verdict(&slow);
    let [(first, true), ..] = before.findings(Some(Symptom::Rebalancing))[..] else { panic!("{before:?}") };
    assert_eq!((first.harm, first.trial()), (Harm::Looping, Trial::Backlog));
    assert_eq!(suggested(first), ["max.poll.records = 21", "max.poll.interval.ms = 120000"]);
    let threshold = found(&before, Harm::Threshold).unwrap();
    assert_eq!((threshold.amount, threshold.headline.key), (600, "found.threshold-looping"));

    // At its moment the finding's own scenario shows the member leaving.
    let mut simulation = Simulation::new(first.scenario());
    simulation.run_until(first.at + 10).unwrap();
    assert_eq!(simulation.report()["groups"]["my-group"]["rebalances"][1]["reason"], "poll-timeout");

    let after = verdict(&slow.with(&first.suggestions[1].changes).unwrap());
    assert_eq!(found(&after, Harm::Looping), None);
    assert_eq!(found(&after, Harm::Threshold).unwrap().amount, 2400);
}

#[test]
fn commits_inside_a_poll_lower_the_threshold_and_keep_the_group_moving() {
    let config = "spring.kafka.listener.ack-mode=record\nspring.kafka.consumer.max-poll-records=100\n\
        spring.kafka.consumer.max-poll-interval=10s";
    let verdict = verdict(&case(config, ["1", "1", "1", "", "10ms"]));
    let threshold = found(&verdict, Harm::Threshold).unwrap();
    assert!((90..100).contains(&threshold.amount), "{threshold:?}");
    assert_eq!(threshold.headline.key, "found.threshold");
}

#[test]
fn a_crash_repeats_part_of_a_poll_even_under_springs_defaults() {
    let verdict = verdict(&case("spring.kafka.consumer.group-id=g", ["3", "6", "2", "", "50ms"]));
    let repeated = found(&verdict, Harm::Duplicated).unwrap();
    assert_eq!((repeated.trial(), suggested(repeated)[0].as_str()), (Trial::Crash, "listener.ack-mode = record"));
}

#[test]
fn a_producer_that_waits_only_for_the_leader_loses_and_repeats_records() {
    let hasty = case("acks=1\nbuffer.memory=1000000", ["1", "3", "10", "", "0"]);
    let before = verdict(&hasty);
    assert_eq!(before.trials.len(), 3);
    let [(lost, true), (twice, false), ..] = before.findings(Some(Symptom::Missing))[..] else { panic!("{before:?}") };
    assert_eq!(
        [(lost.harm, lost.trial()), (twice.harm, twice.trial())],
        [(Harm::Lost, Trial::BrokerFailure), (Harm::WrittenTwice, Trial::LostAcks)]
    );
    assert_eq!(suggested(lost), ["acks = all, enable.idempotence = true"]);
    assert_eq!(verdict(&hasty.with(&lost.suggestions[0].changes).unwrap()).findings(None), []);
}

#[test]
fn too_few_partitions_show_as_idle_consumers_and_lag_and_latest_as_unread_records() {
    let verdict = verdict(&case("max.poll.records=5\nmax.poll.interval.ms=100000", ["3", "2", "12", "", "250ms"]));
    let [idle, behind, unread] = [Harm::Idle, Harm::Behind, Harm::Unread].map(|harm| found(&verdict, harm).unwrap());
    assert_eq!((idle.amount, suggested(idle)), (1, vec!["partitions = 3".into()]));
    assert!((3500..=4500).contains(&behind.amount), "two consumers manage 8 of the 12 a second: {behind:?}");
    assert_eq!(suggested(behind), ["instances = 5, partitions = 5"]);
    assert_eq!((unread.amount, suggested(unread)), (20, vec!["auto.offset.reset = earliest".into()]));
}

#[test]
fn a_client_that_the_brokers_turn_away_is_named_with_its_error() {
    let config = "max.poll.records=5\nsession.timeout.ms=5000\nheartbeat.interval.ms=1000\nmax.poll.interval.ms=9000";
    let verdict = verdict(&case(config, ["1", "1", "1", "", "0"]));
    let [(failed, true)] = verdict.findings(Some(Symptom::Nothing))[..] else { panic!("{verdict:?}") };
    assert!(failed.headline.values.contains(&("error", "InvalidSessionTimeoutException".into())));
    assert_eq!(suggested(failed), ["session.timeout.ms = 45000"]);
}

#[test]
fn a_consumer_that_waits_for_a_lost_answer_has_stopped_reading() {
    let stopped = |timeout: i64| {
        let verdict = verdict(&case(&format!("group.id=a\nrequest.timeout.ms={timeout}"), ["1", "1", "5", "", "1ms"]));
        let of = |trial| verdict.trials.iter().find(|it| it.trial == trial).unwrap().stopped_ms.clone();
        assert_eq!(of(Trial::Steady), 0..=0);
        *of(Trial::LostAcks).end()
    };
    assert!((7000..9000).contains(&stopped(8000)), "{}", stopped(8000));
    assert!(stopped(30_000) > 28_000);
}

#[test]
fn a_log_line_points_to_its_symptom() {
    for (line, expected) in [
        ("WARN consumer poll timeout has expired. This means the time between", Some(Symptom::Rebalancing)),
        (
            "%4|MAXPOLL|rdkafka#consumer-1| Application maximum poll interval (300000ms) exceeded",
            Some(Symptom::Rebalancing),
        ),
        ("TimeoutException: Expiring 3 record(s) for orders-0:120001 ms has passed", Some(Symptom::Missing)),
        ("Started Application in 2.3 seconds", None),
    ] {
        assert_eq!(Symptom::in_log(line).map(|(symptom, _)| symptom), expected, "{line}");
    }
}

#[test]
fn a_workload_is_read_as_typed_or_refused_by_name() {
    assert_eq!(Workload::read(Workload::default().texts().each_ref().map(String::as_str)), Ok(Workload::default()));
    assert_eq!(
        Workload::read([" 2", "4", "0.5", "", "1.5s"]).map(|it| (it.milli_rate, it.work)).ok(),
        Some((500, 1500))
    );
    assert_eq!(Workload::read(["0", "4", "1", "", "1"]).unwrap_err().key, "workload.bad-instances");
    assert_eq!(Workload::read(["1", "4", "1001", "", "1"]).unwrap_err().key, "workload.bad-rate");
    assert_eq!(Workload::read(["1", "4", "", "", "1"]).unwrap_err().key, "workload.idle");
}
