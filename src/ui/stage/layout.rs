//! Where the browser has put the stage's elements, so that the canvas can draw between them.

use std::collections::BTreeMap;

use wasm_bindgen::JsCast;
use web_sys::Element;

use crate::ui::canvas::{Pen, Rect};
use crate::ui::widgets::select_all;

pub struct Layout {
    /// For what changes with the text.
    pub pen: Pen,
    /// For what moves, on either side of the tapes. They are narrow, since a frame costs by the area that it touches.
    pub writing: Pen,
    pub reading: Pen,
    /// One per partition on the stage, in order; in a heat map, one per topic.
    pub tapes: Vec<Rect>,
    pub clients: BTreeMap<String, Rect>,
    pub topics: Rect,
    /// Producers are above the topics and consumers below, as on a phone, so no wire can join them.
    pub stacked: bool,
}

impl Layout {
    pub fn measure(floor: &Element) -> Option<Self> {
        let origin = floor.get_bounding_client_rect();
        let rect = |element: &Element| {
            let found = element.get_bounding_client_rect();
            Rect {
                x: (found.x() - origin.x()).round(),
                y: (found.y() - origin.y()).round(),
                w: found.width(),
                h: found.height(),
            }
        };
        let all = |selector| select_all(floor, selector);
        let topics = rect(&all(".topics").next()?);
        // A lesson may hide the producers or the consumers.
        let shown = |element: &Element| Some(rect(element)).filter(|rect| rect.w > 0.0);
        let tapes: Vec<_> = all(".tape").map(|tape| rect(&tape)).collect();
        let clients =
            all(".card").filter_map(|card| Some((card.get_attribute("data-client")?, shown(&card)?))).collect();
        let [producers, groups] = [".producers", ".groups"].map(|side| shown(&all(side).next()?));
        let stacked = [producers, groups].into_iter().flatten().any(|side| side.x == topics.x);
        let (tape, width, height) = (tapes.first().unwrap_or(&topics), origin.width(), origin.height());
        let from = producers.filter(|_| !stacked).map_or(0.0, Rect::right);
        let to = groups.filter(|_| !stacked).map_or(width, |groups| groups.x);
        // Only now, since moving a canvas would have the browser lay the page out again for each measurement.
        let mut canvases = all("canvas").map(JsCast::unchecked_into);
        Some(Self {
            pen: Pen::new(&canvases.next()?, width, height)?,
            writing: Pen::strip(&canvases.next()?, from..tape.x, height)?,
            reading: Pen::strip(&canvases.next()?, tape.right()..to, height)?,
            tapes,
            clients,
            topics,
            stacked,
        })
    }
}
