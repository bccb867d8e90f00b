//! What a screen reader is told of the narration: each step at once, and the news every few seconds at most.

use gloo::timers::callback::Timeout;
use yew::prelude::*;

use super::text::spoken_line;
use crate::observe::{Line, Tone};
use crate::protocol::{Millis, Name};
use crate::view::Narration;

const REST_MS: u32 = 5000;
const LINES_AT_ONCE: usize = 3;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub narration: Narration,
}

/// A line stays the same line while its counts go up.
type Identity = (Millis, &'static str, Name);

pub struct Aloud {
    text: String,
    told: Option<Identity>,
    rest: Option<Timeout>,
}

fn identity(line: &Line) -> Identity {
    (line.at, line.key, line.who.clone())
}

/// Newest first.
fn news(ctx: &Context<Aloud>) -> impl Iterator<Item = &Line> {
    ctx.props().narration.story.iter().filter(|line| line.tone != Tone::Routine)
}

impl Aloud {
    /// Says whether there was anything new.
    fn speak(&mut self, ctx: &Context<Self>) -> bool {
        let step = ctx.props().narration.now.as_ref().filter(|_| ctx.props().narration.is_step);
        let newest = news(ctx).next().map(identity);
        // What a rewind uncovers is no news.
        if newest.as_ref().map(|(at, ..)| at) < self.told.as_ref().map(|(at, ..)| at) {
            self.told = newest.clone();
        }
        if self.rest.is_some() && step.is_none() {
            return false;
        }
        let untold = news(ctx).take_while(|line| Some(identity(line)) != self.told).take(LINES_AT_ONCE);
        let mut sentences: Vec<_> = step.into_iter().chain(untold).map(spoken_line).collect();
        if sentences.is_empty() {
            return false;
        }
        sentences.reverse();
        let link = ctx.link().clone();
        self.rest = Some(Timeout::new(REST_MS, move || link.send_message(())));
        (self.text, self.told) = (sentences.join(" "), newest);
        true
    }
}

impl Component for Aloud {
    /// The rest is over.
    type Message = ();
    type Properties = Props;

    fn create(ctx: &Context<Self>) -> Self {
        Self { text: String::new(), told: news(ctx).next().map(identity), rest: None }
    }

    fn changed(&mut self, ctx: &Context<Self>, _: &Props) -> bool {
        self.speak(ctx)
    }

    fn update(&mut self, ctx: &Context<Self>, (): ()) -> bool {
        self.rest = None;
        news(ctx).next().map(identity) != self.told && self.speak(ctx)
    }

    fn view(&self, _: &Context<Self>) -> Html {
        html!(<p class="aloud" aria-live="polite" aria-atomic="true" data-testid="aloud">{ &self.text }</p>)
    }
}
