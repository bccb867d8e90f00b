//! `kafka-configs`, for topics.

use regex_lite::Regex;
use serde_json::{Map, Value, json};

use super::args::{Args, Tool, modelled};
use super::{Done, Reply, Row, topics};
use crate::config::{Key, Scope};
use crate::log::ChunkStore;
use crate::node::TopicImage;
use crate::protocol::{hash_map_bucket, java_hash_code};
use crate::sim::World;
use crate::tools::say;

pub(super) const TOOL: Tool = Tool {
    name: "kafka-configs",
    flags: "describe alter entity-type= entity-name= topic= add-config= delete-config=",
    unsupported: "all add-config-file bootstrap-controller broker broker-defaults broker-logger client client-defaults \
        client-metrics command-config entity-default group ip ip-defaults user user-defaults version",
    run,
};
/// A new cluster has this one set for every topic, for the sake of eligible leader replicas.
const MIN_ISR: &str = "min.insync.replicas";

/// The brokers' setting that a topic's overrides, if that has a default of its own.
fn synonym(name: &'static str) -> Option<&'static str> {
    Some(match name {
        "segment.ms" | "retention.ms" => return None,
        "segment.bytes" => "log.segment.bytes",
        "max.message.bytes" => "message.max.bytes",
        "index.interval.bytes" => "log.index.interval.bytes",
        "segment.index.bytes" => "log.index.size.max.bytes",
        "cleanup.policy" => "log.cleanup.policy",
        "retention.bytes" => "log.retention.bytes",
        "min.cleanable.dirty.ratio" => "log.cleaner.min.cleanable.ratio",
        "delete.retention.ms" => "log.cleaner.delete.retention.ms",
        "min.compaction.lag.ms" => "log.cleaner.min.compaction.lag.ms",
        "flush.messages" => "log.flush.interval.messages",
        same => same,
    })
}

fn run(args: &Args, world: &World, _: &ChunkStore, reply: &mut Reply) -> Done {
    let [action] = args.among(&["describe", "alter"])[..] else {
        Err("Command must include exactly one action: --describe, --alter")?
    };
    match args.one("entity-type")? {
        None if !args.has("topic") => Err("At least one entity type must be specified")?,
        None | Some("topics") => topics::require_brokers(world)?,
        Some(other) => {
            Err(say("terminal.unsupported").with("flag", format!("entity-type {other}")).with("tool", TOOL.name))?
        }
    }
    let (name, topics) = (args.one("topic")?.or(args.one("entity-name")?), &world.controller().image().topics);
    match (action, name) {
        ("alter", Some(name)) => return alter(name, args, world, reply),
        ("alter", None) => Err("An entity name must be specified with --alter of topics")?,
        (_, Some(name)) if !topics.contains_key(name) => {
            reply.print(format!("The topic '{name}' doesn't exist and doesn't have dynamic config."));
        }
        _ => {}
    }
    for topic in topics.values().filter(|topic| name.is_none_or(|name| *topic.name == *name)) {
        reply.print(format!("Dynamic configs for topic {} are:", topic.name));
        let mut set = overrides(topic, world);
        set.sort_by_key(|(key, _)| key.name);
        for (Key { name, default, .. }, value) in set {
            let cluster = if *name == MIN_ISR {
                format!(", DYNAMIC_DEFAULT_BROKER_CONFIG:{name}={default}")
            } else {
                String::new()
            };
            let default =
                synonym(name).map(|synonym| format!(", DEFAULT_CONFIG:{synonym}={default}")).unwrap_or_default();
            reply.print(format!(
                "  {name}={value} sensitive=false synonyms={{DYNAMIC_TOPIC_CONFIG:{name}={value}{cluster}{default}}}"
            ));
        }
    }
    Ok(())
}

fn alter(name: &str, args: &Args, world: &World, reply: &mut Reply) -> Done {
    if args.among(&["add-config", "delete-config"]).is_empty() {
        Err("At least one of --add-config, --add-config-file, or --delete-config must be specified with --alter")?;
    }
    let failed = |exception: &str, why: &str| {
        format!(
            "Error while executing config command with args '{}'\n\
             java.util.concurrent.ExecutionException: org.apache.kafka.common.errors.{exception}: {why}",
            args.words.join(" ")
        )
    };
    // A list stands in brackets, since commas part the settings.
    let setting = Regex::new(r"(?:\[[^\]]*\]|[^,])+").expect("tests use it");
    let added =
        setting.find_iter(args.one("add-config")?.unwrap_or_default()).map(|found| found.as_str().split_once('='));
    let added = added.collect::<Option<Vec<_>>>();
    let added = added.ok_or("Invalid entity config: all configs to be added must be in the format \"key=val\".")?;
    let added = added.into_iter().map(|(key, value)| (key, value.trim().trim_matches(['[', ']'])));
    let config = checked(added, reply).map_err(|why| failed("InvalidConfigurationException", &why))?;
    if !world.controller().image().topics.contains_key(name) {
        Err(failed("UnknownTopicOrPartitionException", &format!("The topic '{name}' does not exist.")))?;
    }
    let unset =
        args.all("delete-config").flat_map(|list| list.split(',')).filter_map(|key| Scope::Topic.key(key.trim()));
    let unset: Vec<_> = unset.map(|key| key.name).collect();
    reply.events.push(json!({
        "do": "set", "target": format!("topic:{name}"), "config": config, "unset": (!unset.is_empty()).then_some(unset),
    }));
    reply.then.push(Row::Output(format!("Completed updating config for topic {name}.")));
    Ok(())
}

pub(super) fn checked<'a>(
    pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
    reply: &mut Reply,
) -> Result<Map<String, Value>, String> {
    let pairs: Vec<_> = pairs.into_iter().map(|(key, value)| (key.trim(), value.trim())).collect();
    match pairs.iter().find(|(key, _)| !Scope::Topic.has(key)) {
        Some((key, _)) => Err(format!("Unknown topic config name: {key}")),
        None => Ok(modelled(Scope::Topic, pairs, reply)),
    }
}

fn overrides(topic: &TopicImage, world: &World) -> Vec<(&'static Key, String)> {
    let spec = world.topics().iter().find(|spec| spec.name == topic.name);
    let value = |key: &Key| match (spec, key.name) {
        (Some(spec), name) => spec.settings.get(name).map(String::from),
        // One of the coordinators' topics.
        (None, "cleanup.policy") => Some("compact".into()),
        (None, "segment.bytes") => Some(topic.config.segment_bytes.to_string()),
        (None, MIN_ISR) if topic.config.min_insync_replicas > 1 => Some(topic.config.min_insync_replicas.to_string()),
        (None, _) => None,
    };
    Scope::Topic.keys().iter().filter_map(|key| Some((key, value(key)?))).collect()
}

/// As `kafka-topics` lists them: in the order of a Java `HashMap` of all a topic's settings.
pub(super) fn not_default(topic: &TopicImage, world: &World) -> String {
    let mut set: Vec<_> = overrides(topic, world).into_iter().map(|(key, value)| (key.name, value)).collect();
    if set.iter().all(|(name, _)| *name != MIN_ISR) {
        set.push((MIN_ISR, "1".into()));
    }
    set.sort_by_key(|(name, _)| hash_map_bucket(java_hash_code(name), Scope::Topic.real_names().count()));
    set.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(",")
}
