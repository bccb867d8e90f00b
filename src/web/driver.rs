//! Running the world in short slices: against the wall clock while playing, or flat out towards a goal.
//! It waits, without moving simulated time, for chunks that must be read and for saves that must catch up.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use gloo::timers::callback::Timeout;
use wasm_bindgen::closure::Closure;
use wasm_bindgen_futures::spawn_local;

use super::api::Waiter;
use super::{Halt, Playground, State, segment_file};
use crate::log::{Chunk, ChunkId, Missing, Torn};
use crate::protocol::Millis;

/// How long the engine may run in a frame, and between frames when it has a goal.
const FRAME_SLICE_MS: f64 = 8.0;
const GOAL_SLICE_MS: f64 = 30.0;
/// After a pause in frames the run goes on from where it was, and does not leap.
const LONGEST_FRAME_MS: f64 = 250.0;
/// How far Step and "Next event" look: a little beyond the default `max.poll.interval.ms`.
const LOOK_AHEAD_MS: Millis = 360_000;
const STEPS_PER_CLOCK_READ: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Goal {
    Step,
    /// Any line of narration, even a commit.
    Line,
    Notable,
}

pub struct Clock {
    pub playing: bool,
    pub speed: f64,
    /// The last thing that moved the clock was Step.
    pub stepping: bool,
    /// The part of the run that may be visited.
    pub span: RangeInclusive<Millis>,
    /// Simulated time that playing has earned and not spent, a fraction of a millisecond at slow speeds.
    credit: f64,
    last_frame: Option<f64>,
    frame_due: bool,
    /// With when to give up, and the count of facts or lines that must change.
    search: Option<(Goal, Millis, u64)>,
    /// The moments to go to, in turn.
    route: VecDeque<(Millis, Option<Waiter>)>,
    /// Undoing plays a run again as far as it had come, which is this time.
    pub(super) replaying_to: Millis,
    reading: bool,
    pump_due: bool,
    pub chunks_read: u64,
}

impl Default for Clock {
    fn default() -> Self {
        Self {
            playing: true,
            speed: 1.0,
            stepping: false,
            span: 0..=Millis::MAX,
            credit: 0.0,
            last_frame: None,
            frame_due: false,
            search: None,
            route: VecDeque::new(),
            replaying_to: 0,
            reading: false,
            pump_due: false,
            chunks_read: 0,
        }
    }
}

impl Clock {
    pub(super) fn play(&mut self) {
        (self.playing, self.stepping, self.search) = (true, false, None);
    }

    pub(super) fn pause(&mut self, now: Millis) {
        (self.playing, self.search) = (false, None);
        self.cut_short(now, "the seek was paused");
    }

    /// It is running flat out towards a goal.
    pub fn is_hurrying(&self) -> bool {
        self.search.is_some() || !self.route.is_empty()
    }

    pub(super) fn head_for(&mut self, time: Millis, waiter: Option<Waiter>) {
        (self.search, self.stepping) = (None, false);
        self.route.push_back((time, waiter));
    }

    pub(super) fn destination(&self) -> Option<Millis> {
        self.route.back().map(|(time, _)| *time)
    }

    /// Gives up going anywhere but to the end of this millisecond.
    pub(super) fn cut_short(&mut self, now: Millis, why: &str) {
        self.replaying_to = 0;
        for (time, waiter) in std::mem::take(&mut self.route) {
            match waiter {
                Some(waiter) if time != now => waiter.reject(why),
                Some(_) => self.route.push_back((time, waiter)),
                None => {}
            }
        }
    }

    pub(super) fn abandon(&mut self, why: &str) {
        (self.search, self.stepping, self.replaying_to) = (None, false, 0);
        let waiters = self.route.drain(..).filter_map(|(_, waiter)| waiter);
        waiters.for_each(|waiter| waiter.reject(&format!("the run stopped: {why}")));
    }
}

enum Slice {
    Done,
    OutOfTime,
    MustRead(Missing),
    MustSave,
}

pub fn wall_clock() -> f64 {
    gloo::utils::window().performance().map_or(0.0, |performance| performance.now())
}

