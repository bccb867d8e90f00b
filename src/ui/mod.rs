//! The page, as Yew components. Yew owns structure and controls; the marks that move are on canvases.
//!
//! Components draw the plain data of `view` and send commands to the [`Playground`]. None assumes that it
//! owns the document, the URL or the keyboard.

mod aloud;
mod app;
mod bench;
mod canvas;
mod compare;
mod dialogs;
mod editor;
mod embed;
mod header;
mod inspector;
mod language;
mod lesson;
mod notice;
mod on_demand;
mod panes;
mod presets;
mod scene;
mod share;
mod shell;
mod stage;
mod story;
mod text;
mod timeline;
mod tools;
mod transport;
mod widgets;
mod workspaces;

use std::cell::RefCell;
use std::rc::Rc;

pub use app::start;
use serde_json::Value;
use yew::prelude::*;

use crate::observe::Audience;
use crate::protocol::Name;
use crate::view::{Filter, PaneKind, Place, Selection};
use crate::web::Playground;

/// A change to the page that is no change to the run.
#[derive(Clone, Debug)]
enum Action {
    Go(Page),
    /// To the playground, paused and with its details open.
    Examine,
    Learn(lesson::Route),
    Move(lesson::Move),
    Select(Selection),
    /// Selects it without scrolling to the inspector.
    Follow(Selection),
    Focus(Audience),
    ShowDetails(bool),
    ShowCluster(bool),
    Show(PaneKind),
    Filter(Filter),
    Browse(Place),
    Open(Option<Dialog>),
    /// An explanation, and the element to show it beside.
    Explain(Option<(web_sys::Element, &'static str)>),
    Complain(Option<String>),
    Speak(&'static str),
    /// From an element: the same run in the site's own page.
    OpenSite,
    /// From an element: back to what its author wrote.
    Reset,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Page {
    Playground,
    Lessons,
    Compare,
    Diagnose,
}

#[derive(Clone, Debug, PartialEq)]
enum Dialog {
    Presets,
    Scenario,
    Share,
    Embed,
    Workspaces,
    Form(Form),
}

#[derive(Clone, Debug, PartialEq)]
enum Form {
    Send(Name),
    Seek(Name),
    Freeze(Name),
    Isolate(Name),
    AddPartitions(Name),
    ResetOffsets(Name),
    RollingRestart(Name),
    NewProducer,
    NewTopic,
    NewGroup,
}

/// What every component can reach, as context.
#[derive(Clone, PartialEq)]
struct Lab {
    playground: Playground,
    act: Callback<Action>,
    /// Here so that whatever uses the context is rendered again when it changes.
    language: &'static str,
    /// A lesson or an element is showing a run that the visitor may only watch.
    locked: bool,
    /// The editor's text, if it was closed by accident rather than run or cancelled.
    draft: Rc<RefCell<Option<String>>>,
}

#[hook]
fn use_lab() -> Lab {
    use_context().expect("the app provides it")
}

impl Lab {
    fn new(playground: Playground, act: Callback<Action>) -> Self {
        Self { playground, act, language: text::language(), locked: false, draft: Rc::default() }
    }

    fn on<E: 'static>(&self, action: Action) -> Callback<E> {
        self.act.reform(move |_| action.clone())
    }

    /// Selects whatever an event points at, if it points at anything.
    fn selects<E: 'static>(&self, find: impl Fn(E) -> Option<Selection> + 'static) -> Callback<E> {
        let act = self.act.clone();
        Callback::from(move |event| find(event).into_iter().for_each(|selection| act.emit(Action::Select(selection))))
    }

    fn asks<E: 'static>(&self, form: Form) -> Callback<E> {
        self.on(Action::Open(Some(Dialog::Form(form))))
    }

    fn run<E: 'static>(&self, command: impl Fn(&Playground) + 'static) -> Callback<E> {
        let playground = self.playground.clone();
        Callback::from(move |_| command(&playground))
    }

    /// The error is the refusal in words.
    fn try_dispatch(&self, events: &[Value]) -> Result<(), String> {
        if self.locked {
            return Err(text::t("lesson.locked").into());
        }
        self.playground.dispatch(events).map_err(|error| error.message)
    }

    /// For a control that has no place of its own to show a refusal.
    fn dispatches<E: 'static>(&self, events: impl Fn(&crate::sim::World) -> Vec<Value> + 'static) -> Callback<E> {
        let lab = self.clone();
        Callback::from(move |_| {
            let events = events(&lab.playground.state().world);
            lab.act.emit(Action::Complain(lab.try_dispatch(&events).err()));
        })
    }

    /// `start`, `stop`, `crash`, `remove`, `pause` or `resume`, one after another.
    fn acts_on<E: 'static>(&self, verbs: &'static [&'static str], client: &Name) -> Callback<E> {
        let client = client.clone();
        self.dispatches(move |_| verbs.iter().map(|verb| crate::view::commands::act(verb, &client)).collect())
    }
}
