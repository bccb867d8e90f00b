//! The command line.

mod check;
mod compare;
mod import;
pub mod input;
mod lesson;
mod summary;
mod words;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::scenario::Scenario;
use crate::sim::Simulation;
use clap::{Args, Parser};

const EXPECTATION_FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;

/// Apache Kafka, simulated.
#[derive(Parser)]
#[command(name = "brokerlab", version)]
enum Command {
    /// Run a scenario and report on it
    ///
    /// Exits with 1 if an expectation fails, and with 2 if the input is refused.
    Run(Run),
    /// Run a scenario once for each rebalance strategy, or for each value of one setting
    ///
    /// Exits with 1 if an expectation fails in any run, and with 2 if the input or a given value is refused.
    Compare(compare::Compare),
    /// Play a lesson, with all its solutions, and print it with the values of the run
    ///
    /// Exits with 2 if the lesson is refused.
    Lesson(lesson::Lesson),
    /// Read a client's config, and say what becomes of each setting
    ///
    /// Exits with 2 if the text is refused.
    Import(import::Import),
    /// Run a client's config through a standard set of trials, and say what goes wrong and what mends it
    ///
    /// Exits with 2 if the text or the workload is refused, or the settings contradict each other.
    Check(check::Check),
}

#[derive(Args)]
struct Run {
    /// The scenario, or - for standard input
    file: PathBuf,
    /// Print the whole report as JSON
    #[arg(long)]
    json: bool,
    /// Stop at this time (such as 30s or 2m) in place of the scenario's duration
    #[arg(long, value_name = "TIME", value_parser = Scenario::parse_duration)]
    until: Option<i64>,
    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Write each broker's log directory into DIR, which must be new or empty
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
}

pub fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(args) => run(&args),
        Command::Compare(args) => compare::run(&args),
        Command::Lesson(args) => lesson::run(&args),
        Command::Import(args) => import::run(&args),
        Command::Check(args) => check::run(&args),
    };
    outcome.unwrap_or_else(|message| {
        eprintln!("brokerlab: {message}");
        BAD_INPUT.into()
    })
}

fn run(args: &Run) -> Result<ExitCode, String> {
    let mut scenario = input::scenario(&args.file)?;
    if let Some(seed) = args.seed {
        scenario = scenario.with_seed(seed);
    }
    args.export.iter().try_for_each(|folder| new_folder(folder, "--export"))?;

    let until = args.until.unwrap_or(scenario.duration());
    let mut simulation = Simulation::new(scenario);
    simulation.run_until(until).map_err(|error| format!("{}: {error}", args.file.display()))?;
    if let Some(folder) = &args.export {
        export(&simulation, folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    }

    let report = simulation.report();
    print(&if args.json { format!("{report:#}\n") } else { summary::render(&report) })?;
    let met = summary::items(&report["expectations"]).all(|outcome| outcome["ok"] == true);
    Ok(if met { ExitCode::SUCCESS } else { EXPECTATION_FAILED.into() })
}

/// Files left by another run would mix with this one's.
fn new_folder(folder: &Path, flag: &str) -> Result<(), String> {
    match fs::read_dir(folder).is_ok_and(|mut all| all.next().is_some()) {
        true => Err(format!("{}: {flag} needs a new or empty folder", folder.display())),
        false => Ok(()),
    }
}

fn print(output: &str) -> Result<(), String> {
    match io::stdout().write_all(output.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("standard output: {error}")),
        _ => Ok(()),
    }
}

fn export(simulation: &Simulation, folder: &Path) -> io::Result<()> {
    for (name, bytes) in simulation.files() {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, bytes)?;
    }
    Ok(())
}
