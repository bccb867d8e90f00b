//! Where a new topic's replicas go: Kafka's striped placement, for brokers without racks.

use crate::node::Rng;
use crate::protocol::BrokerId;

/// Leaders take turns from a random broker on, and each partition's followers are the next brokers in
/// line. The line is reshuffled after every full turn, so that no two brokers always fail together.
pub fn place(partitions: i32, replication_factor: i32, brokers: i32, rng: &mut Rng) -> Vec<Vec<BrokerId>> {
    let mut line: Vec<BrokerId> = (1..=brokers).collect();
    line.rotate_left(rng.below(brokers.into()) as usize);
    (0..partitions)
        .map(|partition| {
            if partition > 0 && partition % brokers == 0 {
                rng.shuffle(&mut line);
            }
            line.rotate_left(1);
            line[..replication_factor as usize].to_vec()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_full_turn_gives_each_broker_one_leader_and_distinct_replicas() {
        for seed in 0..50 {
            let placement = place(20, 3, 5, &mut Rng::new(seed, "orders", 0));
            for turn in placement.chunks(5) {
                let mut leaders: Vec<_> = turn.iter().map(|replicas| replicas[0]).collect();
                leaders.sort();
                assert_eq!(leaders, [1, 2, 3, 4, 5]);
            }
            assert!(placement.iter().all(|r| r.len() == 3 && r[0] != r[1] && r[1] != r[2] && r[0] != r[2]));
        }
    }
}
