//! The text of each strategy's variant.

use super::{STRATEGY, Setting, UNIFORM};
use crate::scenario::Scenario;

fn written(config: &str, strategy: &str) -> String {
    let consumer = format!("id = 'c1'\nsubscribe = ['t']\nconfig = {{ group.id = 'g', {config} }}");
    let scenario = Scenario::parse(&format!("topics = [{{ name = 't' }}]\n[[consumers]]\n{consumer}")).unwrap();
    Setting::named(STRATEGY).unwrap().draft(&scenario, strategy).unwrap().write().ok().unwrap()
}

/// The cluster's settings if it has any, then the consumer's.
fn configs(text: &str) -> Vec<String> {
    text.lines().filter_map(|line| line.strip_prefix("config = ")).map(|config| config.replace('"', "")).collect()
}

#[test]
fn uniform_moves_the_timers_to_the_cluster_and_widens_only_the_bounds_in_their_way() {
    let consumer = "{ group.id = g, group.protocol = consumer }";
    for (timers, cluster) in [
        (
            "session.timeout.ms = 6000, heartbeat.interval.ms = '5000'",
            "{ group.consumer.heartbeat.interval.ms = 5000, group.consumer.min.session.timeout.ms = 6000, \
             group.consumer.session.timeout.ms = 6000 }",
        ),
        (
            "session.timeout.ms = 90000, heartbeat.interval.ms = 1000",
            "{ group.consumer.heartbeat.interval.ms = 1000, group.consumer.max.session.timeout.ms = 90000, \
             group.consumer.min.heartbeat.interval.ms = 1000, group.consumer.session.timeout.ms = 90000 }",
        ),
        (
            "heartbeat.interval.ms = 20000",
            "{ group.consumer.heartbeat.interval.ms = 20000, group.consumer.max.heartbeat.interval.ms = 20000 }",
        ),
    ] {
        assert_eq!(configs(&written(timers, UNIFORM)), [cluster, consumer]);
    }
    assert_eq!(configs(&written("partition.assignment.strategy = 'sticky'", UNIFORM)), [consumer]);
}

#[test]
fn a_classic_strategy_removes_what_belongs_to_kip_848() {
    let text = written("group.protocol = 'consumer', group.remote.assignor = 'range'", "sticky");
    assert_eq!(configs(&text), ["{ group.id = g, partition.assignment.strategy = sticky }"]);
}
