//! A tool's flags, and the checks that Kafka's tools make of them.

use std::str::FromStr;

use lexopt::{Arg, Parser};
use serde_json::{Map, Value};

use super::{Done, Reply, Row};
use crate::config::Scope;
use crate::log::ChunkStore;
use crate::protocol::java_hash_code;
use crate::sim::World;
use crate::tools::say;
use crate::tools::setup::IDS;

/// Every cluster here is reached the same way, and none needs a password.
const CONNECTING: &str = "bootstrap-server=";
/// Flags that Kafka has dropped, each with what has taken its place.
const RETIRED: [(&str, &str); 4] = [
    ("zookeeper", "--bootstrap-server localhost:9092"),
    ("broker-list", "--bootstrap-server localhost:9092"),
    ("whitelist", "--include"),
    ("new-consumer", ""),
];

pub(super) struct Tool {
    pub name: &'static str,
    /// With `=` after one that takes a value, and `?` after one that may.
    pub flags: &'static str,
    /// The real tool's other flags.
    pub unsupported: &'static str,
    pub run: fn(&Args, &World, &ChunkStore, &mut Reply) -> Done,
}

impl Tool {
    pub fn all_flags(&self) -> impl Iterator<Item = &'static str> + Clone {
        self.flags.split(' ').chain([CONNECTING])
    }

    pub fn usage(&self) -> String {
        let flag = |flag: &str| format!("  --{}", flag.replace('=', " <value>").replace('?', " [value]"));
        self.all_flags().map(flag).collect::<Vec<_>>().join("\n")
    }
}

pub(super) fn flag_name(flag: &str) -> &str {
    flag.trim_end_matches(['=', '?'])
}

pub(super) struct Args {
    given: Vec<(&'static str, String)>,
    pub words: Vec<String>,
}

impl Args {
    pub fn parse(tool: &Tool, words: &[String]) -> Done<Self> {
        let (mut parser, mut given) = (Parser::from_args(words), Vec::new());
        loop {
            let name = match parser.next().map_err(|error| error.to_string())? {
                None => return Ok(Self { given, words: words.into() }),
                Some(Arg::Long(name)) => name.to_owned(),
                Some(Arg::Short(letter)) => Err(format!("{letter} is not a recognized option"))?,
                // So do the real tools.
                Some(Arg::Value(_)) => continue,
            };
            if RETIRED.iter().any(|(retired, _)| *retired == name) {
                Err(say("terminal.retired").with("flag", name.clone()).with("command", modernised(tool, words)))?;
            }
            let all = tool.all_flags().chain(tool.unsupported.split(' '));
            let begun: Vec<_> = all.clone().filter(|flag| flag.starts_with(&name)).collect();
            let flag = all
                .clone()
                .find(|flag| flag_name(flag) == name)
                .or(begun.first().copied().filter(|_| begun.len() == 1));
            let flag = flag.ok_or_else(|| format!("{name} is not a recognized option"))?;
            if !tool.all_flags().any(|known| known == flag) {
                Err(say("terminal.unsupported").with("flag", flag).with("tool", tool.name))?;
            }
            let value = match flag.chars().next_back() {
                Some('=') => Some(parser.value().map_err(|_| format!("Option {name} requires an argument"))?),
                Some('?') => parser.values().ok().and_then(|mut values| values.next()),
                _ => None,
            };
            given.push((flag_name(flag), value.unwrap_or_default().to_string_lossy().into()));
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.given.iter().any(|(known, _)| *known == name)
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.given.iter().filter(move |(known, _)| *known == name).map(|(_, value)| value.as_str())
    }

    pub fn one<'a>(&'a self, name: &'a str) -> Done<Option<&'a str>> {
        let mut values = self.all(name);
        let first = values.next();
        values.next().map_or(Ok(first), |_| {
            Err(format!("Found multiple arguments for option {name}, but you asked for only one").into())
        })
    }

    pub fn required<'a>(&'a self, name: &'a str) -> Done<&'a str> {
        Ok(self.one(name)?.ok_or_else(|| format!("Missing required argument \"[{name}]\""))?)
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Done<Option<T>> {
        let parse = |text: &str| text.parse().map_err(|_| format!("Cannot parse argument '{text}' of option {name}"));
        Ok(self.one(name)?.map(parse).transpose()?)
    }

    /// Those of these flags that are given.
    pub fn among<'a>(&self, names: &[&'a str]) -> Vec<&'a str> {
        names.iter().copied().filter(|name| self.has(name)).collect()
    }

    pub fn exclude(&self, name: &str, others: &[&str]) -> Done {
        match self.among(others).into_iter().find(|other| self.has(name) && *other != name) {
            Some(other) => Err(format!("Option \"[{name}]\" can't be used with option \"[{other}]\"").into()),
            None => Ok(()),
        }
    }

    /// The `key=value` pairs of a flag and of its deprecated twin. A later one comes later.
    pub fn pairs<'a>(&'a self, names: [&'a str; 2]) -> Vec<(&'a str, &'a str)> {
        names
            .into_iter()
            .flat_map(|name| self.all(name))
            .map(|pair| pair.split_once('=').unwrap_or((pair, "")))
            .collect()
    }
}

fn modernised(tool: &Tool, words: &[String]) -> String {
    let (mut modern, mut words) = (vec![tool.name.to_owned()], words.iter());
    while let Some(word) = words.next() {
        let (flag, value) = word.split_once('=').map_or((&**word, None), |(flag, value)| (flag, Some(value)));
        let Some((_, instead)) = RETIRED.iter().find(|(retired, _)| flag.strip_prefix("--") == Some(retired)) else {
            modern.push(shlex::try_quote(word).unwrap_or_default().into());
            continue;
        };
        modern.extend(instead.split_whitespace().map(String::from));
        match value {
            None if instead.contains("localhost") => _ = words.next(),
            Some(value) if !instead.contains("localhost") => {
                modern.push(shlex::try_quote(value).unwrap_or_default().into())
            }
            _ => {}
        }
    }
    modern.join(" ")
}

/// Only modelled keys are passed on, so that no password or host reaches the scenario.
pub(super) fn modelled<'a>(
    scope: Scope,
    pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
    reply: &mut Reply,
) -> Map<String, Value> {
    let mut config = Map::new();
    for (name, value) in pairs {
        match scope.key(name) {
            // An id with a dot in it is mostly a machine's name. Equal ones stay equal.
            Some(_) if IDS.contains(&name) && value.contains('.') => {
                let id = format!("id-{}", java_hash_code(value).unsigned_abs() % 1000);
                reply.rows.push(Row::Note(say("terminal.host-id").with("key", name).with("id", &id)));
                config.insert(name.into(), id.into());
            }
            Some(_) => _ = config.insert(name.into(), value.into()),
            None if scope.has(name) => reply.rows.push(Row::Note(say("terminal.not-modelled").with("key", name))),
            None => reply.rows.push(Row::Note(say("terminal.unknown-key").with("key", name))),
        }
    }
    config
}
