//! One playground as the page shows it: a look at its world per frame, what is selected in it, and its layout.

use std::ops::RangeInclusive;
use std::rc::Rc;

use web_sys::Element;
use yew::prelude::*;

use super::Action;
use super::canvas::{Theme, wall_clock};
use super::header::Heading;
use super::inspector::Inspector;
use super::notice::Trouble;
use super::panes::Panes;
use super::stage::{ClusterPanel, Painter, StagePanel};
use super::story::{Delivery, StoryList};
use super::text::{language, plain, plain_message, t};
use super::timeline::{self, Scale, Timeline};
use super::transport::{Controls, Transport};
use crate::lesson::{Focus, Part};
use crate::observe::{Audience, Audit};
use crate::protocol::{Millis, Name};
use crate::scenario::Scenario;
use crate::view::*;
use crate::web::Playground;

/// Text and tapes are redrawn this often while playing. What travels is painted every frame.
const TEXT_EVERY_MS: f64 = 100.0;
/// A heat map's numbers must stand long enough to be read.
const HEAT_MAP_EVERY_MS: f64 = 400.0;
/// How much time the timeline spans at normal speed.
const TIMELINE_MS: f64 = 60_000.0;
const WARNINGS_SHOWN: usize = 5;

/// What the components show, as of one moment.
pub struct Snapshot {
    pub heading: Heading,
    pub trouble: Option<Trouble>,
    pub stage: Rc<Stage>,
    pub cluster: Option<Rc<Cluster>>,
    pub controls: Controls,
    pub audit: Audit,
    pub narration: Narration,
    pub ownership: Ownership,
    /// The present, and the end of what has been played.
    pub position: (Millis, Millis),
    pub scenario: Rc<Scenario>,
    pub selectable: Rc<[(Name, Selection)]>,
    pub inspection: Option<Rc<Inspection>>,
    pub pane: Option<Rc<Pane>>,
}

#[derive(Default)]
pub struct Nodes {
    pub stage: NodeRef,
    pub timeline: NodeRef,
    pub inspector: NodeRef,
    pub panes: NodeRef,
}

pub struct Bench {
    pub playground: Playground,
    pub snapshot: Option<Snapshot>,
    pub details: bool,
    /// The stage shows brokers in place of clients.
    cluster: bool,
    pub selection: Option<Selection>,
    pub choice: PaneChoice,
    pub nodes: Nodes,
    /// What the visitor must be told: a refusal, or the scenario's warnings.
    pub complaint: Option<String>,
    /// In a lesson or an element: what is shown.
    pub focus: Option<Focus>,
    /// Where the timeline starts, and how much time it spans, if not as usual.
    window: Option<(Millis, Millis)>,
    written_at: f64,
    /// Counts snapshots.
    looks: u32,
    epoch: Option<u32>,
    audience: Option<Audience>,
    /// What was asked for may be out of sight, as on a phone.
    reveal: Option<NodeRef>,
    painter: Painter,
}

impl Bench {
    pub fn new(playground: Playground) -> Self {
        Self {
            playground,
            snapshot: None,
            details: false,
            cluster: false,
            selection: None,
            choice: PaneChoice::default(),
            nodes: Nodes::default(),
            complaint: None,
            focus: None,
            window: None,
            written_at: 0.0,
            looks: 0,
            epoch: None,
            audience: None,
            reveal: None,
            painter: Painter::default(),
        }
    }

    pub fn focus_on(&mut self, focus: &Focus) {
        (self.selection, self.audience) = (focus.selection.clone(), focus.audience.clone());
        (self.details, self.choice) = (focus.shows(Part::Details), focus.pane.clone().unwrap_or_default());
        (self.cluster, self.focus) = (focus.shows(Part::Cluster), Some(focus.clone()));
    }

