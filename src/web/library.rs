//! All the workspaces in this browser: listing, naming, copying, deleting, exporting and importing them.

use js_sys::{Array, Uint8Array};
use serde::{Deserialize, Serialize};
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

use super::api::promise;
use super::disk::{Contents, Disk, DiskError, FIRST_DATABASE, NAME, SUMMARY};
use super::opening::read_workspace;
use super::{Playground, Unsaved, lock};
use crate::log::Chunk;
use crate::protocol::Millis;
use crate::share::Refusal;
use crate::share::archive::{Header, MAX_BYTES, OPENING_BYTES, Opening};
use crate::sim::World;

/// Written with each save, so that the list need read no manifest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub title: Option<String>,
    pub time_ms: Millis,
    pub bytes: i64,
}

impl Summary {
    pub(super) fn text_of(world: &World, bytes: i64) -> String {
        let summary = Self { title: world.scenario().title.clone(), time_ms: world.now(), bytes };
        serde_json::to_string(&summary).expect("it has no maps")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub database: String,
    pub name: Option<String>,
    pub summary: Option<Summary>,
}

impl From<DiskError> for Refusal {
    fn from(error: DiskError) -> Self {
        match error {
            DiskError::Full => "workspaces.full".into(),
            other => Unsaved::from(other).into(),
        }
    }
}

impl From<Unsaved> for Refusal {
    fn from(why: Unsaved) -> Self {
        match why {
            Unsaved::OtherTab => "workspaces.other-tab".into(),
            Unsaved::Newer => "import.newer".into(),
            Unsaved::Damaged { why, .. } => Self("import.unopenable", why),
            Unsaved::Unavailable(why) => Self("workspaces.unavailable", why),
            Unsaved::ByChoice | Unsaved::Scratch | Unsaved::Shared { .. } => "saved.not".into(),
        }
    }
}

/// Its name sorts after those of all that are older.
fn new_database() -> String {
    format!("{FIRST_DATABASE}.{:013}-{:06}", js_sys::Date::now() as u64, (js_sys::Math::random() * 1e6) as u32)
}

pub async fn list() -> Result<Vec<Entry>, Refusal> {
    let mut entries = Vec::new();
    for database in Disk::all().await? {
        let described = async {
            let disk = Disk::peek(&database).await.ok()?;
            let summary = disk.record(SUMMARY).await.ok()?.and_then(|json| serde_json::from_str(&json).ok());
            Some((disk.record(NAME).await.ok()?, summary))
        };
        // One that cannot be read is listed all the same, or it could never be deleted.
        let (name, summary) = described.await.unwrap_or_default();
        entries.push(Entry { database, name, summary });
    }
    Ok(entries)
}

pub async fn rename(database: &str, name: &str) -> Result<(), Refusal> {
    Ok(Disk::peek(database).await?.rename(name).await?)
}

/// Stores them as a new workspace. If that does not open, nothing is left of it.
async fn add(name: &str, contents: &Contents) -> Result<(), Refusal> {
    let database = new_database();
    let added = async {
        let disk = Disk::own(&database).await?;
        disk.fill(name, contents).await?;
        Ok(read_workspace(&disk, &[]).await.map(drop)?)
    };
    let outcome = added.await;
    if outcome.is_err() {
        _ = Disk::delete(&database).await;
    }
    outcome
}

fn is_whole(id: &str, bytes: &Uint8Array) -> bool {
    Chunk::decode(&bytes.to_vec()).id().to_string() == id
}

async fn part(file: &Blob, bytes: std::ops::Range<usize>) -> Result<Uint8Array, Refusal> {
    let part = file.slice_with_f64_and_f64(bytes.start as f64, bytes.end as f64).map_err(|_| "import.unreadable")?;
    Ok(Uint8Array::new(&JsFuture::from(part.array_buffer()).await.map_err(|_| "import.unreadable")?))
}

/// `name` turns the name in the file into the one to keep it under.
pub async fn import(file: &Blob, name: impl Fn(&str) -> String) -> Result<(), Refusal> {
    let size = file.size() as usize;
    let opening = Opening::read(&part(file, 0..OPENING_BYTES).await?.to_vec(), size)?;
    let header = opening.header(&part(file, opening.header.clone()).await?.to_vec(), size)?;
    let (rest, mut at, mut chunks) = (part(file, opening.header.end..size).await?, 0, Vec::new());
    for (id, length) in header.chunks {
        let bytes = rest.slice(at, at + length);
        if !is_whole(&id, &bytes) && !header.damaged.contains(&id) {
            return Err("import.damaged".into());
        }
        chunks.push((id, bytes));
        at += length;
    }
    add(&name(&header.name), &Contents { manifest: header.manifest, summary: header.summary, chunks }).await
}

impl Playground {
    /// Brings what is stored up to date, if it can be.
    pub async fn flush(&self) -> bool {
        JsFuture::from(promise(|waiter| self.when_saved(waiter))).await.is_ok()
    }

