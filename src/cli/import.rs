//! `brokerlab import`: what becomes of each setting of a pasted config.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, builder::ValueParser};
use serde_json::{Value, json};

use super::summary::printable;
use super::words::{text, worded};
use super::{input, print};
use crate::tools::export::export;
use crate::tools::import::{self, Answers, Entry, Fate};
use crate::tools::{Client, Role};

#[derive(Args)]
pub struct Source {
    /// The config, or - for standard input
    file: PathBuf,
    /// Whose config it is, if the text does not say
    #[arg(long, value_parser = one_of(&Client::ALL, Client::name))]
    client: Option<Client>,
    /// Which clients it is for, if the text does not say
    #[arg(long, value_parser = one_of(&Role::ALL, Role::name))]
    role: Option<Role>,
}

#[derive(Args)]
pub struct Import {
    #[command(flatten)]
    source: Source,
    /// Print the settings and their fates as JSON
    #[arg(long)]
    json: bool,
    /// Print the modelled settings as a file for this client
    #[arg(long, value_name = "CLIENT", conflicts_with = "json", value_parser = one_of(&Client::ALL, Client::name))]
    export: Option<Client>,
}

pub fn one_of<T: Copy + Send + Sync + 'static>(all: &'static [T], name: fn(T) -> &'static str) -> ValueParser {
    let find = move |given: String| *all.iter().find(|it| name(**it) == given).expect("it is one of them");
    PossibleValuesParser::new(all.iter().map(|it| name(*it))).map(find).into()
}

impl Source {
    pub fn read(&self) -> Result<import::Import, String> {
        let in_file = |why: String| format!("{}: {why}", self.file.display());
        let text = input::config(&self.file).map_err(|error| in_file(error.to_string()))?;
        import::import(&text, Answers { client: self.client, role: self.role }).map_err(|why| in_file(worded(&why)))
    }
}

fn name(entry: &Entry) -> String {
    printable(entry.name.as_deref().unwrap_or(text("entry.hidden")))
}

/// The guesses, whatever keeps the real client from starting, and each setting that does not do what it says.
pub fn warnings(import: &import::Import) -> Vec<String> {
    let guesses = [
        (
            import.asks_client,
            "the text does not say whose config it is, so it is read as the Java client's; see --client",
        ),
        (import.asks_role, "the text does not say which clients it is for, so it is read for both; see --role"),
    ];
    let guesses = guesses.into_iter().filter(|(is_guessed, _)| *is_guessed).map(|(_, warning)| warning.into());
    let conflict = import.setup.conflict().map(|why| format!("the real client would not start: {why}"));
    let troubled = import.entries.iter().filter(|entry| entry.fate < Fate::Applied || entry.is_misleading());
    let warning = |entry: &Entry| {
        format!("line {}: {}: {}", entry.line, name(entry), entry.why.as_ref().map(worded).unwrap_or_default())
    };
    guesses.chain(conflict).chain(troubled.map(warning)).collect()
}

pub fn run(args: &Import) -> Result<ExitCode, String> {
    let import = args.source.read()?;
    let (setup, warnings) = (&import.setup, warnings(&import));
    if args.json {
        let entry = |it: &Entry| json!({ "line": it.line, "name": it.name, "fate": it.fate.name(), "why": it.why.as_ref().map(worded) });
        let report = json!({
            "config": import.config(), "warnings": warnings, "form": import.form.name(), "client": setup.client.name(),
            "role": setup.role.name(), "listener": setup.listener, "settings": import.entries.iter().map(entry).collect::<Value>(),
        });
        print(&format!("{report:#}\n"))?;
    } else if let Some(target) = args.export {
        warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        print(&export(setup, target))?;
    } else {
        let mut out = format!(
            "{}: {}, {}\n",
            text(&format!("form.{}", import.form.name())),
            setup.client.name(),
            setup.role.name()
        );
        for entries in import.entries.chunk_by(|one, next| one.fate == next.fate) {
            out += &format!("\n{}\n", text(&format!("fate.{}", entries[0].fate.name())));
            for entry in entries {
                let why = entry.why.as_ref().map(|why| format!(": {}", worded(why))).unwrap_or_default();
                out += &format!("  {:>4}  {}{why}\n", entry.line, name(entry));
            }
        }
        warnings
            .iter()
            .filter(|it| !it.starts_with("line "))
            .for_each(|warning| out += &format!("\nwarning: {warning}\n"));
        print(&out)?;
    }
    Ok(ExitCode::SUCCESS)
}
