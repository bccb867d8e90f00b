//! `kafka-topics`.

use serde_json::json;

use super::args::{Args, Tool};
use super::{Done, Failure, Reply, Row, configs};
use crate::log::ChunkStore;
use crate::node::{Rng, TopicImage};
use crate::protocol::*;
use crate::sim::World;
use crate::tools::say;

pub(super) const TOOL: Tool = Tool {
    name: "kafka-topics",
    flags: "list describe create alter delete topic= partitions= replication-factor= replica-assignment= config= \
        if-exists if-not-exists exclude-internal topics-with-overrides under-replicated-partitions \
        unavailable-partitions under-min-isr-partitions at-min-isr-partitions",
    unsupported: "command-config topic-id delete-config partition-size-limit-per-response version",
    run,
};
const ACTIONS: [&str; 5] = ["list", "describe", "create", "alter", "delete"];
const FILTERS: [&str; 4] =
    ["under-replicated-partitions", "unavailable-partitions", "under-min-isr-partitions", "at-min-isr-partitions"];

fn run(args: &Args, world: &World, _: &ChunkStore, reply: &mut Reply) -> Done {
    let [action] = args.among(&ACTIONS)[..] else {
        Err("Command must include exactly one action: --list, --describe, --create, --alter or --delete")?
    };
    let topic = if matches!(action, "list" | "describe") { args.one("topic")? } else { Some(args.required("topic")?) };
    if action == "alter" && args.has("config") {
        Err("Option combination \"[[bootstrap-server], [config]]\" can't be used with option \"[alter]\" \
            (To alter topic configurations, the kafka-configs tool can be used.)")?;
    }
    let only = |flags: &[&str], actions: &[&str]| {
        flags.iter().try_for_each(|flag| if actions.contains(&action) { Ok(()) } else { args.exclude(flag, &[action]) })
    };
    only(&["config", "replication-factor", "if-not-exists"], &["create"])?;
    only(&["partitions", "replica-assignment"], &["create", "alter"])?;
    only(&["if-exists"], &["describe", "alter", "delete"])?;
    only(&["exclude-internal"], &["list", "describe"])?;
    only(&[&FILTERS[..], &["topics-with-overrides"]].concat(), &["describe"])?;
    if action == "alter" {
        args.required("partitions")?;
    }
    require_brokers(world)?;
    if action == "create" {
        return create(topic.unwrap_or_default(), args, world, reply);
    }

    let topics = matching(world, topic, args.has("exclude-internal"))?;
    if let Some(topic) = topic.filter(|_| topics.is_empty() && action != "list" && !args.has("if-exists")) {
        Err(failed(format!("Topic '{topic}' does not exist as expected")))?;
    }
    match action {
        "list" => reply.print(topics.iter().map(|topic| &*topic.name).collect::<Vec<_>>().join("\n")),
        "describe" => topics.into_iter().for_each(|topic| describe(topic, args, world, reply)),
        "alter" => topics.into_iter().try_for_each(|topic| alter(topic, args, reply))?,
        _ => reply.events.extend(topics.into_iter().map(|topic| json!({ "do": "delete_topic", "topic": topic.name }))),
    }
    Ok(())
}

/// A real tool would try for a minute and then time out.
pub(super) fn require_brokers(world: &World) -> Done {
    let is_running = |id| world.broker(id).phase() == crate::broker::Phase::Running;
    if (1..=world.cluster().brokers).any(is_running) { Ok(()) } else { Err(say("terminal.no-broker").into()) }
}

fn failed(why: impl std::fmt::Display) -> Failure {
    format!("Error while executing topic command : {why}").into()
}

fn is_internal(name: &str) -> bool {
    [OFFSETS_TOPIC, TRANSACTIONS_TOPIC].contains(&name)
}

/// The name is a regular expression, in which a comma means "or".
fn matching<'a>(world: &'a World, name: Option<&str>, without_internal: bool) -> Done<Vec<&'a TopicImage>> {
    let compile = |name: &str| {
        let text = name.replace(',', "|").replace(' ', "");
        Pattern::new(text.trim_matches(['"', '\''])).map_err(|_| failed(format!("{text} is an invalid regex.")))
    };
    let pattern = name.map(compile).transpose()?;
    let is_wanted =
        |name: &str| pattern.as_ref().is_none_or(|it| it.matches(name)) && !(without_internal && is_internal(name));
    Ok(world
        .controller()
        .image()
        .topics
        .values()
        .map(|topic| &**topic)
        .filter(|topic| is_wanted(&topic.name))
        .collect())
}

