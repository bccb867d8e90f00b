//! The bar at the top, with the presets and the state of saving, and the sentence that introduces a run.

use yew::prelude::*;

use super::text::{lookup, markup, plain, rich, t};
use super::widgets::Choice;
use super::{Action, Dialog, use_lab};
use crate::view::{PRESETS, Preset, bytes, clock};
use crate::web::State;

const PREVIOUS: &str = "previous";

#[derive(Clone, PartialEq)]
pub struct Heading {
    title: String,
    preset: Option<&'static Preset>,
    has_previous: bool,
    saved: String,
}

impl Heading {
    pub fn of(state: &State) -> Self {
        let (scenario, size) = (state.world.scenario(), bytes(state.store.stored_bytes()));
        let saved = match state.saves.up_to {
            _ if state.unsaved.is_some() => t("saved.not").into(),
            None if state.halt.is_some() => t("saved.not").into(),
            None => t("saved.not-yet").into(),
            Some(_) if state.saves.is_current() && !state.clock.playing => plain("saved.all", &[("size", &size)]),
            Some(time) => plain("saved.up-to", &[("time", &clock(time, 0)), ("size", &size)]),
        };
        let title = scenario.title.clone().unwrap_or_else(|| t("preset.untitled").into());
        Self { title, preset: Preset::behind(scenario), has_previous: state.previous.is_some(), saved }
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub heading: Heading,
}

#[component]
pub fn Header(Props { heading }: &Props) -> Html {
    let lab = use_lab();
    let playground = lab.playground.clone();
    let onpick = move |id: String| {
        let previous = playground.state().previous.as_deref().filter(|_| id == PREVIOUS).cloned();
        if let Some(scenario) = previous.or_else(|| PRESETS.iter().find(|preset| preset.id == id).map(Preset::scenario))
        {
            playground.load(scenario);
            playground.play();
        }
    };
    // The running scenario has an entry of its own, so that its preset can be picked again for a clean start.
    let mut options = vec![(String::new(), heading.title.clone())];
    options
        .extend(PRESETS.iter().map(|preset| (preset.id.into(), plain("preset.option", &[("title", &preset.title())]))));
    options.extend(heading.has_previous.then(|| (PREVIOUS.into(), t("preset.previous").into())));
    html! {
        <header>
            <h1>{ "brokerlab" }</h1>
            <Choice label={t("preset.label")} {options} value="" {onpick} />
            <span class="saved" data-testid="saved">{ &heading.saved }</span>
            <button onclick={lab.on(Action::Open(Some(Dialog::Scenario)))}>{ t("editor.open") }</button>
        </header>
    }
}

#[component]
pub fn Intro(Props { heading }: &Props) -> Html {
    let own = heading.preset.and_then(|preset| lookup(&format!("intro.{}", preset.id)));
    html! {
        <p class="intro">{ own.map_or_else(|| rich("intro.other", &[("title", &heading.title)]), |text| markup(text, &[])) }</p>
    }
}
