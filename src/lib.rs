//! Apache Kafka as a deterministic simulation. `docs/architecture.md` is the map.

mod app;
mod assignor;
mod config;
mod protocol;
mod scenario;
