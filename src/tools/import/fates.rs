//! Decides what becomes of each setting under one client in one role, and applies those that count.

use std::collections::BTreeMap;

use super::secrets::{Secrets, is_secret};
use super::spring::is_serializers;
use super::{Entry, Fate, Form, Pair};
use crate::config::{Kind, forbidden};
use crate::observe::Line;
use crate::tools::setup::{IDS, INSTANCE_ID, STRATEGY};
use crate::tools::{Client, Role, Setup, say};

/// librdkafka takes it, but its ordinary consumer hands out one record at a time.
const ONLY_FOR_SHARE_GROUPS: &str = "max.poll.records";
const MAX_NAME_CHARS: usize = 100;
/// A name that is this like a real one is taken for a slip.
const ALIKE: f64 = 0.7;

type Verdict = (Fate, Option<Line>);

pub(super) fn knows(client: Client, key: &str) -> bool {
    Role::Both.each().any(|role| has(client, role, key))
}

pub(super) fn has(client: Client, role: Role, key: &str) -> bool {
    client.scope(role).has(key) && (client, key) != (Client::Librdkafka, ONLY_FOR_SHARE_GROUPS)
}

pub(super) fn settle(pairs: &[Pair], form: Form, secrets: &Secrets, setup: &mut Setup) -> Vec<Entry> {
    let (client, chosen) = (setup.client, setup.role);
    let roles = |pair: &Pair| {
        let (own, key, is_listeners) = (pair.role, pair.key.clone(), pair.is_listeners);
        let fits = move |role: &Role| own.is_none_or(|own| own == *role) && (is_listeners || has(client, *role, &key));
        chosen.each().filter(fits).collect::<Vec<_>>()
    };
    let name = |pair: &Pair, role| client.scope(role).key(&pair.key).map_or(pair.key.clone(), |key| key.name.into());
    let mut ranked: Vec<_> = pairs.iter().enumerate().filter(|(_, pair)| pair.fate.is_none()).collect();
    ranked.sort_by_key(|(_, pair)| pair.rank);
    let winners: BTreeMap<_, _> = ranked
        .into_iter()
        .flat_map(|(index, pair)| roles(pair).into_iter().map(move |role| ((role, name(pair, role)), index)))
        .collect();
    let protocol =
        winners.get(&(Role::Consumer, "group.protocol".into())).and_then(|index| pairs[*index].value.clone());
    let unused = if form == Form::LogDump { forbidden(&protocol.unwrap_or_default().to_lowercase()) } else { &[] };

    let mut entries = Vec::new();
    for (index, pair) in pairs.iter().enumerate() {
        let winner = |role| winners[&(role, name(pair, role))];
        let (fate, why) = match (&pair.fate, &roles(pair)[..]) {
            (Some(verdict), _) => verdict.clone(),
            _ if is_secret(&pair.key) => (Fate::Secret, None),
            (None, []) => stranger(pair, client, form),
            _ if unused.contains(&&*pair.key) => (Fate::Ignored, Some(say("why.other-protocol"))),
            (None, all @ [first, ..]) => {
                let won = all.iter().filter(|role| winner(**role) == index);
                let verdicts: Vec<_> = won.map(|role| apply(pair, *role, form, secrets, setup)).collect();
                let overruled = say("why.overruled").with("line", pairs[winner(*first)].line);
                verdicts.into_iter().min_by_key(|(fate, _)| *fate).unwrap_or((Fate::Ignored, Some(overruled)))
            }
        };
        let name = Some(pair.name.clone()).filter(|name| is_key(pair) && !secrets.are_in(name));
        entries.push(Entry { line: pair.line, name, fate, why });
    }
    entries
}

/// A line that has lost its backslash, or a word on a line of its own, may be a host or a password.
fn is_key(pair: &Pair) -> bool {
    let is_plain = |sign: char| sign.is_ascii_lowercase() || "._-".contains(sign);
    let has_value = pair.value.as_deref().is_none_or(|value| !value.is_empty() && !value.starts_with("909"));
    let is_known = pair.fate.is_some() || pair.name != pair.key || Client::ALL.iter().any(|it| knows(*it, &pair.key));
    pair.name.len() <= MAX_NAME_CHARS && (is_known || (has_value && pair.name.chars().all(is_plain)))
}

