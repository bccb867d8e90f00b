//! The kinds of event, and the fields that each may have.

use super::reader::{Checked, Table};
use crate::protocol::Millis;

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Start,
    Stop,
    Crash,
    Add,
    Remove,
    Send,
    Set,
    Seek,
    Pause,
    Resume,
    Freeze,
    Isolate,
    ResetOffsets,
    RollingRestart,
    CreateTopic,
    AddPartitions,
    DeleteTopic,
    PowerLoss,
    Cut,
    DropResponses,
    Slow,
    ElectLeaders,
    AddAcl,
    RemoveAcl,
    Reboot,
}

/// Each verb with its word, what messages call its event, and its fields beside `at` and `do`.
const VERBS: [(Verb, &str, &str, &[&str]); 25] = [
    (Verb::Start, "start", "a `start` event", &["target"]),
    (Verb::Stop, "stop", "a `stop` event", &["target"]),
    (Verb::Crash, "crash", "a `crash` event", &["target"]),
    (Verb::Add, "add", "an `add` event", &["producer", "consumer"]),
    (Verb::Remove, "remove", "a `remove` event", &["target"]),
    (
        Verb::Send,
        "send",
        "a `send` event",
        &["target", "key", "value", "partition", "count", "tombstone", "poison", "work"],
    ),
    (
        Verb::Set,
        "set",
        "a `set` event",
        &[
            "target",
            "config",
            "rate",
            "count",
            "keys",
            "skew",
            "value_size",
            "partition",
            "work",
            "commit",
            "workers",
            "on_error",
            "ack_mode",
            "ack_count",
            "ack_time",
            "unset",
            "transaction",
            "sasl",
            "latency",
        ],
    ),
    (Verb::Seek, "seek", "a `seek` event", &["target", "partition", "to"]),
    (Verb::Pause, "pause", "a `pause` event", &["target", "partition"]),
    (Verb::Resume, "resume", "a `resume` event", &["target", "partition"]),
    (Verb::Freeze, "freeze", "a `freeze` event", &["target", "for"]),
    (Verb::Isolate, "isolate", "an `isolate` event", &["target", "for"]),
    (Verb::ResetOffsets, "reset_offsets", "a `reset_offsets` event", &["group", "topic", "to", "offsets"]),
    (Verb::RollingRestart, "rolling_restart", "a `rolling_restart` event", &["group", "every", "down", "config"]),
    (
        Verb::CreateTopic,
        "create_topic",
        "a `create_topic` event",
        &["topic", "partitions", "replication_factor", "replicas", "config"],
    ),
    (Verb::AddPartitions, "add_partitions", "an `add_partitions` event", &["topic", "partitions"]),
    (Verb::DeleteTopic, "delete_topic", "a `delete_topic` event", &["topic"]),
    (Verb::PowerLoss, "power_loss", "a `power_loss` event", &["target"]),
    (Verb::Cut, "cut", "a `cut` event", &["between", "for"]),
    (Verb::DropResponses, "drop_responses", "a `drop_responses` event", &["target", "for"]),
    (Verb::Slow, "slow", "a `slow` event", &["target", "between", "latency", "for"]),
    (Verb::ElectLeaders, "elect_leaders", "an `elect_leaders` event", &["election"]),
    (Verb::AddAcl, "add_acl", "an `add_acl` event", &["acl"]),
    (Verb::RemoveAcl, "remove_acl", "a `remove_acl` event", &["acl"]),
    (Verb::Reboot, "reboot", "a `reboot` event", &[]),
];

/// An `[[events]]` table whose time, verb and field names are known to be good.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub at: Millis,
    pub verb: Verb,
    pub word: &'static str,
    pub table: Table<'a>,
}

impl<'a> Written<'a> {
    pub fn read(table: Table<'a>) -> Checked<Self> {
        let (verb, word, what, fields) = VERBS[table.require("do")?.choice(&VERBS.map(|(_, word, ..)| word))?];
        let table = table.called(what).only(&[&["at", "do"], fields].concat())?;
        Ok(Self { at: table.require("at")?.duration()?, verb, word, table })
    }

    pub fn added_id(self) -> Option<&'a str> {
        let client = self.table.get("producer").or(self.table.get("consumer"))?;
        client.value.get_ref().get("id")?.get_ref().as_str()
    }
}
