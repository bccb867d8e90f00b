//! The terminal's screen and its line of input, and hosting it on the playground.

use std::cell::RefCell;

use web_sys::{Element, HtmlTextAreaElement};
use yew::prelude::*;

use crate::tools::terminal::{Row, Step, Terminal, complete};
use crate::ui::text::{code_spans, message, plain, plain_line, rich, t};
use crate::ui::{Action, Lab, use_lab};

/// Enough for a producer, a consumer and the commands that look at them.
const SESSIONS: usize = 3;
/// This close to the end, the screen follows new output.
const FOLLOW_PIXELS: i32 = 30;

#[derive(Default)]
struct Session {
    terminal: Terminal,
    /// What is being typed, and how far back in the history it was fetched from.
    line: String,
    recalled: usize,
    choices: Vec<String>,
    /// Something was typed that needs the run to go on, even if it is paused.
    is_eager: bool,
}

#[derive(Default)]
struct Desk {
    sessions: [Session; SESSIONS],
    shown: usize,
    /// The world that the screens are about.
    epoch: u32,
    is_scrolled_up: bool,
}

// It outlives the pane, which goes whenever another tab is opened.
thread_local!(static DESK: RefCell<Desk> = RefCell::default());

fn with_session<T>(act: impl FnOnce(&mut Session) -> T) -> T {
    DESK.with_borrow_mut(|desk| act(&mut desk.sessions[desk.shown]))
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub look: u32,
}

impl Session {
    /// Says whether the screen may have changed.
    fn work(&mut self, lab: &Lab) -> bool {
        let (playground, mut has_acted) = (&lab.playground, false);
        loop {
            let state = playground.state();
            let (step, is_paused) = (self.terminal.work(&state.world, &state.store), !state.clock.playing);
            drop(state);
            match step {
                Ok(Step::Dispatch(events)) => {
                    let outcome = lab.try_dispatch(&events);
                    self.terminal.dispatched(&playground.state().world, outcome);
                    has_acted = true;
                    continue;
                }
                Ok(Step::Wait(Some(time))) if self.is_eager && is_paused => playground.go_on_to(time),
                Ok(Step::Wait(Some(_))) => {}
                Ok(Step::Wait(None)) if std::mem::take(&mut self.is_eager) => playground.play(),
                Ok(Step::Wait(None) | Step::Idle) => has_acted |= std::mem::take(&mut self.is_eager),
                Err(missing) => playground.read(missing),
            }
            return has_acted;
        }
    }

    /// Says whether it was a key of the terminal's.
    fn press(&mut self, event: &KeyboardEvent, input: &HtmlTextAreaElement, lab: &Lab) -> bool {
        let (key, history) = (event.key(), &self.terminal.history);
        let has_selection = input.selection_start().ok() != input.selection_end().ok();
        self.choices.clear();
        match (&*key, event.ctrl_key(), event.shift_key() || event.is_composing()) {
            ("Enter", _, false) => match self.terminal.enter(&self.line) {
                Ok(()) => (self.line, self.recalled, self.is_eager) = (String::new(), 0, true),
                Err(why) => lab.act.emit(Action::Complain(Some(plain_line(&why)))),
            },
            ("c", true, false) if !has_selection => self.interrupt(),
            ("d", true, false) => self.end_input(),
            ("ArrowUp" | "ArrowDown", false, false)
                if !self.line.contains('\n') && (self.recalled > 0 || key == "ArrowUp") =>
            {
                self.recalled = if key == "ArrowUp" { history.len().min(self.recalled + 1) } else { self.recalled - 1 };
                self.line = history.get(history.len() - self.recalled).cloned().unwrap_or_default();
            }
            // With nothing to complete, Tab moves on as it does anywhere.
            ("Tab", false, false)
                if self.terminal.prompt(&lab.playground.state().world) == Some("$ ") && !self.line.is_empty() =>
            {
                (self.line, self.choices) = complete(&self.line, &lab.playground.state().world);
            }
            _ => return false,
        }
        true
    }

    fn interrupt(&mut self) {
        self.terminal.interrupt();
        (self.line, self.recalled, self.is_eager) = (String::new(), 0, true);
    }

    fn end_input(&mut self) {
        self.terminal.end_input();
        self.is_eager = true;
    }
}

