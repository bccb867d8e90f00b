//! Painting the ownership timeline.

use web_sys::HtmlCanvasElement;
use yew::NodeRef;

use crate::observe::Tone;
use crate::protocol::Millis;
use crate::ui::canvas::{Pen, Rect, Theme, shorten, text_width};
use crate::ui::text::{plain, plain_line, t};
use crate::view::{Ownership, clock};

const MARKS_HEIGHT: f64 = 18.0;
const AXIS_HEIGHT: f64 = 16.0;
const NAME_CHARACTERS: usize = 14;

/// The lanes' names, and the room that they take.
pub fn names(ownership: &Ownership) -> (Vec<String>, f64) {
    let names: Vec<_> =
        ownership.lanes.iter().map(|lane| shorten(&lane.partition.to_string(), NAME_CHARACTERS)).collect();
    let width = names.iter().map(|name| text_width(name)).fold(40.0, f64::max) + 12.0;
    (names, width)
}

pub fn paint(node: &NodeRef, ownership: &Ownership, details: bool, theme: &Theme) {
    let Some(canvas) = node.cast::<HtmlCanvasElement>() else { return };
    let lanes = ownership.lanes.len().max(1) as f64;
    let pitch = ((if details { 100.0 } else { 72.0 }) / lanes).clamp(12.0, 21.0).floor();
    let height = MARKS_HEIGHT + lanes * pitch + AXIS_HEIGHT;
    _ = canvas.style().set_property("height", &format!("{height}px"));
    let Some(pen) = Pen::new(&canvas, canvas.client_width().into(), height) else { return };
    pen.clear();
    pen.font(&theme.sans);

    let (names, left) = names(ownership);
    let window = &ownership.window;
    let x = |at: Millis| left + (pen.width - left) * (at - window.start) as f64 / (window.end - window.start) as f64;
    for (row, (lane, name)) in ownership.lanes.iter().zip(&names).enumerate() {
        let track = Rect { x: left, y: MARKS_HEIGHT + row as f64 * pitch, w: pen.width - left, h: pitch - 3.0 };
        let middle = track.centre().1;
        pen.text(name, (0.0, middle), "left", &theme.muted);
        pen.rounded(track, 0.0).fill(&theme.quiet);
        // Labels go where they are, so dots keep clear of them.
        let mut labels = Vec::new();
        for (span, owner) in &lane.spans {
            let bar = Rect { x: x(span.start), w: x(span.end) - x(span.start), ..track };
            let Some((id, hue)) = owner else {
                hatch(&pen, bar, theme);
                continue;
            };
            pen.rounded(bar, 0.0).fill(&theme.hues[*hue]);
            let id = shorten(id, NAME_CHARACTERS);
            let fits = |label: &String| text_width(label) + 8.0 < bar.w && bar.h >= 9.0;
            // A thin lane would cut the words off at the top and the bottom.
            let wordy = Some(plain("timeline.read-by", &[("who", &id)])).filter(|_| bar.h >= 12.0);
            if let Some(label) = wordy.into_iter().chain([id]).find(fits) {
                pen.text(&label, (bar.x + 4.0, middle + 0.5), "left", &theme.panel);
                labels.push(bar.x..bar.x + text_width(&label) + 2.0);
            }
        }
        for at in lane.commits.iter().map(|at| x(*at)) {
            let low = labels.iter().any(|label| label.contains(&at));
            pen.arc((at, if low { track.bottom() } else { middle }), 2.2, 1.0).fill(&theme.panel);
        }
    }

    let bottom = MARKS_HEIGHT + lanes * pitch;
    // What lies ahead of a rewind is veiled.
    let playhead = x(ownership.now).max(left);
    if ownership.lanes.iter().any(|lane| lane.spans.last().is_some_and(|(span, _)| span.end > ownership.now)) {
        pen.context.set_global_alpha(0.55);
        pen.rounded(Rect { x: playhead, y: MARKS_HEIGHT, w: pen.width - playhead, h: lanes * pitch }, 0.0)
            .fill(&theme.panel);
        pen.context.set_global_alpha(1.0);
    }
    let mut free_from = left;
    for mark in &ownership.marks {
        let colour = if mark.tone == Tone::Change { &theme.muted } else { &theme.trouble };
        let (label, at) = (shorten(&plain_line(mark), 30), x(mark.at));
        pen.path([(at, 11.0), (at, MARKS_HEIGHT)]).stroke(colour, 1.5);
        let from = (at + 3.0).min(pen.width - text_width(&label));
        if from - 3.0 >= free_from {
            pen.text(&label, (from, 7.0), "left", colour);
            free_from = at + text_width(&label);
        }
    }
    let more = (ownership.more_lanes > 0).then(|| plain("timeline.more", &[("count", &ownership.more_lanes)]));
    let key = more.unwrap_or_default() + t("timeline.key");
    if free_from + text_width(&key) < pen.width {
        pen.text(&key, (pen.width, 7.0), "right", &theme.muted);
    }

    pen.font(&theme.mono);
    let tick = (window.end - window.start) / if pen.width < 500.0 { 3 } else { 6 };
    let ticks = (window.start / tick..).map(|count| count * tick).skip_while(|at| *at < window.start);
    for at in ticks.take_while(|at| x(*at) < pen.width - 24.0) {
        pen.text(&clock(at, 0), (x(at), bottom + 8.0), "center", &theme.muted);
    }
    pen.path([(playhead, MARKS_HEIGHT - 3.0), (playhead, bottom)]).stroke(&theme.ink, 2.0);
    pen.arc((playhead, bottom - 1.0), 4.5, 1.0).fill(&theme.ink);
}

fn hatch(pen: &Pen, bar: Rect, theme: &Theme) {
    pen.context.save();
    pen.rounded(bar, 0.0).fill(&theme.trouble_fill);
    pen.context.clip();
    pen.context.begin_path();
    for step in 0..((bar.w + bar.h) / 7.0) as u32 + 1 {
        let x = bar.x + f64::from(step) * 7.0;
        pen.context.move_to(x, bar.y);
        pen.context.line_to(x - bar.h, bar.bottom());
    }
    pen.stroke(&theme.trouble, 1.0);
    pen.context.restore();
}
