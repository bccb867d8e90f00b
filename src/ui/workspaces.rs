//! The dialog that lists this browser's workspaces, and all that can be done with one.

use wasm_bindgen_futures::{JsFuture, future_to_promise, spawn_local};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::dialogs::{Modal, close};
use super::text::{code_spans, plain, refusal, t};
use super::widgets::{offer, value_of};
use super::{Action, Lab, use_lab};
use crate::share::Refusal;
use crate::share::archive::{file_name, tidy_name, unused_name};
use crate::view::{bytes, clock};
use crate::web::Playground;
use crate::web::library::{self, Entry, Summary};

#[derive(Clone)]
enum Command {
    List,
    Create,
    Keep,
    Import(web_sys::File),
    Open(Entry),
    Rename(Entry, String),
    Duplicate(Entry),
    Export(Entry),
    Delete(Entry),
}

fn name_of(entry: &Entry) -> String {
    entry.name.clone().unwrap_or_else(|| t("workspaces.first").into())
}

fn title(title: Option<&str>) -> &str {
    title.map_or(t("preset.untitled"), super::header::title)
}

/// A double click would otherwise act twice, or confirm what its first half asked.
fn once(act: impl Fn() + 'static) -> Callback<MouseEvent> {
    Callback::from(move |event: MouseEvent| {
        if event.detail() <= 1 {
            act();
        }
    })
}

/// Makes a workspace of a run that has none, such as a link's.
pub fn keep(Lab { playground, act, .. }: Lab) {
    spawn_local(async move {
        match async { carry_out(Command::Keep, &playground, &library::list().await?).await }.await {
            Ok(_) => playground.host().route_shown("", true),
            Err(why) => act.emit(Action::Complain(Some(refusal(why)))),
        }
    });
}

/// Exports the open workspace as it is stored.
pub fn export(Lab { playground, act, .. }: Lab) {
    spawn_local(async move {
        let exported = async {
            let (entries, open) = (library::list().await?, playground.state().database.clone());
            let entry = entries.into_iter().find(|entry| open.as_ref() == Some(&entry.database));
            carry_out(Command::Export(entry.ok_or("workspaces.empty")?), &playground, &[]).await
        };
        act.emit(Action::Complain(exported.await.err().map(refusal)));
    });
}

/// Says whether another workspace is now open in front of the visitor.
async fn carry_out(command: Command, playground: &Playground, entries: &[Entry]) -> Result<bool, Refusal> {
    let taken: Vec<_> = entries.iter().map(name_of).collect();
    let unused =
        |wanted: &str| unused_name(if wanted.trim().is_empty() { t("workspaces.first") } else { wanted }, &taken);
    let opens = matches!(command, Command::Create | Command::Keep | Command::Open(_));
    match command {
        Command::List => _ = playground.flush().await,
        Command::Create => playground.create(&unused(t("workspaces.new"))).await?,
        Command::Keep => {
            let name = unused(title(playground.state().world.scenario().title.as_deref()));
            playground.keep(&name).await?;
        }
        Command::Import(file) => library::import(&file, unused).await?,
        Command::Open(entry) => playground.switch_to(&entry.database).await?,
        Command::Rename(entry, name) => library::rename(&entry.database, &name).await?,
        Command::Duplicate(entry) => playground.duplicate(&entry, &unused(&name_of(&entry))).await?,
        Command::Export(entry) => {
            let name = name_of(&entry);
            offer(&file_name(&name), playground.export(&entry, &name).await?.into());
        }
        Command::Delete(Entry { database, .. }) => {
            let instead = entries.iter().map(|other| &*other.database).find(|other| *other != database);
            playground.delete(&database, instead).await?;
            playground.flush().await;
        }
    }
    Ok(opens)
}

