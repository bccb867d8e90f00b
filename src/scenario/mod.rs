//! The scenario document: the one description of a run. Parsed, checked and added to here.

mod model;

pub use model::*;

/// Why a scenario was refused, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct ScenarioError {
    pub line: usize,
    pub column: usize,
    /// The cause and the allowed values. It names the field, so it also reads well without the place.
    pub message: String,
}

impl Scenario {
    /// Reads and checks a TOML document.
    pub fn parse(text: &str) -> Result<Self, ScenarioError> {
        todo!()
    }

    /// This scenario with `events` (JSON objects shaped like `[[events]]` tables, without `at`) added at `at`.
    pub(crate) fn with_events(&self, at: crate::protocol::Millis, events: &[serde_json::Value]) -> Result<Self, ScenarioError> {
        todo!()
    }
}
