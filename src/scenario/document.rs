//! Reads a whole document: its top-level fields and expectations, and the other parts in the order they need.

use std::rc::Rc;

use toml::de::DeTable;

use super::reader::{self, Checked, Field, Table};
use super::settings::Warnings;
use super::timeline::Timeline;
use super::topics::Topics;
use super::verbs::{Verb, Written};
use super::{Expectation, Scenario, cluster, duration, security};
use crate::protocol::Millis;

const VERSION: i64 = 1;
const DEFAULT_DURATION: Millis = 60_000;

/// Everything but `Scenario::text`.
pub fn read(text: &str) -> Checked<Scenario> {
    let entries = reader::parse(text)?;
    let root = Table::root(&entries);
    // First, because a newer document is likely to have fields that are unknown here.
    root.optional("version", |field| field.version(VERSION))?;
    root.only(&[
        "version",
        "title",
        "seed",
        "duration",
        "cluster",
        "security",
        "topics",
        "producers",
        "consumers",
        "events",
        "expect",
    ])?;
    let title = root.optional("title", Field::text)?.map(String::from);
    let seed = root.optional("seed", seed)?.unwrap_or(0);
    let duration = root.optional("duration", Field::duration)?.unwrap_or(DEFAULT_DURATION);

    let mut warnings = Warnings::default();
    let empty = DeTable::new();
    let cluster = root.optional("cluster", |field| field.table("`[cluster]`"))?.unwrap_or(Table::root(&empty));
    let mut cluster = cluster::read(cluster, &mut warnings)?;
    cluster.config.access = root.optional("security", security::read)?.unwrap_or_default().into();
    let cluster = Rc::new(cluster);

    let mut all_topics = Topics::new(cluster.brokers);
    let mut topics = Vec::new();
    for table in root.tables("topics", "a topic")? {
        table.only(&["name", "partitions", "replication_factor", "replicas", "prefill", "config"])?;
        topics.push(all_topics.define(table.require("name")?, table, &mut warnings)?);
    }
    let mut written = Vec::new();
    for table in root.tables("events", "an event")? {
        written.push(Written::read(table)?);
    }
    let of = |verb| written.iter().filter(move |event| event.verb == verb);
    for event in of(Verb::DeleteTopic) {
        all_topics.deleted.insert(event.table.require("topic")?.text()?.into());
    }
    // Clients may name a topic or a partition before it exists, so those are defined ahead of the walk.
    for event in of(Verb::CreateTopic) {
        all_topics.define(event.table.require("topic")?, event.table, &mut warnings)?;
    }
    // It is Kafka's default too, but unless it is asked for, a name that nobody has declared is likelier a typo.
    if cluster.settings.get("auto.create.topics.enable") == Some("true") {
        let added = of(Verb::Add)
            .flat_map(|event| ["producer", "consumer"].map(|kind| event.table.get(kind)?.table("a client").ok()));
        let clients = [root.tables("producers", "a producer")?, root.tables("consumers", "a consumer")?].concat();
        for field in clients
            .into_iter()
            .chain(added.flatten())
            .flat_map(|client| ["topic", "subscribe", "forward_to"].map(|name| client.get(name)))
            .flatten()
        {
            let names = field.one_or_more("a topic or a list of topics").unwrap_or_default();
            names.into_iter().try_for_each(|name| all_topics.allow(name, &cluster.config))?;
        }
    }
    of(Verb::AddPartitions).try_for_each(|event| all_topics.grow(event.table))?;
    let (clients, events) = Timeline::new(cluster.clone(), &topics, &all_topics, &mut warnings).walk(root, &written)?;

    let expectations = root.tables("expect", "an expectation")?;
    let expectations = expectations.into_iter().map(|table| expectation(table, duration)).collect::<Checked<_>>()?;
    let (text, warnings) = (String::new(), warnings.list);
    Ok(Scenario { text, title, seed, duration, cluster, topics, clients, events, expectations, warnings })
}

fn seed(field: Field) -> Checked<u64> {
    field
        .parsed(|text| text.parse().ok())
        .ok_or_else(|| field.expected(&format!("a whole number from 0 to {}", u64::MAX)))
}

fn expectation(table: Table, end: Millis) -> Checked<Expectation> {
    table.only(&["at", "path", "equals", "min", "max"])?;
    let expectation = Expectation {
        at: table.optional("at", Field::duration)?,
        path: table.require("path")?.text()?.to_owned(),
        equals: table.optional("equals", Field::json)?,
        min: table.optional("min", Field::number)?,
        max: table.optional("max", Field::number)?,
    };
    match expectation {
        Expectation { ref path, .. } if path.is_empty() => {
            Err(table.require("path")?.expected("a path into the report, such as `groups.billing.generation`"))
        }
        Expectation { at: Some(at), .. } if at > end => Err(table
            .require("at")?
            .expected(&format!("within the scenario's `duration` of {}", duration::format(end)))),
        Expectation { equals: None, min: None, max: None, .. } => {
            Err(table.fault("an expectation needs `equals`, `min` or `max`"))
        }
        Expectation { min: Some(min), max: Some(max), .. } if min > max => {
            Err(table.fault_at("min", format!("`min` ({min}) must not be above `max` ({max})")))
        }
        _ => Ok(expectation),
    }
}
