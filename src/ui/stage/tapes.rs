//! Painting partitions: as tapes of records, as bars when there are many, and as a heat map of lag beyond that.

use crate::observe::Fate;
use crate::protocol::{Offset, Outcome};
use crate::ui::canvas::{Pen, Rect, Theme, text_width};
use crate::ui::text::plain;
use crate::view::{Cell, GAP_SLOTS, RecordState, Tape, short_offset};

const PITCH: f64 = 27.0;
const CELL: f64 = 25.0;
/// A row must be this high for its markers to have words.
const WORDY_HEIGHT: f64 = 56.0;
/// Lags at which a heat map's tile is at its hottest, and how many records a bar spans at least.
const HOTTEST_LAG: f64 = 100_000.0;
const SHORTEST_BAR: i64 = 50;

pub fn slot_at(x: f64) -> i64 {
    (x / PITCH) as i64
}

pub fn paint_tape(pen: &Pen, area: Rect, tape: &Tape, selected: Option<Offset>, theme: &Theme) {
    let height = (area.h - 16.0).clamp(16.0, CELL).floor();
    let top = (area.centre().1 - height / 2.0).round();
    let place =
        |slot: i64| Rect { x: area.x + slot as f64 * PITCH + 0.5, y: top + 0.5, w: CELL - 1.0, h: height - 1.0 };
    let hue = tape.owner.as_ref().map_or(&theme.muted, |owner| &theme.hues[owner.hue]);

    pen.font(&theme.mono);
    for cell in &tape.cells {
        paint_cell(pen, place(cell.slot), cell, hue, theme);
        if selected == Some(cell.offset) {
            pen.rounded(place(cell.slot), 4.0).stroke(&theme.ink, 2.5);
        }
    }
    for slot in tape.cells.last().map_or(0, |last| last.slot + 1)..slot_at(area.w) {
        pen.rounded(place(slot), 4.0).stroke(&theme.quiet, 1.0);
    }
    // Earlier records have only scrolled out of sight.
    if tape.cells.first().is_some_and(|first| first.offset > 0) {
        pen.text("…", (area.x - 2.0, area.centre().1), "right", &theme.muted);
    }
    for pair in tape.cells.windows(2).filter(|pair| pair[1].slot - pair[0].slot > GAP_SLOTS) {
        let centre = (place(pair[0].slot + 1).right() + 1.5, area.centre().1);
        pen.text(&format!("…{}…", compact(pair[1].offset - pair[0].offset - 1)), centre, "center", &theme.muted);
    }

    // An offset stands for the boundary before its record.
    let boundary = |offset: Offset| {
        let slots = match tape.cells.iter().rev().find(|cell| cell.offset < offset) {
            Some(before) if before.offset + 1 == offset || before.offset + 1 == tape.end => before.slot + 1,
            Some(before) => before.slot + 2,
            None => 0,
        };
        area.x + slots as f64 * PITCH - 1.0
    };
    if let Some(x) = tape.held_at.map(boundary) {
        pen.path([(x, top - 5.0), (x, top + height + 5.0)]).stroke(&theme.hues[1], 3.0);
    }
    pen.font(&theme.sans);
    let marker = |offset: Offset, y: f64, towards: f64, colour: &str, key| {
        let x = boundary(offset);
        pen.arrow((x, y), (0.0, 8.0 * towards)).fill(colour);
        if area.h >= WORDY_HEIGHT {
            let off_tape = tape.cells.first().is_some_and(|first| offset < first.offset);
            let words = if off_tape { "← " } else { "" }.to_owned() + &plain(key, &[("offset", &offset)]);
            let (dx, align) = if x + 9.0 + text_width(&words) < area.right() { (9.0, "left") } else { (-9.0, "right") };
            pen.text(&words, (x + dx, y - 7.0 * towards), align, &theme.muted);
        }
    };
    if let Some(offset) = tape.position {
        marker(offset, top - 1.0, 1.0, hue, "tape.position");
    }
    if let Some(offset) = tape.committed {
        marker(offset, top + height + 1.0, -1.0, &theme.ink, "tape.committed");
    }
}

fn paint_cell(pen: &Pen, rect: Rect, cell: &Cell, hue: &str, theme: &Theme) {
    let (fill, edge, ink) = match cell.state {
        RecordState::Unreplicated => (&theme.panel, &theme.line, &theme.muted),
        RecordState::Unread => (&theme.panel, &theme.muted, &theme.ink),
        RecordState::Read => (&theme.risk_fill, &theme.risk, &theme.ink),
        RecordState::CommittedEarly => (&theme.quiet, &theme.risk, &theme.ink),
        RecordState::Committed => (&theme.quiet, &theme.quiet, &theme.muted),
        RecordState::Compacted => return pen.text("·", rect.centre(), "center", &theme.muted),
        RecordState::Transactional(Fate::Open) => (&theme.panel, &theme.hues[1], &theme.hues[1]),
        RecordState::Transactional(Fate::Aborted) => (&theme.panel, &theme.line, &theme.muted),
        RecordState::Transactional(Fate::Marker(outcome)) => return paint_marker(pen, rect, outcome, theme),
        RecordState::Skipped => (&theme.trouble_fill, &theme.trouble_fill, &theme.trouble),
    };
    pen.rounded(rect, 4.0).fill(fill);
    if cell.in_work {
        pen.stroke(hue, 2.5);
    } else if cell.state == RecordState::Transactional(Fate::Open) {
        pen.stroke(edge, 2.0);
    } else if edge != fill {
        pen.stroke(edge, 1.0);
    }
    pen.text(&short_offset(cell.offset), (rect.centre().0, rect.centre().1 + 0.5), "center", ink);
    if cell.state == RecordState::Skipped {
        pen.path([(rect.x + 3.0, rect.bottom() - 3.0), (rect.right() - 3.0, rect.y + 3.0)]).stroke(&theme.trouble, 1.0);
    }
    if cell.state == RecordState::Transactional(Fate::Aborted) {
        pen.path([(rect.x + 2.0, rect.centre().1), (rect.right() - 2.0, rect.centre().1)]).stroke(&theme.trouble, 1.5);
    }
    if cell.repeated {
        pen.path([(rect.right() - 10.0, rect.y), (rect.right(), rect.y), (rect.right(), rect.y + 10.0)])
            .fill(&theme.trouble);
    }
    if cell.starts_segment {
        pen.path([(rect.x - 1.5, rect.y - 4.0), (rect.x - 1.5, rect.bottom() + 4.0)]).stroke(&theme.ink, 1.5);
    }
}