    /// Fits the timeline and the charts to this stretch of the run, and a little of what came before.
    pub fn frame(&mut self, span: &RangeInclusive<Millis>) {
        // So that the ticks are whole seconds.
        let rounded = |length: Millis, ticks: i64| (length / (ticks * 1000) + 1) * ticks * 1000;
        let start = (span.start() - (span.end() - span.start()) / 5).max(0) / 1000 * 1000;
        self.window = Some((start, rounded((span.end() - start) * 10 / 9, 6)));
        self.choice.reach = Some(rounded(*span.end(), 4));
    }

    /// Those actions that are about what is shown of the run.
    pub fn act(&mut self, action: Action) {
        match action {
            Action::Select(selection) => {
                if let Selection::Client(id) = &selection {
                    self.audience = audience_of(&self.playground.state().world, id).or(self.audience.take());
                }
                self.details |= self.focus.is_none();
                (self.selection, self.reveal) = (Some(selection), Some(self.nodes.inspector.clone()));
            }
            Action::Follow(selection) => self.selection = Some(selection),
            Action::Focus(audience) => self.audience = Some(audience),
            Action::ShowDetails(details) => self.details = details,
            Action::ShowCluster(cluster) => self.cluster = cluster,
            Action::Show(kind) => (self.choice.kind, self.reveal) = (kind, Some(self.nodes.panes.clone())),
            Action::Filter(filter) => self.choice.filter = filter,
            Action::Browse(place) => self.choice.place = place,
            Action::Complain(complaint) => self.complaint = complaint,
            _ => {}
        }
    }

    pub fn view(&self, now: &Snapshot) -> Html {
        let details = self.details;
        let has_terminal = details && self.choice.kind == PaneKind::Terminal;
        html! {
            // The key rebuilds even the components whose properties are the same in the new language.
            <main key={language()}>
                if let Some(cluster) = now.cluster.clone() {
                    <ClusterPanel {cluster} />
                } else {
                    <StagePanel stage={now.stage.clone()} {details} selection={self.selection.clone()} node={self.nodes.stage.clone()} />
                }
                <section class="panel deck" aria-label={t("deck")}>
                    <div class="bar">
                        <Transport controls={now.controls} audit={now.audit} {details} cluster={self.cluster} />
                        if !details {
                            <StoryList narration={now.narration.clone()} most={2} />
                        }
                    </div>
                    if details {
                        <Panes kind={self.choice.kind} pane={now.pane.clone()} node={self.nodes.panes.clone()} terminal={self.focus.is_none().then_some(if has_terminal { self.looks } else { 0 })} />
                    }
                    <Timeline canvas={self.nodes.timeline.clone()} slim={now.pane.is_some() || has_terminal} scale={Scale::of(&now.ownership)} now={now.position.0} horizon={now.position.1} />
                </section>
                if details {
                    <aside class={self.selection.as_ref().map_or(Some("unselected"), |it| matches!(it, Selection::Record(..)).then_some("on-record"))}>
                        <Delivery audit={now.audit} audience={now.stage.audience.clone()} />
                        <section class="panel why">
                            <h2>{ t("story.title") }</h2>
                            <StoryList narration={now.narration.clone()} most={usize::MAX} />
                        </section>
                        <section class="panel inspector" ref={&self.nodes.inspector} aria-label={t("inspector")}>
                            <Inspector selection={self.selection.clone()} inspection={now.inspection.clone()} selectable={now.selectable.clone()} />
                        </section>
                    </aside>
                }
            </main>
        }
    }

