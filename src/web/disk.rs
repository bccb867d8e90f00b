//! IndexedDB: a database for each workspace, with a few records about it and a store of chunks by id.

use std::collections::BTreeSet;
use std::pin::Pin;
use std::rc::Rc;

use js_sys::{Array, Function, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{DomException, IdbDatabase, IdbFactory, IdbRequest, IdbTransaction, IdbTransactionMode};

use super::Unsaved;
use super::lock::{self, Lock};
use crate::log::{Chunk, ChunkId, SavePlan};

/// The others are named after it, with a dot and more.
pub const FIRST_DATABASE: &str = "brokerlab";
const DATABASE_VERSION: u32 = 1;
const WORKSPACES: &str = "workspaces";
const CHUNKS: &str = "chunks";
const MANIFEST: &str = "current";
const CHUNKS_PER_SLICE: usize = 48;
const DELETIONS_PER_SLICE: usize = 128;
pub const NAME: &str = "name";
pub const SUMMARY: &str = "summary";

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

#[wasm_bindgen]
extern "C" {
    // web-sys lacks it.
    #[wasm_bindgen(js_namespace = indexedDB, catch)]
    fn databases() -> Result<Promise, JsValue>;
}

/// A connection, which closes with its last clone.
#[derive(Clone)]
pub struct Disk(Rc<Connection>);

struct Connection {
    database: IdbDatabase,
    _lock: Option<Lock>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.database.close();
    }
}

type Writing = Pin<Box<dyn Future<Output = Result<(), DiskError>>>>;

/// A whole workspace. The chunks' bytes stay outside the wasm memory, which never shrinks.
pub struct Contents {
    pub manifest: String,
    pub summary: Option<String>,
    pub chunks: Vec<(String, Uint8Array)>,
}

fn factory() -> Result<IdbFactory, DiskError> {
    gloo::utils::window().indexed_db()?.ok_or(DiskError::Other("this browser has no IndexedDB".into()))
}

async fn outcome(request: &IdbRequest) -> Result<JsValue, DiskError> {
    let ended = event(|done, failed| {
        request.set_onsuccess(Some(done));
        request.set_onerror(Some(failed));
    });
    match ended.await {
        Ok(_) => Ok(request.result()?),
        Err(_) => Err(JsValue::from(request.error()?).into()),
    }
}

impl Disk {
    /// The names of the workspaces' databases, oldest first.
    pub async fn all() -> Result<Vec<String>, DiskError> {
        let found: Array = JsFuture::from(databases()?).await?.unchecked_into();
        let names = found.iter().filter_map(|database| Reflect::get(&database, &"name".into()).ok()?.as_string());
        Ok(names
            .filter(|name| name.split('.').next() == Some(FIRST_DATABASE))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect())
    }

    /// As the only one who may save to it.
    pub async fn own(database: &str) -> Result<Self, Unsaved> {
        let lock = lock::acquire(database).await?;
        Ok(Self::open(database, Some(lock)).await?)
    }

    /// To read or rename it, even while another tab saves to it.
    pub async fn peek(database: &str) -> Result<Self, DiskError> {
        Self::open(database, None).await
    }

    pub async fn delete(database: &str) -> Result<(), Unsaved> {
        let _lock = lock::acquire(database).await?;
        let request = factory()?.delete_database(database).map_err(DiskError::from)?;
        Ok(outcome(&request).await.map(drop)?)
    }

    async fn open(database: &str, lock: Option<Lock>) -> Result<Self, DiskError> {
        let request = factory()?.open_with_u32(database, DATABASE_VERSION)?;
        let upgrading = request.clone();
        let create_stores = Closure::<dyn Fn() -> Result<(), JsValue>>::new(move || {
            let database: IdbDatabase = upgrading.result()?.unchecked_into();
            [WORKSPACES, CHUNKS].into_iter().try_for_each(|name| database.create_object_store(name).map(drop))
        });
        request.set_onupgradeneeded(Some(create_stores.as_ref().unchecked_ref()));
        Ok(Self(Rc::new(Connection { database: outcome(&request).await?.unchecked_into(), _lock: lock })))
    }

