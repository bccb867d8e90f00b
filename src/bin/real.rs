//! `./dev real` and `./dev conformance`.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{ExitCode, exit};

use brokerlab::Scenario;
use brokerlab::cli::input;
use brokerlab::real::{self, Findings, Remote, Trial};
use clap::{Args, Parser};

const DISAGREED: u8 = 1;
const NOT_RUN: u8 = 2;
const INTERRUPTED: i32 = 130;

/// Compare the simulation with real Apache Kafka.
#[derive(Parser)]
#[command(name = "./dev", bin_name = "./dev")]
enum Command {
    /// Run a scenario on real Kafka, in real time, and print its report beside the simulation's
    ///
    /// Exits with 0 if they agree, 1 if they do not, and 2 if it could not be run.
    Real(Real),
    /// Run the suite on real Kafka, and record what it does in tests/conformance/recorded/
    Conformance {
        /// Only these: settings, functions, files, terminal, scenarios, or files under tests/conformance/scenarios/
        only: Vec<String>,
    },
}

#[derive(Args)]
struct Real {
    /// The scenario, or - for standard input
    file: PathBuf,
    /// Print the comparison and both reports as JSON
    #[arg(long)]
    json: bool,
    /// Stop at this time (such as 30s or 2m) in place of the scenario's duration
    #[arg(long, value_name = "TIME", value_parser = Scenario::parse_duration)]
    until: Option<i64>,
    /// Use your own cluster in place of starting one
    #[arg(long, value_name = "HOST:PORT")]
    bootstrap_server: Option<String>,
    /// A properties file that says how to connect to it, as Kafka's tools take
    #[arg(long, value_name = "FILE", requires = "bootstrap_server")]
    command_config: Option<PathBuf>,
    /// Do not ask before using it
    #[arg(long, requires = "bootstrap_server")]
    yes: bool,
}

fn main() -> ExitCode {
    let command = Command::parse();
    // Staying until the runner has cleaned up keeps the prompt from coming back too early.
    _ = ctrlc::set_handler(|| {
        if !real::interrupt() {
            exit(INTERRUPTED)
        }
    });
    let agreed = match command {
        Command::Real(args) => run(&args),
        Command::Conformance { only } => conformance(&only),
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

fn run(args: &Real) -> Result<bool, String> {
    let name = args.file.display().to_string();
    let in_file = |error: &dyn std::fmt::Display| format!("{name}: {error}");
    let scenario = input::scenario(&args.file)?;
    let trial = Trial::new(&name, scenario, args.until, remote(args)?).map_err(|error| in_file(&error))?;
    if let Some(footprint) = trial.footprint() {
        eprintln!("{footprint}");
        if !args.yes && !confirmed() {
            return Err("nothing was done".into());
        }
    }
    let comparison = trial.run()?;
    let output = if args.json { format!("{:#}\n", comparison.json) } else { comparison.text };
    // The verdict stands even if nobody reads to the end.
    _ = io::stdout().write_all(output.as_bytes());
    Ok(comparison.agree)
}

fn remote(args: &Real) -> Result<Option<Remote>, String> {
    let Some(bootstrap_server) = args.bootstrap_server.clone() else { return Ok(None) };
    let read = |path: &PathBuf| fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()));
    let text = args.command_config.as_ref().map(read).transpose()?.unwrap_or_default();
    Ok(Some(Remote { bootstrap_server, command_config: text.trim_start_matches('\u{feff}').into() }))
}

fn confirmed() -> bool {
    eprint!("Go ahead? [y/N] ");
    let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    matches!(&*answer.trim().to_lowercase(), "y" | "yes")
}

fn conformance(only: &[String]) -> Result<bool, String> {
    let is_part = |word: &&String| real::PARTS.iter().any(|(name, _)| name == word);
    let files: Vec<_> = only.iter().filter(|word| !is_part(word)).map(PathBuf::from).collect();
    let mut agreed = files.is_empty() || tell("scenarios", &real::record_some(&files)?);
    for (name, record) in real::PARTS.iter().filter(|(name, _)| only.is_empty() || only.contains(&name.to_string())) {
        agreed &= tell(name, &record()?);
    }
    Ok(agreed)
}

fn tell(part: &str, findings: &Findings) -> bool {
    println!("{part}: {}; {} disagreements", findings.checked, findings.disagreements.len());
    findings.disagreements.iter().for_each(|disagreement| println!("  {disagreement}"));
    findings.disagreements.is_empty()
}
