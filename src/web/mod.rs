//! The browser as a host for the world: IndexedDB for its disk, animation frames for its clock, and the
//! JavaScript API.

mod api;
mod disk;
mod driver;
mod headless;
mod host;
pub mod library;
mod lock;
mod opening;
mod saving;
mod scratch;
mod travel;

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

pub use api::Api;
use disk::Disk;
pub use driver::wall_clock;
use driver::{Clock, Goal};
pub use host::Host;
use opening::Workspace;
use saving::Saves;
use serde_json::Value;
use travel::Before;

use crate::log::{ChunkStore, Torn};
use crate::protocol::{Name, Offset, TopicPartition};
use crate::scenario::{Scenario, ScenarioError};
use crate::sim::history::{Edits, History};
use crate::sim::{Herald, World};
use crate::view::commands::StrategySwitch;
use crate::view::{Assignor, is_brewing};

pub const DEFAULT_CACHE_BYTES: i64 = 64 << 20;

/// Why this tab is not saving. Whatever is in the browser's storage is left as it is.
#[derive(Clone, Debug, PartialEq)]
pub enum Unsaved {
    OtherTab,
    Unavailable(String),
    /// The stored workspace is from a later version.
    Newer,
    /// The stored workspace cannot be opened. Its scenario may still be readable.
    Damaged {
        why: String,
        scenario: Option<String>,
    },
    /// The visitor chose to go on after a save had failed.
    ByChoice,
    /// It is not a workspace, but a lesson's or an element's run.
    Scratch,
    /// It came by a link. With `differs`, replaying it did not give what its sender saw.
    Shared {
        differs: bool,
    },
}

/// Why the run cannot go on until the visitor decides something.
#[derive(Clone, Debug)]
pub enum Halt {
    StorageFull,
    StorageFailed(String),
    /// With the segment's file name.
    Torn(String),
    OutOfMemory,
}

fn segment_file(partition: &TopicPartition, base_offset: Offset) -> String {
    format!("{partition}/{base_offset:020}.log")
}

pub struct State {
    pub world: World,
    pub history: History,
    pub store: ChunkStore,
    pub clock: Clock,
    pub saves: Saves,
    pub unsaved: Option<Unsaved>,
    pub halt: Option<Halt>,
    pub edits: Edits<Before>,
    switches: Vec<StrategySwitch>,
    /// Counts worlds, so that what was begun for one is never finished on another.
    pub epoch: u32,
    /// Damaged chunks that the stored workspace still names.
    torn: Vec<Torn>,
    cache_bytes: i64,
    /// For records that are not saved.
    memory_limit: i64,
    is_guest: bool,
    herald: Herald,
    /// The fragment of the link that was followed last.
    link: String,
    /// The workspace that this is or, if it is not saved, would be.
    pub database: Option<String>,
    disk: Option<Disk>,
}

/// A handle on the one running world. Clones share it.
#[derive(Clone)]
pub struct Playground(Rc<Shared>);

struct Shared {
    state: RefCell<State>,
    /// Called once per animation frame while there is anything new to show.
    on_frame: RefCell<Option<Rc<dyn Fn()>>>,
    /// Until the code for saving has come: whether a save has been asked for.
    early_save: Cell<Option<bool>>,
    host: Host,
}

impl PartialEq for Playground {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Playground {
    pub fn state(&self) -> Ref<'_, State> {
        self.0.state.borrow()
    }