fn create(name: &str, args: &Args, world: &World, reply: &mut Reply) -> Done {
    args.exclude("replica-assignment", &["partitions", "replication-factor"])?;
    let (image, defaults) = (world.controller().image(), &world.cluster().config);
    let pairs = args.all("config").map(|pair| pair.split_once('=')).collect::<Option<Vec<_>>>().ok_or_else(|| {
        failed("requirement failed: Invalid topic config: all configs to be added must be in the format \"key=val\".")
    })?;
    let config = configs::checked(pairs, reply).map_err(failed)?;
    if name.contains(['.', '_']) {
        reply.print(
            "WARNING: Due to limitations in metric names, topics with a period ('.') or underscore ('_') could \
             collide. To avoid issues it is best to use either, but not both.",
        );
    }
    let partitions: i32 = args.number("partitions")?.unwrap_or(defaults.num_partitions);
    let factor: i32 = args.number("replication-factor")?.unwrap_or(defaults.default_replication_factor);
    let twin = image.topics.keys().find(|other| other.replace('.', "_") == name.replace('.', "_"));
    let brokers = world.cluster().brokers;
    let refusal = match twin {
        _ if !(1..=i16::MAX.into()).contains(&factor) => {
            "The replication factor must be between 1 and 32767 inclusive".into()
        }
        _ if partitions < 1 => "The partitions must be greater than 0".into(),
        Some(other) if **other == *name && args.has("if-not-exists") => return Ok(()),
        Some(other) if **other == *name => format!("Topic '{name}' already exists."),
        Some(other) => format!("Topic '{name}' collides with existing topic: {other}"),
        _ if !name.chars().all(|sign| sign.is_ascii_alphanumeric() || "._-".contains(sign)) => format!(
            "Topic name is invalid: '{name}' contains one or more characters other than ASCII alphanumerics, '.', '_' and '-'"
        ),
        _ if factor > brokers => format!(
            "Unable to replicate the partition {factor} time(s): The target replication factor of {factor} cannot be \
             reached because only {brokers} broker(s) are registered or some brokers have all their log directories cordoned."
        ),
        _ => String::new(),
    };
    if !refusal.is_empty() {
        return Err(failed(refusal));
    }
    let mut event = json!({ "do": "create_topic", "topic": name, "config": (!config.is_empty()).then_some(config) });
    match args.one("replica-assignment")? {
        Some(list) => {
            event["replicas"] = list.split(',').map(|ids| ids.split(':').collect::<serde_json::Value>()).collect()
        }
        None => (event["partitions"], event["replication_factor"]) = (partitions.into(), factor.into()),
    }
    reply.events.push(event);
    reply.then.push(Row::Output(format!("Created topic {name}.")));
    Ok(())
}

fn alter(topic: &TopicImage, args: &Args, reply: &mut Reply) -> Done {
    let (name, has, wanted) = (&topic.name, topic.partitions.len() as i64, args.number("partitions")?.unwrap_or(0));
    if args.has("replica-assignment") {
        Err(say("terminal.unsupported").with("flag", "replica-assignment").with("tool", "kafka-topics --alter"))?;
    } else if wanted == has {
        Err(failed(format!("Topic already has {has} partition(s).")))?;
    } else if wanted < has {
        Err(failed(format!("The topic {name} currently has {has} partition(s); {wanted} would not be an increase.")))?;
    }
    reply.events.push(json!({ "do": "add_partitions", "topic": name, "partitions": wanted }));
    Ok(())
}

fn describe(topic: &TopicImage, args: &Args, world: &World, reply: &mut Reply) {
    let (name, filters) = (&topic.name, args.among(&FILTERS));
    if filters.is_empty() {
        let id = Rng::new(world.scenario().seed, &format!("{name} {:?}", topic.serial), 0).kafka_uuid();
        let (count, factor) = (topic.partitions.len(), topic.partitions[0].replicas.len());
        let configs = configs::not_default(topic, world);
        reply.print(format!(
            "Topic: {name}\tTopicId: {id}\tPartitionCount: {count}\tReplicationFactor: {factor}\tConfigs: {configs}"
        ));
    }
    let least = topic.config.min_insync_replicas as usize;
    let list = |ids: &[BrokerId]| ids.iter().map(BrokerId::to_string).collect::<Vec<_>>().join(",");
    for (index, partition) in topic.partitions.iter().enumerate().filter(|_| !args.has("topics-with-overrides")) {
        let (in_sync, is_led) = (partition.isr.len(), partition.leader().is_some());
        let holds = [in_sync < partition.replicas.len(), !is_led, !is_led || in_sync < least, in_sync == least];
        if filters.is_empty() || FILTERS.iter().zip(holds).any(|(filter, holds)| holds && filters.contains(filter)) {
            reply.print(format!(
                "\tTopic: {name}\tPartition: {index}\tLeader: {}\tReplicas: {}\tIsr: {}\tElr: {}\tLastKnownElr: {}",
                partition.leader().map_or("none".into(), |id| id.to_string()),
                list(&partition.replicas),
                list(&partition.isr),
                list(&partition.elr),
                list(partition.last_known_leader.as_slice()),
            ));
        }
    }
}