    async fn contents(&self, entry: &Entry) -> Result<Contents, Refusal> {
        self.flush().await;
        if entry.summary.as_ref().is_some_and(|summary| summary.bytes > MAX_BYTES as i64) {
            return Err("workspaces.too-large".into());
        }
        Ok(Disk::peek(&entry.database).await?.contents().await?.ok_or("workspaces.empty")?)
    }

    pub async fn duplicate(&self, entry: &Entry, name: &str) -> Result<(), Refusal> {
        add(name, &self.contents(entry).await?).await
    }

    pub async fn export(&self, entry: &Entry, name: &str) -> Result<Blob, Refusal> {
        let Contents { manifest, summary, chunks } = self.contents(entry).await?;
        let lengths = chunks.iter().map(|(id, bytes)| (id.clone(), bytes.length())).collect();
        let damaged = chunks.iter().filter(|(id, bytes)| !is_whole(id, bytes)).map(|(id, _)| id.clone()).collect();
        let parts =
            Array::of1(&Header { name: name.into(), manifest, summary, chunks: lengths, damaged }.text().into());
        chunks.iter().for_each(|(_, bytes)| _ = parts.push(bytes));
        let file = Blob::new_with_u8_array_sequence(&parts).map_err(DiskError::from)?;
        if file.size() > MAX_BYTES as f64 { Err("workspaces.too-large".into()) } else { Ok(file) }
    }

    /// If it is the open one, `instead` or else a fresh one is opened.
    pub async fn delete(&self, database: &str, instead: Option<&str>) -> Result<(), Refusal> {
        let is_own = self.state().disk.is_some() && self.state().database.as_deref() == Some(database);
        if is_own {
            self.close().await;
        }
        let deleted = Disk::delete(database).await;
        if is_own {
            self.open(if deleted.is_ok() { instead.unwrap_or(FIRST_DATABASE) } else { database }).await;
        }
        Ok(deleted?)
    }

    /// Leaves the present run alone if another tab has that workspace.
    pub async fn switch_to(&self, database: &str) -> Result<(), Refusal> {
        if self.state().disk.is_none() || self.state().database.as_deref() != Some(database) {
            drop(lock::acquire(database).await?);
        }
        self.open(database).await;
        Ok(())
    }

    /// Opens a fresh workspace.
    pub async fn create(&self, name: &str) -> Result<(), Refusal> {
        let database = new_database();
        rename(&database, name).await?;
        self.open(&database).await;
        Ok(())
    }

    /// Makes a workspace of a run that has none.
    pub async fn keep(&self, name: &str) -> Result<(), Refusal> {
        let database = new_database();
        let disk = Disk::own(&database).await?;
        disk.rename(name).await?;
        if self.state().can_be_kept() {
            self.adopt(disk, &database);
            return Ok(());
        }
        drop(disk);
        Ok(Disk::delete(&database).await?)
    }
}
