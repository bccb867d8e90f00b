//! Reads the fields of a consumer with `client = "spring"`.

use super::commands::lasting;
use super::limits;
use super::reader::{Checked, Table};
use crate::app::{AckMode, CommitStyle, ConsumerSpec, ContainerSpec};
use crate::node::OnError;
use crate::protocol::Name;

pub const CLIENT: &str = "spring";
pub const FIELDS: [&str; 4] = ["concurrency", "ack_mode", "ack_count", "ack_time"];

/// Each consumer of the application, with its id. Any other client is one consumer, without a container.
pub fn threads(table: Table, id: Name) -> Checked<Vec<(Name, Option<ContainerSpec>)>> {
    let first_of = |names: &[&str]| names.iter().find_map(|name| table.get(name));
    if !table.get("client").is_some_and(|client| client.is(CLIENT)) {
        return match first_of(&FIELDS) {
            Some(field) => Err(field.fault(format!("`{}` needs `client = \"{CLIENT}\"`", field.name))),
            None => Ok(vec![(id, None)]),
        };
    }
    if let Some(field) = first_of(&["commit"]) {
        return Err(field.fault("Spring's container does the committing, so give `ack_mode` in place of `commit`"));
    }
    if let Some(field) = first_of(&["assign", "workers", "forward_to", "job", "delivery", "console"]) {
        return Err(field.fault(format!("`{}` is not modelled for Spring's container", field.name)));
    }
    let concurrency = table.optional("concurrency", |field| field.integer(1, limits::CLIENTS))?.unwrap_or(1);
    let thread = |thread| {
        let container =
            ContainerSpec { application: id.clone(), thread, ack_mode: AckMode::Batch, ack_count: 1, ack_time: 5000 };
        (if concurrency > 1 { format!("{id}-{thread}").into() } else { id.clone() }, Some(container))
    };
    Ok((0..concurrency).map(thread).collect())
}

/// Takes the container's fields from a consumer's table or a `set`, and gives the consumer what they imply.
pub fn apply(spec: &mut ConsumerSpec, table: Table) -> Checked<()> {
    let Some(container) = &mut spec.container else { return Ok(()) };
    let mode = table.optional("ack_mode", |field| Ok(AckMode::ALL[field.choice(&AckMode::ALL.map(AckMode::name))?]))?;
    container.ack_mode = mode.unwrap_or(container.ack_mode);
    container.ack_count =
        table.optional("ack_count", |field| field.integer(1, limits::COUNT))?.unwrap_or(container.ack_count);
    container.ack_time = table.optional("ack_time", lasting)?.unwrap_or(container.ack_time);
    if let Some(field) = table.get("on_error").filter(|_| matches!(spec.on_error, OnError::Retry | OnError::Crash)) {
        return Err(field.expected("`skip` or `dead-letter`"));
    }

    let config = &mut spec.config;
    config.enable_auto_commit = spec.settings.get("enable.auto.commit") == Some("true");
    if config.enable_auto_commit && matches!(container.ack_mode, AckMode::Manual | AckMode::ManualImmediate) {
        let message = "Spring does not start with a manual `ack_mode` while `enable.auto.commit` is true";
        return Err(table.fault_at("ack_mode", message));
    }
    spec.commit = match container.ack_mode {
        _ if config.enable_auto_commit => CommitStyle::Auto,
        mode if mode.commits_each() => CommitStyle::Each,
        _ => CommitStyle::Sync,
    };
    let client_id = spec.settings.get("client.id").unwrap_or(&container.application);
    config.client.client_id = format!("{client_id}-{}", container.thread).into();
    config.group_instance_id = config.group_instance_id.as_ref().map(|id| format!("{id}-{}", container.thread).into());
    Ok(())
}
