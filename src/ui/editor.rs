//! The scenario as editable text.

use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::dialogs::{Modal, close};
use super::text::{code_spans, t};
use super::use_lab;
use super::widgets::download;
use crate::scenario::{Scenario, ScenarioError};

/// Selects from the place of the mistake to the end of its line, which also scrolls to it.
fn point_at(area: &HtmlTextAreaElement, error: &ScenarioError) {
    let text = area.value();
    let units = |text: &str| text.encode_utf16().count() as u32;
    let mut lines = text.split('\n');
    let line_start: u32 = lines.by_ref().take(error.line.saturating_sub(1)).map(|line| units(line) + 1).sum();
    let line = lines.next().unwrap_or_default();
    let before: String = line.chars().take(error.column.saturating_sub(1)).collect();
    _ = area.set_selection_range(line_start + units(&before), line_start + units(line));
    _ = area.focus();
}

#[component]
pub fn Editor() -> Html {
    let (lab, node) = (use_lab(), use_node_ref());
    let opened = use_state(|| lab.playground.state().world.scenario().clone());
    let refusal = use_state(|| None::<ScenarioError>);
    use_effect_with((node.clone(), (*opened).clone()), |(node, scenario)| {
        node.cast::<HtmlTextAreaElement>().inspect(|area| area.set_value(scenario.text()));
    });
    let run = {
        let (node, refusal) = (node.clone(), refusal.clone());
        move |event: MouseEvent| {
            let Some(area) = node.cast::<HtmlTextAreaElement>() else { return };
            match Scenario::parse(&area.value()) {
                Ok(scenario) => {
                    lab.playground.load(scenario);
                    lab.playground.play();
                    close(&event);
                }
                Err(error) => {
                    point_at(&area, &error);
                    refusal.set(Some(error));
                }
            }
        }
    };
    let save = {
        let node = node.clone();
        move |_| _ = node.cast::<HtmlTextAreaElement>().inspect(|area| download("scenario.toml", &area.value()))
    };
    html! {
        <Modal title={t("editor.title")} class="editor">
            <p>{ t("editor.about") }</p>
            <textarea ref={node} aria-label={t("editor.title")} spellcheck="false" autocapitalize="off" wrap="off" />
            if let Some(error) = &*refusal {
                <p class="refusal" role="alert">{ code_spans(&error.to_string()) }</p>
            }
            <p class="buttons">
                <button class="primary" onclick={run}>{ t("editor.run") }</button>
                <button onclick={save}>{ t("editor.download") }</button>
                <button onclick={|event: MouseEvent| close(&event)}>{ t("cancel") }</button>
            </p>
        </Modal>
    }
}
