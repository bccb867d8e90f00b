//! A record's life, and why it was duplicated or skipped.

use yew::prelude::*;

use crate::ui::Lab;
use crate::ui::panes::{moment, reason};
use crate::ui::story::tone_class;
use crate::ui::text::{plain, rich_line, t};
use crate::view::Life;

pub fn view(lab: &Lab, life: &Life) -> Html {
    html! {
        <div class="life" data-testid="life">
            if let Some(why) = &life.reason {
                { reason(lab, why) }
            }
            <ol>
                for step in &life.steps {
                    <li class={tone_class(step.tone)}>{ moment(lab, step.at, 3) }<p>{ rich_line(step) }</p></li>
                }
            </ol>
            if life.more > 0 {
                <p class="hint">{ plain("life.more", &[("count", &life.more)]) }</p>
            }
            if let Some(at) = life.rewind_to {
                <p class="hint">{ t("life.forgotten") }</p>
                <button onclick={lab.run(move |playground| playground.seek(at))}>{ t("life.rewind") }</button>
            }
        </div>
    }
}