impl State {
    fn progress(&self, goal: Goal) -> u64 {
        let recent = &self.world.observer().recent;
        match goal {
            Goal::Step => recent.facts + recent.story.notable,
            Goal::Line => recent.story.told,
            Goal::Notable => recent.story.notable,
        }
    }

    /// It stops only between milliseconds, where the world can be saved, unless a chunk is missing.
    fn run(&mut self, limit: Millis, budget_ms: f64) -> Slice {
        let (started, mut steps) = (wall_clock(), 0);
        loop {
            if self.world.is_settled() {
                self.store.evict(self.cache_bytes);
                self.store.evict_idle(self.world.now());
                self.finish_switches();
            }
            if self.world.is_settled() {
                if self.clock.search.is_some_and(|(goal, _, from)| self.progress(goal) != from) {
                    return Slice::Done;
                }
                if self.is_saving() && (self.saves.is_overdue() || self.store.unsaved_bytes() > self.cache_bytes / 2) {
                    return Slice::MustSave;
                }
                if (steps >= STEPS_PER_CLOCK_READ || self.world.is_prefilling()) && steps > 0 {
                    steps = 0;
                    if wall_clock() - started > budget_ms {
                        return Slice::OutOfTime;
                    }
                }
            }
            let before = self.world.now();
            let stepped = match self.history.step(&mut self.world, limit, &mut self.store) {
                Ok(stepped) => stepped,
                Err(missing) => return Slice::MustRead(missing),
            };
            self.herald.hear(&self.world);
            self.saves.revision += u64::from(stepped || self.world.now() != before);
            if self.store.unsaved_bytes() + self.world.buffered_bytes() > self.memory_limit {
                self.stop(Halt::OutOfMemory);
            }
            if !stepped || self.halt.is_some() {
                return Slice::Done;
            }
            steps += 1;
        }
    }

    /// Like `run`, but by the shortest way, which may lead backwards.
    fn travel(&mut self, time: Millis) -> Slice {
        // A world can be left only between milliseconds.
        if !self.world.is_settled() {
            match self.run(self.world.now(), GOAL_SLICE_MS) {
                Slice::Done if self.halt.is_none() => {}
                unfinished => return unfinished,
            }
        }
        if self.herald.allows_leap(&self.world, time) {
            self.saves.revision += u64::from(self.history.approach(&mut self.world, time));
        }
        let slice = self.run(time, GOAL_SLICE_MS);
        if matches!(slice, Slice::Done) {
            self.clock.replaying_to = 0;
            self.listen();
            self.clock.route.pop_front().and_then(|(_, waiter)| waiter).into_iter().for_each(Waiter::resolve);
        }
        slice
    }

    /// An element has its events from here on.
    pub(super) fn listen(&mut self) {
        if self.is_guest {
            self.herald.listen(&self.world);
        }
    }

    fn take_chunk(&mut self, id: ChunkId, chunk: Chunk) {
        self.clock.chunks_read += 1;
        if chunk.id() == id {
            self.store.load(id, chunk);
        } else {
            self.torn.push(Torn { id, remains: chunk });
            let file =
                self.world.segment_with(id).map_or(id.to_string(), |(partition, base)| segment_file(partition, base));
            self.stop(Halt::Torn(file));
        }
    }

    fn finish_switches(&mut self) {
        let ready = self
            .present_switches()
            .iter()
            .enumerate()
            .find_map(|(index, switch)| Some((index, switch.finish(&self.world)?)));
        if let Some((index, starts)) = ready {
            self.switches.remove(index);
            // Only a scenario at its size limit can refuse these; the members then stay stopped, in plain view.
            _ = self.dispatch(&starts);
        }
    }
}

impl Playground {
    /// Asks for the frame listener to be called. Frames stop when nothing plays and nobody asks.
    pub fn request_frame(&self) {
        if !std::mem::replace(&mut self.0.state.borrow_mut().clock.frame_due, true) {
            let this = self.clone();
            self.0.host.request_frame(Closure::once_into_js(move |at: f64| this.frame(at)));
        }
    }

