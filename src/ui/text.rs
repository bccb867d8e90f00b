//! Text by key, and its small markup: `**bold**`, `` `code` ``, `[words](term)`, `{value}` and
//! `{one|many}`. Values are put in after the markup has been read, so users' text is never markup.

use std::fmt::Display;
use std::sync::LazyLock;

use wasm_bindgen::JsCast;
use yew::prelude::*;

pub use super::language::language;
use super::language::translation;
use super::{Action, use_lab};
use crate::config::Scope;
use crate::language::{Texts, english};
use crate::observe::{self, Line, join};
use crate::share::Refusal;

static ENGLISH: LazyLock<Texts> = LazyLock::new(english);

pub fn lookup(key: &str) -> Option<&'static str> {
    translation().texts.get(key).or_else(|| ENGLISH.get(key)).map(String::as_str)
}

pub fn t(key: &'static str) -> &'static str {
    lookup(key).unwrap_or(key)
}

pub type Values<'a> = &'a [(&'a str, &'a dyn Display)];

fn fill(template: &str, values: Values) -> String {
    let value = |name: &str| values.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string());
    observe::fill(template, |name| value(name).unwrap_or_default().into())
}

/// For canvases and attributes: the text must have no markup but values.
pub fn plain(key: &'static str, values: Values) -> String {
    fill(t(key), values)
}

pub fn rich(key: &'static str, values: Values) -> Html {
    markup(t(key), values)
}

pub fn markup(template: &'static str, values: Values) -> Html {
    let run = |(index, run)| if index % 2 == 1 { html!(<b>{ codes(run, values) }</b>) } else { codes(run, values) };
    template.split("**").enumerate().map(run).collect()
}

fn codes(text: &'static str, values: Values) -> Html {
    let run = |(index, run)| if index % 2 == 1 { setting(&fill(run, values)) } else { terms(run, values) };
    text.split('`').enumerate().map(run).collect()
}

fn terms(text: &'static str, values: Values) -> Html {
    let link = text.split_once('[').and_then(|(before, rest)| {
        let (words, rest) = rest.split_once("](")?;
        Some((before, words, rest.split_once(')')?))
    });
    let Some((before, words, (term, after))) = link else { return fill(text, values).into() };
    let tip = lookup(&format!("term.{term}")).unwrap_or(term);
    html!(<>{ fill(before, values) }<Term {tip}>{ fill(words, values) }</Term>{ terms(after, values) }</>)
}

/// Code that explains itself if it is the name of a Kafka setting.
pub fn setting(name: &str) -> Html {
    match Scope::ALL.into_iter().chain(Scope::LIBRDKAFKA).find_map(|scope| scope.key(name)) {
        Some(key) => html!(<Term tip={phrase(key.help)}><code>{ name }</code></Term>),
        None => html!(<code>{ name }</code>),
    }
}

/// Text from elsewhere, such as an error, in which backticks mark code.
pub fn code_spans(text: &str) -> Html {
    text.split('`')
        .enumerate()
        .map(|(index, run)| if index % 2 == 1 { html!(<code>{ run }</code>) } else { run.into() })
        .collect()
}

/// A fixed sentence whose English is in the code, such as a setting's help. Never for a visitor's own text.
pub fn phrase(english: &str) -> &str {
    translation().messages.phrase(english)
}

/// A refusal or a warning from the engine. One that the catalogues do not know stays English.
pub fn plain_message(english: &str) -> String {
    translation().messages.translate(english).unwrap_or_else(|| english.into())
}

/// A refusal's detail is the engine's English, or text that is nobody's language.
pub fn refusal(Refusal(key, detail): Refusal) -> String {
    plain(key, &[("detail", &plain_message(&detail))])
}

pub fn message(english: &str) -> Html {
    code_spans(&plain_message(english))
}

/// Like [`code_spans`], with settings that explain themselves.
pub fn setting_spans(text: &str) -> Html {
    text.split('`').enumerate().map(|(index, run)| if index % 2 == 1 { setting(run) } else { run.into() }).collect()
}

fn with_values<T>(line: &Line, render: impl Fn(&'static str, Values) -> T) -> T {
    let items = join(&line.items);
    let mut values: Vec<(&str, &dyn Display)> = vec![("who", &line.who), ("count", &line.count), ("items", &items)];
    values.extend(line.values.iter().map(|(name, value)| (*name, value as &dyn Display)));
    render(line.key, &values)
}

pub fn rich_line(line: &Line) -> Html {
    with_values(line, rich)
}

pub fn plain_line(line: &Line) -> String {
    with_values(line, plain)
}

/// With its markup taken out.
pub fn spoken_line(line: &Line) -> String {
    with_values(line, |key, values| {
        let mut parts = t(key).split("](");
        let words: String =
            parts.next().into_iter().chain(parts.filter_map(|part| Some(part.split_once(')')?.1))).collect();
        fill(&words.replace(['*', '`', '['], ""), values)
    })
}

#[derive(PartialEq, Properties)]
pub struct TermProps {
    pub tip: &'static str,
    pub children: Html,
}

/// Words that explain themselves on hover, focus or tap.
#[component]
pub fn Term(props: &TermProps) -> Html {
    let (lab, node, tip) = (use_lab(), use_node_ref(), props.tip);
    let explain = {
        let (act, node) = (lab.act.clone(), node.clone());
        move || act.emit(Action::Explain(node.get().map(|node| (node.unchecked_into(), tip))))
    };
    let (hover, focus) = (explain.clone(), explain);
    html! {
        <span class="term" ref={node} tabindex="0" aria-description={tip}
            onmouseenter={move |_| hover()} onfocus={move |_| focus()}
            onmouseleave={lab.on(Action::Explain(None))} onblur={lab.on(Action::Explain(None))}>
            { props.children.clone() }
        </span>
    }
}
