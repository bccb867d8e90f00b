//! The narration, and the delivery counts.

use yew::prelude::*;

use super::aloud::Aloud;
use super::text::{rich, rich_line, t};
use super::{Action, use_lab};
use crate::observe::{Audience, Audit, Line, Tone};
use crate::view::{Narration, PaneKind, clock};

pub fn tone_class(tone: Tone) -> &'static str {
    match tone {
        Tone::Routine => "routine",
        Tone::Change => "change",
        Tone::Risk => "risk",
        Tone::Trouble => "trouble",
    }
}

#[derive(PartialEq, Properties)]
pub struct StoryProps {
    pub narration: Narration,
    pub most: usize,
}

#[component]
pub fn StoryList(StoryProps { narration, most }: &StoryProps) -> Html {
    // The present line's time would change on every frame, and is not shown.
    let now = narration.now.iter().map(|line| {
        let mut line = line.clone();
        (line.at, line.last_at) = (0, 0);
        html!(<Entry key="now" {line} now=true />)
    });
    let mut keys = std::collections::BTreeSet::new();
    let story = narration.story.iter().filter_map(|line| {
        let key = format!("{} {} {} {:?}", line.at, line.key, line.who, line.values);
        keys.insert(key.clone()).then(|| html!(<Entry {key} line={line.clone()} now=false />))
    });
    html! {
        <>
            <ol class="story" data-testid="story" tabindex="0">{ for now.chain(story).take(*most) }</ol>
            <Aloud narration={narration.clone()} />
        </>
    }
}

#[derive(PartialEq, Properties)]
struct EntryProps {
    line: Line,
    now: bool,
}

#[component]
fn Entry(EntryProps { line, now }: &EntryProps) -> Html {
    html! {
        <li class={tone_class(line.tone)}>
            <time>{ if *now { t("story.now").into() } else { clock(line.at, 1) } }</time>
            <p>{ rich_line(line) }</p>
        </li>
    }
}

#[derive(PartialEq, Properties)]
pub struct DeliveryProps {
    pub audit: Audit,
    pub audience: Option<Audience>,
}

#[component]
pub fn Delivery(DeliveryProps { audit, audience }: &DeliveryProps) -> Html {
    let explain = use_lab().on(Action::Show(PaneKind::Causes));
    let count = |key, count: i64, tone| html!(<div data-testid={key}><dd class={(count > 0).then_some(tone)}>{ count }</dd><dt>{ rich(key, &[]) }</dt></div>);
    html! {
        <section class="panel delivery">
            <h2>
                { t("delivery.title") }
                if let Some(Audience::Group(name) | Audience::Loner(name)) = audience {
                    <span class="name">{ &**name }</span>
                }
            </h2>
            if audit.duplicated + audit.skipped > 0 {
                <button class="chip" onclick={explain}>{ t("delivery.why") }</button>
            }
            <dl>
                { count("delivery.processed", audit.processed, "routine") }
                { count("delivery.pending", audit.pending, "routine") }
                { count("delivery.duplicated", audit.duplicated, "risk") }
                { count("delivery.skipped", audit.skipped, "trouble") }
            </dl>
        </section>
    }
}
