//! The command line.

mod input;
mod summary;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use brokerlab::{Scenario, Simulation};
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

fn main() -> ExitCode {
    let Command::Run(args) = Command::parse();
    run(&args).unwrap_or_else(|message| {
        eprintln!("brokerlab: {message}");
        BAD_INPUT.into()
    })
}

fn run(args: &Run) -> Result<ExitCode, String> {
    let in_file = |error: &dyn std::fmt::Display| format!("{}: {error}", args.file.display());
    let text = input::read(&args.file).map_err(|error| in_file(&error))?;
    let mut scenario = Scenario::parse(&text).map_err(|error| in_file(&error))?;
    if let Some(seed) = args.seed {
        scenario = scenario.with_seed(seed);
    }
    // Segments left by another run would mix with this one's into a log that never was.
    if let Some(folder) =
        args.export.as_ref().filter(|folder| fs::read_dir(folder).is_ok_and(|mut all| all.next().is_some()))
    {
        return Err(format!("{}: --export needs a new or empty folder", folder.display()));
    }

    let until = args.until.unwrap_or(scenario.duration());
    let mut simulation = Simulation::new(scenario);
    simulation.run_until(until).map_err(|error| in_file(&error))?;
    if let Some(folder) = &args.export {
        export(&simulation, folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    }

    let report = simulation.report();
    let output = if args.json { format!("{report:#}\n") } else { summary::render(&report) };
    match io::stdout().write_all(output.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("standard output: {error}")),
        _ if summary::items(&report["expectations"]).all(|outcome| outcome["ok"] == true) => Ok(ExitCode::SUCCESS),
        _ => Ok(EXPECTATION_FAILED.into()),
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
