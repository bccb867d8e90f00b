//! `brokerlab check`: a config through the standard trials.

use std::fs;
use std::io::{self, IsTerminal};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use serde_json::{Value, json};

use super::import::{Source, one_of, warnings};
use super::words::{text, worded};
use super::{new_folder, print};
use crate::tools::diagnose::{Case, Change, Diagnosis, Finding, Harm, SEEDS, Symptom, Verdict, Workload};
use crate::view::clock;

const STEPS_BETWEEN_UPDATES: usize = 50_000;

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    source: Source,
    /// What you have noticed. The findings that fit it come first
    #[arg(long, value_parser = one_of(&Symptom::ALL, Symptom::name))]
    symptom: Option<Symptom>,
    /// A line of a log, in place of --symptom
    #[arg(long, value_name = "LINE", conflicts_with = "symptom")]
    log: Option<String>,
    /// Processes of the consuming application [default: 3]
    #[arg(long, value_name = "N")]
    instances: Option<String>,
    /// [default: 6]
    #[arg(long, value_name = "N")]
    partitions: Option<String>,
    /// Records a second [default: 20]
    #[arg(long, value_name = "N")]
    rate: Option<String>,
    /// Records that are waiting [default: enough to fill every poll]
    #[arg(long, value_name = "N")]
    backlog: Option<String>,
    /// The time to process one record [default: 50ms]
    #[arg(long, value_name = "TIME")]
    work: Option<String>,
    /// Print the trials and the findings as JSON
    #[arg(long)]
    json: bool,
    /// Write each finding's scenario into DIR, which must be new or empty
    #[arg(long, value_name = "DIR")]
    scenarios: Option<PathBuf>,
}

pub fn run(args: &Check) -> Result<ExitCode, String> {
    let import = args.source.read()?;
    let (given, usual) =
        ([&args.instances, &args.partitions, &args.rate, &args.backlog, &args.work], Workload::default().texts());
    let workload = Workload::read(std::array::from_fn(|index| given[index].as_ref().unwrap_or(&usual[index]).as_str()));
    let workload = workload.map_err(|why| worded(&why))?;
    let logged = args.log.as_deref().map(|line| Symptom::in_log(line).ok_or(text("log.unknown"))).transpose()?;
    let symptom = args.symptom.or(logged.map(|(symptom, _)| symptom));
    args.scenarios.iter().try_for_each(|folder| new_folder(folder, "--scenarios"))?;

    let mut diagnosis = Diagnosis::new(Case { setup: import.setup.clone(), workload })
        .map_err(|why| format!("the real client would not start: {why}"))?;
    let watched = io::stderr().is_terminal();
    while diagnosis.advance(STEPS_BETWEEN_UPDATES) {
        if watched {
            eprint!("\r{} runs", diagnosis.runs_done());
        }
    }
    if watched {
        eprint!("\r        \r");
    }
    let verdict = diagnosis.verdict().expect("it has ended");
    let findings = verdict.findings(symptom);
    if let Some(folder) = &args.scenarios {
        write_scenarios(&findings, folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    }
    let warnings = warnings(&import);
    print(&if args.json {
        format!("{:#}\n", report(verdict, &findings, &warnings))
    } else {
        let told = Workload::FIELDS.iter().zip(workload.texts()).map(|(name, value)| format!("--{name} {value}"));
        let mut blocks = vec![format!("Each trial over {SEEDS} seeds, with {}", told.collect::<Vec<_>>().join(" "))];
        blocks.extend(logged.map(|(_, meaning)| text(meaning).into()));
        blocks.extend(warnings.iter().map(|warning| format!("warning: {warning}")));
        blocks.push(table(verdict));
        blocks.extend(
            (symptom.is_some() && findings.iter().all(|(_, fits)| !fits)).then(|| text("findings.no-fit").into()),
        );
        blocks.extend(findings.is_empty().then(|| text("findings.none").into()));
        blocks.extend((1..).zip(&findings).map(|(number, (finding, _))| paragraph(number, finding)));
        blocks.join("\n\n") + "\n"
    })?;
    Ok(ExitCode::SUCCESS)
}

fn write_scenarios(findings: &[(&Finding, bool)], folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    (1..).zip(findings).try_for_each(|(number, (finding, _))| {
        fs::write(folder.join(format!("{number}-{}.toml", finding.harm.name())), finding.scenario().text())
    })
}

fn listed(changes: &[Change]) -> Vec<String> {
    changes.iter().map(Change::to_string).collect()
}

fn table(verdict: &Verdict) -> String {
    let row =
        |first: &str, cells: [String; 4]| format!("{first:24}{}", cells.map(|cell| format!("{cell:>18}")).concat());
    let heading = row("", ["duplicated", "skipped", "lost", "stopped"].map(|it| text(&format!("trials.{it}")).into()));
    let rows = verdict
        .trials
        .iter()
        .map(|figures| row(text(&format!("trial.{}", figures.trial.name())), figures.cells().map(|(cell, _)| cell)));
    [heading].into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

fn paragraph(number: usize, finding: &Finding) -> String {
    let trial = text(&format!("trial.{}", finding.trial().name()));
    let mut lines = vec![format!("{number}. {trial}, at {}: {}", clock(finding.at, 0), worded(&finding.headline))];
    lines.extend(finding.cause.as_ref().map(|cause| cause.text()));
    lines.extend(
        finding.suggestions.iter().map(|it| format!("-> {}: {}", listed(&it.changes).join(", "), worded(&it.effect))),
    );
    lines.join("\n   ")
}

fn report(verdict: &Verdict, findings: &[(&Finding, bool)], warnings: &[String]) -> Value {
    let range = |range: &RangeInclusive<i64>| json!({ "min": range.start(), "max": range.end() });
    let trials = verdict.trials.iter().map(|it| {
        json!({
            "trial": it.trial.name(), "duplicated": range(&it.duplicated), "skipped": range(&it.skipped),
            "lost": range(&it.lost), "stopped_ms": range(&it.stopped_ms),
        })
    });
    let findings = findings.iter().map(|(it, fits)| {
        let amount = |amount: i64| if it.harm == Harm::Behind { json!(amount as f64 / 1000.0) } else { json!(amount) };
        let suggestions = it.suggestions.iter().map(|it| json!({ "changes": listed(&it.changes), "after": amount(it.after) }));
        json!({
            "kind": it.harm.name(), "trial": it.trial().name(), "fits": fits, "amount": amount(it.amount), "at_ms": it.at,
            "text": worded(&it.headline), "cause": it.cause.as_ref().map(|cause| cause.text()),
            "suggestions": suggestions.collect::<Value>(), "scenario": it.scenario().text(),
        })
    });
    json!({ "warnings": warnings, "trials": trials.collect::<Value>(), "findings": findings.collect::<Value>() })
}
