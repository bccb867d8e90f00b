//! The scenario document: the one description of a run. Parsed, checked and added to here.

mod append;
mod clients;
mod cluster;
mod commands;
mod document;
pub mod duration;
pub mod edit;
mod limits;
mod model;
pub mod reader;
mod security;
mod settings;
mod spring;
mod techniques;
#[cfg(test)]
mod tests;
mod timeline;
mod topics;
mod verbs;

pub use model::*;
#[cfg(any(test, feature = "real"))]
pub(crate) use techniques::FORWARDED_KEYS;

use crate::config::wording::quote;
use crate::protocol::Millis;

/// Why a scenario was refused, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
#[non_exhaustive]
pub struct ScenarioError {
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// The cause and the allowed values. It names the field, so it also reads well without the place.
    pub message: String,
}

impl Scenario {
    /// The most text that a scenario may have.
    pub const MAX_BYTES: usize = 1 << 20;

    pub(crate) fn strikes_brokers(&self) -> bool {
        self.events.iter().any(|event| matches!(event.action, Action::Broker { .. } | Action::Link { .. }))
    }

    /// Reads and checks a TOML document.
    pub fn parse(text: &str) -> Result<Self, ScenarioError> {
        limits::check_size(text).map_err(|fault| fault.locate(text))?;
        let text = &*reader::with_plain_spaces(text);
        // Left alone, a CRLF inside a multi-line string would become part of its value.
        let clean = text.replace("\r\n", "\n");
        let scenario = document::read(&clean).map_err(|fault| fault.locate(&clean))?;
        Ok(Self { text: text.to_owned(), ..scenario })
    }

    /// Reads a duration as a scenario writes it: `500ms`, `1.5s`, `2m`, `1h`, `7d` or bare milliseconds.
    pub fn parse_duration(text: &str) -> Result<Millis, String> {
        duration::parse(text).ok_or_else(|| format!("expected {}, not {}", duration::FORMS, quote(text)))
    }

    /// The document as it was written, with any events added since.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What was accepted but has no effect.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Where a headless run ends.
    pub fn duration(&self) -> Millis {
        self.duration
    }

    /// This scenario under another seed. Its text stays as written.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// This scenario with `events` (JSON objects shaped like `[[events]]` tables, without `at`) added at `at`.
    pub(crate) fn with_events(&self, at: Millis, events: &[serde_json::Value]) -> Result<Self, ScenarioError> {
        let text = append::events(&self.text, at, events).map_err(|fault| fault.locate(&self.text))?;
        Ok(Self::parse(&text)?.with_seed(self.seed))
    }
}
