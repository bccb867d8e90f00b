//! What nodes say has happened. Facts feed the audit, the narration and the digest; they hold no prose
//! and never steer the run.

mod client;
mod cluster;

pub use client::*;
pub use cluster::*;
