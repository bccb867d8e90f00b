//! The Web Lock that makes one tab the only one to touch the stored workspace. The browser frees it
//! when the tab goes, however it goes.

use js_sys::{Object, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortSignal, DomException};

use super::Unsaved;

const LOCK: &str = "brokerlab.workspace";
/// After a reload, the page that came before may need a moment to let go.
const WAIT_MS: u32 = 800;

#[wasm_bindgen]
extern "C" {
    // web-sys has Web Locks only among its unstable APIs.
    #[wasm_bindgen(js_namespace = ["navigator", "locks"], catch)]
    fn request(name: &str, options: &Object, holder: &JsValue) -> Result<Promise, JsValue>;
}

pub async fn acquire() -> Result<(), Unsaved> {
    let granted = Promise::new(&mut |grant, refuse| {
        let hold_for_ever = Closure::once_into_js(move || {
            _ = grant.call0(&JsValue::NULL);
            Promise::new(&mut |_, _| {})
        });
        let options = Object::new();
        _ = Reflect::set(&options, &"signal".into(), &AbortSignal::timeout_with_u32(WAIT_MS));
        let requested = request(LOCK, &options, &hold_for_ever);
        wasm_bindgen_futures::spawn_local(async move {
            if let Err(error) = async { JsFuture::from(requested?).await }.await {
                _ = refuse.call1(&JsValue::NULL, &error);
            }
        });
    });
    JsFuture::from(granted).await.map(drop).map_err(|error| match error.dyn_into::<DomException>() {
        Ok(error) if error.name() == "TimeoutError" => Unsaved::OtherTab,
        Ok(error) => Unsaved::Unavailable(format!("{}: {}", error.name(), error.message())),
        Err(_) => {
            Unsaved::Unavailable("saving needs Web Locks, which a page has only over HTTPS or on localhost".into())
        }
    })
}
