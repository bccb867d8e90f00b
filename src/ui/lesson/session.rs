//! A step of a lesson being taken: what the visitor has chosen, and keeping the run on show in step with its verdict.

use std::ops::RangeInclusive;
use std::rc::Rc;

use serde_json::json;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::{Route, guide, shelf, stretch};
use crate::config::wording::quote;
use crate::lesson::{Attempt, Kind, Lesson, Part, Progress};
use crate::protocol::Millis;
use crate::ui::bench::{Bench, Snapshot};
use crate::ui::canvas::Theme;
use crate::ui::text::plain;
use crate::ui::widgets::select_all;
use crate::ui::{Lab, scene};
use crate::web::{Host, Playground};

const NOWHERE: RangeInclusive<Millis> = RangeInclusive::new(1, 0);
/// A paused run goes on this long after a click, so that it takes effect before the next.
const ACTION_MS: Millis = 500;

#[derive(Clone, Debug)]
pub enum Move {
    Begin,
    Choose(usize),
    Turn(usize, String),
    Act(usize),
    /// A run that is held for a refusal starts again, if that has been dealt with.
    PlayOrPause,
    Hint,
    ShowMe,
    /// The step from its start, with the knobs as they are.
    Again,
    /// Forgets the progress.
    Forget,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// For a click on the button or on a choice, or for a refusal to be dealt with.
    Waiting,
    Running,
    /// It stays so while the visitor looks back over the run.
    Ended,
}

pub struct Session {
    pub bench: Bench,
    pub(super) id: String,
    pub(super) attempt: Attempt,
    pub(super) progress: Progress,
    pub(super) phase: Phase,
    pub(super) chosen: Option<usize>,
    pub(super) hints: usize,
    pub(super) shown: bool,
    /// Turning a knob has taken back what the visitor had done.
    pub(super) undone: bool,
    /// The knobs as typed, which may be refused.
    pub(super) typed: Vec<String>,
    pub(super) refusal: Option<String>,
    pub(super) heading: NodeRef,
    pub(super) outcome: NodeRef,
    /// Its heading is given the focus when it appears.
    pub takes_focus: bool,
    /// The phase that the screen has been scrolled for.
    revealed: Option<Phase>,
}

impl Session {
    /// `last` goes on if this is only its step in another language.
    pub fn open(host: &Host, route: &Route, lesson: &Rc<Lesson>, last: Option<Self>) -> Result<Self, String> {
        let progress = shelf::progress(host, &route.lesson);
        let ids = || lesson.steps.iter().map(|(step, _)| &step.id);
        let named = route.step.as_ref().and_then(|wanted| ids().position(|id| id == wanted));
        let index = named.or_else(|| ids().position(|id| !progress.has(id))).unwrap_or(0);
        let attempt = Attempt::new(lesson, index).map_err(shelf::explain)?;
        let retold = |last: &Self| !Rc::ptr_eq(&last.attempt.lesson, lesson) && lesson.translates(&last.attempt.lesson);
        if let Some(mut last) = last.filter(|last| last.route() == *route && retold(last)) {
            let knobs: Vec<_> = last.attempt.knobs.iter().map(|(value, _)| value.clone()).collect();
            last.attempt = attempt.turned(&knobs)?.acted(&last.attempt.verdict.scenario)?;
            return Ok(last);
        }
        let mut bench = Bench::new(Playground::scratch(host.clone()));
        bench.focus_on(&attempt.step().focus);
        bench.playground.set_speed(attempt.step().speed);
        let mut session = Self {
            bench,
            id: route.lesson.clone(),
            progress,
            phase: Phase::Waiting,
            chosen: None,
            hints: 0,
            shown: false,
            undone: false,
            typed: Vec::new(),
            refusal: None,
            heading: NodeRef::default(),
            outcome: NodeRef::default(),
            takes_focus: true,
            revealed: None,
            attempt: attempt.clone(),
        };
        session.start(attempt);
        session.bench.look(true, None);
        let gone = route.step.as_ref().filter(|_| named.is_none());
        session.bench.complaint =
            gone.map(|step| plain("lesson.no-step", &[("id", &quote(step))])).or(session.bench.complaint.take());
        Ok(session)
    }

    pub fn route(&self) -> Route {
        self.route_to(self.attempt.index)
    }

    pub(super) fn route_to(&self, index: usize) -> Route {
        Route { lesson: self.id.clone(), step: Some(self.attempt.lesson.steps[index].0.id.clone()) }
    }

    pub fn lesson(&self) -> Rc<Lesson> {
        self.attempt.lesson.clone()
    }

    pub fn is_locked(&self) -> bool {
        let focus = &self.attempt.step().focus;
        self.phase == Phase::Waiting
            || self.attempt.goal().is_none()
            || !(focus.shows(Part::Controls) || focus.shows(Part::Inspector))
    }

    pub(super) fn is_finished(&self) -> bool {
        self.phase == Phase::Ended && (self.attempt.goal().is_none() || self.attempt.verdict.is_met())
    }

    pub(super) fn span(&self) -> RangeInclusive<Millis> {
        self.attempt.start.world.now()..=self.attempt.verdict.at()
    }

    /// Its visitor may then still be reading when it ends.
    fn starts_by_itself(&self) -> bool {
        matches!(self.attempt.step().kind, Kind::Watch) && self.attempt.script().button.is_empty()
    }

    fn start(&mut self, attempt: Attempt) {
        self.bench.playground.take_up(&attempt.start);
        self.hold();
        self.typed = attempt.knobs.iter().map(|(value, _)| value.clone()).collect();
        (self.attempt, self.chosen, self.refusal) = (attempt, None, None);
        self.bench.frame(&self.span());
        match self.attempt.step().kind {
            _ if self.starts_by_itself() => self.make(Move::Begin),
            Kind::Goal(_) => self.release(),
            _ => {}
        }
    }

