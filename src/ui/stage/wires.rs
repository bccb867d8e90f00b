//! Painting the wires between clients and partitions, and what travels on them: the fetch that goes out,
//! waits at the broker, and comes back with records or empty.

use super::flights::{Flight, Flights};
use super::layout::Layout;
use crate::ui::canvas::{Pen, Point, Rect, Theme, shorten, text_width};
use crate::ui::text::{plain, t};
use crate::view::{Cargo, Stage, Tape, seconds, short_offset};

/// The room at a tape's end for the ring that shows a held fetch.
const RING_ROOM: f64 = 26.0;
const CURVE_WIDTH: f64 = 64.0;
const CURVE_STEPS: u32 = 12;
const BADGE_WIDTH: f64 = 30.0;
const CHIPS_SHOWN: i64 = 3;

/// A line of points, which a message runs along.
struct Wire(Vec<Point>);

impl Wire {
    /// Straight on from the tape, and then an S-bend into the consumer.
    fn to_consumer(from: Point, to: Point) -> Self {
        let bend = (to.0 - CURVE_WIDTH).max(from.0);
        let curve = (0..=CURVE_STEPS).map(|step| f64::from(step) / f64::from(CURVE_STEPS));
        let curve = curve.map(|t| (bend + (to.0 - bend) * t, from.1 + (to.1 - from.1) * t * t * (3.0 - 2.0 * t)));
        Self([from].into_iter().chain(curve).collect())
    }

    fn at(&self, progress: f64) -> Point {
        let length = |pair: &[Point]| (pair[1].0 - pair[0].0).hypot(pair[1].1 - pair[0].1);
        let mut left = progress.clamp(0.0, 1.0) * self.0.windows(2).map(length).sum::<f64>();
        for pair in self.0.windows(2) {
            if left < length(pair) {
                let share = left / length(pair);
                return (pair[0].0 + (pair[1].0 - pair[0].0) * share, pair[0].1 + (pair[1].1 - pair[0].1) * share);
            }
            left -= length(pair);
        }
        self.0[self.0.len() - 1]
    }
}

struct Scene<'a> {
    layout: &'a Layout,
    pen: &'a Pen,
    theme: &'a Theme,
}

pub fn paint(layout: &Layout, stage: &Stage, theme: &Theme) {
    let scene = Scene { layout, pen: &layout.pen, theme };
    let rows = || stage.tapes().zip(&layout.tapes);
    scene.pen.font(&theme.sans);
    for producer in stage.producers.shown.iter().filter(|producer| layout.clients.contains_key(&*producer.id)) {
        for (_, area) in rows().filter(|(tape, _)| tape.partition.topic == producer.topic && !layout.stacked) {
            scene.pen.path(scene.producer_wire(&producer.id, *area).0).stroke(&theme.line, 1.5);
        }
    }
    rows().for_each(|(tape, area)| scene.consumer_wire(tape, *area));
}

pub fn paint_traffic(layout: &Layout, stage: &Stage, flights: &Flights, now: f64, theme: &Theme) {
    let scene = Scene { layout, pen: &layout.reading, theme };
    let rows = || stage.tapes().zip(&layout.tapes);
    rows().for_each(|(tape, area)| scene.ring(tape, *area));
    scene.pen.font(&theme.sans);
    for flight in &flights.0 {
        if let Some((tape, area)) = rows().find(|(tape, _)| tape.partition == flight.message.partition) {
            // There is room for one label under a wire, and a commit is the rarer news.
            let committing = flights.0.iter().any(|other| {
                other.message.partition == tape.partition && matches!(other.message.cargo, Cargo::Commit(_))
            });
            // With reduced motion a message appears, stays put, and goes.
            scene.flight(flight, tape, *area, if theme.still { 0.45 } else { flight.progress(now) }, committing);
        }
    }
}

