//! Drawing: the stylesheet's colours, a canvas at the screen's density, and a few shapes.

use std::f64::consts::TAU;
use std::ops::Range;

use gloo::events::EventListener;
use gloo::utils::window;
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, Element, HtmlCanvasElement, MediaQueryList, ResizeObserver};

use crate::view::HUES;
pub use crate::web::wall_clock;

const DARK: &str = "(prefers-color-scheme: dark)";
const STILL: &str = "(prefers-reduced-motion: reduce)";

pub struct Theme {
    pub panel: String,
    pub ink: String,
    pub muted: String,
    pub line: String,
    pub quiet: String,
    pub risk: String,
    pub risk_fill: String,
    pub trouble: String,
    pub trouble_fill: String,
    pub hues: [String; HUES],
    pub mono: String,
    pub sans: String,
    /// The visitor has asked for less motion.
    pub still: bool,
}

fn media(query: &str) -> Option<MediaQueryList> {
    window().match_media(query).ok().flatten()
}

impl Theme {
    pub fn of(element: &Element) -> Self {
        let style = window().get_computed_style(element).ok().flatten();
        let read =
            |name: &str| style.as_ref().and_then(|style| style.get_property_value(name).ok()).unwrap_or_default();
        Self {
            panel: read("--panel"),
            ink: read("--ink"),
            muted: read("--muted"),
            line: read("--line"),
            quiet: read("--quiet"),
            risk: read("--risk"),
            risk_fill: read("--risk-fill"),
            trouble: read("--trouble"),
            trouble_fill: read("--trouble-fill"),
            hues: std::array::from_fn(|hue| read(&format!("--hue-{hue}"))),
            mono: format!("11px {}", read("--mono")),
            sans: format!("11.5px {}", read("--sans")),
            still: media(STILL).is_some_and(|list| list.matches()),
        }
    }
}

/// Calls back whenever what was measured or read from the stylesheet may be out of date.
pub struct Watch {
    observer: Option<ResizeObserver>,
    _resized: Closure<dyn Fn()>,
    _media: Vec<EventListener>,
}

impl Watch {
    pub fn new(element: &Element, changed: impl Fn() + Clone + 'static) -> Self {
        let resized = Closure::<dyn Fn()>::new(changed.clone());
        let observer =
            ResizeObserver::new(resized.as_ref().unchecked_ref()).ok().inspect(|observer| observer.observe(element));
        let listen = |list: MediaQueryList| {
            let changed = changed.clone();
            EventListener::new(&list, "change", move |_| changed())
        };
        Self { observer, _resized: resized, _media: [DARK, STILL].into_iter().filter_map(media).map(listen).collect() }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.observer.iter().for_each(ResizeObserver::disconnect);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub w: f64,
    pub h: f64,
}

pub type Point = (f64, f64);

impl Rect {
    pub fn around((x, y): Point, w: f64, h: f64) -> Self {
        Self { x: x - w / 2.0, y: y - h / 2.0, w, h }
    }

    pub fn right(self) -> f64 {
        self.x + self.w
    }

    pub fn bottom(self) -> f64 {
        self.y + self.h
    }

    pub fn centre(self) -> Point {
        (self.x + self.w / 2.0, self.y + self.h / 2.0)
    }
}

/// A canvas whose units are CSS pixels.
pub struct Pen {
    pub context: CanvasRenderingContext2d,
    left: f64,
    pub width: f64,
    pub height: f64,
}

impl Pen {
    pub fn new(canvas: &HtmlCanvasElement, width: f64, height: f64) -> Option<Self> {
        let density = window().device_pixel_ratio();
        let pixels = ((width * density).round() as u32, (height * density).round() as u32);
        if (canvas.width(), canvas.height()) != pixels {
            canvas.set_width(pixels.0);
            canvas.set_height(pixels.1);
        }
        let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
        context.set_transform(density, 0.0, 0.0, density, 0.0, 0.0).ok()?;
        context.set_text_baseline("middle");
        Some(Self { context, left: 0.0, width, height })
    }

    /// Moves a canvas over an upright strip of its parent, whose coordinates it keeps.
    pub fn strip(canvas: &HtmlCanvasElement, across: Range<f64>, height: f64) -> Option<Self> {
        let (left, width) = (across.start.round(), (across.end - across.start).round().max(1.0));
        for (property, pixels) in [("left", left), ("width", width)] {
            canvas.style().set_property(property, &format!("{}px", pixels as i32)).ok()?;
        }
        let pen = Self { left, ..Self::new(canvas, width, height)? };
        pen.context.translate(-left, 0.0).ok()?;
        Some(pen)
    }

    pub fn clear(&self) {
        self.context.clear_rect(self.left, 0.0, self.width, self.height);
    }

    pub fn fill(&self, colour: &str) {
        self.context.set_fill_style_str(colour);
        self.context.fill();
    }

    pub fn stroke(&self, colour: &str, width: f64) {
        self.context.set_stroke_style_str(colour);
        self.context.set_line_width(width);
        self.context.stroke();
    }

    pub fn stroke_dashed(&self, colour: &str, width: f64, dash: f64) {
        _ = self.context.set_line_dash(&js_sys::Array::of2(&dash.into(), &3.into()));
        self.stroke(colour, width);
        _ = self.context.set_line_dash(&js_sys::Array::new());
    }

    pub fn path(&self, points: impl IntoIterator<Item = Point>) -> &Self {
        self.context.begin_path();
        points.into_iter().for_each(|(x, y)| self.context.line_to(x, y));
        self
    }

    pub fn rounded(&self, rect: Rect, radius: f64) -> &Self {
        self.context.begin_path();
        _ = self.context.round_rect_with_f64(rect.x, rect.y, rect.w, rect.h, radius);
        self
    }

    /// Clockwise from the top, for this fraction of a turn.
    pub fn arc(&self, (x, y): Point, radius: f64, fraction: f64) -> &Self {
        self.context.begin_path();
        _ = self.context.arc(x, y, radius, -TAU / 4.0, TAU * (fraction - 0.25));
        self
    }

    /// A triangle with its tip at `tip`, pointing along `(dx, dy)`, which is also its length.
    pub fn arrow(&self, tip: Point, (dx, dy): Point) -> &Self {
        let (x, y) = (tip.0 - dx, tip.1 - dy);
        self.path([tip, (x - dy * 0.65, y + dx * 0.65), (x + dy * 0.65, y - dx * 0.65), tip])
    }

    /// `align` is "left", "center" or "right".
    pub fn text(&self, text: &str, (x, y): Point, align: &str, colour: &str) {
        self.context.set_text_align(align);
        self.context.set_fill_style_str(colour);
        _ = self.context.fill_text(text, x, y);
    }

    pub fn font(&self, font: &str) {
        self.context.set_font(font);
    }
}

/// About how wide 11 px text is, which is far cheaper than measuring it.
pub fn text_width(text: &str) -> f64 {
    text.chars().map(|character| if character < '\u{2e80}' { 6.4 } else { 11.5 }).sum()
}

/// The start of a name that has only so many characters' room.
pub fn shorten(name: &str, most: usize) -> String {
    if name.chars().nth(most).is_none() { name.into() } else { name.chars().take(most - 1).chain(['…']).collect() }
}
