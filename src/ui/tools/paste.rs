//! The place for a config, and what becomes of each of its settings.

use web_sys::HtmlInputElement;
use yew::html::Scope;
use yew::prelude::*;

use super::diagnose::{DiagnosePage, Msg};
use super::named;
use crate::tools::import::{Answers, Entry, Fate, Form, Import};
use crate::tools::{Client, Role};
use crate::ui::text::{code_spans, message, plain, plain_line, plain_message, rich_line, t};
use crate::ui::widgets::value_of;

/// It has a real fault: the key that would prevent it is not Spring Boot's.
const EXAMPLE: &str = "spring:
  kafka:
    consumer:
      group-id: billing
      auto-offset-reset: earliest
      max-poll-interval: 20s
      max.poll.records: 10
    listener:
      concurrency: 2
";

pub fn view(page: &DiagnosePage, link: &Scope<DiagnosePage>) -> Html {
    let onchange = link.batch_callback(|event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        let file = input.files()?.get(0);
        // Or choosing the same file again would do nothing.
        input.set_value("");
        file.map(Msg::Drop)
    });
    html! {
        <section class="panel" aria-label={t("paste.title")}>
            <h2>{ t("paste.title") }</h2>
            <textarea value={page.text.clone()} oninput={link.callback(|event: InputEvent| Msg::Paste(value_of(&event)))}
                aria-label={t("paste.title")} placeholder={t("paste.forms")}
                rows="7" wrap="off" autocomplete="off" autocapitalize="off" spellcheck="false" />
            <p class="buttons">
                <label class="button file">{ t("paste.file") }<input type="file" {onchange} /></label>
                if page.text.is_empty() {
                    <button onclick={link.callback(|_| Msg::Paste(EXAMPLE.into()))}>{ t("paste.example") }</button>
                }
                <small>{ t("paste.private") }</small>
            </p>
            <p class="hint" role="status">{ page.import.as_ref().and_then(|import| import.as_ref().ok()).map(summary) }</p>
            if let Some(why) = &page.file_refusal {
                <p class="refusal" role="alert">{ why }</p>
            }
            if let Some(Err(why)) = &page.import {
                <p class="refusal" role="alert">{ code_spans(&plain_line(why)) }</p>
            }
        </section>
    }
}

pub fn review(import: &Import, answers: Answers, link: &Scope<DiagnosePage>) -> Html {
    let choice = |text, is_chosen: bool, answers: Answers| html!(<button aria-pressed={is_chosen.to_string()} onclick={link.callback(move |_| Msg::Answer(answers))}>{ text }</button>);
    let client = |client: Client| {
        let is_chosen = !import.asks_client && import.setup.client == client;
        choice(named("client", client.name()), is_chosen, Answers { client: Some(client), ..answers })
    };
    let role = |role: Role| {
        let is_chosen = !import.asks_role && import.setup.role == role;
        choice(named("role", role.name()), is_chosen, Answers { role: Some(role), ..answers })
    };
    let question = |key, asks: bool, choices: Html| html!(<div class={classes!("buttons", asks.then_some("asks"))} role="group" aria-label={t(key)}><span>{ t(key) }</span>{ choices }</div>);
    html! {
        <section class="panel review" aria-label={t("review.title")}>
            <h2>{ plain("review.read-as", &[("form", &named("form", import.form.name()))]) }</h2>
            if !matches!(import.form, Form::SpringProperties | Form::SpringYaml) {
                { question("review.client", import.asks_client, Client::ALL.map(client).into_iter().collect()) }
            }
            { question("review.role", import.asks_role, Role::ALL.map(role).into_iter().collect()) }
            if let Some(why) = import.setup.conflict() {
                <p class="refusal">{ t("diagnose.would-not-start") }{ " " }{ message(&why) }</p>
            }
            { for import.entries.chunk_by(|one, next| one.fate == next.fate).map(group) }
        </section>
    }
}

fn group(entries: &[Entry]) -> Html {
    let fate = entries[0].fate;
    html! {
        <details class={fate.name()} key={fate.name()} open={fate <= Fate::Applied}>
            <summary>{ format!("{} ({})", named("fate", fate.name()), entries.len()) }</summary>
            <ul>{ for entries.iter().map(entry) }</ul>
        </details>
    }
}

pub fn entry(Entry { line, name, why, .. }: &Entry) -> Html {
    let why = why.clone().map(|mut why| {
        why.values.iter_mut().filter(|(name, _)| *name == "allowed").for_each(|(_, it)| *it = plain_message(it));
        if why.key == "why.value" { code_spans(&plain_line(&why)) } else { rich_line(&why) }
    });
    html! {
        <li>
            <small>{ plain("entry.line", &[("line", line)]) }</small>
            <span class="key">{ name.as_deref().unwrap_or(t("entry.hidden")) }</span>
            <span>{ why }</span>
        </li>
    }
}

/// On a phone the review is out of sight.
fn summary(import: &Import) -> String {
    let count = |entries: &[Entry]| format!("{} ({})", named("fate", entries[0].fate.name()), entries.len());
    let counts = import.entries.chunk_by(|one, next| one.fate == next.fate).filter(|it| it[0].fate <= Fate::Applied);
    let form = plain("review.read-as", &[("form", &named("form", import.form.name()))]);
    [form].into_iter().chain(counts.map(count)).collect::<Vec<_>>().join(" · ")
}
