//! Holding the simulation to real Apache Kafka, through the Java programs in `runner/`.
//!
//! `./dev conformance` asks Kafka and writes what it says into `tests/conformance/recorded/`. The tests in
//! this module compare the simulation with those recordings, and need no Java.

mod files;
mod functions;
mod recording;
mod runner;
mod scenarios;
mod settings;
mod terminal;

pub use runner::interrupt;
pub use scenarios::{Remote, Trial, record_some};

/// What a part of the suite found.
#[derive(Debug, Default)]
pub struct Findings {
    /// What was compared, in a line.
    pub checked: String,
    /// Each way in which the simulation differs from Kafka.
    pub disagreements: Vec<String>,
}

/// Asks Kafka, writes the recordings, and compares. An error means that Kafka could not be asked.
pub type Part = fn() -> Result<Findings, String>;

pub const PARTS: [(&str, Part); 5] = [
    ("settings", settings::record),
    ("functions", functions::record),
    ("files", files::record),
    ("terminal", terminal::record),
    ("scenarios", scenarios::record),
];