    fn transaction(&self, mode: IdbTransactionMode) -> Result<IdbTransaction, JsValue> {
        let stores: Array = [WORKSPACES, CHUNKS].into_iter().map(JsValue::from).collect();
        self.0.database.transaction_with_str_sequence_and_mode(&stores, mode)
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
        self.record(MANIFEST).await
    }

    pub async fn record(&self, key: &str) -> Result<Option<String>, DiskError> {
        let stored = self.get(WORKSPACES, [key.into()].into_iter()).await?.pop();
        Ok(stored.filter(|value| !value.is_undefined()).map(|value| value.as_string().unwrap_or_default()))
    }

    pub async fn rename(&self, name: &str) -> Result<(), DiskError> {
        let name = |transaction: &IdbTransaction| {
            transaction.object_store(WORKSPACES)?.put_with_key(&name.into(), &NAME.into())
        };
        self.write(|transaction| name(transaction).map(drop))?.await
    }

    /// As of one save. `None` if there never was one.
    pub async fn contents(&self) -> Result<Option<Contents>, DiskError> {
        let transaction = self.transaction(IdbTransactionMode::Readonly)?;
        let (records, chunks) = (transaction.object_store(WORKSPACES)?, transaction.object_store(CHUNKS)?);
        let (manifest, summary) = (records.get(&MANIFEST.into())?, records.get(&SUMMARY.into())?);
        let (ids, bytes) = (chunks.get_all_keys()?, chunks.get_all()?);
        finish(transaction).await?;
        let (ids, bytes): (Array, Array) = (ids.result()?.unchecked_into(), bytes.result()?.unchecked_into());
        let chunks = ids.iter().zip(bytes).filter_map(|(id, bytes)| Some((id.as_string()?, bytes.dyn_into().ok()?)));
        let summary = summary.result()?.as_string();
        Ok(manifest.result()?.as_string().map(|manifest| Contents { manifest, summary, chunks: chunks.collect() }))
    }

    pub async fn fill(&self, name: &str, contents: &Contents) -> Result<(), DiskError> {
        let written = self.write(|transaction| {
            let (records, chunks) = (transaction.object_store(WORKSPACES)?, transaction.object_store(CHUNKS)?);
            let summary = contents.summary.as_deref().map(|summary| (SUMMARY, summary));
            for (key, text) in [(NAME, name), (MANIFEST, &contents.manifest)].into_iter().chain(summary) {
                records.put_with_key(&text.into(), &key.into())?;
            }
            contents.chunks.iter().try_for_each(|(id, bytes)| chunks.put_with_key(bytes, &id.into()).map(drop))
        });
        written?.await
    }

    pub async fn chunk_ids(&self) -> Result<Vec<ChunkId>, DiskError> {
        let transaction = self.transaction(IdbTransactionMode::Readonly)?;
        let ids = transaction.object_store(CHUNKS)?.get_all_keys()?;
        finish(transaction).await?;
        Ok(ids.result()?.unchecked_into::<Array>().iter().filter_map(|id| id.as_string()?.parse().ok()).collect())
    }

    /// A chunk that is not there comes back empty.
    pub async fn chunks(&self, ids: &[ChunkId]) -> Result<impl Iterator<Item = Vec<u8>> + use<>, DiskError> {
        let stored = self.get(CHUNKS, ids.iter().map(|id| id.to_string().into())).await?;
        Ok(stored
            .into_iter()
            .map(|value| value.dyn_into::<Uint8Array>().map(|bytes| bytes.to_vec()).unwrap_or_default()))
    }