#[component]
pub fn TerminalPane(_: &Props) -> Html {
    let (lab, update, screen, input) = (use_lab(), use_force_update(), use_node_ref(), use_node_ref());
    use_effect({
        let (lab, update, screen) = (lab.clone(), update.clone(), screen.clone());
        move || {
            let (has_acted, follows) = DESK.with_borrow_mut(|desk| {
                (
                    desk.sessions.iter_mut().filter_map(|it| it.work(&lab).then_some(())).count() > 0,
                    !desk.is_scrolled_up,
                )
            });
            screen
                .cast::<Element>()
                .filter(|_| follows)
                .inspect(|screen| screen.set_scroll_top(screen.scroll_height()));
            if has_acted {
                update.force_update();
            }
        }
    });
    let acts = |act: fn(&mut Desk, usize), index| {
        let (update, input) = (update.clone(), input.clone());
        move |_| {
            DESK.with_borrow_mut(|desk| act(desk, index));
            input.cast::<HtmlTextAreaElement>().inspect(|input| _ = input.focus());
            update.force_update();
        }
    };
    let onkeydown = {
        let (lab, update) = (lab.clone(), update.clone());
        move |event: KeyboardEvent| {
            if with_session(|session| session.press(&event, &event.target_unchecked_into(), &lab)) {
                event.prevent_default();
                DESK.with_borrow_mut(|desk| desk.is_scrolled_up = false);
                update.force_update();
            }
        }
    };
    let oninput = {
        let update = update.clone();
        move |event: InputEvent| {
            with_session(|session| session.line = event.target_unchecked_into::<HtmlTextAreaElement>().value());
            update.force_update();
        }
    };
    let onscroll = |event: Event| {
        let screen: Element = event.target_unchecked_into();
        let below = screen.scroll_height() - screen.scroll_top() - screen.client_height();
        DESK.with_borrow_mut(|desk| desk.is_scrolled_up = below > FOLLOW_PIXELS);
    };

    let state = lab.playground.state();
    DESK.with_borrow_mut(|desk| {
        if std::mem::replace(&mut desk.epoch, state.epoch) != state.epoch {
            desk.sessions.iter_mut().for_each(|session| session.terminal.reset());
        }
        let (shown, world) = (desk.shown, &state.world);
        let Session { terminal, line, choices, .. } = &desk.sessions[shown];
        let (rows, prompt) = (terminal.screen(world), terminal.prompt(world));
        html! {
            <div class="terminal">
                <div class="buttons">
                    for (index, session) in desk.sessions.iter().enumerate() {
                        <button aria-pressed={(index == shown).to_string()} onclick={acts(|desk, index| desk.shown = index, index)}>
                            { plain(if session.terminal.is_running(world) { "terminal.busy" } else { "terminal.session" }, &[("number", &(index + 1))]) }
                        </button>
                    }
                    <button class="keys" onclick={acts(|desk, index| desk.sessions[index].interrupt(), shown)}>{ "Ctrl-C" }</button>
                    <button onclick={acts(|desk, index| desk.sessions[index].end_input(), shown)}>{ "Ctrl-D" }</button>
                </div>
                // A consumer's output would flood a screen reader.
                <div class="screen" ref={&screen} role="log" aria-live={if prompt.is_some() { "polite" } else { "off" }}
                    aria-label={t("terminal.screen")} tabindex="0" {onscroll}>
                    if rows.is_empty() {
                        <p class="note">{ rich("terminal.welcome", &[]) }</p>
                    }
                    { for rows.chunk_by(|one, next| matches!((one, next), (Row::Output(_), Row::Output(_)))).map(block) }
                    if !choices.is_empty() {
                        <p class="note">{ choices.join("  ") }</p>
                    }
                </div>
                <div class="line">
                    <span aria-hidden="true">{ prompt }</span>
                    <textarea ref={&input} value={line.clone()} rows={line.split('\n').count().min(4).to_string()} {onkeydown} {oninput}
                        aria-label={t("terminal.input")} placeholder={prompt.is_none().then(|| t("terminal.running"))}
                        autocomplete="off" autocapitalize="off" spellcheck="false" enterkeyhint="send" />
                </div>
            </div>
        }
    })
}

fn block(rows: &[Row]) -> Html {
    let output = |row: &Row| if let Row::Output(text) = row { format!("{text}\n") } else { String::new() };
    match &rows[0] {
        Row::Typed(prompt, text) => html!(<pre class="typed">{ prompt }{ text }</pre>),
        Row::Output(_) => html!(<pre>{ rows.iter().map(output).collect::<String>() }</pre>),
        Row::Note(note) => html!(<p class="note">{ code_spans(&plain_line(note)) }</p>),
        Row::Refusal(why) => html!(<p class="refusal">{ message(why) }</p>),
    }
}
