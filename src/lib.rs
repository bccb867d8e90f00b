//! Apache Kafka as a deterministic simulation: parse a [`Scenario`], run a [`Simulation`], read its report.
//!
//! What this page lists is all that is public, and keeps working in later releases. The hidden modules are the
//! entry points of this package's own programs.
//!
//! ```
#![doc = include_str!("../examples/crash.rs")]
//! ```

#![warn(missing_docs)]
// Much of the engine has no caller but the page, so it is the wasm build that can tell what is dead.
#![cfg_attr(not(all(feature = "web", target_arch = "wasm32")), allow(dead_code, unused_imports))]

// Each module may use only those listed before it. `docs/architecture.md` is the map.

mod protocol;

mod config;

mod node;

mod log;

mod assignor;

mod broker;

mod controller;

mod client;

mod app;

mod scenario;

mod observe;

mod language;

mod sim;

mod view;

mod lesson;

mod share;

mod tools;

#[cfg(all(feature = "web", target_arch = "wasm32"))]
mod web;

#[cfg(all(feature = "web", target_arch = "wasm32"))]
#[doc(hidden)]
pub mod ui;

#[cfg(not(target_arch = "wasm32"))]
#[doc(hidden)]
pub mod cli;

#[cfg(all(any(test, feature = "real"), not(target_arch = "wasm32")))]
#[doc(hidden)]
pub mod real;

pub use scenario::{Scenario, ScenarioError};
pub use sim::{RunError, Simulation};
