//! For those who bring their own Kafka: reading a pasted config, diagnosing it, and Kafka's command-line tools.
//!
//! The page loads this code on first use. `scripts/split.js` finds it by the name of this module.

pub mod diagnose;
pub mod export;
pub mod import;
mod setup;
pub mod terminal;

pub use setup::{Client, Role, Setup};

use crate::observe::{Line, Tone};

/// A sentence of `www/i18n/tools.en.json`.
fn say(key: &'static str) -> Line {
    Line::new(0, Tone::Change, key, &"".into())
}
