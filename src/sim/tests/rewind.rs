//! Going back: to the same run, to a new future, and to before an edit.

use serde_json::{Value, json};

use super::host::Host;
use super::{BUSY, END, headless};
use crate::log::{Chunk, Torn};
use crate::protocol::Millis;
use crate::scenario::Scenario;
use crate::sim::history::Edits;
use crate::sim::{RunError, Simulation};

/// Out of order, and on both sides of events and of the reboot.
const MOMENTS: [Millis; 12] = [29_999, 0, 11_000, 10_999, 25_000, 1, 5000, 4999, END, 2000, 20_000, 15_001];

fn played(cache: i64) -> Host {
    let mut host = Host::new(BUSY);
    host.cache = cache;
    for at in (0..=END).step_by(1000) {
        host.run_until(at);
        host.save();
    }
    host
}

#[track_caller]
fn assert_as_if_run_straight(host: &Host) {
    let now = host.world.now();
    assert_eq!(host.world.report(), headless(host.world.scenario().text(), now).report(), "at {now}");
}

fn crash(target: &str) -> Value {
    json!({ "do": "crash", "target": target })
}

#[test]
fn any_moment_is_as_it_was_with_a_tiny_cache_and_after_a_reload() {
    let mut host = played(0);
    for reloaded in [false, true] {
        let loads = host.loads;
        for at in MOMENTS {
            host.seek(at);
            assert_eq!((host.world.now(), host.history.latest(&host.world).now()), (at, END));
            assert_as_if_run_straight(&host);
            host.save();
            assert_eq!(host.disk.ids(), host.disk.needed(), "at {at}, reloaded: {reloaded}");
        }
        assert!(host.loads > loads);
        host = Host::open(host.disk, &[]).unwrap();
        host.cache = 0;
    }
    host.seek(3000);
    host.run_until(END + 5000);
    assert!(!host.history.is_past());
    assert_as_if_run_straight(&host);
}

#[test]
fn the_narration_and_the_timeline_are_as_they_were() {
    let mut host = played(i64::MAX);
    host.seek(15_500);
    let recent = |world: &crate::sim::World| format!("{:?}", world.observer().recent);
    assert!(recent(&host.world) == recent(&headless(BUSY, 15_500).world));
}

#[test]
fn acting_in_the_past_drops_the_visitors_later_events_and_their_chunks() {
    let tables = format!("{}\n[[events]]\nat = '11s'\ndo = 'reboot'\n", BUSY.split("events = [").next().unwrap());
    for text in [BUSY.to_owned(), tables.clone(), tables.replace('\n', "\r\n")] {
        let mut host = Host::new(&text);
        host.cache = 0;
        for (at, target) in [(3000, "p2"), (8000, "c1"), (14_000, "p1")] {
            host.run_until(at);
            host.dispatch(crash(target));
            host.save();
        }
        let stored = host.store.stored_bytes();
        let mut host = Host::open(host.disk, &[]).unwrap();
        host.seek(3000);
        host.dispatch(crash("p1"));
        host.save();
        assert!(!host.history.is_past() && host.store.stored_bytes() < stored);
        assert_eq!(host.disk.ids(), host.disk.needed());

        let expected = Scenario::parse(&text).unwrap().with_events(3000, &[crash("p2"), crash("p1")]).unwrap();
        assert_eq!(host.world.scenario().text(), expected.text());
        for at in [END, 1000, 9000] {
            host.seek(at);
            assert_as_if_run_straight(&host);
        }
    }
}

#[test]
fn a_refused_event_in_the_past_keeps_the_future() {
    let mut simulation = headless(BUSY, 8000);
    simulation.dispatch(crash("c1")).unwrap();
    simulation.run_until(END).unwrap();
    let report = simulation.report();
    simulation.seek(1000).unwrap();
    assert!(matches!(simulation.dispatch(crash("nobody")), Err(RunError::Refused(_))));
    simulation.seek(END).unwrap();
    assert_eq!(simulation.report(), report);
}

