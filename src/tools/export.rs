//! Writes a setup as a file that one of the clients reads.

use std::fmt::Write;

use serde_json::Value;

use super::import::spring_property;
use super::setup::{INSTANCE_ID, in_librdkafka};
use super::{Client, Role, Setup};

impl Client {
    pub fn file_name(self) -> &'static str {
        ["client.properties", "application.yml", "librdkafka.conf"][self as usize]
    }
}

/// A setting that `target` lacks becomes a comment.
pub fn export(setup: &Setup, target: Client) -> String {
    let mut out = String::new();
    if setup.client.library() != target.library() {
        out += "# These settings are another library's. What is not set here has other defaults in this one.\n";
    }
    if setup.is_static && setup.consumer.get(INSTANCE_ID).is_none() {
        _ = writeln!(out, "# Give each instance a {INSTANCE_ID} of its own, which outlasts a restart.");
    }
    out += if target == Client::Spring { "spring:\n  kafka:\n" } else { "" };
    for role in setup.role.each() {
        let (mut settings, mut lacking) = (Vec::new(), Vec::new());
        for (name, value) in setup.in_java(role) {
            match translate(name, &value, target, role) {
                Some(setting) => settings.push(setting),
                None => lacking.push(name),
            }
        }
        if role == Role::Consumer && setup.client != target && keep_committing(setup, target, &mut settings) {
            out += "# Auto-commit is off, so the application must commit after it has processed each poll.\n";
        }
        match target {
            Client::Spring => write_yaml(role, &settings, &mut out),
            _ => write_properties(role, &settings, target, &mut out),
        }
        lacking.iter().for_each(|name| _ = writeln!(out, "# {name} has no counterpart with this value."));
    }
    if target == Client::Spring && !setup.listener.is_empty() {
        out += "    listener:\n";
        setup.listener.iter().for_each(|(name, value)| _ = writeln!(out, "      {}: {value}", name.replace('_', "-")));
    }
    out
}

fn translate(name: &'static str, value: &str, target: Client, role: Role) -> Option<(&'static str, String)> {
    if target != Client::Librdkafka {
        return target.scope(role).key(name)?.canonical(value).ok().map(|_| (name, value.into()));
    }
    let key = target.scope(role).key(in_librdkafka(name))?;
    let value = key.canonical(if (name, value) == ("auto.offset.reset", "none") { "error" } else { value }).ok()?;
    // librdkafka has no eager sticky assignor, and cannot mix the cooperative one with others.
    let is_refused = name == super::setup::STRATEGY && value.contains("sticky") && value != "cooperative-sticky";
    (!is_refused).then_some((key.name, value))
}

/// Spring's container, and librdkafka with offsets stored by hand, commit only finished work. Auto-commit elsewhere
/// would not. Says whether the application has to take that over.
fn keep_committing(setup: &Setup, target: Client, settings: &mut Vec<(&'static str, String)>) -> bool {
    const AUTO_COMMIT: &str = "enable.auto.commit";
    let stated = setup.consumer.get(AUTO_COMMIT);
    let is_managed = (setup.client == Client::Spring && stated != Some("true"))
        || setup.consumer.get("enable.auto.offset.store") == Some("false");
    if is_managed || (target == Client::Spring && stated.is_none()) {
        settings.retain(|(name, _)| *name != AUTO_COMMIT);
        settings.push((AUTO_COMMIT, (!is_managed).to_string()));
    }
    is_managed && target != Client::Spring
}

fn write_properties(role: Role, settings: &[(&str, String)], target: Client, out: &mut String) {
    _ = writeln!(out, "# The {}", role.name());
    for (name, value) in settings {
        _ = write!(out, "{name}=");
        for character in value.chars() {
            match character {
                // Java reads the file as Latin-1. librdkafka knows no escapes.
                _ if target == Client::Librdkafka => out.push(character),
                '\\' => *out += "\\\\",
                ' '..='~' => out.push(character),
                _ => character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}")),
            }
        }
        out.push('\n');
    }
}

/// Spring Boot has properties of its own for only a few keys, and ignores any other that is not under `properties`.
fn write_yaml(role: Role, settings: &[(&str, String)], out: &mut String) {
    let (own, others): (Vec<_>, Vec<_>) = settings.iter().partition(|(name, _)| spring_property(role, name).is_some());
    if !settings.is_empty() {
        _ = writeln!(out, "    {}:", role.name());
    }
    // A JSON string is a YAML string too.
    for (name, value) in own {
        _ = writeln!(out, "      {}: {}", spring_property(role, name).unwrap_or(name), Value::from(&**value));
    }
    *out += if others.is_empty() { "" } else { "      properties:\n" };
    others.iter().for_each(|(name, value)| _ = writeln!(out, "        {name}: {}", Value::from(&**value)));
}