    fn hold(&mut self) {
        self.phase = Phase::Waiting;
        self.bench.playground.pause();
        self.bench.playground.confine(NOWHERE);
    }

    fn release(&mut self) {
        self.phase = Phase::Running;
        self.bench.playground.confine(self.span());
    }

    pub fn make(&mut self, made: Move) {
        let playground = self.bench.playground.clone();
        match made {
            Move::Begin => {
                self.release();
                playground.play();
            }
            Move::Choose(_) if self.chosen.is_some() => {}
            Move::Choose(index) => {
                self.chosen = Some(index);
                self.make(Move::Begin);
            }
            Move::Turn(index, value) => {
                let acted = self.attempt.verdict.scenario.text() != self.attempt.start.world.scenario().text();
                self.typed[index] = value;
                self.make(Move::Again);
                self.undone |= acted;
            }
            Move::Again => {
                let turned = self.attempt.turned(&self.typed);
                self.start_or_refuse(turned);
            }
            Move::Act(index) => {
                // So that going back to the step's start takes it back.
                if playground.state().world.now() == *self.span().start() {
                    let playing = playground.state().clock.playing;
                    playground.take_up(&self.attempt.start);
                    playground.seek(self.span().start() + 1);
                    playing.then(|| playground.play());
                }
                (self.undone, self.phase) = (false, Phase::Running);
                self.refusal = playground.dispatch(&self.attempt.action(index)).err().map(|error| error.message);
                let (playing, now) = (playground.state().clock.playing, playground.state().world.now());
                if !playing && self.refusal.is_none() {
                    playground.seek(now + ACTION_MS);
                }
            }
            Move::PlayOrPause if playground.state().clock.playing => playground.pause(),
            Move::PlayOrPause => {
                if self.phase == Phase::Waiting {
                    self.make(Move::Again);
                }
                if self.phase == Phase::Running {
                    playground.play();
                }
            }
            Move::Hint => self.hints = (self.hints + 1).min(self.attempt.script().hints.len()),
            Move::ShowMe => {
                self.start_or_refuse(self.attempt.solved().map_err(|error| error.message));
                (self.shown, self.undone) = (true, false);
                playground.play();
            }
            Move::Forget => self.change_progress(|progress| *progress = Progress::default()),
        }
    }

    fn start_or_refuse(&mut self, attempt: Result<Attempt, String>) {
        match attempt {
            Ok(attempt) => self.start(attempt),
            Err(why) => {
                self.hold();
                self.refusal = Some(why);
            }
        }
    }

    fn change_progress(&mut self, change: impl FnOnce(&mut Progress)) {
        let host = self.bench.playground.host();
        shelf::change_progress(host, &self.id, change);
        self.progress = shelf::progress(host, &self.id);
    }

    /// As [`Bench::look`], after judging whatever the visitor has done.
    pub fn look(&mut self, urgent: bool, theme: Option<&Theme>) -> bool {
        let (scenario, now, settled) = {
            let world = &self.bench.playground.state().world;
            (world.scenario().clone(), world.now(), world.is_settled())
        };
        if self.phase != Phase::Waiting && self.attempt.verdict.scenario.text() != scenario.text() {
            match self.attempt.acted(&scenario) {
                Ok(attempt) => {
                    self.attempt = attempt;
                    self.release();
                }
                refused => self.start_or_refuse(refused),
            }
        }
        let ends = self.phase == Phase::Running && settled && now >= self.attempt.verdict.at();
        if ends {
            self.phase = Phase::Ended;
            let id = self.attempt.step().id.clone();
            if self.is_finished() {
                self.change_progress(|progress| progress.add(&id));
                self.bench.playground.host().tell(vec![json!({
                    "type": "lessonstep",
                    "time_ms": now,
                    "lesson": self.id,
                    "step": id,
                    "number": self.attempt.index + 1,
                    "steps": self.attempt.lesson.steps.len(),
                    "correct": self.chosen.map(|chosen| self.attempt.verdict.checks[chosen].1),
                })]);
            }
        }
        self.bench.look(urgent || ends, theme)
    }

    pub fn view(&self, lab: &Lab, now: &Snapshot) -> Html {
        let key = format!("{} {}", lab.language, self.route());
        let watching = now.controls.playing && self.phase == Phase::Running && self.chosen.is_some();
        let scene = scene::view(lab, &self.bench, now, stretch::view(lab, self, now.controls));
        // A host page has its own main part.
        let tag = if lab.playground.host().is_guest() { "div" } else { "main" };
        html!(<@{tag} {key} class={classes!("lesson", watching.then_some("watching"))}>{ guide::view(lab, self) }{ scene }</@>)
    }

    pub fn rendered(&mut self, root: &Element, theme: &Theme) {
        let (point, mut first) = (&self.attempt.step().focus.point, None);
        for part in select_all(root, "[data-part]") {
            let pointed = part.get_attribute("data-part").is_some_and(|name| point.contains(&name));
            _ = part.toggle_attribute_with_force("data-pointed", pointed);
            first = first.or(pointed.then_some(part));
        }
        match self.revealed.replace(self.phase) {
            Some(phase) if phase == self.phase => {}
            last => {
                if last.is_none() && self.takes_focus {
                    self.heading.cast::<HtmlElement>().inspect(|heading| _ = heading.focus());
                }
                let reveal = |element: &Element| self.bench.playground.host().reveal(element);
                first.inspect(reveal);
                self.outcome
                    .cast::<Element>()
                    .filter(|_| self.phase == Phase::Ended && !self.starts_by_itself())
                    .inspect(reveal);
            }
        }
        self.bench.rendered(theme);
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.bench.playground.pause();
    }
}
