//! Opening a stored workspace, or deciding to run without it, and closing it again.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use gloo::timers::callback::Timeout;
use serde::Deserialize;
use wasm_bindgen_futures::spawn_local;

use super::disk::{Disk, DiskError, FIRST_DATABASE};
use super::{Clock, Halt, Host, Playground, Saves, Shared, State, Unsaved, segment_file};
use crate::log::{Chunk, ChunkStore, OpenError, Torn};
use crate::protocol::Millis;
use crate::scenario::Scenario;
use crate::sim::history::{Edits, History};
use crate::sim::{FORMAT_VERSION, Herald, Manifest, World};
use crate::view::PRESETS;

const SWEEP_AFTER_MS: u32 = 1000;

const MEMORY_LIMIT: i64 = 1 << 30;
/// A page may have many elements.
const GUEST_MEMORY_LIMIT: i64 = 256 << 20;

/// What every version's manifest has.
#[derive(Deserialize)]
struct Envelope {
    format: u32,
    scenario: Option<String>,
}

pub(super) struct Workspace {
    pub world: World,
    pub history: History,
    pub store: ChunkStore,
    /// The earlier moment that was on show when it was saved.
    pub rewound_to: Option<Millis>,
    /// Pages of catalogs that were newly found damaged, each with the file at which `world` lacks what followed.
    pub torn: Vec<(Torn, String)>,
}

impl Workspace {
    pub fn new(scenario: Scenario) -> Self {
        let world = World::new(scenario);
        Self { history: History::new(&world), world, store: ChunkStore::default(), rewound_to: None, torn: Vec::new() }
    }
}

impl From<DiskError> for Unsaved {
    fn from(error: DiskError) -> Self {
        match error {
            DiskError::Newer => Self::Newer,
            DiskError::Full => Self::Unavailable("it is full".into()),
            DiskError::Other(why) => Self::Unavailable(why),
        }
    }
}

impl State {
    /// Plays a workspace that has been read. If it is damaged it stops instead, so that nothing is saved over it.
    fn take_up(&mut self, mut workspace: Workspace) {
        let (torn, files): (Vec<_>, Vec<_>) = std::mem::take(&mut workspace.torn).into_iter().unzip();
        self.replace(workspace);
        self.clock.play();
        self.torn.extend(torn);
        files.into_iter().take(1).for_each(|file| self.stop(Halt::Torn(file)));
    }
}

impl Playground {
    /// Without a disk, and with an empty cluster.
    pub fn new(cache_bytes: i64, host: Host) -> Self {
        let Workspace { world, history, store, .. } = Workspace::new(Scenario::parse("").expect("nothing is required"));
        let state = State {
            world,
            history,
            store,
            clock: Clock::default(),
            saves: Saves::default(),
            unsaved: Some(Unsaved::Scratch),
            halt: None,
            switches: Vec::new(),
            edits: Edits::default(),
            epoch: 0,
            torn: Vec::new(),
            cache_bytes,
            memory_limit: if host.is_guest() { GUEST_MEMORY_LIMIT } else { MEMORY_LIMIT },
            is_guest: host.is_guest(),
            herald: Herald::default(),
            link: String::new(),
            database: None,
            disk: None,
        };
        Self(Rc::new(Shared {
            state: RefCell::new(state),
            on_frame: RefCell::new(None),
            early_save: Cell::new(Some(false)),
            host,
        }))
    }

    /// Opens the workspace that was used last or, if that has been deleted, the oldest.
    pub async fn open_last(&self) {
        let all = Disk::all().await.unwrap_or_default();
        let last = self.0.host.workspace().filter(|last| all.contains(last));
        self.open(last.as_ref().or(all.first()).map_or(FIRST_DATABASE, String::as_str)).await;
    }

    /// Opens the workspace in `database`, or else the first preset, in place of the present run.
    pub async fn open(&self, database: &str) {
        self.close().await;
        let disk = Disk::own(database).await;
        let stored = match &disk {
            Ok(disk) => read_workspace(disk, &[]).await,
            Err(why) => Err(why.clone()),
        };
        self.0.host.storage_acquired(disk.is_ok().then_some(database));
        let unsaved = stored.as_ref().err().cloned();
        let workspace = stored.ok().flatten().unwrap_or_else(|| Workspace::new(PRESETS[0].scenario()));
        let rewound_to = workspace.rewound_to.filter(|_| workspace.torn.is_empty());
        self.change(|state| {
            (state.unsaved, state.disk, state.database) = (unsaved, disk.ok(), Some(database.into()));
            (state.edits, state.torn, state.saves.replace) = (Edits::default(), Vec::new(), false);
            state.take_up(workspace);
        });
        self.0.host.workspace_chosen(database);
        self.scenario_changed();
        rewound_to.into_iter().for_each(|time| self.seek(time));
        self.sweep_soon();
    }

