//! When the workspace is saved, and what follows when that fails.

use gloo::events::EventListener;
use gloo::timers::callback::Interval;
use gloo::utils::{document, window};
use wasm_bindgen_futures::spawn_local;
use web_sys::EventTarget;

use super::api::Waiter;
use super::disk::DiskError;
use super::library::Summary;
use super::{Halt, Playground, State, Unsaved};
use crate::log::SavePlan;
use crate::protocol::Millis;

const SAVE_EVERY_MS: u32 = 750;

pub struct Saves {
    /// Goes up whenever the world changes.
    pub(super) revision: u64,
    committed: u64,
    /// The simulated time of the last committed save.
    pub up_to: Option<Millis>,
    /// What is stored belongs to a workspace that has been replaced, and goes with the next save.
    pub(super) replace: bool,
    in_progress: bool,
    /// A save was asked for while none could start.
    overdue: bool,
    waiters: Vec<(u64, Waiter)>,
}

impl Default for Saves {
    fn default() -> Self {
        Self {
            revision: 1,
            committed: 0,
            up_to: None,
            replace: false,
            in_progress: false,
            overdue: false,
            waiters: Vec::new(),
        }
    }
}

impl Saves {
    pub fn is_current(&self) -> bool {
        self.committed == self.revision
    }

    pub(super) fn is_overdue(&self) -> bool {
        self.overdue && !self.in_progress && !self.is_current()
    }

    pub(super) fn abandon(&mut self, why: &str) {
        self.waiters.drain(..).for_each(|(_, waiter)| waiter.reject(&format!("not saved: {why}")));
    }
}

impl State {
    pub(super) fn is_saving(&self) -> bool {
        self.unsaved.is_none()
    }

    fn committed(&mut self, plan: SavePlan, revision: u64, now: Millis) {
        self.store.saved(plan);
        self.torn.clear();
        let saves = &mut self.saves;
        (saves.committed, saves.up_to, saves.replace) = (revision, Some(now), false);
        saves.waiters.extract_if(.., |(wanted, _)| *wanted <= revision).for_each(|(_, waiter)| waiter.resolve());
    }

    pub(super) fn disk_failed(&mut self, error: DiskError) {
        self.stop(match error {
            DiskError::Full => Halt::StorageFull,
            DiskError::Newer => Halt::StorageFailed("a later version has taken it over".into()),
            DiskError::Other(why) => Halt::StorageFailed(why),
        });
    }
}

impl Playground {
    pub async fn keep_saving(self) {
        // The first screen runs without the code for saving. If that cannot be had, the page stops and says so.
        if self.0.host.load_part("rest").await.is_err() {
            return;
        }
        if self.0.early_save.take() == Some(true) {
            self.save_soon();
        }
        let save = || {
            let this = self.clone();
            move || this.save_soon()
        };
        Interval::new(SAVE_EVERY_MS, save()).forget();
        for (target, event) in [(EventTarget::from(document()), "visibilitychange"), (window().into(), "pagehide")] {
            let save = save();
            EventListener::new(&target, event, move |_| save()).forget();
        }
    }

    /// Settles `waiter` once all that has happened so far is in storage.
    pub(super) fn when_saved(&self, waiter: Waiter) {
        let mut state = self.0.state.borrow_mut();
        if !state.is_saving() || state.halt.is_some() {
            waiter.reject("not saved: the notice at the top of the page says why");
        } else if state.saves.is_current() {
            waiter.resolve();
        } else {
            let revision = state.saves.revision;
            state.saves.waiters.push((revision, waiter));
            drop(state);
            self.save_soon();
        }
    }

    /// Tries again after a failed save or read.
    pub fn retry(&self) {
        self.change(|state| {
            state.halt = None;
            state.clock.play();
        });
        self.save_soon();
    }

    /// What is stored stays as it is, and opens at the next visit.
    pub fn go_on_unsaved(&self) {
        self.change(|state| state.unsaved = Some(Unsaved::ByChoice));
        self.retry();
    }

    /// Saves now if that is possible, and else as soon as it is.
    pub(super) fn save_soon(&self) {
        if self.0.early_save.get().is_some() { self.0.early_save.set(Some(true)) } else { self.save() }
    }

    fn save(&self) {
        let mut state = self.0.state.borrow_mut();
        let Some(disk) =
            state.disk.clone().filter(|_| state.is_saving() && state.halt.is_none() && !state.saves.is_current())
        else {
            return;
        };
        state.saves.overdue = state.saves.in_progress || !state.history.latest(&state.world).is_settled();
        if state.saves.overdue {
            return;
        }
        state.saves.in_progress = true;
        let (mut manifest, tails) = state.history.image(&state.world);
        let latest = state.history.latest(&state.world);
        manifest.owed_events = state.switches.iter().flat_map(|switch| switch.starts(latest)).collect();
        let manifest = serde_json::to_string(&manifest).expect("a manifest has only text for keys");
        let (plan, revision, now) = (state.store.plan_save(tails), state.saves.revision, latest.now());
        let (this, epoch, replace) = (self.clone(), state.epoch, state.saves.replace);
        let summary = Summary::text_of(latest, state.store.stored_bytes_after(&plan));
        let writing = disk.save(&manifest, &summary, &plan, replace);
        spawn_local(async move {
            let mut outcome = async { writing?.await }.await;
            if replace && matches!(outcome, Err(DiskError::Full)) {
                outcome = async {
                    disk.wipe().await?;
                    disk.save(&manifest, &summary, &plan, false)?.await
                }
                .await;
            }
            // The workspace may be closed next, and its lock goes with the last handle.
            drop(disk);
            this.change(|state| {
                state.saves.in_progress = false;
                match outcome {
                    _ if state.epoch != epoch => {}
                    Ok(()) => state.committed(plan, revision, now),
                    Err(error) => state.disk_failed(error),
                }
            });
            this.pump();
        });
    }
}
