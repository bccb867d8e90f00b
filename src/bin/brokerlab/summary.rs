//! The report, as a few lines for people.

use serde_json::Value;

const REBALANCES_SHOWN: usize = 10;

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn fields(object: &Value) -> impl Iterator<Item = (String, &Value)> {
    object.as_object().into_iter().flatten().map(|(name, value)| (printable(name), value))
}

/// A name is the user's text: it must not move the cursor or recolour the terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), printable)
}

/// `3 sent, 2 acked`
fn counts(object: &Value, names: &[&str]) -> String {
    names.iter().map(|name| format!("{} {name}", object[name])).collect::<Vec<_>>().join(", ")
}

fn seconds(ms: &Value) -> String {
    format!("{} s", ms.as_f64().unwrap_or_default() / 1000.0)
}

fn errors(client: &Value) -> impl Iterator<Item = String> {
    fields(&client["errors"]).map(|(name, count)| format!("  {name} x {count}"))
}

pub fn render(report: &Value) -> String {
    let mut lines = vec![format!("ran for {}; digest {}", seconds(&report["time_ms"]), text(&report["digest"]))];
    lines.extend(items(&report["warnings"]).map(|warning| format!("warning: {}", text(warning))));
    for (name, topic) in fields(&report["topics"]).filter(|(name, _)| name != "__consumer_offsets") {
        let records: i64 = items(&topic["partitions"]).filter_map(|partition| partition["records"].as_i64()).sum();
        lines.push(format!("topic {name}: records {records}, partitions {}", items(&topic["partitions"]).count()));
    }
    for (id, producer) in fields(&report["producers"]) {
        let (sends, audit) = (counts(producer, &["sent", "acked", "failed"]), &producer["audit"]);
        let audit = counts(audit, &["lost", "duplicated", "reordered"]);
        lines.push(format!("producer {id} ({}): {sends}; {audit}", text(&producer["state"])));
        lines.extend(errors(producer));
    }
    for (id, consumer) in fields(&report["consumers"]) {
        let owned = items(&consumer["assignment"]).map(text).collect::<Vec<_>>().join(", ");
        let owned = if owned.is_empty() { "nothing" } else { &owned };
        lines.push(format!(
            "consumer {id} ({}): {} processed; owns {owned}",
            text(&consumer["state"]),
            consumer["processed"]
        ));
        lines.extend(errors(consumer));
    }
    for (id, group) in fields(&report["groups"]) {
        lines.extend(group_lines(&id, group));
    }
    for outcome in items(&report["expectations"]) {
        let verdict = if outcome["ok"] == true { "ok    " } else { "FAILED" };
        let actual = if outcome["actual"].is_null() {
            "null or not in the report".into()
        } else {
            outcome["actual"].to_string()
        };
        lines.push(format!("{verdict} {} is {actual}", text(&outcome["path"])));
    }
    lines.join("\n") + "\n"
}

fn group_lines(id: &str, group: &Value) -> Vec<String> {
    let assignor = group["assignor"].as_str().map(|name| format!(", {name}")).unwrap_or_default();
    let audit = counts(&group["audit"], &["processed", "pending", "duplicated", "skipped"]);
    let mut lines =
        vec![format!("group {id} ({}, generation {}{assignor}): {audit}", text(&group["state"]), group["generation"])];
    let earlier = items(&group["rebalances"]).count().saturating_sub(REBALANCES_SHOWN);
    if earlier > 0 {
        lines.push(format!("  ({earlier} earlier rebalances)"));
    }
    for rebalance in items(&group["rebalances"]).skip(earlier) {
        let ended = if rebalance["ended_ms"].is_null() { "the end".into() } else { seconds(&rebalance["ended_ms"]) };
        let (started, cost) = (seconds(&rebalance["started_ms"]), counts(rebalance, &["revoked", "moved"]));
        lines.push(format!("  rebalance from {started} to {ended} ({}): {cost}", text(&rebalance["reason"])));
    }
    lines
}
