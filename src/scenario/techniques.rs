//! Reads what a client does beyond the usual: a producer's `transaction`, and a consumer's `forward_to`, `job`,
//! `delivery` or `console`.

use super::limits;
use super::reader::{Checked, Field, Table};
use super::topics::Topics;
use crate::app::*;
use crate::config::{AutoOffsetReset, Library, ProducerConfig, Scope, Settings};
use crate::protocol::Millis;

/// The producer's settings that may stand in the `config` of a consumer with `forward_to`.
pub const FORWARDED_KEYS: [&str; 2] = ["transactional.id", "transaction.timeout.ms"];
pub const FIELDS: [&str; 7] = ["forward_to", "job", "interval", "delivery", "prefetch", "buffer", "console"];
const USUAL_TRANSACTION: TransactionSpec = TransactionSpec { records: 10, abort_every: None };
const USUAL_INTERVAL_MS: Millis = 5000;
const USUAL_PREFETCH: i64 = 10;
const USUAL_BUFFER: i64 = 100;

pub fn transaction(
    table: Table,
    old: Option<TransactionSpec>,
    config: &ProducerConfig,
) -> Checked<Option<TransactionSpec>> {
    let Some(field) = table.get("transaction") else {
        return Ok(config.transactional_id.as_ref().map(|_| old.unwrap_or(USUAL_TRANSACTION)));
    };
    if config.transactional_id.is_none() {
        return Err(field.fault("`transaction` needs a `transactional.id` in `config`, and the Java client"));
    }
    let (table, count) = (field.table("`transaction`")?.only(&["records", "abort_every"])?, |field: Field| {
        field.integer(1, limits::COUNT)
    });
    let records = table.optional("records", count)?.unwrap_or(USUAL_TRANSACTION.records);
    Ok(Some(TransactionSpec { records, abort_every: table.optional("abort_every", count)? }))
}

/// A forwarding producer has only its defaults so far.
pub fn read(table: Table, spec: &ConsumerSpec, topics: &Topics) -> Checked<Option<Technique>> {
    let mut given = ["forward_to", "job", "delivery", "console"].into_iter().filter_map(|name| table.get(name));
    let (first, second) = (given.next(), given.next());
    if let Some((first, second)) = first.zip(second) {
        return Err(second.fault(format!("a consumer takes `{}` or `{}`, not both", first.name, second.name)));
    }
    for (name, owner) in [("interval", "job"), ("prefetch", "delivery"), ("buffer", "delivery")] {
        if let (Some(field), None) = (table.get(name), table.get(owner)) {
            return Err(field.fault(format!("`{name}` needs `{owner}`")));
        }
    }
    let Some(field) = first else { return Ok(None) };
    let records = |name, usual| Ok(table.optional(name, |field| field.integer(1, limits::COUNT))?.unwrap_or(usual));
    Ok(Some(match field.name {
        "forward_to" => {
            let config = ProducerConfig::new(&spec.id, spec.config.client.library, &Settings::default());
            Technique::Forward(topics.named(field)?.name.clone(), config.expect("the defaults agree").into())
        }
        "job" => {
            let interval = table.optional("interval", super::commands::lasting)?.unwrap_or(USUAL_INTERVAL_MS);
            Technique::Job(JobKind::ALL[field.choice(&JobKind::ALL.map(JobKind::name))?], interval)
        }
        "console" => {
            let table = field.table("`console`")?.only(&["max_messages", "timeout"])?;
            Technique::Console {
                max_messages: table.optional("max_messages", |field| field.integer(1, limits::COUNT))?,
                timeout: table.optional("timeout", Field::duration)?,
            }
        }
        _ => {
            let (prefetch, buffer) = (records("prefetch", USUAL_PREFETCH)?, records("buffer", USUAL_BUFFER)?);
            let delivery = Delivery::ALL[field.choice(&Delivery::ALL.map(Delivery::name))?];
            Technique::Delivery(delivery, if delivery == Delivery::PushPrefetch { prefetch } else { buffer })
        }
    }))
}

/// Gives the consumer what its technique implies. `commit` is the one that was written. The error names a field.
pub fn apply(spec: &mut ConsumerSpec, commit: Option<CommitStyle>) -> Result<(), (&'static str, String)> {
    let (config, has_group) = (&mut spec.config, spec.settings.get("group.id").is_some());
    let mut own = Settings::default();
    for key in FORWARDED_KEYS.iter().filter_map(|name| Scope::Producer.key(name)) {
        match spec.settings.get(key.name) {
            Some(_)
                if !matches!(spec.technique, Some(Technique::Forward(..)))
                    || config.client.library != Library::Java =>
            {
                return Err((
                    "config",
                    format!("`{}` is a producer's setting, so it needs `forward_to` and the Java client", key.name),
                ));
            }
            Some(text) => own.set(key, text).expect("it has been checked"),
            None => {}
        }
    }
    let (field, style) = match &mut spec.technique {
        None => return Ok(()),
        Some(Technique::Console { .. }) => ("console", None),
        Some(Technique::Forward(_, producer)) => {
            **producer =
                ProducerConfig::new(&spec.id, config.client.library, &own).expect("these two agree with the defaults");
            producer.client.login = config.client.login.clone();
            ("forward_to", producer.transactional_id.as_ref().map(|_| CommitStyle::Transaction))
        }
        Some(Technique::Job(kind, _)) => {
            if spec.source.subscribes() && *kind != JobKind::Database {
                return Err((
                    "job",
                    format!("a `{}` job is one process that has all its partitions, so it needs `assign`", kind.name()),
                ));
            }
            if spec.start_from.is_some() || spec.settings.get("auto.offset.reset").is_some_and(|to| to != "earliest") {
                return Err((
                    "job",
                    "a job counts from the beginning, so leave out `start_from` and `auto.offset.reset`".into(),
                ));
            }
            config.auto_offset_reset = AutoOffsetReset::Earliest;
            ("job", Some(if kind.is_receiver() { CommitStyle::Before } else { CommitStyle::Never }))
        }
        Some(Technique::Delivery(delivery, _)) => {
            if matches!(delivery, Delivery::BusyPoll | Delivery::BackoffPoll) {
                config.fetch_max_wait_ms = 0;
            }
            ("delivery", (*delivery == Delivery::PushPrefetch && has_group).then_some(CommitStyle::Finished))
        }
    };
    if spec.workers > 0 {
        return Err((
            "workers",
            format!("a consumer with `{field}` does its work on one thread, so it takes no `workers`"),
        ));
    }
    let Some(style) = style else { return Ok(()) };
    if commit.is_some() || spec.settings.get("enable.auto.commit") == Some("true") {
        return Err((
            "commit",
            format!(
                "this `{field}` decides when offsets are committed, so leave out `commit` and `enable.auto.commit`"
            ),
        ));
    } else if style != CommitStyle::Never && !has_group {
        return Err((field, format!("this `{field}` commits offsets, so it needs a `group.id` in `config`")));
    }
    (spec.commit, config.enable_auto_commit) = (style, false);
    Ok(())
}
