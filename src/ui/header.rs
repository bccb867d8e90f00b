//! The bar at the top, with the pages, the presets and the state of saving, and the sentence that introduces a run.

use yew::prelude::*;

use super::language::{CHINESE, ENGLISH};
use super::text::{lookup, markup, phrase, plain, rich, t};
use super::{Action, Dialog, Page, use_lab};
use crate::tools::diagnose::Trial;
use crate::view::{PRESETS, Preset, bytes, clock};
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
        let preset = Preset::behind(scenario);
        let title = preset.map(Preset::title).or(scenario.title.as_deref()).map(title);
        Self { title: title.unwrap_or(t("preset.untitled")).into(), preset, saved }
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
    let opens = |dialog| lab.on(Action::Open(Some(dialog)));
    // Each is named in its own language, for those who cannot read the other.
    let (other, name, hint) = if lab.language == CHINESE {
        (ENGLISH, "EN", "Switch to English")
    } else {
        (CHINESE, "中文", "切换到简体中文")
    };
    let shows_run = matches!(page, Page::Playground | Page::Compare);
    html! {
        <header class={(!shows_run).then_some("bare")}>
            <h1>{ "brokerlab" }</h1>
            <nav>{ tab(Page::Playground, "page.playground") }{ tab(Page::Lessons, "lessons.tab") }{ tab(Page::Compare, "page.compare") }{ tab(Page::Diagnose, "diagnose.tab") }</nav>
            if shows_run {
                <button class="scenario" aria-haspopup="dialog" title={t("preset.title")} onclick={opens(Dialog::Presets)}>
                    <span>{ &heading.title }</span>
                </button>
                <span class="saved" data-testid="saved">{ &heading.saved }</span>
                <button class="workspaces" aria-haspopup="dialog" onclick={opens(Dialog::Workspaces)}>{ t("workspaces.title") }</button>
            }
            <a class="fidelity" href="docs/fidelity.html" target="_blank">{ t("fidelity.open") }</a>
            if shows_run {
                <button onclick={opens(Dialog::Scenario)}>{ t("editor.open") }</button>
                <span class="sharing">
                    <button aria-haspopup="dialog" onclick={opens(Dialog::Share)}>{ t("share.open") }</button>
                    <button aria-haspopup="dialog" onclick={opens(Dialog::Embed)}>{ t("snippet.open") }</button>
                </span>
            }
            <button class="language" lang={other} title={hint} onclick={lab.on(Action::Speak(other))}>{ name }</button>
        </header>
    }
}

#[component]
pub fn Intro(Props { heading }: &Props) -> Html {
    let own = |kind| Some(markup(lookup(&format!("{kind}.{}", heading.preset?.id))?, &[]));
    html! {
        <>
            <p class="intro">{ own("intro").unwrap_or_else(|| rich("intro.other", &[("title", &heading.title)])) }</p>
            if let Some(myth) = own("myth") {
                <p class="myth">{ myth }</p>
            }
        </>
    }
}

/// Only a title that brokerlab has written is translated.
pub fn title(title: &str) -> &str {
    if PRESETS.iter().map(Preset::title).chain(Trial::TITLES).any(|own| own == title) { phrase(title) } else { title }
}