    pub fn host(&self) -> &Host {
        &self.0.host
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.0.state.borrow_mut());
        self.request_frame();
        result
    }

    pub fn on_frame(&self, listener: impl Fn() + 'static) {
        self.0.on_frame.replace(Some(Rc::new(listener)));
        self.request_frame();
    }

    /// Makes events happen now, in a new future if this is the past. If one is refused, none does.
    pub fn dispatch(&self, events: &[Value]) -> Result<(), ScenarioError> {
        self.change(|state| state.edit(events))?;
        self.scenario_changed();
        self.pump();
        Ok(())
    }

    pub fn switch_strategy(&self, group: &Name, strategy: Assignor) -> Result<(), ScenarioError> {
        self.change(|state| {
            let unfinished = state.present_switches().iter().find(|switch| switch.group == *group);
            let (switch, events) = StrategySwitch::begin(&state.world, group, strategy, unfinished);
            state.edit(&events)?;
            state.switches.retain(|other| other.group != *group);
            state.switches.push(switch);
            Ok::<_, ScenarioError>(())
        })?;
        self.scenario_changed();
        self.pump();
        Ok(())
    }

    /// Replaces the workspace with a new run of `scenario`.
    pub fn load(&self, scenario: Scenario) {
        self.change(|state| {
            state.edits.record(state.before());
            state.start(scenario);
        });
        self.scenario_changed();
        self.save_soon();
        self.pump();
    }

    /// Gives up what is stored, even if this version cannot read it, and saves `scenario` in its place.
    pub fn start_over(&self, scenario: Scenario) {
        self.change(|state| state.unsaved.take_if(|_| state.disk.is_some()));
        self.load(scenario);
    }

    pub fn scenario_changed(&self) {
        let scenario = self.state().world.scenario().clone();
        self.0.host.scenario_changed(scenario.text());
    }

    pub fn play(&self) {
        self.change(|state| {
            if !state.clock.span.is_empty() {
                state.clock.play();
            }
        });
    }

    /// It also ends a seek or a skip that is under way.
    pub fn pause(&self) {
        self.change(|state| state.clock.pause(state.world.now()));
        self.save_soon();
    }

    pub fn set_speed(&self, speed: f64) {
        self.change(|state| state.clock.speed = speed);
    }

    /// Runs until a client next does something.
    pub fn step(&self) {
        self.pursue(Goal::Step);
    }

    /// Runs until the narration has something new. Commits count only while nothing greater is on its way.
    pub fn skip(&self) {
        let goal = if is_brewing(&self.state().world) { Goal::Notable } else { Goal::Line };
        self.pursue(goal);
    }
}

impl State {
    /// A dispatch that can be undone.
    fn edit(&mut self, events: &[Value]) -> Result<(), ScenarioError> {
        let (before, in_the_past) = (self.before(), self.position().1 > self.world.now());
        self.dispatch(events)?;
        self.edits.record(before);
        if in_the_past {
            self.switches.clear();
            self.clock.cut_short(self.world.now(), "an event started a new future");
        }
        Ok(())
    }

    fn dispatch(&mut self, events: &[Value]) -> Result<(), ScenarioError> {
        self.history.dispatch(&mut self.world, events, &mut self.store)?;
        self.saves.revision += 1;
        self.clock.stepping = false;
        Ok(())
    }

    /// A new workspace, in place of the stored one.
    fn start(&mut self, scenario: Scenario) {
        self.replace(Workspace::new(scenario));
        self.saves.replace = true;
        self.torn.clear();
        self.unsaved.take_if(|why| *why == Unsaved::ByChoice);
    }

    fn replace(&mut self, Workspace { world, history, store, .. }: Workspace) {
        (self.world, self.history, self.store, self.halt) = (world, history, store, None);
        self.epoch += 1;
        self.switches.clear();
        self.herald = Herald::default();
        self.clock.abandon("the workspace was replaced");
        self.saves.abandon("the workspace was replaced");
        self.saves.revision += 1;
        self.saves.up_to = None;
    }

    fn stop(&mut self, halt: Halt) {
        let why = match &halt {
            Halt::StorageFull => "the browser's storage is full".into(),
            Halt::StorageFailed(why) => format!("the browser's storage failed: {why}"),
            Halt::Torn(file) => format!("stored records of {file} are damaged"),
            Halt::OutOfMemory => format!("the run would hold more than {} MB in memory", self.memory_limit >> 20),
        };
        self.clock.abandon(&why);
        self.saves.abandon(&why);
        self.clock.playing = false;
        self.halt = Some(halt);
    }

    /// The fragment of the link that this run came by.
    pub fn link(&self) -> Option<&str> {
        matches!(self.unsaved, Some(Unsaved::Shared { .. })).then_some(&self.link)
    }

    /// No workspace has any part of it, so all its records are in memory.
    pub fn can_be_kept(&self) -> bool {
        matches!(self.unsaved, Some(Unsaved::Shared { .. } | Unsaved::OtherTab))
    }

    /// The browser's storage is open to this tab, so what is in it can be replaced.
    pub fn has_disk(&self) -> bool {
        self.disk.is_some()
    }
}