    fn frame(&self, at: f64) {
        let playing = {
            let state = &mut *self.0.state.borrow_mut();
            let clock = &mut state.clock;
            clock.playing &= state.halt.is_none();
            let playing = clock.playing && self.0.host.is_seen();
            let elapsed = clock.last_frame.map_or(0.0, |last| (at - last).min(LONGEST_FRAME_MS));
            (clock.last_frame, clock.frame_due) = (playing.then_some(at), false);
            // Work comes in bursts, so a short delay is made up. Beyond that the run slows down and the page stays alive.
            let owed = clock.credit.min(LONGEST_FRAME_MS * clock.speed + 1.0);
            clock.credit = if playing { owed + elapsed * clock.speed } else { 0.0 };
            playing
        };
        if playing {
            self.pump();
            self.request_frame();
        }
        let listener = self.0.on_frame.borrow().clone();
        listener.inspect(|listener| listener());
    }

    pub(super) fn pursue(&self, goal: Goal) {
        self.change(|state| {
            state.clock.cut_short(state.world.now(), "the seek was paused");
            state.clock.search = Some((goal, state.world.now() + LOOK_AHEAD_MS, state.progress(goal)));
            (state.clock.playing, state.clock.stepping) = (false, goal == Goal::Step);
        });
        self.pump();
    }

    /// Runs one slice, and arranges whatever the next one needs.
    pub(super) fn pump(&self) {
        if self.state().halt.is_some() || self.state().clock.reading || self.state().clock.span.is_empty() {
            return;
        }
        let (slice, more, scenario_changed) = self.change(|state| {
            let (now, scenario) = (state.world.now(), state.world.scenario().clone());
            let (stop, search) = (state.clock.route.front().map(|(time, _)| *time), state.clock.search);
            if stop.is_none() {
                state.listen();
            }
            let slice = match (stop, search) {
                (Some(time), _) => state.travel(time),
                (None, Some((_, until, _))) => state.run(until, GOAL_SLICE_MS),
                (None, None) => {
                    let (due, end) = (
                        now + if state.clock.playing { state.clock.credit as Millis } else { 0 },
                        *state.clock.span.end(),
                    );
                    let slice = state.run(due.min(end).max(now), FRAME_SLICE_MS);
                    state.clock.playing &= due < end || !matches!(slice, Slice::Done);
                    slice
                }
            };
            let spent = (state.world.now() - now).abs() as f64;
            state.clock.credit = (state.clock.credit - spent).max(state.clock.credit.fract());
            if matches!(slice, Slice::Done) && stop.is_none() {
                state.clock.search = None;
            }
            let more = match slice {
                Slice::Done => state.clock.is_hurrying(),
                Slice::OutOfTime => state.clock.is_hurrying() || state.world.is_prefilling(),
                Slice::MustRead(_) | Slice::MustSave => false,
            };
            let more = more && !std::mem::replace(&mut state.clock.pump_due, true);
            (slice, more, !std::rc::Rc::ptr_eq(&scenario, state.world.scenario()))
        });
        if scenario_changed {
            self.scenario_changed();
        }
        let events = self.0.state.borrow_mut().herald.take_events();
        self.0.host.tell(events);
        match slice {
            Slice::MustRead(missing) => self.read(missing),
            Slice::MustSave => self.save_soon(),
            Slice::Done | Slice::OutOfTime => {}
        }
        if more {
            let this = self.clone();
            Timeout::new(0, move || {
                this.change(|state| state.clock.pump_due = false);
                this.pump();
            })
            .forget();
        }
    }

    /// Brings chunks in from storage, then goes on.
    pub fn read(&self, Missing(ids): Missing) {
        let mut state = self.0.state.borrow_mut();
        let Some(disk) = state.disk.clone().filter(|_| !state.clock.reading && state.halt.is_none()) else { return };
        state.clock.reading = true;
        let (this, epoch) = (self.clone(), state.epoch);
        spawn_local(async move {
            let stored = disk.chunks(&ids).await;
            this.change(|state| {
                state.clock.reading = false;
                match stored {
                    _ if state.epoch != epoch => {}
                    Err(error) => state.disk_failed(error),
                    Ok(stored) => {
                        ids.into_iter().zip(stored).for_each(|(id, bytes)| state.take_chunk(id, Chunk::decode(&bytes)))
                    }
                }
            });
            this.pump();
        });
    }
}