    /// One transaction, so that a crash at any moment leaves all of it or none. It is under way when this returns,
    /// so it also finishes for a page that is closing.
    fn write(&self, change: impl FnOnce(&IdbTransaction) -> Result<(), JsValue>) -> Result<Writing, DiskError> {
        let transaction = self.transaction(IdbTransactionMode::Readwrite)?;
        let written = change(&transaction).and_then(|()| transaction.unchecked_ref::<Committable>().commit());
        // Left alone, a half-filled transaction would commit by itself.
        written.inspect_err(|_| _ = transaction.abort())?;
        Ok(Box::pin(finish(transaction)))
    }

    /// One transaction. A small save is handed over before this returns, since the page may be closing. A large one
    /// goes in slices, between which the page has its turn.
    pub fn save(&self, manifest: &str, summary: &str, plan: &SavePlan, replace: bool) -> Result<Writing, DiskError> {
        let records = [(SUMMARY, JsValue::from(summary)), (MANIFEST, manifest.into())];
        let describe = move |transaction: &IdbTransaction| {
            let store = transaction.object_store(WORKSPACES)?;
            records.iter().try_fold(None, |_, (key, text)| store.put_with_key(text, &(*key).into()).map(Some))
        };
        if replace || plan.put.len() <= CHUNKS_PER_SLICE {
            return self.write(|transaction| {
                if replace {
                    transaction.object_store(CHUNKS)?.clear()?;
                }
                put(transaction, &plan.put)?;
                describe(transaction)?;
                delete(transaction, &plan.delete).map(drop)
            });
        }
        let (this, added, deleted) = (self.clone(), plan.put.clone(), plan.delete.clone());
        Ok(Box::pin(async move {
            let transaction = this.transaction(IdbTransactionMode::Readwrite)?;
            let ended = finish(transaction.clone());
            // In this order, a save that is cut short leaves at worst chunks that nothing names.
            let slices = (added.chunks(CHUNKS_PER_SLICE).map(|slice| put(&transaction, slice)))
                .chain(std::iter::once_with(|| describe(&transaction)))
                .chain(deleted.chunks(DELETIONS_PER_SLICE).map(|slice| delete(&transaction, slice)));
            for slice in slices {
                // A transaction takes more requests while it reports on its last.
                if let Some(last) = slice.inspect_err(|_| _ = transaction.abort())?
                    && outcome(&last).await.is_err()
                {
                    break;
                }
            }
            ended.await
        }))
    }

    /// A full browser refuses a transaction that also writes, however much it would free.
    pub async fn wipe(&self) -> Result<(), DiskError> {
        let wiped = self.write(|transaction| {
            transaction.object_store(CHUNKS)?.clear()?;
            transaction.object_store(WORKSPACES)?.delete(&MANIFEST.into()).map(drop)
        });
        wiped?.await
    }
}

fn event(mut listen: impl FnMut(&Function, &Function)) -> JsFuture {
    Promise::new(&mut |resolve, reject| listen(&resolve, &reject)).into()
}

/// Returns the last request.
fn put(transaction: &IdbTransaction, chunks: &[(ChunkId, Chunk)]) -> Result<Option<IdbRequest>, JsValue> {
    let store = transaction.object_store(CHUNKS)?;
    chunks.iter().try_fold(None, |_, (id, chunk)| {
        store.put_with_key(&Uint8Array::from(&chunk.encode()[..]), &id.to_string().into()).map(Some)
    })
}

fn delete(transaction: &IdbTransaction, ids: &[ChunkId]) -> Result<Option<IdbRequest>, JsValue> {
    let store = transaction.object_store(CHUNKS)?;
    ids.iter().try_fold(None, |_, id| store.delete(&id.to_string().into()).map(Some))
}

fn finish(transaction: IdbTransaction) -> impl Future<Output = Result<(), DiskError>> {
    let ended = event(|committed, aborted| {
        transaction.set_oncomplete(Some(committed));
        transaction.set_onabort(Some(aborted));
    });
    async move { ended.await.map(drop).map_err(|_| JsValue::from(transaction.error()).into()) }
}
