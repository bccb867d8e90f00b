//! A client's console, as lines of text.

use crate::node::{Callback, ClientFact, CommitKind, Exit, Fault, PositionedBy};
use crate::observe::{ConsoleEntry, Line, Tone, join};
use crate::protocol::{Name, Outcome, Record};
use crate::sim::World;

const LINES_SHOWN: usize = 60;
const CHARACTERS_SHOWN: usize = 60;

/// The start of a key or value as text. Generated values are padded with spaces, which say nothing.
pub(super) fn preview(bytes: Option<&[u8]>, most: usize) -> String {
    let Some(bytes) = bytes.map(<[u8]>::trim_ascii_end) else { return "null".into() };
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * most + 4)]);
    let mut characters = start.chars();
    let shown: String = characters.by_ref().take(most).collect();
    if characters.next().is_some() { shown + "…" } else { shown }
}

/// The latest lines, newest first.
pub(super) fn lines(world: &World, client: &Name) -> Vec<Line> {
    let entries = world.observer().recent.consoles.get(client).map(|console| console.entries()).unwrap_or_default();
    let (mut lines, mut routine) = (Vec::new(), 0);
    for entry in entries.into_iter().rev() {
        // Records are capped, so that the callbacks and errors before them stay in reach.
        for line in entry_lines(entry, client, LINES_SHOWN - routine).into_iter().rev() {
            routine += usize::from(line.key.starts_with("console.record"));
            lines.push(line);
        }
    }
    lines
}

fn entry_lines(entry: &ConsoleEntry, client: &Name, room: usize) -> Vec<Line> {
    let line = |tone, key| Line::new(entry.at, tone, key, client);
    vec![match &entry.fact {
        ClientFact::Processed(records) => {
            let shown = (records.offsets.end - room as i64).max(records.offsets.start)..records.offsets.end;
            let (tone, key) =
                if entry.repeat { (Tone::Risk, "console.record-again") } else { (Tone::Routine, "console.record") };
            let print = |record: Record| {
                line(tone, key)
                    .with("partition", &records.partition)
                    .with("offset", record.offset)
                    .with("key", preview(record.key, CHARACTERS_SHOWN))
                    .with("value", preview(record.value, CHARACTERS_SHOWN))
            };
            return records.batch.records().filter(|record| shown.contains(&record.offset)).map(print).collect();
        }
        ClientFact::Acked { partition, batch, base_offset } => {
            let sent = line(Tone::Routine, "console.acked").with("partition", partition).count(batch.count());
            let first = batch.records().next().and_then(|record| record.key);
            sent.with("offset", base_offset.unwrap_or(-1)).with("key", preview(first, CHARACTERS_SHOWN))
        }
        ClientFact::CommitDone { offsets, how } => {
            let key = match how {
                CommitKind::Sync => "console.commit-sync",
                CommitKind::Async => "console.commit-async",
                CommitKind::Auto | CommitKind::Background | CommitKind::BeforeRejoin | CommitKind::OnClose => {
                    "console.commit-auto"
                }
            };
            line(Tone::Change, key).items(offsets.iter().map(|(partition, offset)| format!("{partition} @ {offset}")))
        }
        ClientFact::Listener(callback, partitions) => {
            let (tone, name) = match callback {
                Callback::Assigned => (Tone::Change, "onPartitionsAssigned"),
                Callback::Revoked => (Tone::Change, "onPartitionsRevoked"),
                Callback::Lost => (Tone::Risk, "onPartitionsLost"),
            };
            line(tone, "console.callback").with("callback", name).with("partitions", join(partitions))
        }
        ClientFact::Positioned { partition, offset, by } => {
            let key = match by {
                PositionedBy::Committed => "console.from-committed",
                PositionedBy::Reset | PositionedBy::OutOfRange => "console.from-reset",
                PositionedBy::Truncation => "console.from-truncation",
                PositionedBy::Seek
                | PositionedBy::SeekToTime
                | PositionedBy::Abort
                | PositionedBy::Stored
                | PositionedBy::Redelivery => "console.from-seek",
            };
            line(Tone::Change, key).with("partition", partition).with("offset", offset)
        }
        ClientFact::Error(exception) | ClientFact::Logged(exception) | ClientFact::SendFailed { exception, .. } => {
            line(Tone::Trouble, "console.error").with("error", exception.0)
        }
        ClientFact::TransactionEnded(outcome, records) => {
            let key =
                if *outcome == Outcome::Commit { "console.commit-transaction" } else { "console.abort-transaction" };
            line(Tone::Change, key).count(*records)
        }
        ClientFact::PollTimedOut { .. } => line(Tone::Trouble, "console.poll-timeout"),
        ClientFact::Struck { fault: Fault::Freeze, lasts } => line(Tone::Trouble, "console.frozen").with("ms", lasts),
        ClientFact::Struck { lasts, .. } => line(Tone::Trouble, "console.isolated").with("ms", lasts),
        ClientFact::Recovered(Fault::Freeze) => line(Tone::Change, "console.thawed"),
        ClientFact::Recovered(Fault::Isolate) => line(Tone::Change, "console.reconnected"),
        ClientFact::Paused(partitions) => line(Tone::Change, "console.paused").items(partitions),
        ClientFact::Resumed(partitions) => line(Tone::Change, "console.resumed").items(partitions),
        ClientFact::Started { .. } => line(Tone::Change, "console.started"),
        ClientFact::Exited(Exit::Stopped) => line(Tone::Change, "console.closed"),
        ClientFact::Exited(Exit::Crashed) => line(Tone::Trouble, "console.killed"),
        ClientFact::Exited(Exit::Failed(_)) => line(Tone::Trouble, "console.failed"),
        _ => return Vec::new(),
    }]
}
