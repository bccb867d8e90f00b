//! Painting one frame of the stage's canvas.

use web_sys::Element;
use yew::NodeRef;

use super::flights::Flights;
use super::layout::Layout;
use super::{tapes, wires};
use crate::protocol::Millis;
use crate::sim::World;
use crate::ui::canvas::{Theme, wall_clock};
use crate::view::{Density, Selection, Stage, messages_since};

const SLOTS_UNTIL_MEASURED: i64 = 12;
const LEAP_MS: Millis = 1000;

#[derive(Default)]
pub struct Painter {
    layout: Option<Layout>,
    flights: Flights,
    /// How many of the observer's facts have been turned into flights.
    facts: u64,
    /// The time of the last frame.
    at: Millis,
}

impl Painter {
    /// How many records fit on a tape.
    pub fn slots(&self) -> i64 {
        self.layout
            .as_ref()
            .and_then(|layout| layout.tapes.first())
            .map_or(SLOTS_UNTIL_MEASURED, |tape| tapes::slot_at(tape.w).max(2))
    }

    /// Call it after the elements have changed. Says whether the tapes now hold a different number of records.
    pub fn measure(&mut self, floor: &NodeRef) -> bool {
        let slots = self.slots();
        self.layout = floor.cast::<Element>().and_then(|floor| Layout::measure(&floor));
        self.slots() != slots
    }

    /// Puts new messages in the air. Says whether any are there.
    pub fn launch(&mut self, world: &World, stage: &Stage, playing: bool) -> bool {
        let seen = std::mem::replace(&mut self.facts, world.observer().recent.facts);
        let leap = world.now() - std::mem::replace(&mut self.at, world.now());
        // After a rewind or a seek, what is in the air belongs to another time.
        if self.facts < seen || (!playing && leap > LEAP_MS) {
            self.flights = Flights::default();
        }
        let new = if stage.density == Density::HeatMap { Vec::new() } else { messages_since(world, seen, stage) };
        self.flights.update(new, wall_clock());
        !self.flights.0.is_empty()
    }

    pub fn paint(&self, stage: &Stage, selection: Option<&Selection>, theme: &Theme) {
        let Some(layout) = &self.layout else { return };
        self.animate(stage, theme);
        let pen = &layout.pen;
        pen.clear();
        if stage.density == Density::HeatMap {
            stage
                .topics
                .shown
                .iter()
                .zip(&layout.tapes)
                .for_each(|((_, all), area)| tapes::paint_heat_map(pen, *area, all, theme));
            return;
        }
        for (tape, area) in stage.tapes().zip(&layout.tapes) {
            let selected = match selection {
                Some(Selection::Record(partition, offset)) if *partition == tape.partition => Some(*offset),
                _ => None,
            };
            match stage.density {
                Density::Tapes => tapes::paint_tape(pen, *area, tape, selected, theme),
                _ => tapes::paint_bar(pen, *area, tape, theme),
            }
        }
        wires::paint(layout, stage, theme);
    }

    /// What moves from one frame to the next.
    pub fn animate(&self, stage: &Stage, theme: &Theme) {
        let Some(layout) = &self.layout else { return };
        layout.writing.clear();
        layout.reading.clear();
        if stage.density != Density::HeatMap {
            wires::paint_traffic(layout, stage, &self.flights, wall_clock(), theme);
        }
    }
}
