//! What retention and compaction delete leaves the disk too, and the past can still be visited.

use super::headless;
use super::host::Host;

const SHORT_LIVED: &str = r#"
cluster = { config = { "log.retention.check.interval.ms" = 1000, "log.cleaner.backoff.ms" = 1000 } }
topics = [
  { name = "timed", config = { "segment.bytes" = 100000, "retention.ms" = 3000 } },
  { name = "keyed", config = { "segment.bytes" = 100000, "cleanup.policy" = "compact" } },
]
producers = [
  { id = "p1", topic = "timed", rate = 20, value_size = 5000 },
  { id = "p2", topic = "keyed", rate = 20, value_size = 5000, keys = 5 },
]
"#;

#[test]
fn deleted_segments_leave_the_disk_and_come_back_by_replay() {
    let mut host = Host::new(SHORT_LIVED);
    host.cache = 0;
    for at in (0..=120_000).step_by(1000) {
        host.run_until(at);
        host.save();
        // 24 MB are written in all. The logs hold under 1 MB, and snapshots may keep another.
        let stored: usize = host.disk.chunks.values().map(Vec::len).sum();
        assert!(stored < 3 << 20, "{stored} bytes at {at}");
    }
    for at in [119_000, 7000, 60_000, 120_000] {
        host.seek(at);
        host.save();
        let straight = headless(SHORT_LIVED, at);
        assert_eq!(host.world.report(), straight.report(), "at {at}");
        assert!(host.files() == straight.files().collect(), "at {at}");
    }
    assert!(Host::open(host.disk.clone(), &[]).unwrap().files() == host.files());
}

#[test]
fn what_nobody_has_read_for_an_hour_leaves_the_cache() {
    let mut host = Host::new("topics = [{ name = 't', prefill = { records = 5000 } }]");
    host.run_until(1000);
    host.store.evict_idle(3_600_000);
    host.store.evict_idle(7_200_000);
    assert!(host.store.resident_bytes() > 500_000, "it is not saved yet");
    host.save();
    host.store.evict_idle(10_800_000);
    assert_eq!(host.store.resident_bytes(), 0);
}