impl Scene<'_> {
    fn producer_wire(&self, producer: &str, tape: Rect) -> Wire {
        let (end, y) = (self.layout.topics.x - 4.0, tape.centre().1.round());
        match self.layout.clients.get(producer).filter(|_| !self.layout.stacked) {
            Some(card) => {
                let (bus, from) = (end - 14.0, card.centre().1.round());
                Wire(vec![(card.right(), from), (bus, from), (bus, y), (end, y)])
            }
            None => Wire(vec![(tape.x - 14.0, y), (tape.x - 8.0, y)]),
        }
    }

    /// Where the consumer's card is out of reach, the wire ends in a badge with its name.
    fn route(&self, consumer: &str, tape: Rect) -> (Wire, bool) {
        let from = (tape.right() + RING_ROOM, tape.centre().1.round());
        match self.layout.clients.get(consumer).filter(|_| !self.layout.stacked) {
            Some(card) => (Wire::to_consumer(from, (card.x, card.centre().1)), false),
            None => (Wire(vec![from, ((self.layout.pen.width - BADGE_WIDTH).min(from.0 + 80.0), from.1)]), true),
        }
    }

    /// How much room there is for words along a wire.
    fn room(&self, wire: &Wire, tape: Rect) -> f64 {
        if tape.h < 30.0 { 0.0 } else { wire.0[1].0 - wire.0[0].0 + 30.0 }
    }

    /// The first wording that fits.
    fn label(&self, wordings: &[String], room: f64, at: Point, colour: &str) {
        if let Some(words) = wordings.iter().find(|words| text_width(words) * 0.88 <= room) {
            self.pen.text(words, at, "left", colour);
        }
    }

    fn consumer_wire(&self, tape: &Tape, area: Rect) {
        let (pen, theme) = (self.pen, self.theme);
        let (x, y) = (area.right() + RING_ROOM, area.centre().1.round());
        let Some(lag) = tape.lag else { return };
        let unread = [plain("wire.unread", &[("lag", &lag)]), plain("wire.lag", &[("lag", &lag)])];
        let Some(owner) = &tape.owner else {
            let cards = self.layout.clients.values().map(|card| card.x).filter(|left| *left > x);
            let room = cards.fold(pen.width, f64::min) - x + 18.0;
            return self.label(
                &unread,
                room.min(if self.layout.stacked { 90.0 } else { 150.0 }),
                (x - 18.0, y),
                &theme.trouble,
            );
        };
        let (hue, (wire, badge)) = (&theme.hues[owner.hue], self.route(&owner.id, area));
        // Clear of the records that travel on the wire, if the row has the height for it.
        let (room, above) = (self.room(&wire, area), y - if area.h >= 50.0 { 18.0 } else { 11.0 });
        pen.path(wire.0.iter().copied());
        if !owner.alive {
            pen.stroke_dashed(&theme.trouble, 1.0, 2.0);
            self.label(&unread, room + 18.0, (x - 18.0, y - 10.0), &theme.trouble);
        } else if let Some(held) = tape.fetch {
            pen.stroke_dashed(hue, 1.5, 5.0);
            pen.arrow((x - 2.0, y), (-7.0, 0.0)).fill(hue);
            let left = seconds(held.remaining);
            let wordings = ["wire.held", "wire.held-short", "wire.held-tiny"].map(|key| plain(key, &[("left", &left)]));
            self.label(&wordings, if badge { 0.0 } else { room }, (x, above), &theme.muted);
        } else {
            pen.stroke(hue, 1.5);
            self.label(&unread[1..], room, (x - if badge { 18.0 } else { 0.0 }, above), &theme.muted);
        }
        if badge {
            let rect = Rect::around((wire.at(1.0).0 + BADGE_WIDTH / 2.0, y), BADGE_WIDTH, area.h.min(20.0) - 1.0);
            pen.rounded(rect, 4.0).fill(if owner.alive { hue } else { &theme.trouble });
            pen.text(&shorten(&owner.id, 4), rect.centre(), "center", &theme.panel);
        }
    }

    /// The time that a held fetch has left.
    fn ring(&self, tape: &Tape, area: Rect) {
        let (Some(owner), Some(held)) = (tape.owner.as_ref().filter(|owner| owner.alive), tape.fetch) else { return };
        let centre = (area.right() + RING_ROOM / 2.0 - 1.0, area.centre().1.round());
        let left = if self.theme.still { 1.0 } else { held.remaining as f64 / held.max_wait.max(1) as f64 };
        for (fraction, colour) in [(1.0, &self.theme.quiet), (left, &self.theme.hues[owner.hue])] {
            self.pen.arc(centre, (area.h / 2.0 - 3.0).min(8.0), fraction).stroke(colour, 3.0);
        }
    }

    fn flight(&self, flight: &Flight, tape: &Tape, area: Rect, progress: f64, committing: bool) {
        let (pen, theme, client) = (self.pen, self.theme, &flight.message.client);
        if let Cargo::Produce(_) = flight.message.cargo {
            return self
                .layout
                .writing
                .rounded(Rect::around(self.producer_wire(client, area).at(progress), 11.0, 11.0), 3.0)
                .fill(&theme.ink);
        }
        let Some(owner) = tape.owner.as_ref().filter(|owner| owner.id == *client) else { return };
        let (hue, (wire, badge)) = (&theme.hues[owner.hue], self.route(client, area));
        let room = if badge { 0.0 } else { self.room(&wire, area) };
        let below = (wire.0[0].0, wire.0[0].1 + 18.0);
        match &flight.message.cargo {
            Cargo::Produce(_) => {}
            Cargo::Fetch => pen.arrow(wire.at(1.0 - progress), (-9.0, 0.0)).fill(hue),
            Cargo::Commit(offset) => {
                let (x, y) = wire.at(1.0 - progress);
                pen.arrow((x, y - 6.0), (0.0, -10.0)).fill(&theme.ink);
                self.label(&[plain("wire.commit", &[("offset", offset)])], room, below, &theme.ink);
            }
            Cargo::Records(offsets) if offsets.is_empty() => {
                pen.arc(wire.at(progress), 4.5, 1.0).fill(&theme.panel);
                pen.stroke(hue, 1.5);
                if !committing {
                    self.label(&[t("wire.empty").into()], room, below, &theme.muted);
                }
            }
            Cargo::Records(offsets) => {
                let (x, y) = wire.at(progress);
                let count = offsets.end - offsets.start;
                let chips = if badge { 1 } else { count.min(CHIPS_SHOWN) };
                pen.font(&theme.mono);
                for chip in 0..chips {
                    let rect = Rect::around((x - chip as f64 * 26.0, y), 24.0, area.h.min(21.0) - 1.0);
                    let is_rest = chip + 1 == chips && count > chips;
                    let words = if is_rest {
                        format!("+{}", (count - chip).min(99))
                    } else {
                        short_offset(offsets.start + chip)
                    };
                    if rect.x >= area.right() {
                        pen.rounded(rect, 4.0).fill(hue);
                        pen.text(&words, rect.centre(), "center", &theme.panel);
                    }
                }
                pen.font(&theme.sans);
            }
        }
    }
}
