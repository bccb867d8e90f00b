//! Workspaces that earlier versions saved must always open. Never regenerate a fixture: add one for a new format.

use serde_json::{Value, json};

use super::host::{Disk, Host};
use crate::log::Chunk;

/// A fixture holds a `manifest`, and `chunks` in hex by their ids.
fn disk(fixture: &str) -> Disk {
    let fixture: Value = serde_json::from_str(fixture).unwrap();
    let chunk = |(id, hex): (&String, &Value)| {
        let hex = hex.as_str().unwrap();
        let bytes: Vec<_> =
            (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect();
        let named = Chunk::decode(&bytes).id();
        assert_eq!(named.to_string(), *id, "chunks are no longer named as they were");
        (named, bytes)
    };
    let chunks = fixture["chunks"].as_object().unwrap().iter().map(chunk).collect();
    Disk { manifest: fixture["manifest"].as_str().unwrap().into(), chunks }
}

/// Saved at 10 s: four old records and six new ones were committed, and a last one processed but not committed.
#[test]
fn format_1_opens_with_its_records_and_commits() {
    let mut host = Host::open(disk(include_str!("../../../tests/fixtures/workspace-1.json")), &[]).unwrap();
    host.run_until(10_000);
    let report = host.world.report();
    assert_eq!(report["topics"]["orders"]["partitions"][0]["high_watermark"], 11);
    assert_eq!(report["groups"]["billing"]["offsets"]["orders-0"], json!({ "committed": 10, "lag": 1 }));
    assert_eq!(report["groups"]["billing"]["audit"]["processed"], 11);
    assert_eq!(report["expectations"], json!([{ "path": "producers.p1.sent", "ok": true, "actual": 3 }]));

    let logs =
        host.files().into_iter().filter(|(path, _)| path.starts_with("broker-2/orders-0/") && path.ends_with(".log"));
    let text = String::from_utf8_lossy(&logs.flat_map(|(_, bytes)| bytes).collect::<Vec<_>>()).into_owned();
    let values = (0..4).map(|n| format!("history #{n}")).chain((0..6).map(|n| format!("p1 #{n}")));
    let places: Vec<_> = values.chain(["héllo".into()]).map(|value| text.find(&value).expect(&value)).collect();
    assert!(places.is_sorted());

    host.run_until(20_000);
    let report = host.world.report();
    let audit = json!({ "processed": 11, "duplicated": 1, "pending": 0, "skipped": 0 });
    assert_eq!((&report["groups"]["billing"]["audit"], &report["producers"]["p1"]["sent"]), (&audit, &json!(7)));
}
