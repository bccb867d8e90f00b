//! The same scenario on the simulation and on real Kafka, compared figure by figure.

mod agreement;
mod cluster;
mod figures;
mod plan;
mod refusals;
mod simulated;
mod suite;
mod table;
#[cfg(test)]
mod tests;
mod trial;

pub use cluster::Remote;
pub use suite::{record, record_some};
pub use trial::Trial;
