//! The script that started this wasm instance: the site's page, or an element in somebody else's.
//!
//! It owns the document, the address and `localStorage`. `www/scripts/brokerlab-web.d.ts` describes each call.

use js_sys::Promise;
use serde_json::Value;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::share::{Moment, Refusal, link};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Host;
    #[wasm_bindgen(method, getter, js_name = guest)]
    pub fn is_guest(this: &Host) -> bool;
    #[wasm_bindgen(method, js_name = scenarioChanged)]
    pub fn scenario_changed(this: &Host, text: &str);
    #[wasm_bindgen(method)]
    fn panicked(this: &Host, message: &str);
    #[wasm_bindgen(method, js_name = fetchText)]
    fn request(this: &Host, path: &str) -> Promise;
    #[wasm_bindgen(method)]
    pub fn recall(this: &Host, key: &str) -> Option<String>;
    #[wasm_bindgen(method)]
    pub fn remember(this: &Host, key: &str, value: &str);
    #[wasm_bindgen(method, js_name = wantedLanguage)]
    pub fn wanted_language(this: &Host) -> String;
    #[wasm_bindgen(method, js_name = languageShown)]
    pub fn language_shown(this: &Host, language: &str, title: &str);
    #[wasm_bindgen(method, js_name = requestFrame)]
    pub fn request_frame(this: &Host, callback: JsValue);
    #[wasm_bindgen(method, js_name = isSeen)]
    pub fn is_seen(this: &Host) -> bool;
    #[wasm_bindgen(method)]
    pub fn reveal(this: &Host, element: &web_sys::Element);
    #[wasm_bindgen(method, getter)]
    pub fn site(this: &Host) -> Option<String>;
    #[wasm_bindgen(method)]
    fn pack(this: &Host, text: &str) -> Promise;
    #[wasm_bindgen(method)]
    fn unpack(this: &Host, packed: &str, most_bytes: usize) -> Promise;

    // Only the site's page has these.
    #[wasm_bindgen(method)]
    pub fn route(this: &Host) -> String;
    #[wasm_bindgen(method, js_name = routeShown)]
    pub fn route_shown(this: &Host, route: &str, replace: bool);
    #[wasm_bindgen(method, js_name = onRoute)]
    pub fn on_route(this: &Host, listener: JsValue);
    #[wasm_bindgen(method, js_name = languageChosen)]
    pub fn language_chosen(this: &Host, language: &str);
    #[wasm_bindgen(method)]
    pub fn workspace(this: &Host) -> Option<String>;
    #[wasm_bindgen(method, js_name = workspaceChosen)]
    pub fn workspace_chosen(this: &Host, database: &str);
    #[wasm_bindgen(method, js_name = storageAcquired)]
    pub fn storage_acquired(this: &Host, database: Option<&str>);
    #[wasm_bindgen(method)]
    pub fn copy(this: &Host, text: &str) -> Promise;
    #[wasm_bindgen(method)]
    fn load(this: &Host, part: &str) -> Promise;

    // Only an element has these.
    #[wasm_bindgen(method)]
    fn happened(this: &Host, events_json: &str);
    #[wasm_bindgen(method, js_name = openSite)]
    pub fn open_site(this: &Host, route: &str);
}

impl Host {
    /// From now on it is told why, if the engine dies.
    pub fn watch_for_panics(&self) {
        // A panic hook may not hold a JavaScript value itself.
        thread_local!(static HOST: std::cell::OnceCell<Host> = const { std::cell::OnceCell::new() });
        HOST.with(|slot| _ = slot.set(self.clone()));
        yew::set_custom_panic_hook(Box::new(|panic| {
            HOST.with(|slot| _ = slot.get().inspect(|host| host.panicked(&panic.to_string())))
        }));
    }

    /// The request is sent at once, not when it is awaited.
    pub fn fetch_text(&self, path: &str) -> impl Future<Output = Result<String, String>> + use<> {
        let answer = JsFuture::from(self.request(path));
        async move {
            let text = answer.await.map_err(|error| error.unchecked_into::<js_sys::Error>().message())?;
            Ok(text.as_string().unwrap_or_default())
        }
    }

    /// `rest` or `tools`. Calling a part's code before it has come blocks the page.
    pub async fn load_part(&self, part: &str) -> Result<(), String> {
        let loaded = JsFuture::from(self.load(part)).await;
        loaded.map(drop).map_err(|error| error.unchecked_into::<js_sys::Error>().message().into())
    }

    /// An element fires them as events.
    pub fn tell(&self, events: Vec<Value>) {
        if self.is_guest() && !events.is_empty() {
            self.happened(&Value::from(events).to_string());
        }
    }

    /// The fragment of a link to it.
    pub async fn link_to(&self, moment: &Moment) -> Result<String, Refusal> {
        let packed = JsFuture::from(self.pack(&moment.text())).await.ok().and_then(|packed| packed.as_string());
        link::fragment(&packed.ok_or("share.failed")?)
    }

    /// `None` if `address` is no share link.
    pub async fn follow(&self, address: &str) -> Option<Result<Moment, Refusal>> {
        let packed = link::packed(address)?;
        let read = async {
            let text = JsFuture::from(self.unpack(&packed?, link::MAX_UNPACKED_BYTES)).await.map_err(|error| {
                if error.is_instance_of::<js_sys::RangeError>() { "link.too-large" } else { "link.damaged" }
            })?;
            Moment::read(&text.as_string().unwrap_or_default())
        };
        Some(read.await)
    }
}
