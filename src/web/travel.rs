//! Going to another moment, and undoing and redoing edits.

use js_sys::Promise;

use super::api::{Waiter, promise};
use super::{Playground, State};
use crate::protocol::Millis;
use crate::scenario::Scenario;
use crate::share::Moment;
use crate::sim::history::{Bookmark, Edits};
use crate::view::commands::StrategySwitch;

/// What an edit can be taken back to.
pub struct Before {
    bookmark: Bookmark,
    switches: Vec<StrategySwitch>,
}

impl State {
    pub(super) fn before(&self) -> Before {
        let mut bookmark = self.history.bookmark(&self.world);
        (bookmark.now, bookmark.horizon) = self.position();
        Before { bookmark, switches: self.switches.clone() }
    }

    /// The present and the end of what was played, as they will be once a replay that is under way has ended.
    pub fn position(&self) -> (Millis, Millis) {
        let horizon = self.history.latest(&self.world).now().max(self.clock.replaying_to);
        (self.clock.destination().filter(|time| *time <= horizon).unwrap_or(self.world.now()), horizon)
    }

    /// The run is being played again, to get back to a moment that it had reached.
    pub fn is_replaying(&self) -> bool {
        self.clock.destination().is_some() && self.world.now() < self.clock.replaying_to
    }

    /// Those that are unfinished at the moment on show. They wait at the end of what was played.
    pub fn present_switches(&self) -> &[StrategySwitch] {
        if self.history.is_past() || self.world.now() < self.clock.replaying_to { &[] } else { &self.switches }
    }

    fn return_to(&mut self, Before { bookmark, switches }: Before) {
        if self.halt.is_none() && bookmark.shares_start_with(&self.world) {
            self.clock.abandon("an edit was undone or redone");
        } else {
            self.start(Scenario::clone(&bookmark.scenario));
        }
        self.history.take_up(&mut self.world, &bookmark, &mut self.store);
        self.saves.revision += 1;
        self.replay(bookmark.now, bookmark.horizon, switches);
    }

    /// Plays the run as far as `horizon`, where `switches` are unfinished, and pauses at `now`.
    pub(super) fn replay(&mut self, now: Millis, horizon: Millis, switches: Vec<StrategySwitch>) {
        self.switches = switches;
        self.clock.playing = false;
        self.clock.head_for(horizon, None);
        self.clock.head_for(now, None);
        self.clock.replaying_to = horizon;
    }

    pub fn moment(&self) -> Moment {
        let Before { bookmark, switches } = self.before();
        Moment::of(&self.world, &bookmark, &switches)
    }
}

impl Playground {
    /// Pauses and goes to `time`, in place of any seek that is under way.
    pub fn seek(&self, time: Millis) {
        self.change(|state| {
            state.clock.playing = false;
            state.clock.abandon("the timeline was moved");
        });
        self.when_reached(time.max(0), None);
    }

    /// Replaces the workspace, plays it as far as `horizon`, and pauses at `now`.
    pub fn load_at(&self, scenario: Scenario, now: Millis, horizon: Millis) {
        self.load(scenario);
        self.change(|state| state.replay(now, horizon, Vec::new()));
        self.pump();
    }

    /// A seek forwards, unless one is under way.
    pub fn go_on_to(&self, time: Millis) {
        if self.state().clock.destination().is_none() {
            self.when_reached(time, None);
        }
    }

    /// Back to time 0, playing or paused as it was.
    pub fn restart(&self) {
        if self.state().halt.is_some() {
            let scenario = Scenario::clone(self.state().world.scenario());
            return self.load(scenario);
        }
        self.change(|state| state.clock.abandon("it was restarted"));
        self.when_reached(0, None);
    }

    /// Goes to the end of the millisecond `time`, after any seeks that are under way, and then settles `waiter`.
    pub(super) fn when_reached(&self, time: Millis, waiter: Option<Waiter>) {
        if self.state().halt.is_some() {
            let why = "the run has stopped: the notice at the top of the page says why";
            return waiter.into_iter().for_each(|waiter| waiter.reject(why));
        }
        let span = self.state().clock.span.clone();
        if span.is_empty() {
            return waiter.into_iter().for_each(|waiter| waiter.reject("the lesson is waiting for its reader"));
        }
        self.change(|state| state.clock.head_for(time.clamp(*span.start(), *span.end()), waiter));
        self.pump();
    }

    /// Resolves once the moment on show is complete: after opening, that includes reading the groups' offsets.
    pub fn settled(&self) -> Promise {
        let time = self.state().position().0;
        promise(|waiter| self.when_reached(time, Some(waiter)))
    }

    /// Pauses just before the last edit, with the future that it had replaced.
    pub fn undo(&self) {
        self.revisit(Edits::undo);
    }

    pub fn redo(&self) {
        self.revisit(Edits::redo);
    }

    fn revisit(&self, exchange: fn(&mut Edits<Before>, Before) -> Option<Before>) {
        self.change(|state| {
            let present = state.before();
            exchange(&mut state.edits, present).map(|other| state.return_to(other))
        });
        self.scenario_changed();
        self.pump();
    }
}
