//! Runs without a disk, which cannot touch a workspace: a lesson's, an element's, and one that came by a link.

use std::ops::RangeInclusive;

use wasm_bindgen_futures::{JsFuture, spawn_local};

use super::opening::Workspace;
use super::{DEFAULT_CACHE_BYTES, Host, Playground, Unsaved};
use crate::lesson::Take;
use crate::log::ChunkStore;
use crate::protocol::Millis;
use crate::share::Moment;
use crate::sim::history::{Edits, History};

fn workspace(Take { world, store }: &Take) -> Workspace {
    Workspace {
        history: History::opened(world, None),
        world: world.clone(),
        store: store.clone(),
        rewound_to: None,
        torn: Vec::new(),
    }
}

impl Playground {
    /// Paused, with an empty cluster until it is given a run.
    pub fn scratch(host: Host) -> Self {
        let playground = Self::new(DEFAULT_CACHE_BYTES, host);
        playground.change(|state| state.clock.playing = false);
        playground
    }

    /// Goes on from `take`, paused.
    pub fn take_up(&self, take: &Take) {
        self.change(|state| {
            state.replace(workspace(take));
            state.clock.playing = false;
            state.listen();
        });
        self.scenario_changed();
    }

    /// Replays a run, and pauses at the moment.
    pub fn show(&self, moment: &Moment) {
        let (world, history) = moment.world();
        self.change(|state| {
            state.replace(Workspace {
                world,
                history,
                store: ChunkStore::default(),
                rewound_to: None,
                torn: Vec::new(),
            });
            state.replay(moment.now, moment.horizon, moment.switches.clone());
        });
        self.scenario_changed();
        self.pump();
    }

    /// Saves and closes the workspace, and shows a link's run in its place.
    pub async fn visit(&self, link: String, moment: Moment) {
        let lost = !self.close().await;
        self.change(|state| {
            state.edits = Edits::default();
            if lost {
                state.edits.record(state.before());
            }
            (state.unsaved, state.link) = (Some(Unsaved::Shared { differs: false }), link);
        });
        self.show(&moment);
        let (this, arrived) = (self.clone(), JsFuture::from(self.settled()));
        spawn_local(async move {
            if arrived.await.is_ok() {
                this.change(|state| {
                    let differs = moment.digest.zip(state.moment().digest).is_some_and(|(sent, here)| sent != here);
                    if state.world.now() == moment.now && matches!(state.unsaved, Some(Unsaved::Shared { .. })) {
                        state.unsaved = Some(Unsaved::Shared { differs });
                    }
                });
            }
        });
    }

    /// Playing stops at the span's end, and no seek leaves it. An empty one holds the run still.
    pub fn confine(&self, span: RangeInclusive<Millis>) {
        self.change(|state| state.clock.span = span);
    }
}
