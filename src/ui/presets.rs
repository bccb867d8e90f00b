//! The list of presets. It is a dialog and not a `<select>`, in which an arrow key would replace the run.

use yew::prelude::*;

use super::dialogs::{Modal, close};
use super::text::{phrase, t};
use super::{Action, Page, use_lab};
use crate::view::{PRESETS, Preset};

#[component]
pub fn Presets() -> Html {
    let lab = use_lab();
    let playground = &lab.playground;
    let entry = |preset: &'static Preset| {
        let playground = playground.clone();
        let onclick = move |event: MouseEvent| {
            playground.load(preset.scenario());
            playground.play();
            close(&event);
        };
        html!(<button {onclick}>{ phrase(preset.title()) }</button>)
    };
    let subject = |presets: &'static [Preset]| html!(<section><h3>{ t(presets[0].subject) }</h3>{ for presets.iter().map(entry) }</section>);
    html! {
        <Modal title={t("preset.title")} class="presets">
            <p>{ t("preset.about") }</p>
            <p><button class="primary" onclick={lab.on(Action::Go(Page::Diagnose))}>{ t("paste.open") }</button></p>
            <div><div class="subjects">{ for PRESETS.chunk_by(|a, b| a.subject == b.subject).map(subject) }</div></div>
            <p class="buttons"><button onclick={|event: MouseEvent| close(&event)}>{ t("cancel") }</button></p>
        </Modal>
    }
}
