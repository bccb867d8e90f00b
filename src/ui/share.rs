//! The dialogs that give the run to others: as a link, and as HTML to embed.

use std::rc::Rc;

use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::dialogs::{Modal, close};
use super::language::ENGLISH;
use super::text::{code_spans, plain, refusal, rich, t};
use super::widgets::{Choice, download};
use super::{Lab, use_lab};
use crate::share::{Moment, Snippet};
use crate::view::clock;

/// Some chat programs and mail readers cut a longer link short.
const RISKY_CHARS: usize = 4000;
/// Each word for `panels`, and its tab's text.
const VIEWS: [(&str, &str); 6] = [
    ("", "snippet.no-view"),
    ("timeline", "pane.ownership"),
    ("causes", "pane.causes"),
    ("lag", "pane.trend"),
    ("requests", "pane.sequence"),
    ("records", "pane.records"),
];

/// Pauses the run. Gives the moment at which it stands and, once that is made, the fragment of a link to it.
#[hook]
fn use_moment(lab: &Lab) -> (Rc<Moment>, Option<Result<String, String>>) {
    let moment = use_memo((), |()| {
        // A pause would also end a replay, short of its moment.
        if !lab.playground.state().is_replaying() {
            lab.playground.pause();
        }
        lab.playground.state().moment()
    });
    let link = use_state(|| None);
    let (host, shared, made) = (lab.playground.host().clone(), moment.clone(), link.setter());
    use_effect_with((), |()| spawn_local(async move { made.set(Some(host.link_to(&shared).await.map_err(refusal))) }));
    (moment, (*link).clone())
}

#[derive(PartialEq, Properties)]
struct CopyableProps {
    label: &'static str,
    text: String,
    /// More buttons.
    #[prop_or_default]
    children: Html,
}

#[component]
fn Copyable(CopyableProps { label, text, children }: &CopyableProps) -> Html {
    let (lab, node) = (use_lab(), use_node_ref());
    // What was copied, and whether the browser allowed it.
    let copied = use_state(|| None::<(String, bool)>);
    let onclick = {
        let (node, text, copied) = (node.clone(), text.clone(), copied.setter());
        move |_| {
            node.cast::<HtmlTextAreaElement>().inspect(|area| area.select());
            let (copying, text, copied) =
                (JsFuture::from(lab.playground.host().copy(&text)), text.clone(), copied.clone());
            spawn_local(async move { copied.set(Some((text, copying.await.is_ok()))) });
        }
    };
    let outcome = copied
        .as_ref()
        .filter(|(old, _)| old == text)
        .map(|(_, done)| if *done { "share.copied" } else { "share.not-copied" });
    html! {
        <>
            <textarea ref={node} readonly=true aria-label={*label} value={text.clone()} spellcheck="false" />
            <p class="buttons">
                <button class="primary" {onclick}>{ t("share.copy") }</button>
                { children.clone() }
                { closer() }
                <span role="status">{ outcome.map(t) }</span>
            </p>
        </>
    }
}

fn closer() -> Html {
    html!(<button onclick={|event: MouseEvent| close(&event)}>{ t("close") }</button>)
}

#[component]
pub fn Share() -> Html {
    let lab = use_lab();
    let (moment, link) = use_moment(&lab);
    let site = lab.playground.host().site().unwrap_or_default();
    let (time, scenario) = (clock(moment.now, 1), moment.clone());
    let save = html!(<button onclick={move |_| download("scenario.toml", scenario.scenario.text())}>{ t("remedy.download") }</button>);
    html! {
        <Modal title={t("share.title")} class="share">
            <p>{ rich("share.about", &[("time", &time)]) }</p>
            if let Some(Ok(link)) = &link {
                if link.len() > RISKY_CHARS {
                    <p class="hint">{ plain("share.long", &[("count", &link.len())]) }</p>
                }
                <Copyable label={t("share.link")} text={format!("{site}#{link}")}>{ save }</Copyable>
            } else if let Some(Err(why)) = &link {
                <p class="refusal" role="alert">{ code_spans(why) }</p>
                <p class="buttons">{ save }{ closer() }</p>
            }
        </Modal>
    }
}

fn tick(label: String, state: &UseStateHandle<bool>) -> Html {
    let (checked, state) = (**state, state.clone());
    html!(<label><input type="checkbox" {checked} onchange={move |_| state.set(!checked)} />{ label }</label>)
}

#[component]
pub fn Embed() -> Html {
    let lab = use_lab();
    let (moment, link) = use_moment(&lab);
    let [from_here, autoplay, producers, framed] =
        [use_state(|| false), use_state(|| true), use_state(|| false), use_state(|| false)];
    let view = use_state(String::new);
    let Some(link) = link else { return html!(<Modal title={t("snippet.title")} class="snippet"><></></Modal>) };
    let chosen = VIEWS.iter().map(|(word, _)| *word).find(|word| !word.is_empty() && *word == *view);
    let snippet = Snippet {
        site: &lab.playground.host().site().unwrap_or_default(),
        scenario: &moment.scenario,
        link: link.as_deref().ok(),
        at: if *from_here { moment.now } else { 0 },
        autoplay: *autoplay,
        language: Some(lab.language).filter(|tag| *tag != ENGLISH),
        panels: &producers.then_some("producers").into_iter().chain(chosen).collect::<Vec<_>>(),
    };
    let options: Vec<_> = VIEWS.iter().map(|(word, key)| (word.to_string(), t(key).to_owned())).collect();
    let (value, iframe) = ((*view).clone(), snippet.iframe());
    html! {
        <Modal title={t("snippet.title")} class="snippet">
            <p class="options">
                { tick(plain("snippet.from-here", &[("time", &clock(moment.now, 1))]), &from_here) }
                { tick(t("snippet.autoplay").into(), &autoplay) }
                { tick(t("snippet.producers").into(), &producers) }
                if iframe.is_some() {
                    { tick(t("snippet.framed").into(), &framed) }
                }
                <Choice label={t("pane.tabs")} {options} {value} onpick={move |word| view.set(word)} />
            </p>
            if let Some(src) = snippet.address() {
                // With a key, so that a new preview adds nothing to the browser's history.
                <div class="preview"><iframe key={src.clone()} src={src.clone()} title={t("snippet.preview")} /></div>
            } else {
                <p class="hint">{ t("snippet.no-preview") }</p>
            }
            <Copyable label={t("snippet.html")} text={iframe.filter(|_| *framed).unwrap_or_else(|| snippet.element())}>
                <a class="button" href="docs/embedding.html" target="_blank">{ t("snippet.how") }</a>
            </Copyable>
        </Modal>
    }
}
