//! What a path leads to: the report's fields, and those that only lessons have.

use std::cell::Cell;
use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::run::Take;
use super::tally::{Doings, EVERYONE, Tally};
use crate::app::{App, ConsumerApp};
use crate::config::wording::{one_of, quote};
use crate::observe::Audience;
use crate::protocol::{Millis, Name, TopicPartition};
use crate::sim::{World, follow};

const ROOTS: [&str; 12] = [
    "time_ms",
    "topics",
    "producers",
    "consumers",
    "groups",
    "step",
    "before",
    "gain",
    "positions",
    "owners",
    "lag",
    "disk",
];
const NAMES_OFFERED: usize = 24;

/// By path.
pub type Values = BTreeMap<String, Value>;

/// A run at some moment of a step.
pub struct Readings<'a> {
    start: &'a Take,
    now: &'a Take,
    tally: &'a Tally,
    /// How many values it has had to work out, which is what reading costs.
    pub built: Cell<u64>,
}

impl<'a> Readings<'a> {
    pub fn new(start: &'a Take, now: &'a Take, tally: &'a Tally) -> Self {
        Self { start, now, tally, built: Cell::new(0) }
    }

    pub fn get(&self, path: &str) -> Option<Value> {
        let at = |take, path| self.follow(&state(take, path), path);
        match path.split_once('.') {
            Some(("before", path)) => at(self.start, path),
            Some(("gain", path)) => {
                let before = at(self.start, path).and_then(|value| value.as_i64()).unwrap_or(0);
                Some((at(self.now, path)?.as_i64()? - before).into())
            }
            Some(("step", "elapsed_ms")) => Some((self.now.world.now() - self.start.world.now()).into()),
            Some(("step", path)) => {
                let clients = self.now.world.all_clients().iter().map(|client| &**client.spec.id());
                clients.chain([EVERYONE]).find_map(|id| {
                    let rest = beneath(path, id)?.unwrap_or_default();
                    let doings = self.tally.clients.get(id).unwrap_or(&Doings::default()).json_for(rest);
                    self.follow(&json!({ id: doings }), path)
                })
            }
            _ => at(self.now, path),
        }
    }

    fn follow(&self, tree: &Value, path: &str) -> Option<Value> {
        self.built.update(|built| built + size(tree));
        follow(tree, path)
    }

    /// The error says how far the path does lead, and what could follow there.
    pub fn require(&self, path: &str) -> Result<Value, String> {
        self.get(path).ok_or_else(|| {
            let mut shorter = path.rmatch_indices('.').map(|(dot, _)| &path[..dot]);
            let hint = match shorter.find_map(|start| Some((start, self.get(start)?))) {
                Some((start, Value::Object(fields))) if !fields.is_empty() => {
                    let names: Vec<_> = fields.keys().take(NAMES_OFFERED).map(String::as_str).collect();
                    format!("{} goes on with {}", quote(start), one_of(&names))
                }
                Some((start, value)) => format!("{} is {}", quote(start), quote(&value.to_string())),
                None => format!("a path begins with {}, and then a name", one_of(&ROOTS)),
            };
            format!("{} leads nowhere at {} ms: {hint}", quote(path), self.now.world.now())
        })
    }
}

/// What follows `name` in a path that begins with it.
fn beneath<'a>(path: &'a str, name: &str) -> Option<Option<&'a str>> {
    let rest = path.strip_prefix(name)?;
    if rest.is_empty() { Some(None) } else { rest.strip_prefix('.').map(Some) }
}

fn size(tree: &Value) -> u64 {
    1 + match tree {
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(fields) => fields.values().map(size).sum(),
        _ => 0,
    }
}

/// As much of it as `path` needs.
fn state(Take { world, store }: &Take, path: &str) -> Value {
    let (root, rest) = path.split_once('.').unwrap_or((path, ""));
    let section: Map<_, _> = match root {
        "positions" => {
            let position = |app: &ConsumerApp, partition: &TopicPartition| {
                (partition.to_string(), json!(app.consumer.position(partition)))
            };
            let positions =
                |app: &ConsumerApp| app.consumer.assignment().map(|partition| position(app, partition)).collect();
            consumers(world).map(|(id, app)| (id.to_string(), Value::Object(positions(app)))).collect()
        }
        "owners" => groups(world).map(|group| (group.to_string(), owners(world, group))).collect(),
        "lag" => groups(world).map(|group| (group.to_string(), lag(world, group))).collect(),
        "disk" => {
            let named =
                rest.match_indices('.').map(|(dot, _)| &rest[..dot]).chain([rest]).filter_map(TopicPartition::parse);
            let directory = |partition: TopicPartition| {
                let log = world.leader_log(&partition)?;
                let segments = log.segments().map(|segment| {
                    json!({ "base_offset": segment.base_offset, "size": segment.size, "index_entries": segment.index_entries })
                });
                let wanted = rest.split_once(".lookup.").and_then(|(_, offset)| offset.split('.').next()?.parse().ok());
                let lookup = wanted.and_then(|offset| {
                    let found = log.lookup(offset, store).expect("nothing is ever evicted")?;
                    let (entry, from) = found.entry.unzip();
                    Some((offset.to_string(), json!({
                        "segment": found.segment, "entry": entry, "from": from.unwrap_or(0), "scanned": found.scanned, "position": found.position,
                    })))
                });
                Some((
                    partition.to_string(),
                    json!({ "segments": segments.collect::<Value>(), "lookup": Map::from_iter(lookup) }),
                ))
            };
            named.filter_map(directory).collect()
        }
        _ => return world.report_for(path),
    };
    json!({ root: section })
}

fn consumers(world: &World) -> impl Iterator<Item = (&Name, &ConsumerApp)> {
    world.clients().filter_map(|client| {
        if let App::Consumer(app) = client.app()? { Some((client.spec.id(), &**app)) } else { None }
    })
}

fn groups(world: &World) -> impl Iterator<Item = &Name> {
    world.observer().ledger.groups.keys()
}

fn owners(world: &World, group: &Name) -> Value {
    let books = &world.observer().ledger.groups[group];
    let owner = |partition: &TopicPartition| (partition.to_string(), json!(books.ownership.owner(partition)));
    books.delivery.partitions.keys().map(owner).collect()
}

fn lag(world: &World, group: &Name) -> Value {
    let audience = Audience::Group(group.clone());
    let lags = world.observer().ledger.lags(&audience);
    json!({ "total": lags.clone().sum::<i64>(), "max": lags.max().unwrap_or(0) })
}

/// A value as a sentence would have it. One whose path ends in `_ms` is a length of time.
pub fn show(path: &str, value: &Value) -> String {
    match (value, value.as_i64().filter(|_| path.ends_with("_ms"))) {
        (_, Some(ms)) => lasting(ms),
        (Value::String(text), _) => text.clone(),
        (Value::Null, _) => "∅".into(),
        (Value::Array(items), _) if items.is_empty() => "∅".into(),
        (Value::Array(items), _) => items.iter().map(|item| show("", item)).collect::<Vec<_>>().join(", "),
        (Value::Object(fields), _) => {
            fields.iter().map(|(name, value)| format!("{name}: {}", show(name, value))).collect::<Vec<_>>().join(", ")
        }
        (value, _) => value.to_string(),
    }
}

fn lasting(ms: Millis) -> String {
    match (ms + 50) / 100 {
        _ if ms < 1000 => format!("{ms} ms"),
        tenths if tenths % 10 == 0 => format!("{} s", tenths / 10),
        tenths => format!("{}.{} s", tenths / 10, tenths % 10),
    }
}
