//! `kafka-console-consumer`: a consumer in the scenario, and what it prints.

use serde_json::{Value, json};

use super::args::{Args, Tool, modelled};
use super::producer::{provide_topic, unused_id};
use super::{Done, Program, Reply, Row};
use crate::config::Scope;
use crate::log::ChunkStore;
use crate::node::Rng;
use crate::protocol::*;
use crate::sim::World;
use crate::tools::say;

pub(super) const TOOL: Tool = Tool {
    name: "kafka-console-consumer",
    flags: "topic= include= group= from-beginning partition= offset= max-messages= timeout-ms= isolation-level= \
        formatter= formatter-property= property= command-property= consumer-property=",
    unsupported: "consumer.config command-config formatter-config key-deserializer value-deserializer \
        skip-message-on-error enable-systest-events version",
    run,
};
/// What `print.*` can switch on, in the order it is printed.
const FIELDS: [&str; 7] = ["timestamp", "partition", "offset", "epoch", "headers", "key", "value"];
const SHOWN_BYTES: usize = 1000;

#[derive(Clone, Debug)]
pub(super) struct Consumer {
    pub id: Name,
    prints: [bool; FIELDS.len()],
    separator: String,
    null: String,
}

fn run(args: &Args, world: &World, _: &ChunkStore, reply: &mut Reply) -> Done {
    let id = unused_id("console", world);
    let mut consumer = source(args)?;
    if args.one("formatter")?.is_some_and(|class| !class.ends_with(".DefaultMessageFormatter")) {
        Err(say("terminal.formatter"))?;
    }
    for (old, new) in [("consumer-property", "command-property"), ("property", "formatter-property")] {
        if args.has(old) {
            reply.print(format!(
                "Option --{old} is deprecated and will be removed in a future version. Use --{new} instead."
            ));
        }
    }
    let flags = [("group", "group.id"), ("isolation-level", "isolation.level")];
    let flags = flags.iter().flat_map(|(flag, key)| args.all(flag).map(move |value| (*key, value)));
    let pairs =
        [("client.id", "console-consumer")].into_iter().chain(args.pairs(["command-property", "consumer-property"]));
    let mut config = modelled(Scope::Consumer, pairs.chain(flags), reply);
    if args.has("from-beginning") {
        let reset = config.entry("auto.offset.reset").or_insert("earliest".into()).as_str().unwrap_or_default();
        if reset != "earliest" {
            Err(format!(
                "Can't simultaneously specify --from-beginning and 'auto.offset.reset={reset}', please remove one option"
            ))?;
        }
    }
    if !config.contains_key("group.id") {
        let number = Rng::new(world.scenario().seed, &id, 0).below(100_000);
        config.insert("group.id".into(), format!("console-consumer-{number}").into());
        if config.get("enable.auto.commit").is_none_or(|on| on == "false") {
            consumer["commit"] = json!("never");
        }
    } else if args.has("partition") {
        Err("Options group and partition cannot be specified together.")?;
    } else if config.get("enable.auto.commit").is_some_and(|on| on == "false") {
        consumer["commit"] = json!("never");
    }
    let protocol = config.get("group.protocol").and_then(Value::as_str);
    if !args.has("partition") && protocol.is_none_or(|name| name.eq_ignore_ascii_case("classic")) {
        reply.then.push(Row::Output(
            "The consumer rebalance protocol (KIP-848) is production-ready! Set group.protocol=consumer to try it out. \
             See https://kafka.apache.org/documentation/#consumer_rebalance_protocol"
                .into(),
        ));
    }
    args.one("topic")?.into_iter().try_for_each(|topic| provide_topic(topic, world, reply))?;
    let [most, timeout] =
        [args.number::<i64>("max-messages")?, args.number("timeout-ms")?].map(|it| it.filter(|it| *it >= 0));
    consumer["console"] = json!({ "max_messages": most, "timeout": timeout });
    (consumer["id"], consumer["config"]) = (json!(id), config.into());
    reply.events.push(json!({ "do": "add", "consumer": consumer }));
    reply.program = Some(Program::Consumer(Consumer::new(id, args, reply)));
    Ok(())
}