/// A key that this client does not have in this role.
fn stranger(pair: &Pair, client: Client, form: Form) -> Verdict {
    let other = if client == Client::Librdkafka { Client::Java } else { Client::Librdkafka };
    if knows(client, &pair.key) || pair.is_listeners {
        return (Fate::Ignored, Some(say("why.other-role")));
    } else if pair.key == ONLY_FOR_SHARE_GROUPS {
        return (Fate::Ignored, Some(say("why.share-groups")));
    }
    let key: String = pair.key.to_lowercase().chars().take(MAX_NAME_CHARS).collect();
    let names = Role::Both.each().flat_map(|role| client.scope(role).keys()).map(|key| key.name);
    let scored = names.map(|name| (name, strsim::normalized_levenshtein(&key, name))).filter(|(_, it)| *it >= ALIKE);
    let why = match scored.max_by(|one, next| one.1.total_cmp(&next.1)) {
        _ if knows(other, &pair.key) && other == Client::Java => say("why.javas"),
        _ if knows(other, &pair.key) => say("why.librdkafkas"),
        Some((name, _)) => say("why.misspelt").with("nearest", name),
        // Those of a serializer, or of the language's binding, such as `error_cb`.
        None if key.contains("serializer") || is_serializers(&key) || key.starts_with("go.") => {
            return (Fate::NotModelled, None);
        }
        None if key.ends_with("_cb") || ["on_commit", "on_delivery", "logger"].contains(&&*key) => {
            return (Fate::NotModelled, None);
        }
        // It may be another dict's.
        None if form == Form::PythonDict && !key.contains('.') => return (Fate::Ignored, Some(say("why.unknown"))),
        None => say("why.unknown"),
    };
    // Java logs a key that it does not know. librdkafka does not start.
    (if client == Client::Librdkafka { Fate::Refused } else { Fate::Ignored }, Some(why))
}

fn apply(pair: &Pair, role: Role, form: Form, secrets: &Secrets, setup: &mut Setup) -> Verdict {
    let key = setup.client.scope(role).key(&pair.key);
    if key.is_none() && !pair.is_listeners {
        return (Fate::NotModelled, None);
    }
    setup.is_static |= pair.key == INSTANCE_ID;
    let Some(value) = pair.value.as_deref().filter(|value| !value.contains("${") && !value.contains("{{")) else {
        return (Fate::Unresolved, Some(say(if pair.key == INSTANCE_ID { "why.static" } else { "why.unresolved" })));
    };
    let applied = |why, name: &str, value: &str| (Fate::Applied, Some(say(why).with("key", name).with("value", value)));
    let Some(key) = key.filter(|_| !pair.is_listeners) else {
        let field = ["concurrency", "ack_mode", "ack_count", "ack_time"].into_iter().find(|field| *field == pair.key);
        setup.listener.extend(field.map(|field| (field, value.into())));
        return applied("why.applied", &pair.key, value);
    };
    let is_class =
        value.split(',').all(|name| name.contains('.') || form == Form::JavaCode && name.ends_with("Assignor"));
    match key.canonical(value) {
        Ok(_) if key.kind == Kind::Text && secrets.are_in(value) => (Fate::Secret, None),
        // A scenario takes an assignor's short name, and the Java client does not.
        _ if key.name == STRATEGY && is_class == (setup.client == Client::Librdkafka) => {
            (Fate::Refused, Some(say(if is_class { "why.no-class" } else { "why.class" })))
        }
        Err(_) if key.name == STRATEGY && is_class => (Fate::NotModelled, None),
        Ok(value) if !value.contains(char::is_control) => {
            setup.settings_mut(role).set(key, &value).expect("it is canonical");
            applied(if IDS.contains(&key.name) { "why.applied-id" } else { "why.applied" }, key.name, &value)
        }
        _ => (Fate::Refused, Some(say("why.value").with("allowed", key.allowed()))),
    }
}
