//! Small controls, and ways to reach elements, that several components share.

use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

/// The value of the `<input>`, `<select>` or `<textarea>` that an event came from.
pub fn value_of(event: &impl AsRef<web_sys::Event>) -> String {
    let value = event.as_ref().target().and_then(|target| js_sys::Reflect::get(&target, &"value".into()).ok());
    value.and_then(|value| value.as_string()).unwrap_or_default()
}

pub fn select_all(root: &Element, selector: &str) -> impl Iterator<Item = Element> + use<> {
    let found = root.query_selector_all(selector).ok();
    (0..).map_while(move |index| Some(found.as_ref()?.item(index)?.unchecked_into()))
}

#[derive(PartialEq, Properties)]
pub struct ChoiceProps {
    pub label: AttrValue,
    /// Values, each with its caption.
    pub options: Vec<(String, String)>,
    pub value: String,
    pub onpick: Callback<String>,
}

/// A `<select>` that always shows `value`, also after a pick that was refused or has yet to take effect.
#[component]
pub fn Choice(props: &ChoiceProps) -> Html {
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
pub fn plain_options(values: impl IntoIterator<Item = impl ToString>) -> Vec<(String, String)> {
    values.into_iter().map(|value| (value.to_string(), value.to_string())).collect()
}

/// Offers text as a file.
pub fn download(name: &str, text: &str) {
    offer(name, gloo::file::Blob::new_with_options(text, Some("application/toml")));
}

pub fn offer(name: &str, file: gloo::file::Blob) {
    let url = gloo::file::ObjectUrl::from(file);
    if let Ok(link) = gloo::utils::document().create_element("a") {
        let link: web_sys::HtmlAnchorElement = link.unchecked_into();
        link.set_href(&url);
        link.set_download(name);
        link.click();
    }
    // The browser reads the URL after the click has returned.
    gloo::timers::callback::Timeout::new(10_000, move || drop(url)).forget();
}

/// Gives an element a style that is computed. A Content-Security-Policy would block it as an attribute.
pub fn styled(css: String, element: impl FnOnce(NodeRef) -> Html) -> Html {
    let node = NodeRef::default();
    html!(<Styled {css} node={node.clone()}>{ element(node) }</Styled>)
}

#[derive(PartialEq, Properties)]
struct StyledProps {
    css: String,
    node: NodeRef,
    children: Html,
}

#[component]
fn Styled(StyledProps { css, node, children }: &StyledProps) -> Html {
    let node = node.clone();
    use_effect_with(css.clone(), move |css| {
        node.cast::<web_sys::HtmlElement>().inspect(|element| element.style().set_css_text(css));
    });
    children.clone()
}
