//! `kafka-consumer-groups`: listing and describing. `offsets.rs` resets.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use super::args::{Args, Tool};
use super::{Done, Reply, offsets, topics};
use crate::broker::{GroupDescription, MemberDescription};
use crate::log::ChunkStore;
use crate::protocol::*;
use crate::sim::World;
use crate::tools::say;

pub(super) const TOOL: Tool = Tool {
    name: "kafka-consumer-groups",
    flags: "list describe reset-offsets group= all-groups offsets members state? type? verbose topic= all-topics \
        to-earliest to-latest to-current to-offset= shift-by= by-duration= to-datetime= dry-run execute",
    unsupported: "delete delete-offsets export from-file validate-regex timeout command-config version",
    run,
};
/// Every client runs on the brokers' machine.
const HOST: &str = "/127.0.0.1";
/// That of `broker-1`. The others count on from it.
const FIRST_PORT: BrokerId = 9092;

fn run(args: &Args, world: &World, store: &ChunkStore, reply: &mut Reply) -> Done {
    let [action] = args.among(&["list", "describe", "reset-offsets"])[..] else {
        Err(
            "Command must include exactly one action: --list, --describe, --delete, --reset-offsets, --delete-offsets, --validate-regex",
        )?
    };
    topics::require_brokers(world)?;
    if action == "list" {
        args.exclude("group", &["list"])?;
        list(args, world, reply);
        return Ok(());
    }
    args.exclude("group", &["all-groups"])?;
    let groups: BTreeSet<_> =
        if args.has("all-groups") { world.groups().map(|it| &**it).collect() } else { args.all("group").collect() };
    if groups.is_empty() && !args.has("all-groups") {
        Err(format!("Option [{action}] takes one of these options: [group], [all-groups]"))?;
    }
    if let Some(group) = groups.iter().find(|group| !world.is_coordinated(group)) {
        Err(say("terminal.no-coordinator").with("group", group))?;
    }
    if action == "reset-offsets" {
        return offsets::reset(&groups, args, world, store, reply);
    }
    if args.among(&["members", "offsets", "state"]).len() > 1 {
        Err("Option [describe] takes at most one of these options: [members], [offsets], [state]")?;
    }
    groups.into_iter().try_for_each(|group| describe(group, args, world, reply))
}

/// Columns as wide as their longest cell and at least as wide as given. A width of 0 is not padded.
pub(super) fn table(columns: &[(&str, usize)], rows: &[Vec<String>]) -> String {
    let width = |index: usize, least| rows.iter().map(|row| row[index].chars().count()).fold(least, usize::max);
    let widths: Vec<_> = columns
        .iter()
        .enumerate()
        .map(|(index, (_, least))| if *least == 0 { 0 } else { width(index, *least) })
        .collect();
    let heading = columns.iter().map(|(name, _)| name.to_string()).collect();
    let line = |cells: &Vec<String>| {
        cells.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect::<Vec<_>>().join(" ")
    };
    [&heading].into_iter().chain(rows).map(line).collect::<Vec<_>>().join("\n")
}

fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

fn list(args: &Args, world: &World, reply: &mut Reply) {
    let shown = args.among(&["type", "state"]);
    let row = |name: &Name| {
        let group = world.describe_group(name)?;
        let kind = if group.protocol() == GroupProtocol::Classic { "Classic" } else { "Consumer" };
        let cell = |flag: &&str| {
            let (value, mut wanted) = (
                if *flag == "type" { kind } else { group.state().name() },
                args.all(flag).flat_map(|it| it.split(',')),
            );
            wanted
                .any(|wanted| wanted.is_empty() || wanted.trim().eq_ignore_ascii_case(value))
                .then(|| value.to_owned())
        };
        [Some(name.to_string())].into_iter().chain(shown.iter().map(cell)).collect::<Option<Vec<_>>>()
    };
    let rows: Vec<_> = world.groups().collect::<BTreeSet<_>>().into_iter().filter_map(row).collect();
    if shown.is_empty() {
        return rows.into_iter().for_each(|row| reply.print(row.concat()));
    }
    let longest = rows.iter().map(|row| row[0].chars().count()).fold(15, usize::max);
    let headings = shown.iter().map(|flag| (if *flag == "type" { "TYPE" } else { "STATE" }, 20));
    reply.print(table(&[("GROUP", longest + 10)].into_iter().chain(headings).collect::<Vec<_>>(), &rows));
}

fn describe(name: &str, args: &Args, world: &World, reply: &mut Reply) -> Done {
    let group = world.describe_group(name).ok_or_else(|| {
        format!(
            "\nError: Executing consumer group command failed due to \
             org.apache.kafka.common.errors.GroupIdNotFoundException: Group {name} not found."
        )
    })?;
    match group.state() {
        GroupState::Stable => {}
        GroupState::Empty => reply.print(format!("\nConsumer group '{name}' has no active members.")),
        _ => reply.print(format!("\nWarning: Consumer group '{name}' is rebalancing.")),
    }
    let text = match args.among(&["members", "state"])[..] {
        ["members"] => members(name, group, args.has("verbose")),
        ["state"] => state(name, group, world, args.has("verbose")),
        _ if args.has("verbose") => {
            Err(say("terminal.unsupported").with("flag", "verbose").with("tool", "kafka-consumer-groups --offsets"))?
        }
        _ => lags(name, group, world),
    };
    if !text.is_empty() {
        reply.print(format!("\n{text}"));
    }
    Ok(())
}

