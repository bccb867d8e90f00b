//! The list of presets. It is a dialog and not a `<select>`, in which an arrow key would replace the run.

use yew::prelude::*;

use super::dialogs::{Modal, close};
use super::text::t;
use super::use_lab;
use crate::scenario::Scenario;
use crate::view::PRESETS;

#[component]
pub fn Presets() -> Html {
    let playground = use_lab().playground;
    let entry = |title: &str, scenario: Box<dyn Fn() -> Scenario>| {
        let playground = playground.clone();
        let onclick = move |event: MouseEvent| {
            playground.load(scenario());
            playground.play();
            close(&event);
        };
        html!(<button {onclick}>{ title }</button>)
    };
    let previous = playground.state().previous.clone();
    html! {
        <Modal title={t("preset.title")} class="presets">
            <p>{ t("preset.about") }</p>
            <div>
                { for PRESETS.iter().map(|preset| entry(preset.title(), Box::new(|| preset.scenario()))) }
                if let Some(previous) = previous {
                    { entry(t("preset.previous"), Box::new(move || previous.as_ref().clone())) }
                }
            </div>
            <p class="buttons"><button onclick={|event: MouseEvent| close(&event)}>{ t("cancel") }</button></p>
        </Modal>
    }
}
