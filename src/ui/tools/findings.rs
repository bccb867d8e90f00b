//! What the trials found, their figures, and the settings to take home.

use yew::html::Scope;
use yew::prelude::*;

use super::diagnose::{DiagnosePage, Msg};
use super::{named, paste};
use crate::tools::diagnose::{Change, Finding, Harm, Verdict};
use crate::tools::export::export;
use crate::tools::import::Import;
use crate::tools::{Client, Setup};
use crate::ui::language::translation;
use crate::ui::text::{plain, plain_line, rich, rich_line, setting_spans, t};
use crate::ui::widgets::offer;
use crate::ui::{Action, Lab};
use crate::view::clock;

/// How far past a finding's moment its run is played, so that the timeline shows what follows.
const AFTERMATH_MS: i64 = 60_000;

pub fn view(page: &DiagnosePage, lab: &Lab, link: &Scope<DiagnosePage>) -> Html {
    let import = page.import.as_ref().and_then(|import| import.as_ref().ok());
    let verdict = page.diagnosis.as_ref().and_then(|diagnosis| diagnosis.verdict());
    let setup = page.case().ok().map(|case| case.setup).filter(|_| import.is_some() || !page.changes.is_empty());
    html! {
        <>
            if let Some(verdict) = verdict {
                { import.map(misleading) }
                { findings(page, verdict, lab, link) }
                { table(verdict) }
            }
            if let Some(import) = import {
                { paste::review(import, page.answers, link) }
            } else if page.diagnosis.is_none() {
                <section class="panel blank"><p>{ rich("diagnose.intro", &[]) }</p><p>{ t("diagnose.defaults") }</p></section>
            }
            { setup.map(|setup| exported(page, &setup, lab, link)) }
        </>
    }
}

/// Often the very bug, so it goes above the findings.
fn misleading(import: &Import) -> Html {
    let entries: Vec<_> = import.entries.iter().filter(|entry| entry.is_misleading()).map(paste::entry).collect();
    html! {
        if !entries.is_empty() {
            <section class="panel review misleading" aria-label={t("review.misleading")}>
                <h2>{ t("review.misleading") }</h2>
                <ul>{ for entries }</ul>
            </section>
        }
    }
}

fn changes(changes: &[Change]) -> Html {
    changes.iter().map(|change| html!(<><code>{ change.to_string() }</code>{ " " }</>)).collect()
}

fn findings(page: &DiagnosePage, verdict: &Verdict, lab: &Lab, link: &Scope<DiagnosePage>) -> Html {
    let found = verdict.findings(page.symptom);
    let heading = |fits| match page.symptom {
        Some(symptom) if fits => plain("findings.fitting", &[("symptom", &named("symptom", symptom.name()))]),
        Some(_) => t("findings.others").into(),
        None => t("findings.title").into(),
    };
    html! {
        <section class="panel findings" aria-label={t("findings.title")}>
            <p class="outcome" role="status">
                { plain(if found.is_empty() { "findings.none" } else { "findings.count" }, &[("count", &found.len())]) }
                if page.symptom.is_some() && found.iter().all(|(_, fits)| !fits) {
                    { " " }{ t("findings.no-fit") }
                }
            </p>
            if !page.changes.is_empty() {
                <p class="buttons">
                    <span>{ t("findings.changed") }{ " " }{ changes(&page.changes) }</span>
                    <button onclick={link.callback(|_| Msg::Revert)}>{ t("findings.revert") }</button>
                </p>
            }
            for group in found.chunk_by(|one, next| one.1 == next.1) {
                <h2>{ heading(group[0].1) }</h2>
                <ol>{ for group.iter().map(|(one, _)| finding(one, lab, link)) }</ol>
            }
        </section>
    }
}

fn finding(finding: &Finding, lab: &Lab, link: &Scope<DiagnosePage>) -> Html {
    let (opened, lab) = (finding.clone(), lab.clone());
    let open = move |_| {
        let scenario = opened.scenario();
        let until = scenario.duration().min(opened.at + AFTERMATH_MS);
        lab.act.emit(Action::Examine);
        lab.playground.load_at(scenario, opened.at, until);
    };
    let tone = match finding.harm {
        Harm::Threshold => "",
        harm if harm <= Harm::Behind => "trouble",
        _ => "risk",
    };
    html! {
        <li class={tone}>
            <small>{ named("trial", finding.trial().name()) }</small>
            <p>{ rich_line(&finding.headline) }</p>
            if let Some(cause) = &finding.cause {
                <p class="hint">{ setting_spans(&translation().causes.text(cause)) }</p>
            }
            <button class="moment" onclick={open}>{ plain("findings.open", &[("time", &clock(finding.at, 0))]) }</button>
            for suggestion in &finding.suggestions {
                <p class="suggestion">
                    <span>{ changes(&suggestion.changes) }{ plain_line(&suggestion.effect) }</span>
                    <button onclick={let all = suggestion.changes.clone(); link.callback(move |_| Msg::Apply(all.clone()))}>
                        { t("findings.apply") }
                    </button>
                </p>
            }
        </li>
    }
}

fn table(verdict: &Verdict) -> Html {
    html! {
        <section class="panel trials" aria-label={t("trials.title")}>
            <h2>{ t("trials.title") }</h2>
            <table>
                <thead><tr>
                    for column in ["trial", "duplicated", "skipped", "lost", "stopped"] {
                        <th scope="col">{ named("trials", column) }</th>
                    }
                </tr></thead>
                <tbody>
                    for figures in &verdict.trials {
                        <tr>
                            <th scope="row">{ named("trial", figures.trial.name()) }<small>{ named("about", figures.trial.name()) }</small></th>
                            for (cell, is_zero) in figures.cells() {
                                <td class={is_zero.then_some("zero")}>{ cell }</td>
                            }
                        </tr>
                    }
                </tbody>
            </table>
        </section>
    }
}

fn exported(page: &DiagnosePage, setup: &Setup, lab: &Lab, link: &Scope<DiagnosePage>) -> Html {
    let target = page.export.unwrap_or(setup.client);
    let text = export(setup, target);
    let tab = |client: Client| {
        let onclick = link.callback(move |_| Msg::Export(client));
        html!(<button aria-pressed={(client == target).to_string()} {onclick}>{ named("export", client.name()) }</button>)
    };
    let (copied, saved) = (text.clone(), text.clone());
    let (host, act) = (lab.playground.host().clone(), lab.act.clone());
    let copy = move |_| {
        let (copying, act) = (wasm_bindgen_futures::JsFuture::from(host.copy(&copied)), act.clone());
        wasm_bindgen_futures::spawn_local(async move {
            act.emit(Action::Complain(copying.await.err().map(|_| t("export.not-copied").into())));
        });
    };
    html! {
        <section class="panel export" aria-label={t("export.title")}>
            <h2>{ t("export.title") }</h2>
            <div class="buttons">{ for Client::ALL.map(tab) }</div>
            <pre tabindex="0">{ text }</pre>
            <p class="buttons">
                <button onclick={copy}>{ t("export.copy") }</button>
                <button onclick={move |_| offer(target.file_name(), gloo::file::Blob::new(&*saved))}>{ t("export.download") }</button>
                <small>{ t("export.about") }</small>
            </p>
        </section>
    }
}
