//! A comparison, side by side, for people.

use super::agreement::{Row, Verdict};
use crate::protocol::Millis;

/// Longer figures get a line each.
const COLUMN: usize = 28;

/// A name is the user's text: it must not move the cursor or recolour the terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}

/// All of the last moment, and of earlier ones what is not the same.
pub fn render(rows: &[Row], tolerance: Millis) -> String {
    let width = rows.iter().map(|row| row.path.chars().count()).max().unwrap_or(0).min(2 * COLUMN);
    let mut lines = Vec::new();
    for moment in rows.chunk_by(|a, b| a.at_ms == b.at_ms) {
        let is_last = rows.last().is_some_and(|last| last.at_ms == moment[0].at_ms);
        let shown: Vec<_> = moment.iter().filter(|row| is_last || row.verdict != Verdict::Same).collect();
        let heading = format!("at {} s", moment[0].at_ms as f64 / 1000.0);
        if !shown.is_empty() {
            lines.push(format!("{heading:width$}    {:COLUMN$}  Kafka", "simulation"));
        }
        lines.extend(shown.iter().map(|row| line(row, width)));
        match (moment.len() - shown.len(), shown.is_empty()) {
            (0, _) => {}
            (same, true) => lines.push(format!("{heading}: all {same} figures are the same")),
            (same, false) => lines.push(format!("= the other {same} figures")),
        }
        lines.push(String::new());
    }
    let count = |verdict| rows.iter().filter(|row| row.verdict == verdict).count();
    lines.push(format!(
        "= {} the same, ~ {} within {} s of timing, ? {} random in Kafka, ! {} different",
        count(Verdict::Same),
        count(Verdict::Close),
        tolerance as f64 / 1000.0,
        count(Verdict::Random),
        count(Verdict::Different),
    ));
    lines.join("\n")
}

fn line(row: &Row, width: usize) -> String {
    let mark = match row.verdict {
        Verdict::Same => '=',
        Verdict::Close => '~',
        Verdict::Random => '?',
        Verdict::Different => '!',
    };
    let [path, ours, theirs] =
        [&row.path, &row.simulation.to_string(), &row.kafka.to_string()].map(|text| printable(text));
    if ours.chars().count() <= COLUMN {
        format!("{mark} {path:width$}  {ours:COLUMN$}  {theirs}")
    } else if ours == theirs {
        format!("{mark} {path:width$}  both: {ours}")
    } else {
        format!("{mark} {path:width$}  {ours}\n  {:>width$}  {theirs}", "Kafka:")
    }
}