    /// Paints this frame. Says whether the text is due too, in which case painting follows the layout.
    pub fn look(&mut self, urgent: bool, theme: Option<&Theme>) -> bool {
        let playground = self.playground.clone();
        let state = playground.state();
        if self.epoch.replace(state.epoch) != Some(state.epoch) {
            (self.painter, self.snapshot) = (Painter::default(), None);
            if self.focus.is_none() {
                (self.selection, self.audience) = (None, None);
                self.cluster = state.world.scenario().strikes_brokers();
                self.choice = PaneChoice { kind: self.choice.kind, ..PaneChoice::default() };
            }
            let sentence = |warning: &String| plain("sentence", &[("text", &plain_message(warning))]);
            let sentences: Vec<_> =
                state.world.scenario().warnings().iter().take(WARNINGS_SHOWN).map(sentence).collect();
            self.complaint = (!sentences.is_empty()).then(|| sentences.join(" "));
        }
        let world = &state.world;
        let is_heat_map = self.snapshot.as_ref().is_some_and(|old| old.stage.density == Density::HeatMap);
        let write = urgent
            || self.snapshot.is_none()
            || !state.clock.playing
            || wall_clock() - self.written_at >= if is_heat_map { HEAT_MAP_EVERY_MS } else { TEXT_EVERY_MS };
        if is_heat_map && !write {
            return false;
        }
        let stage = Rc::new(Stage::new(world, self.audience.as_ref(), self.painter.slots()));
        let flying = self.painter.launch(world, &stage, state.clock.playing);
        let mut missing = None;
        if write {
            (self.written_at, self.looks) = (wall_clock(), self.looks.wrapping_add(1));
            let audience = stage.audience.as_ref();
            let (viewing, inspecting) = match &self.focus {
                Some(focus) => (focus.pane.is_some(), focus.shows(Part::Inspector)),
                None => (self.details, self.details),
            };
            let position = state.position();
            let (first, length) =
                self.window.unwrap_or((0, (TIMELINE_MS * (state.clock.speed / 10.0).max(1.0)) as Millis));
            let start = self.snapshot.as_ref().map_or(first, |old| old.ownership.window.start);
            let window = window_on(position.0, start, length);
            let selectable: Rc<[_]> = if inspecting { selectable(world).into() } else { Rc::default() };
            let selection = self.selection.as_ref().filter(|_| viewing || inspecting);
            let inspection = match selection.map(|selection| Inspection::new(world, &state.store, selection, audience))
            {
                Some(Err(chunks)) => {
                    missing = Some(chunks);
                    self.snapshot.as_ref().and_then(|old| old.inspection.clone())
                }
                Some(Ok(inspection)) => inspection.map(Rc::new),
                None => None,
            };
            let worlds = (world, state.history.latest(world));
            let pane = match viewing.then(|| Pane::new(worlds, &state.store, &self.choice, selection, audience)) {
                Some(Err(chunks)) => {
                    missing = Some(chunks);
                    self.snapshot.as_ref().and_then(|old| old.pane.clone())
                }
                Some(Ok(pane)) => pane.map(Rc::new),
                None => None,
            };
            self.snapshot = Some(Snapshot {
                heading: Heading::of(&state),
                trouble: Trouble::of(&state),
                controls: Controls {
                    playing: state.clock.playing || state.clock.is_hurrying(),
                    speed: state.clock.speed,
                    now: world.now(),
                    fine: state.clock.stepping,
                    can_undo: state.edits.can_undo(),
                    can_redo: state.edits.can_redo(),
                },
                audit: audience.map(|audience| world.observer().ledger.audit(audience)).unwrap_or_default(),
                narration: Narration::new(world, audience, state.clock.stepping, state.present_switches()),
                ownership: Ownership::new(world, state.history.looking_back_on(window.end), audience, window),
                position,
                scenario: world.scenario().clone(),
                cluster: self.cluster.then(|| Rc::new(Cluster::new(world, audience))),
                selectable,
                inspection,
                pane,
                stage,
            });
        } else if let Some(theme) = theme {
            self.painter.animate(&stage, theme);
        }
        drop(state);
        if let Some(missing) = missing {
            playground.read(missing);
        }
        if flying {
            playground.request_frame();
        }
        write
    }

    /// After the elements have changed.
    pub fn rendered(&mut self, theme: &Theme) {
        let Some(now) = &self.snapshot else { return };
        // First, since it sets its own height and so the stage's.
        timeline::paint(&self.nodes.timeline, &now.ownership, self.details || self.focus.is_some(), theme);
        if self.painter.measure(&self.nodes.stage) {
            self.playground.request_frame();
        }
        self.painter.paint(&now.stage, self.selection.as_ref(), theme);
        self.reveal
            .take()
            .and_then(|node| node.cast::<Element>())
            .inspect(|element| self.playground.host().reveal(element));
    }
}