/// The fields that say what it reads.
fn source(args: &Args) -> Done<Value> {
    Ok(match (args.one("topic")?, args.one("include")?, args.number::<i32>("partition")?, args.one("offset")?) {
        (Some(_), Some(_), ..) | (None, None, ..) => {
            Err("Exactly one of the following arguments is required: [topic], [include]")?
        }
        (.., None, Some(_)) => Err("The partition is required when offset is specified.")?,
        (None, _, Some(_), _) => Err("The topic is required when partition is specified.")?,
        (.., Some(_)) if args.has("from-beginning") => {
            Err("Options from-beginning and offset cannot be specified together.")?
        }
        (Some(topic), _, Some(partition), offset) => {
            let offset = offset.unwrap_or(if args.has("from-beginning") { "earliest" } else { "latest" });
            if !["earliest", "latest"].contains(&&*offset.to_lowercase()) && offset.parse::<u64>().is_err() {
                Err(format!(
                    "The provided offset value '{offset}' is incorrect. Valid values are 'earliest', 'latest', or a non-negative long."
                ))?;
            }
            json!({ "assign": [format!("{topic}-{partition}")], "start_from": offset.to_lowercase() })
        }
        (Some(topic), ..) => json!({ "subscribe": [topic] }),
        (None, pattern, ..) => json!({ "pattern": pattern }),
    })
}

/// A long key or value trails off.
pub(super) fn text(bytes: &[u8]) -> String {
    let rest = if bytes.len() > SHOWN_BYTES { "…" } else { "" };
    format!("{}{rest}", String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN_BYTES)]))
}

impl Consumer {
    fn new(id: Name, args: &Args, reply: &mut Reply) -> Self {
        let mut consumer =
            Self { id, prints: FIELDS.map(|field| field == "value"), separator: "\t".into(), null: "null".into() };
        for (name, value) in args.pairs(["formatter-property", "property"]) {
            match (name, FIELDS.iter().position(|field| name.strip_prefix("print.") == Some(field))) {
                (_, Some(field)) => consumer.prints[field] = value.trim().eq_ignore_ascii_case("true"),
                ("key.separator", _) => consumer.separator = value.into(),
                ("null.literal", _) => consumer.null = value.into(),
                _ => reply.rows.push(Row::Note(say("terminal.not-modelled").with("key", name))),
            }
        }
        consumer
    }

    pub fn printed_backwards<'a>(&'a self, world: &'a World) -> impl Iterator<Item = Row> {
        let own = world.observer().recent.printed.iter().rev().filter(|(_, (id, _))| *id == self.id);
        own.flat_map(move |(_, (_, records))| {
            let printed =
                records.batch.records_with_headers().filter(|(record, _)| records.offsets.contains(&record.offset));
            printed
                .collect::<Vec<_>>()
                .into_iter()
                .rev()
                .map(move |(record, headers)| self.format(records, record, headers))
        })
    }

    fn format(&self, records: &Records, record: Record, headers: Headers) -> Row {
        let or_null = |bytes: Option<&[u8]>| bytes.map_or(self.null.clone(), text);
        let cell = |field: &str| match field {
            "timestamp" => format!("CreateTime:{}", record.timestamp),
            "partition" => format!("Partition:{}", records.partition.partition),
            "offset" => format!("Offset:{}", record.offset),
            "epoch" => format!("Epoch:{}", records.batch.leader_epoch()),
            "headers" if headers.iter().next().is_none() => "NO_HEADERS".into(),
            "headers" => headers
                .iter()
                .map(|(key, value)| format!("{}:{}", text(key), or_null(value)))
                .collect::<Vec<_>>()
                .join(","),
            "key" => or_null(record.key),
            _ => or_null(record.value),
        };
        let cells = FIELDS.iter().zip(self.prints).filter(|(_, is_printed)| *is_printed).map(|(field, _)| cell(field));
        Row::Output(cells.collect::<Vec<_>>().join(&self.separator))
    }
}
