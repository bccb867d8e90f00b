//! Fetches the code of the diagnosis and the terminal when one of them is first shown.

use std::cell::Cell;

use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::text::{plain, t};
use super::tools::{DiagnosePage, TerminalPane};
use super::use_lab;

thread_local!(static IS_LOADED: Cell<bool> = const { Cell::new(false) });

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    /// It keeps what was typed while another page is shown.
    Diagnose { shown: bool },
    /// With something that changes whenever the run may have.
    Terminal { look: u32 },
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub tool: Tool,
}

#[component]
pub fn OnDemand(Props { tool }: &Props) -> Html {
    let (lab, failure) = (use_lab(), use_state(|| None::<String>));
    let update = use_force_update();
    let is_wanted = *tool != Tool::Diagnose { shown: false };
    use_effect_with((is_wanted, failure.is_none()), {
        let (host, failure) = (lab.playground.host().clone(), failure.clone());
        move |(is_wanted, may_try)| {
            if *is_wanted && *may_try && !IS_LOADED.get() {
                spawn_local(async move {
                    let loaded = host.load_part("tools").await;
                    IS_LOADED.set(loaded.is_ok());
                    failure.set(loaded.err());
                    update.force_update();
                });
            }
        }
    });
    match (*tool, &*failure) {
        (Tool::Diagnose { shown }, _) if IS_LOADED.get() => html!(<DiagnosePage {shown} {lab} />),
        (Tool::Terminal { look }, _) if IS_LOADED.get() => html!(<TerminalPane {look} />),
        _ if !is_wanted => Html::default(),
        (_, None) => html!(<p class="hint awaited" role="status">{ t("tools.loading") }</p>),
        (_, Some(why)) => html! {
            <div class="notice awaited" role="alert">
                <p>{ plain("tools.failed", &[("detail", why)]) }</p>
                <button onclick={let failure = failure.clone(); move |_| failure.set(None)}>{ t("tools.retry") }</button>
            </div>
        },
    }
}
