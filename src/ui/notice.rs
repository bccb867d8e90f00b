//! The banner that says why the tab is not saving, or why the run has stopped, and offers a way on.

use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::text::{plain_message, rich, t};
use super::widgets::download;
use super::{Lab, use_lab, workspaces};
use crate::view::{PRESETS, clock};
use crate::web::{Halt, State, Unsaved};

#[derive(Clone, Copy, PartialEq)]
enum Remedy {
    Reload,
    Retry,
    GoOnUnsaved,
    Recover,
    StartOver,
    Download,
    Export,
    Keep,
    Leave,
}

#[derive(Clone, PartialEq)]
pub struct Trouble {
    key: &'static str,
    detail: String,
    saved: Option<String>,
    remedies: Vec<Remedy>,
}

impl Trouble {
    pub fn of(state: &State) -> Option<Self> {
        use Remedy::*;
        let moment = clock(state.position().0, 1);
        let (key, detail, mut remedies) = match (&state.halt, &state.unsaved) {
            (_, Some(Unsaved::Damaged { why, scenario })) => (
                "notice.damaged",
                why.as_str(),
                [Export, StartOver].into_iter().chain(scenario.as_ref().map(|_| Download)).collect(),
            ),
            (Some(Halt::StorageFull), _) => ("notice.full", "", vec![Retry, GoOnUnsaved, StartOver, Download]),
            (Some(Halt::StorageFailed(why)), _) => {
                ("notice.failed", why.as_str(), vec![Retry, GoOnUnsaved, Reload, Download])
            }
            (Some(Halt::Torn(file)), _) => ("notice.torn", file.as_str(), vec![Export, Recover, StartOver, Download]),
            (Some(Halt::OutOfMemory), _) => ("notice.memory", "", vec![StartOver, Download]),
            (None, Some(Unsaved::OtherTab)) => ("notice.other-tab", "", vec![Reload, Keep]),
            (None, Some(Unsaved::Shared { .. })) if state.is_replaying() => ("notice.replaying", &*moment, vec![Leave]),
            (None, Some(Unsaved::Shared { differs: false })) => ("notice.shared", "", vec![Keep, Leave]),
            (None, Some(Unsaved::Shared { differs: true })) => ("notice.shared-differs", "", vec![Keep, Leave]),
            (None, Some(Unsaved::Unavailable(why))) => ("notice.unavailable", why.as_str(), vec![Reload, Download]),
            (None, Some(Unsaved::Newer)) => ("notice.newer", "", vec![Reload, StartOver]),
            (None, Some(Unsaved::ByChoice)) => ("notice.by-choice", "", vec![Reload, StartOver, Download]),
            (None, None | Some(Unsaved::Scratch)) => return None,
        };
        remedies.retain(|remedy| *remedy != StartOver || state.has_disk() || state.halt.is_some());
        let writing_failed = matches!(state.halt, Some(Halt::StorageFull | Halt::StorageFailed(_)));
        let saved = state.saves.up_to.filter(|_| writing_failed).map(|time| clock(time, 1));
        Some(Self { key, detail: plain_message(detail), saved, remedies })
    }
}

impl Remedy {
    fn key(self) -> &'static str {
        match self {
            Self::Reload => "remedy.reload",
            Self::Retry => "remedy.retry",
            Self::GoOnUnsaved => "remedy.go-on",
            Self::Recover => "remedy.recover",
            Self::StartOver => "remedy.start-over",
            Self::Download => "remedy.download",
            Self::Export => "remedy.export",
            Self::Keep => "remedy.keep",
            Self::Leave => "remedy.leave",
        }
    }

    fn apply(self, lab: &Lab) {
        let playground = &lab.playground;
        match self {
            Self::Export => workspaces::export(lab.clone()),
            Self::Keep => workspaces::keep(lab.clone()),
            Self::Leave => {
                let playground = playground.clone();
                playground.host().route_shown("", false);
                spawn_local(async move { playground.open_last().await });
            }
            Self::Reload => _ = gloo::utils::window().location().reload(),
            Self::Retry => playground.retry(),
            Self::GoOnUnsaved => playground.go_on_unsaved(),
            Self::Recover => playground.recover(),
            Self::StartOver => {
                if gloo::utils::window().confirm_with_message(t("remedy.start-over.confirm")).unwrap_or(false) {
                    playground.start_over(PRESETS[0].scenario());
                    playground.play();
                }
            }
            Self::Download => {
                let state = playground.state();
                match &state.unsaved {
                    Some(Unsaved::Damaged { scenario: Some(stored), .. }) => download("scenario.toml", stored),
                    _ => download("scenario.toml", state.world.scenario().text()),
                }
            }
        }
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub trouble: Trouble,
}

#[component]
pub fn Notice(Props { trouble }: &Props) -> Html {
    let lab = use_lab();
    let applies = |remedy: Remedy| {
        let lab = lab.clone();
        move |_| remedy.apply(&lab)
    };
    html! {
        <div class={classes!("notice", matches!(trouble.key, "notice.shared" | "notice.replaying").then_some("calm"))} role="alert">
            <p>
                { rich(trouble.key, &[("detail", &trouble.detail)]) }
                if let Some(time) = &trouble.saved {
                    { " " }{ rich("notice.saved-up-to", &[("time", time)]) }
                }
            </p>
            for remedy in trouble.remedies.iter().copied() {
                <button onclick={applies(remedy)}>{ t(remedy.key()) }</button>
            }
        </div>
    }
}
