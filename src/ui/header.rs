//! The bar at the top, with the pages, the presets and the state of saving, and the sentence that introduces a run.

use yew::prelude::*;

use super::text::{lookup, markup, plain, rich, t};
use super::{Action, Dialog, Page, use_lab};
use crate::view::{Preset, bytes, clock};
use crate::web::State;

#[derive(Clone, PartialEq)]
pub struct Heading {
    title: String,
    preset: Option<&'static Preset>,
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
        Self { title, preset: Preset::behind(scenario), saved }
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub heading: Heading,
}

#[derive(PartialEq, Properties)]
pub struct HeaderProps {
    pub heading: Heading,
    pub page: Page,
}

#[component]
pub fn Header(HeaderProps { heading, page }: &HeaderProps) -> Html {
    let lab = use_lab();
    let tab = |to, key| html!(<button aria-current={(to == *page).then_some("page")} onclick={lab.on(Action::Go(to))}>{ t(key) }</button>);
    html! {
        <header>
            <h1>{ "brokerlab" }</h1>
            <nav>{ tab(Page::Playground, "page.playground") }{ tab(Page::Compare, "page.compare") }</nav>
            <button class="scenario" aria-haspopup="dialog" title={t("preset.title")} onclick={lab.on(Action::Open(Some(Dialog::Presets)))}>
                <span>{ &heading.title }</span>
            </button>
            <span class="saved" data-testid="saved">{ &heading.saved }</span>
            <a class="fidelity" href="docs/fidelity.html" target="_blank">{ t("fidelity.open") }</a>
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