#[component]
pub fn Workspaces() -> Html {
    let (lab, picker) = (use_lab(), use_node_ref());
    let (entries, refused) = (use_state(Vec::<Entry>::new), use_state(|| None::<String>));
    // One command at a time, in the order given: leaving a name's field and clicking a button make two at once.
    let last = use_mut_ref(|| None::<js_sys::Promise>);
    let run = {
        let (lab, entries, refused) = (lab.clone(), entries.setter(), refused.setter());
        Callback::from(move |command| {
            let (lab, entries, refused, before) = (lab.clone(), entries.clone(), refused.clone(), last.take());
            last.replace(Some(future_to_promise(async move {
                if let Some(before) = before {
                    _ = JsFuture::from(before).await;
                }
                let outcome = async { carry_out(command, &lab.playground, &library::list().await?).await }.await;
                if outcome == Ok(true) {
                    lab.playground.host().route_shown("", false);
                    lab.act.emit(Action::Open(None));
                }
                refused.set(outcome.err().map(refusal));
                entries.set(library::list().await.unwrap_or_default());
                Ok(wasm_bindgen::JsValue::NULL)
            })));
        })
    };
    use_effect_with((), {
        let run = run.clone();
        move |()| run.emit(Command::List)
    });
    let (open, unsaved, can_be_kept) = {
        let state = lab.playground.state();
        let unsaved = state.unsaved.is_some() || state.halt.is_some();
        (state.database.clone().filter(|_| state.has_disk()), unsaved, state.can_be_kept())
    };
    let onchange = {
        let run = run.clone();
        move |event: Event| {
            let input: HtmlInputElement = event.target_unchecked_into();
            input
                .files()
                .and_then(|files| files.get(0))
                .map(Command::Import)
                .into_iter()
                .for_each(|import| run.emit(import));
            // Or picking the same file again would be no change.
            input.set_value("");
        }
    };
    let input = picker.clone();
    let does = |command: Command| {
        let run = run.clone();
        once(move || run.emit(command.clone()))
    };
    html! {
        <Modal title={t("workspaces.title")} class="library">
            <p tabindex="-1" autofocus=true>{ t(if unsaved { "workspaces.unsaved" } else { "workspaces.about" }) }</p>
            <ul>
                for entry in entries.iter() {
                    <Row key={&*entry.database} entry={entry.clone()} is_open={open.as_ref() == Some(&entry.database)} run={run.clone()} />
                }
            </ul>
            if let Some(why) = &*refused {
                <p class="refusal" role="alert">{ code_spans(why) }</p>
            }
            <p class="buttons">
                if can_be_kept {
                    <button class="primary" onclick={does(Command::Keep)}>{ t("remedy.keep") }</button>
                }
                <button onclick={does(Command::Create)}>{ t("workspaces.new") }</button>
                <button onclick={move |_| _ = input.cast::<HtmlInputElement>().inspect(|input| input.click())}>{ t("workspaces.import") }</button>
                <button onclick={|event: MouseEvent| close(&event)}>{ t("close") }</button>
            </p>
            <input ref={picker} type="file" hidden=true {onchange} />
        </Modal>
    }
}

#[derive(PartialEq, Properties)]
struct RowProps {
    entry: Entry,
    is_open: bool,
    run: Callback<Command>,
}

#[component]
fn Row(RowProps { entry, is_open, run }: &RowProps) -> Html {
    let (name, node, deleting) = (name_of(entry), use_node_ref(), use_state(|| false));
    use_effect_with((node.clone(), name.clone()), |(node, name)| {
        node.cast::<HtmlInputElement>().inspect(|input| input.set_value(name));
    });
    let does = |command: fn(Entry) -> Command| {
        let (entry, run, deleting) = (entry.clone(), run.clone(), deleting.setter());
        once(move || {
            deleting.set(false);
            run.emit(command(entry.clone()));
        })
    };
    let asks = |on| {
        let deleting = deleting.setter();
        once(move || deleting.set(on))
    };
    let onchange = {
        let (entry, old) = (entry.clone(), name.clone());
        run.reform(move |event: Event| {
            let new = Some(tidy_name(&value_of(&event))).filter(|new| !new.is_empty()).unwrap_or_else(|| old.clone());
            event.target_unchecked_into::<HtmlInputElement>().set_value(&new);
            Command::Rename(entry.clone(), new)
        })
    };
    let summary =
        |it: &Summary| format!("{} · {} · {}", title(it.title.as_deref()), clock(it.time_ms, 0), bytes(it.bytes));
    html! {
        <li aria-current={is_open.then_some("true")} aria-label={name.clone()}>
            <input ref={node} aria-label={t("workspaces.name")} title={t("workspaces.rename")} maxlength="80" {onchange} />
            <small>{ entry.summary.as_ref().map(summary) }</small>
            <p class="buttons">
                if *deleting {
                    <span role="alert">{ plain("workspaces.sure", &[("name", &name)]) }</span>
                    <button class="danger" onclick={does(Command::Delete)}>{ t("workspaces.delete") }</button>
                    <button onclick={asks(false)}>{ t("cancel") }</button>
                } else {
                    if *is_open {
                        <b>{ t("workspaces.is-open") }</b>
                    } else {
                        <button class="primary" onclick={does(Command::Open)}>{ t("workspaces.open") }</button>
                    }
                    <button onclick={does(Command::Duplicate)}>{ t("workspaces.duplicate") }</button>
                    <button onclick={does(Command::Export)}>{ t("workspaces.export") }</button>
                    <button onclick={asks(true)}>{ t("workspaces.delete") }</button>
                }
            </p>
        </li>
    }
}