    /// Only the last visit's snapshots named some of the stored chunks, and the save after this deletes those. Listing
    /// them all takes too long for opening to wait.
    fn sweep_soon(&self) {
        let (this, epoch) = (self.clone(), self.state().epoch);
        let sweep = async move {
            let Some(disk) = this.state().disk.clone() else { return };
            // If they cannot be listed, they stay until the next visit.
            let ids = disk.chunk_ids().await.unwrap_or_default();
            let mut state = this.0.state.borrow_mut();
            if state.epoch == epoch {
                ids.into_iter().for_each(|id| state.store.abandon(id));
            }
        };
        Timeout::new(SWEEP_AFTER_MS, || spawn_local(sweep)).forget();
    }

    /// Saves the workspace and lets go of it. Says whether all of the run is safe, or there was none.
    pub(super) async fn close(&self) -> bool {
        self.pause();
        let saved = self.flush().await;
        self.0.host.storage_acquired(None);
        self.change(|state| {
            (state.disk, state.database) = (None, None);
            let was = state.unsaved.replace(Unsaved::Scratch);
            saved || was == Some(Unsaved::Scratch)
        })
    }

    /// Makes `disk`, which is empty, the workspace of a run that has never been saved.
    pub(super) fn adopt(&self, disk: Disk, database: &str) {
        self.change(|state| {
            (state.unsaved, state.disk, state.database) = (None, Some(disk), Some(database.into()));
            state.saves.revision += 1;
        });
        self.0.host.storage_acquired(Some(database));
        self.0.host.workspace_chosen(database);
        self.save_soon();
    }

    /// Reopens the last save with the damaged log cut short, as a broker would after an unclean stop.
    pub fn recover(&self) {
        let state = self.state();
        let (torn, Some(disk), epoch) = (state.torn.clone(), state.disk.clone(), state.epoch) else {
            return;
        };
        let this = self.clone();
        spawn_local(async move {
            let recovered = read_workspace(&disk, &torn).await;
            if this.state().epoch != epoch {
                return;
            }
            this.change(|state| match recovered {
                Ok(Some(workspace)) => state.take_up(workspace),
                Ok(None) => state.stop(Halt::StorageFailed("the workspace is gone".into())),
                Err(why) => state.unsaved = Some(why),
            });
            this.scenario_changed();
            this.sweep_soon();
        });
    }
}

pub(super) async fn read_workspace(disk: &Disk, torn: &[Torn]) -> Result<Option<Workspace>, Unsaved> {
    let Some(text) = disk.manifest().await? else { return Ok(None) };
    let envelope: Envelope =
        serde_json::from_str(&text).map_err(|error| Unsaved::Damaged { why: error.to_string(), scenario: None })?;
    if envelope.format > FORMAT_VERSION {
        return Err(Unsaved::Newer);
    }
    let damaged = |why: String| Unsaved::Damaged { why, scenario: envelope.scenario.clone() };
    let mut manifest: Manifest = serde_json::from_str(&text).map_err(|error| damaged(error.to_string()))?;

    let (mut store, mut torn, mut found) = (ChunkStore::default(), torn.to_vec(), Vec::new());
    let pages: BTreeMap<_, _> = manifest.catalog_pages().collect();
    let ids: Vec<_> = pages.keys().copied().collect();
    for ((id, partition), bytes) in pages.into_iter().zip(disk.chunks(&ids).await?) {
        let page = Chunk::decode(&bytes);
        if page.id() == id {
            store.load(id, page);
        } else if torn.iter().all(|known| known.id != id) {
            found.push((Torn { id, remains: page }, partition));
        }
    }
    torn.extend(found.iter().map(|(torn, _)| torn.clone()));
    let owed = std::mem::take(&mut manifest.owed_events);
    let (authored, rewound_to) = (manifest.authored_events, manifest.rewound_to);
    match World::open(manifest, &torn, &mut store) {
        Ok(mut world) => {
            // Only a scenario at its size limit can refuse these, and it must open all the same.
            if !owed.is_empty() {
                _ = world.dispatch(&owed);
            }
            let file =
                |partition| segment_file(partition, world.leader_log(partition).map_or(0, |log| log.end().segment));
            let torn = found.iter().map(|(torn, partition)| (torn.clone(), file(partition))).collect();
            Ok(Some(Workspace { history: History::opened(&world, authored), world, store, rewound_to, torn }))
        }
        Err(OpenError::Damaged(why)) => Err(damaged(why)),
        Err(OpenError::Missing(_)) => Err(damaged("a log's list of segments is not one".into())),
    }
}
