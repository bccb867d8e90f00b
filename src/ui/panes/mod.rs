//! The tabs beneath the time controls, and the view that is open in place of the timeline.

mod causes;
mod code;
mod disk;
mod records;
mod sequence;
mod trend;

use std::rc::Rc;

pub use causes::{incident, moment, reason};
use yew::prelude::*;

use super::on_demand::{OnDemand, Tool};
use super::text::t;
use super::{Action, use_lab};
use crate::view::{Pane, PaneKind};

const TABS: [(PaneKind, &str); 8] = [
    (PaneKind::Ownership, "pane.ownership"),
    (PaneKind::Causes, "pane.causes"),
    (PaneKind::Trend, "pane.trend"),
    (PaneKind::Sequence, "pane.sequence"),
    (PaneKind::Records, "pane.records"),
    (PaneKind::Disk, "disk.tab"),
    (PaneKind::Code, "pane.code"),
    (PaneKind::Terminal, "terminal.tab"),
];

#[derive(PartialEq, Properties)]
pub struct Props {
    pub kind: PaneKind,
    pub pane: Option<Rc<Pane>>,
    pub node: NodeRef,
    /// Where there is a terminal: something that changes whenever the run may have, while that is open.
    #[prop_or_default]
    pub terminal: Option<u32>,
}

#[component]
pub fn Panes(Props { kind, pane, node, terminal }: &Props) -> Html {
    let lab = use_lab();
    let content = pane.as_deref().map(|pane| match pane {
        Pane::Causes(causes) => causes::view(&lab, causes),
        Pane::Trend(trend) => trend::view(&lab, trend),
        Pane::Sequence(sequence) => sequence::view(&lab, sequence),
        Pane::Records(page) => records::view(&lab, page),
        Pane::Disk(view) => disk::view(&lab, view),
        Pane::Code(code) => code::view(&lab, code),
        Pane::Nobody => html!(<p class="hint">{ t("pane.nobody") }</p>),
    });
    let look = terminal.filter(|_| *kind == PaneKind::Terminal);
    let content = content.or(look.map(|look| html!(<OnDemand tool={Tool::Terminal { look }} />)));
    html! {
        <div class="panes" ref={node}>
            <div class="tabs" role="group" aria-label={t("pane.tabs")}>
                for (tab, key) in TABS.into_iter().filter(|(tab, _)| *tab != PaneKind::Terminal || terminal.is_some()) {
                    <button aria-pressed={(tab == *kind).to_string()} onclick={lab.on(Action::Show(tab))}>{ t(key) }</button>
                }
            </div>
            if let Some(content) = content {
                <div class="pane" data-testid="pane">{ content }</div>
            }
        </div>
    }
}
