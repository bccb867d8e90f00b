//! `kafka-consumer-groups --reset-offsets`.

use std::collections::BTreeSet;
use std::time::UNIX_EPOCH;

use serde_json::{Map, json};

use super::args::Args;
use super::groups::table;
use super::{Done, Failure, Reply};
use crate::config::iso_duration;
use crate::log::ChunkStore;
use crate::protocol::*;
use crate::sim::World;
use crate::tools::say;

const UNKNOWN: &str = "org.apache.kafka.common.errors.UnknownTopicOrPartitionException";
const LEADERLESS: &str = "org.apache.kafka.common.errors.LeaderNotAvailableException";
const WAYS: [&str; 7] =
    ["to-offset", "to-datetime", "by-duration", "to-earliest", "to-latest", "to-current", "shift-by"];

pub(super) fn reset(
    groups: &BTreeSet<&str>,
    args: &Args,
    world: &World,
    store: &ChunkStore,
    reply: &mut Reply,
) -> Done {
    match args.among(&["execute", "dry-run"])[..] {
        [] => reply.print(
            "WARN: No action will be performed as the --execute option is missing. In version 5.0, this command will \
             require either --dry-run or --execute to be specified. You should add the --dry-run option explicitly if \
             you are scripting this command and want to keep the current default behavior without prompting.",
        ),
        [_] => {}
        _ => Err("Option [reset-offsets] only accepts one of [execute] and [dry-run]")?,
    }
    WAYS.iter().try_for_each(|way| args.exclude(way, &WAYS))?;
    let mut rows = Vec::new();
    for group in groups {
        if let Some(state) = world.describe_group(group).map(|it| it.state()).filter(|it| *it != GroupState::Empty) {
            let state = state.name();
            reply.print(format!("\nError: Assignments can only be reset if the group '{group}' is inactive, but the current state is {state}."));
            continue;
        }
        let mut offsets = Map::new();
        for partition in partitions(group, args, world)? {
            let offset = new_offset(group, &partition, args, world, store, reply)?;
            rows.push(vec![
                group.to_string(),
                partition.topic.to_string(),
                partition.partition.to_string(),
                offset.to_string(),
            ]);
            offsets.insert(partition.to_string(), offset.into());
        }
        if args.has("execute") && !offsets.is_empty() {
            reply.events.push(json!({ "do": "reset_offsets", "group": group, "offsets": offsets }));
        }
    }
    let longest = groups.iter().map(|group| group.chars().count()).fold(15, usize::max);
    reply.print(format!(
        "\n{}",
        table(&[("GROUP", longest), ("TOPIC", 15), ("PARTITION", 10), ("NEW-OFFSET", 0)], &rows)
    ));
    Ok(())
}

fn failed(exception: &str, why: &str) -> Failure {
    format!("\nError: Executing consumer group command failed due to {why}\n{exception}: {why}").into()
}

/// A `--topic` is `orders` or `orders:0,2`.
fn partitions(group: &str, args: &Args, world: &World) -> Done<BTreeSet<TopicPartition>> {
    if args.has("all-topics") {
        return Ok(world.describe_group(group).into_iter().flat_map(|group| group.offsets().cloned()).collect());
    } else if !args.has("topic") {
        Err("One of the reset scopes should be defined: --all-topics, --topic.")?;
    }
    let mut all = BTreeSet::new();
    for given in args.all("topic") {
        let Some((topic, numbers)) = given.split_once(':') else {
            if !world.controller().image().topics.contains_key(given) {
                Err(failed(UNKNOWN, "This server does not host this topic-partition."))?;
            }
            all.extend(world.partitions(&given.into()).map(|(partition, _)| partition));
            continue;
        };
        for number in numbers.split(',') {
            let index = number
                .parse()
                .map_err(|_| format!("Invalid partition '{number}' specified in topic arg '{given}''"))?;
            all.insert(TopicPartition::new(&topic.into(), index));
        }
    }
    Ok(all)
}

fn new_offset(
    group: &str,
    partition: &TopicPartition,
    args: &Args,
    world: &World,
    store: &ChunkStore,
    reply: &mut Reply,
) -> Done<Offset> {
    let metadata = world
        .metadata(partition)
        .ok_or_else(|| failed(UNKNOWN, &format!("The partitions \"{partition}\" do not exist")))?;
    let log = metadata.leader().and(world.leader_log(partition));
    let log = log.ok_or_else(|| failed(LEADERLESS, &format!("The partitions \"{partition}\" have no leader")))?;
    let (start, end) = (log.start_offset(), log.high_watermark().offset);
    let committed = world.describe_group(group).and_then(|group| group.committed(partition));
    let wanted = match args.among(&WAYS)[..] {
        ["to-offset"] => args.number("to-offset")?.unwrap_or(0),
        ["to-earliest"] => start,
        ["to-latest"] => end,
        ["to-current"] => return Ok(committed.unwrap_or(end)),
        ["shift-by"] => {
            let why =
                format!("Cannot shift offset for partition {partition} since there is no current committed offset");
            committed.ok_or(why)?.saturating_add(args.number("shift-by")?.unwrap_or(0))
        }
        [way] => log.offset_for_time(time(way, args.required(way)?, world)?, store)?.unwrap_or_else(|| {
            let TopicPartition { topic, partition } = partition;
            reply.print(format!(
                "\nWarn: Partition {partition} from topic {topic} is empty. Falling back to latest known offset."
            ));
            end
        }),
        _ => {
            Err(format!("Option '[reset-offsets]' requires one of the following scenarios: [[{}]]", WAYS.join("], [")))?
        }
    };
    Ok(wanted.min(end).max(start))
}

fn time(way: &str, text: &str, world: &World) -> Done<Timestamp> {
    if way == "by-duration" {
        return Ok(timestamp(world.now())
            - iso_duration(text).ok_or_else(|| {
                failed("java.time.format.DateTimeParseException", "Text cannot be parsed to a Duration")
            })?);
    }
    let since_1970 = humantime::parse_rfc3339_weak(text).ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    Ok(since_1970.ok_or(say("terminal.datetime"))?.as_millis() as Timestamp)
}
