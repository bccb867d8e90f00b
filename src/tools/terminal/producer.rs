//! `kafka-console-producer`: a producer in the scenario, and a `send` event for each line.

use serde_json::{Value, json};

use super::args::{Args, Tool, modelled};
use super::{Done, Program, Reply, Row};
use crate::config::Scope;
use crate::log::ChunkStore;
use crate::protocol::Name;
use crate::sim::World;
use crate::tools::say;

pub(super) const TOOL: Tool = Tool {
    name: "kafka-console-producer",
    flags: "topic= reader-property= property= command-property= producer-property= timeout= request-required-acks= \
        request-timeout-ms= message-send-max-retries= retry-backoff-ms= batch-size= max-block-ms= max-memory-bytes= \
        metadata-expiry-ms=",
    unsupported: "sync compression-codec line-reader socket-buffer-size max-partition-memory-bytes reader-config \
        producer.config command-config version",
    run,
};
/// Flags that stand for a setting, with the tool's own default where that is not the client's.
const SETTINGS: [(&str, &str, Option<&str>); 9] = [
    ("timeout", "linger.ms", Some("1000")),
    ("request-timeout-ms", "request.timeout.ms", Some("1500")),
    ("message-send-max-retries", "retries", Some("3")),
    ("request-required-acks", "acks", None),
    ("retry-backoff-ms", "retry.backoff.ms", None),
    ("batch-size", "batch.size", None),
    ("max-block-ms", "max.block.ms", None),
    ("max-memory-bytes", "buffer.memory", None),
    ("metadata-expiry-ms", "metadata.max.age.ms", None),
];

#[derive(Clone, Debug, Default)]
pub(super) struct Producer {
    pub id: Name,
    parses_key: bool,
    separator: String,
    ignores_error: bool,
    null_marker: Option<String>,
}

fn run(args: &Args, world: &World, _: &ChunkStore, reply: &mut Reply) -> Done {
    let topic = args.required("topic")?;
    for (old, new) in [("producer-property", "command-property"), ("property", "reader-property")] {
        if args.has(old) {
            reply.print(format!(
                "Warning: --{old} is deprecated and will be removed in a future version. Use --{new} instead."
            ));
        }
    }
    let mut producer =
        Producer { id: unused_id("console-producer", world), separator: "\t".into(), ..Producer::default() };
    for (name, value) in args.pairs(["reader-property", "property"]) {
        let is_on = value.trim().eq_ignore_ascii_case("true");
        match name {
            "parse.key" => producer.parses_key = is_on,
            "key.separator" => producer.separator = value.into(),
            "ignore.error" => producer.ignores_error = is_on,
            "null.marker" => producer.null_marker = Some(value.into()),
            _ => reply.rows.push(Row::Note(say("terminal.not-modelled").with("key", name))),
        }
    }
    let defaults = SETTINGS.iter().filter_map(|(_, key, default)| Some((*key, (*default)?)));
    let flags = SETTINGS.iter().flat_map(|(flag, key, _)| args.all(flag).map(move |value| (*key, value)));
    let pairs = defaults
        .chain([("client.id", "console-producer")])
        .chain(args.pairs(["command-property", "producer-property"]));
    let config = modelled(Scope::Producer, pairs.chain(flags), reply);
    provide_topic(topic, world, reply)?;
    reply.events.push(json!({ "do": "add", "producer": { "id": producer.id, "topic": topic, "config": config } }));
    reply.program = Some(Program::Producer(producer));
    Ok(())
}

pub(super) fn unused_id(stem: &str, world: &World) -> Name {
    // The text also has the clients that come later.
    let mut ids = (1..).map(|number| format!("{stem}-{number}"));
    ids.find(|id| !world.scenario().text().contains(&format!("\"{id}\""))).unwrap_or_default().into()
}

/// Does what the brokers would do when the client asks for it. A scenario takes an undeclared name for a slip.
pub(super) fn provide_topic(topic: &str, world: &World, reply: &mut Reply) -> Done {
    let config = &world.cluster().config;
    if world.controller().image().topics.contains_key(topic) {
        return Ok(());
    } else if !config.auto_create_topics_enable {
        Err(say("terminal.no-topic").with("topic", topic))?;
    }
    let (partitions, factor) = (config.num_partitions, config.default_replication_factor);
    reply
        .events
        .push(json!({ "do": "create_topic", "topic": topic, "partitions": partitions, "replication_factor": factor }));
    reply.then.push(Row::Note(say("terminal.created").with("topic", topic)));
    Ok(())
}

impl Producer {
    /// The error is the exception that ends the tool.
    pub fn send(&self, line: &str, number: usize) -> Result<Value, String> {
        let (key, value) = match line.split_once(&self.separator).filter(|_| self.parses_key) {
            Some((key, value)) => (Some(key), value),
            None if self.parses_key && !self.ignores_error => {
                return Err(format!(
                    "org.apache.kafka.common.KafkaException: No key separator found on line number {number}: '{line}'"
                ));
            }
            None => (None, line),
        };
        let [key, value] =
            [key, Some(value)].map(|text| text.filter(|text| Some(*text) != self.null_marker.as_deref()));
        Ok(
            json!({ "do": "send", "target": self.id, "key": key, "value": value, "tombstone": value.is_none().then_some(true) }),
        )
    }
}
