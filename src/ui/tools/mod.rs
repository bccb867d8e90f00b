//! The page that diagnoses a pasted config, and the terminal. Only `on_demand.rs` may name what is here.

mod diagnose;
mod findings;
mod paste;
mod terminal;

pub use diagnose::DiagnosePage;
pub use terminal::TerminalPane;

use super::text::lookup;

/// The text of one of a kind, such as a symptom.
fn named(kind: &str, name: &str) -> &'static str {
    lookup(&format!("{kind}.{name}")).unwrap_or_default()
}