fn lags(name: &str, group: GroupDescription, world: &World) -> String {
    let mut members = group.descriptions();
    members.sort_by_key(|member| std::cmp::Reverse(member.assignment.len()));
    let owned: Vec<_> =
        members.iter().flat_map(|member| member.assignment.iter().map(move |it| (*it, Some(member)))).collect();
    let taken: BTreeSet<_> = owned.iter().map(|(partition, _)| *partition).collect();
    let others = group.offsets().filter(|partition| !taken.contains(partition)).map(|partition| (partition, None));
    let row = |(partition, member): (&TopicPartition, Option<&MemberDescription>)| {
        let log = world.metadata(partition).and_then(|metadata| metadata.leader()).and(world.leader_log(partition));
        let (committed, end) = (group.committed(partition), log.map(|log| log.high_watermark().offset));
        vec![
            name.into(),
            partition.topic.to_string(),
            partition.partition.to_string(),
            or_dash(committed),
            or_dash(end),
            or_dash(committed.zip(end).map(|(committed, end)| end - committed)),
            or_dash(member.map(|member| member.id)),
            or_dash(member.map(|_| HOST)),
            or_dash(member.map(|member| member.client_id)),
        ]
    };
    let rows: Vec<_> = owned.iter().copied().chain(others).map(row).collect();
    let columns = [
        ("GROUP", 15),
        ("TOPIC", 15),
        ("PARTITION", 10),
        ("CURRENT-OFFSET", 15),
        ("LOG-END-OFFSET", 15),
        ("LAG", 15),
        ("CONSUMER-ID", 15),
        ("HOST", 15),
        ("CLIENT-ID", 0),
    ];
    if rows.is_empty() { String::new() } else { table(&columns, &rows) }
}

/// `orders:0,1;refunds:2`.
fn assignment(partitions: &[&TopicPartition]) -> String {
    let mut topics: BTreeMap<_, Vec<_>> = BTreeMap::new();
    partitions.iter().for_each(|it| topics.entry(&it.topic).or_default().push(it.partition.to_string()));
    let topics: Vec<_> = topics.iter().map(|(topic, numbers)| format!("{topic}:{}", numbers.join(","))).collect();
    or_dash((!topics.is_empty()).then(|| topics.join(";")))
}

fn members(name: &str, group: GroupDescription, verbose: bool) -> String {
    let members = group.descriptions();
    let has_static = members.iter().any(|member| member.instance_id.is_some());
    let columns = [
        ("GROUP", 15, true),
        ("CONSUMER-ID", 15, true),
        ("GROUP-INSTANCE-ID", 17, has_static),
        ("HOST", 15, true),
        ("CLIENT-ID", 15, true),
        // Without the columns after it, the space before them is still printed.
        ("#PARTITIONS", if verbose { 15 } else { 16 }, true),
        ("CURRENT-EPOCH", 15, verbose),
        ("CURRENT-ASSIGNMENT", 20, verbose),
        ("TARGET-EPOCH", 15, verbose),
        ("TARGET-ASSIGNMENT", 20, verbose),
    ];
    let row = |member: &MemberDescription| {
        let cells = [
            name.into(),
            member.id.to_string(),
            member.instance_id.map(Name::to_string).unwrap_or_default(),
            HOST.into(),
            member.client_id.to_string(),
            member.assignment.len().to_string(),
            or_dash(member.epoch),
            assignment(&member.assignment),
            or_dash(group.target_epoch()),
            assignment(&member.target),
        ];
        cells.into_iter().zip(columns).filter(|(_, (.., shown))| *shown).map(|(cell, _)| cell).collect()
    };
    let shown: Vec<_> =
        columns.iter().filter(|(.., shown)| *shown).map(|(heading, width, _)| (*heading, *width)).collect();
    table(&shown, &members.iter().map(row).collect::<Vec<_>>())
}

fn state(name: &str, group: GroupDescription, world: &World, verbose: bool) -> String {
    let coordinator = world.coordinator_of(name).1;
    // A classic group names its assignor only while it is stable.
    let assignor = group.assignor().filter(|_| group.target_epoch().is_some() || group.state() == GroupState::Stable);
    let mut columns = vec![
        ("GROUP", 15, name.into()),
        ("COORDINATOR (ID)", 25, format!("localhost:{}  ({coordinator})", FIRST_PORT + coordinator - 1)),
        ("ASSIGNMENT-STRATEGY", 20, or_dash(assignor)),
        ("STATE", 20, group.state().name().into()),
        ("GROUP-EPOCH", 15, or_dash(group.target_epoch().map(|_| group.generation()))),
        ("TARGET-ASSIGNMENT-EPOCH", 25, or_dash(group.target_epoch())),
        ("#MEMBERS", 0, group.descriptions().len().to_string()),
    ];
    columns.retain(|(heading, ..)| verbose || !heading.ends_with("EPOCH"));
    let (columns, row): (Vec<_>, _) =
        columns.into_iter().map(|(heading, width, cell)| ((heading, width), cell)).unzip();
    table(&columns, &[row])
}
