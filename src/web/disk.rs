//! IndexedDB: one record for the workspace's manifest, and a store of chunks by id.

use js_sys::{Function, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{DomException, IdbDatabase, IdbRequest, IdbTransaction, IdbTransactionMode};

use crate::log::{ChunkId, SavePlan};

const DATABASE: &str = "brokerlab";
const DATABASE_VERSION: u32 = 1;
const WORKSPACES: &str = "workspaces";
const CHUNKS: &str = "chunks";
const CURRENT: &str = "current";

#[derive(Clone, Debug)]
pub enum DiskError {
    Full,
    /// The database has been upgraded by a later version.
    Newer,
    Other(String),
}

impl From<JsValue> for DiskError {
    fn from(error: JsValue) -> Self {
        // A DOMException is an Error too, as far as its name and message go.
        let Some(error) = error.is_object().then(|| error.unchecked_into::<DomException>()) else {
            return Self::Other("no reason was given".into());
        };
        match error.name().as_str() {
            "QuotaExceededError" => Self::Full,
            "VersionError" => Self::Newer,
            name => Self::Other(format!("{name}: {}", error.message())),
        }
    }
}

#[wasm_bindgen]
extern "C" {
    /// web-sys marks `commit()` as deprecated, though it is in the current standard.
    #[wasm_bindgen(js_name = IDBTransaction)]
    type Committable;
    #[wasm_bindgen(method, catch)]
    fn commit(this: &Committable) -> Result<(), JsValue>;
}

#[derive(Clone)]
pub struct Disk(IdbDatabase);

impl Disk {
    pub async fn open() -> Result<Self, DiskError> {
        let factory =
            gloo::utils::window().indexed_db()?.ok_or(DiskError::Other("this browser has no IndexedDB".into()))?;
        let request = factory.open_with_u32(DATABASE, DATABASE_VERSION)?;
        let upgrading = request.clone();
        let create_stores = Closure::<dyn Fn() -> Result<(), JsValue>>::new(move || {
            let database: IdbDatabase = upgrading.result()?.unchecked_into();
            [WORKSPACES, CHUNKS].into_iter().try_for_each(|name| database.create_object_store(name).map(drop))
        });
        request.set_onupgradeneeded(Some(create_stores.as_ref().unchecked_ref()));
        let opened = event(|done, failed| {
            request.set_onsuccess(Some(done));
            request.set_onerror(Some(failed));
        });
        match opened.await {
            Ok(_) => Ok(Self(request.result()?.unchecked_into())),
            Err(_) => Err(JsValue::from(request.error()?).into()),
        }
    }

    fn transaction(&self, mode: IdbTransactionMode) -> Result<IdbTransaction, JsValue> {
        let stores: js_sys::Array = [WORKSPACES, CHUNKS].into_iter().map(JsValue::from).collect();
        self.0.transaction_with_str_sequence_and_mode(&stores, mode)
    }

    async fn get(&self, store: &str, keys: impl Iterator<Item = JsValue>) -> Result<Vec<JsValue>, DiskError> {
        let transaction = self.transaction(IdbTransactionMode::Readonly)?;
        let store = transaction.object_store(store)?;
        let requests = keys.map(|key| store.get(&key)).collect::<Result<Vec<_>, _>>()?;
        finish(transaction).await?;
        Ok(requests.iter().map(IdbRequest::result).collect::<Result<_, _>>()?)
    }

    /// `None` if nothing was ever saved.
    pub async fn manifest(&self) -> Result<Option<String>, DiskError> {
        let stored = self.get(WORKSPACES, [CURRENT.into()].into_iter()).await?.pop();
        Ok(stored.filter(|value| !value.is_undefined()).map(|value| value.as_string().unwrap_or_default()))
    }

    /// A chunk that is not there comes back empty.
    pub async fn chunks(&self, ids: &[ChunkId]) -> Result<impl Iterator<Item = Vec<u8>> + use<>, DiskError> {
        let stored = self.get(CHUNKS, ids.iter().map(|id| id.to_string().into())).await?;
        Ok(stored
            .into_iter()
            .map(|value| value.dyn_into::<Uint8Array>().map(|bytes| bytes.to_vec()).unwrap_or_default()))
    }

    /// One transaction, so that a crash at any moment leaves the old workspace or the new. It is under
    /// way when this returns, so it also finishes for a page that is closing.
    pub fn save(
        &self,
        manifest: &str,
        plan: &SavePlan,
        replace: bool,
    ) -> Result<impl Future<Output = Result<(), DiskError>> + use<>, DiskError> {
        let transaction = self.transaction(IdbTransactionMode::Readwrite)?;
        let write = || {
            let chunks = transaction.object_store(CHUNKS)?;
            if replace {
                chunks.clear()?;
            }
            for (id, chunk) in &plan.put {
                chunks.put_with_key(&Uint8Array::from(&chunk.encode()[..]), &id.to_string().into())?;
            }
            for id in &plan.delete {
                chunks.delete(&id.to_string().into())?;
            }
            transaction.object_store(WORKSPACES)?.put_with_key(&manifest.into(), &CURRENT.into())?;
            transaction.unchecked_ref::<Committable>().commit()
        };
        // Left alone, a half-filled transaction would commit by itself.
        write().inspect_err(|_| _ = transaction.abort())?;
        Ok(finish(transaction))
    }

    /// A full browser refuses a transaction that also writes, however much it would free.
    pub async fn wipe(&self) -> Result<(), DiskError> {
        let transaction = self.transaction(IdbTransactionMode::Readwrite)?;
        for store in [WORKSPACES, CHUNKS] {
            transaction.object_store(store)?.clear()?;
        }
        finish(transaction).await
    }
}

fn event(mut listen: impl FnMut(&Function, &Function)) -> JsFuture {
    Promise::new(&mut |resolve, reject| listen(&resolve, &reject)).into()
}

fn finish(transaction: IdbTransaction) -> impl Future<Output = Result<(), DiskError>> {
    let ended = event(|committed, aborted| {
        transaction.set_oncomplete(Some(committed));
        transaction.set_onabort(Some(aborted));
    });
    async move { ended.await.map(drop).map_err(|_| JsValue::from(transaction.error()).into()) }
}