/// Drawn, since not every font has a tick.
fn paint_marker(pen: &Pen, rect: Rect, outcome: Outcome, theme: &Theme) {
    let (x, y) = rect.centre();
    let stroke =
        |points: &[(f64, f64)]| pen.path(points.iter().map(|(dx, dy)| (x + dx, y + dy))).stroke(&theme.panel, 2.0);
    pen.rounded(rect, rect.h / 2.0).fill(if outcome == Outcome::Commit { &theme.hues[2] } else { &theme.trouble });
    if outcome == Outcome::Commit {
        stroke(&[(-5.0, 0.0), (-1.5, 4.0), (5.0, -4.0)]);
    } else {
        stroke(&[(-4.0, -4.0), (4.0, 4.0)]);
        stroke(&[(-4.0, 4.0), (4.0, -4.0)]);
    }
}

/// `950`, `12k`, `3M`.
fn compact(count: i64) -> String {
    match count {
        ..10_000 => count.to_string(),
        10_000..10_000_000 => format!("{}k", count / 1000),
        _ => format!("{}M", count / 1_000_000),
    }
}

/// The end of the log, far enough back to show the committed offset.
pub fn paint_bar(pen: &Pen, area: Rect, tape: &Tape, theme: &Theme) {
    let committed = tape.committed.unwrap_or(0).min(tape.end);
    let span = ((tape.end - committed) * 5 / 4).max(SHORTEST_BAR);
    let start = (tape.end - span).max(0);
    let x = |offset: Offset| area.x + area.w * (offset.clamp(start, tape.end) - start) as f64 / span as f64;
    let part = |from: Offset, to: Offset| Rect { x: x(from), y: area.y + 2.5, w: x(to) - x(from), h: area.h - 5.0 };
    pen.rounded(part(start, committed), 0.0).fill(&theme.quiet);
    pen.rounded(part(committed, tape.position.unwrap_or(0).max(committed)), 0.0).fill(&theme.risk_fill);
    pen.rounded(part(committed, tape.end), 0.0).stroke(&theme.muted, 1.0);
}

/// Squares that fill the area, in rows.
pub fn tiles(area: Rect, count: usize) -> impl Iterator<Item = Rect> {
    let fits = |side: &f64| (area.w / side).floor() * (area.h / side).floor() >= count as f64;
    let side = (2..=44).rev().map(f64::from).find(fits).unwrap_or(2.0);
    let columns = ((area.w / side) as usize).max(1);
    (0..count).map(move |index| Rect {
        x: area.x + (index % columns) as f64 * side,
        y: area.y + (index / columns) as f64 * side,
        w: side,
        h: side,
    })
}

pub fn paint_heat_map(pen: &Pen, area: Rect, tapes: &[Tape], theme: &Theme) {
    let context = &pen.context;
    let tiles: Vec<_> = tiles(area, tapes.len()).zip(tapes).collect();
    let each = |colour: &str, alpha: &dyn Fn(&Tape) -> f64| {
        context.set_fill_style_str(colour);
        for (tile, tape) in &tiles {
            let (alpha, gap) = (alpha(tape), if tile.w > 12.0 { 2.0 } else { 1.0 });
            if alpha > 0.0 {
                context.set_global_alpha(alpha);
                context.fill_rect(tile.x, tile.y, tile.w - gap, tile.h - gap);
            }
        }
        context.set_global_alpha(1.0);
    };
    each(&theme.quiet, &|_| 1.0);
    // How bad the worst is sets the scale, and each is shown against it, so that a hot partition stands out.
    let worst = tapes.iter().filter_map(|tape| tape.lag).max().unwrap_or(0) as f64;
    let hottest = (worst.ln_1p() / HOTTEST_LAG.ln()).min(1.0) * 0.8;
    each(&theme.risk, &|tape| hottest * (tape.lag.unwrap_or(0) as f64 / worst.max(1.0)).powi(2));
    pen.font(&theme.mono);
    for (tile, tape) in &tiles {
        let Some(lag) = tape.lag else { continue };
        if tile.w >= 30.0 {
            pen.text(&compact(lag), (tile.centre().0 - 1.0, tile.centre().1), "center", &theme.ink);
        }
        if tape.owner.as_ref().is_none_or(|owner| !owner.alive) {
            pen.path([(tile.x, tile.bottom() - 2.0), (tile.right() - 2.0, tile.y)]).stroke(&theme.trouble, 1.5);
        }
    }
}