#[test]
fn a_save_that_is_open_across_a_new_future_leaves_a_whole_disk() {
    let mut host = played(0);
    host.dispatch(json!({ "do": "send", "target": "p1", "count": 300 }));
    host.run_until(END + 1000);
    let save = host.begin_save();
    host.seek(6000);
    host.dispatch(crash("p2"));
    host.run_until(9000);
    host.commit(save);
    assert_eq!(host.disk.needed().difference(&host.disk.ids()).count(), 0);
    host.save();
    assert_eq!(host.disk.ids(), host.disk.needed());
    assert_as_if_run_straight(&host);
}

#[test]
fn undoing_brings_back_the_replaced_future_and_redoing_the_new_one() {
    let (mut host, mut edits, mut reports) = (played(0), Edits::default(), Vec::new());
    for (at, target) in [(20_000, "c1"), (7000, "p1"), (7000, "p2")] {
        host.seek(at);
        edits.record(host.history.bookmark(&host.world));
        reports.push((host.world.report(), host.history.latest(&host.world).report()));
        host.dispatch(crash(target));
        host.run_until(at + 4500);
        host.save();
    }
    let last = host.world.report();
    while let Some(before) = edits.undo(host.history.bookmark(&host.world)) {
        host.return_to(&before);
        host.save();
        assert_eq!(Some((host.world.report(), host.history.latest(&host.world).report())), reports.pop());
        assert_eq!(host.disk.ids(), host.disk.needed());
    }
    assert_eq!((host.world.scenario().text(), reports.len()), (BUSY, 0));
    while let Some(after) = edits.redo(host.history.bookmark(&host.world)) {
        host.return_to(&after);
    }
    assert_eq!(host.world.report(), last);
}

#[test]
fn playing_up_to_a_recovery_arrives_at_what_was_recovered() {
    let mut saved = played(i64::MAX);
    saved.save();
    let is_records = |bytes: &&Vec<u8>| matches!(Chunk::decode(bytes), Chunk::Batches(_));
    let (&id, bytes) =
        saved.disk.chunks.iter().filter(|(_, bytes)| is_records(bytes)).max_by_key(|(_, bytes)| bytes.len()).unwrap();
    let torn = Torn { id, remains: Chunk::decode(&bytes[..bytes.len() / 2]) };
    let mut host = Host::open(saved.disk.clone(), &[torn]).unwrap();
    host.run_until(END + 1000);
    let recovered = host.world.report();
    assert_ne!(recovered, headless(host.world.scenario().text(), END + 1000).report());
    host.seek(END - 1000);
    host.run_until(END + 1000);
    assert_eq!(host.world.report(), recovered);
}

#[test]
fn snapshots_stay_within_their_budget_and_spread_over_the_run() {
    const LENGTH: Millis = 900_000;
    let mut simulation =
        Simulation::new(Scenario::parse(include_str!("../../../www/presets/first-look.toml")).unwrap());
    simulation.history.snapshots.budget = 5 << 20;
    for at in (0..=LENGTH).step_by(10_000) {
        simulation.run_until(at).unwrap();
        assert!(simulation.history.snapshot_bytes() <= 5 << 20);
    }
    assert!(simulation.history.snapshot_bytes() > 4 << 20);
    let copies = simulation.history.snapshots.worlds().map(|world| world.now);
    let times: Vec<_> = [0].into_iter().chain(copies).chain([LENGTH]).collect();
    assert!(times.windows(2).all(|pair| pair[1] - pair[0] < LENGTH / 3), "{times:?}");
}

#[test]
fn time_0_is_copied_only_if_it_has_a_history_worth_not_writing_again() {
    for (records, copies) in [(9, vec![]), (5000, vec![0])] {
        let text = format!("topics = [{{ name = 't', prefill = {{ records = {records} }} }}]");
        let mut simulation = Simulation::new(Scenario::parse(&text).unwrap());
        simulation.run_until(100).unwrap();
        assert_eq!(Vec::from_iter(simulation.history.snapshots.worlds().map(|world| world.now)), copies);
    }
}
