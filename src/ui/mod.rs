//! The page, as Yew components. Yew owns structure and controls; the marks that move are on canvases.
//!
//! Components draw the plain data of `view` and send commands to the [`Playground`]. None assumes that it
//! owns the document, the URL or the keyboard.

mod app;
mod canvas;
mod dialogs;
mod editor;
mod header;
mod inspector;
mod notice;
mod stage;
mod story;
mod text;
mod timeline;
mod transport;

use js_sys::Function;
use serde_json::Value;
use wasm_bindgen::prelude::*;
use yew::prelude::*;

use crate::observe::Audience;
use crate::protocol::Name;
use crate::view::Selection;
use crate::web::{Api, DEFAULT_CACHE_BYTES, Playground};

/// Opens the workspace and mounts the page in `root`.
#[wasm_bindgen]
pub async fn start(
    root: web_sys::Element,
    cache_megabytes: Option<f64>,
    on_scenario: Function,
    on_panic: Function,
) -> Api {
    thread_local!(static ON_PANIC: std::cell::OnceCell<Function> = const { std::cell::OnceCell::new() });
    ON_PANIC.with(|slot| _ = slot.set(on_panic));
    yew::set_custom_panic_hook(Box::new(|panic| {
        ON_PANIC.with(|slot| _ = slot.get().map(|tell| tell.call1(&JsValue::NULL, &panic.to_string().into())));
    }));
    let cache_bytes =
        cache_megabytes.map_or(DEFAULT_CACHE_BYTES, |megabytes| (megabytes.clamp(1.0, 1024.0) * 1_048_576.0) as i64);
    let playground =
        Playground::open(cache_bytes, move |text| _ = on_scenario.call1(&JsValue::NULL, &text.into())).await;
    yew::Renderer::<app::App>::with_root_and_props(root, app::Props { playground: playground.clone() }).render();
    playground.into()
}

/// A change to the page that is no change to the run.
#[derive(Clone, Debug)]
enum Action {
    Select(Selection),
    Focus(Audience),
    ShowDetails(bool),
    Open(Option<Dialog>),
    /// An explanation, and the element to show it beside.
    Explain(Option<(web_sys::Element, &'static str)>),
    Complain(Option<String>),
}

#[derive(Clone, Debug, PartialEq)]
enum Dialog {
    Scenario,
    Send(Name),
    Seek(Name),
    NewProducer,
    NewTopic,
    NewGroup,
}

/// What every component can reach, as context.
#[derive(Clone, PartialEq)]
struct Lab {
    playground: Playground,
    act: Callback<Action>,
}

#[hook]
fn use_lab() -> Lab {
    use_context().expect("the app provides it")
}

impl Lab {
    fn on<E: 'static>(&self, action: Action) -> Callback<E> {
        self.act.reform(move |_| action.clone())
    }

    /// Selects whatever an event points at, if it points at anything.
    fn selects<E: 'static>(&self, find: impl Fn(E) -> Option<Selection> + 'static) -> Callback<E> {
        let act = self.act.clone();
        Callback::from(move |event| find(event).into_iter().for_each(|selection| act.emit(Action::Select(selection))))
    }

    fn run<E: 'static>(&self, command: impl Fn(&Playground) + 'static) -> Callback<E> {
        let playground = self.playground.clone();
        Callback::from(move |_| command(&playground))
    }

    /// The error is the refusal in words.
    fn try_dispatch(&self, events: &[Value]) -> Result<(), String> {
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

    /// `start`, `stop`, `crash` or `remove`, one after another.
    fn acts_on<E: 'static>(&self, verbs: &'static [&'static str], client: &Name) -> Callback<E> {
        let client = client.clone();
        self.dispatches(move |_| verbs.iter().map(|verb| crate::view::commands::act(verb, &client)).collect())
    }
}

/// The value of the `<input>`, `<select>` or `<textarea>` that an event came from.
fn value_of(event: &impl AsRef<web_sys::Event>) -> String {
    let value = event.as_ref().target().and_then(|target| js_sys::Reflect::get(&target, &"value".into()).ok());
    value.and_then(|value| value.as_string()).unwrap_or_default()
}

#[derive(PartialEq, Properties)]
struct ChoiceProps {
    label: AttrValue,
    /// Values, each with its caption.
    options: Vec<(String, String)>,
    value: String,
    onpick: Callback<String>,
}

/// A `<select>` that always shows `value`, also after a pick that was refused or has yet to take effect.
#[component]
fn Choice(props: &ChoiceProps) -> Html {
    let node = use_node_ref();
    let picks = use_state(|| 0_u32);
    use_effect_with((node.clone(), props.value.clone(), props.options.clone(), *picks), |(node, value, ..)| {
        node.cast::<web_sys::HtmlSelectElement>().inspect(|select| select.set_value(value));
    });
    let onpick = props.onpick.clone();
    let onchange = move |event: Event| {
        onpick.emit(value_of(&event));
        picks.set(*picks + 1);
    };
    html! {
        <select ref={node} aria-label={&props.label} {onchange}>
            for (value, caption) in &props.options {
                <option value={value.clone()}>{ caption }</option>
            }
        </select>
    }
}

/// Options whose captions are their values.
fn plain_options(values: impl IntoIterator<Item = impl ToString>) -> Vec<(String, String)> {
    values.into_iter().map(|value| (value.to_string(), value.to_string())).collect()
}

/// Offers text as a file. The name is ours, never the user's.
fn download(name: &str, text: &str) {
    let url = gloo::file::ObjectUrl::from(gloo::file::Blob::new_with_options(text, Some("application/toml")));
    if let Ok(link) = gloo::utils::document().create_element("a") {
        let link: web_sys::HtmlAnchorElement = link.unchecked_into();
        link.set_href(&url);
        link.set_download(name);
        link.click();
    }
    // The browser reads the URL after the click has returned.
    gloo::timers::callback::Timeout::new(10_000, move || drop(url)).forget();
}
