//! `./dev real` and `./dev conformance`.

use std::process::{ExitCode, exit};

use brokerlab::real;
use clap::Parser;

const DISAGREED: u8 = 1;
const NOT_RUN: u8 = 2;
const INTERRUPTED: i32 = 130;

/// Compare the simulation with real Apache Kafka.
#[derive(Parser)]
#[command(name = "./dev", bin_name = "./dev")]
enum Command {
    /// Run the whole suite on real Kafka, and record what it does in tests/conformance/recorded/
    Conformance {
        /// Only these parts
        #[arg(value_parser = real::PARTS.map(|(name, _)| name))]
        parts: Vec<String>,
    },
}

fn main() -> ExitCode {
    let command = Command::parse();
    // Staying until the runner has cleaned up keeps the prompt from coming back too early.
    _ = ctrlc::set_handler(|| _ = real::interrupt() || exit(INTERRUPTED));
    let agreed = match command {
        Command::Conformance { parts } => conformance(&parts),
    };
    match agreed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => DISAGREED.into(),
        Err(message) => {
            eprintln!("brokerlab: {message}");
            NOT_RUN.into()
        }
    }
}

fn conformance(only: &[String]) -> Result<bool, String> {
    let mut agreed = true;
    for (name, record) in real::PARTS.iter().filter(|(name, _)| only.is_empty() || only.contains(&name.to_string())) {
        let findings = record()?;
        println!("{name}: {}; {} disagreements", findings.checked, findings.disagreements.len());
        findings.disagreements.iter().for_each(|disagreement| println!("  {disagreement}"));
        agreed &= findings.disagreements.is_empty();
    }
    Ok(agreed)
}
