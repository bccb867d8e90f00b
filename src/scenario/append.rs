//! Writes new events into a document's text, leaving what is there as it was written.

use serde_json::{Map, Value};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;
use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use super::reader::{self, Checked, Fault, Field, Table};
use super::{duration, limits};
use crate::protocol::Millis;

/// The fields that open a table; the rest follow in alphabetical order.
const LEADING: [&str; 8] = ["title", "at", "do", "target", "name", "topic", "id", "path"];

/// `text`, which is a valid scenario, with `events` added at `at`. Whether they make sense is for the parser to say.
pub fn events(text: &str, at: Millis, events: &[Value]) -> Checked<String> {
    let events = events.iter().map(|event| event_pairs(at, event)).collect::<Result<Vec<_>, _>>();
    let events = events.map_err(|message| Fault::new(text.len(), message))?;
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let root = reader::parse(text)?;
    // TOML does not let `[[events]]` extend `events = [...]`. Only in that form does the name precede the value.
    Ok(match Table::root(&root).get("events").filter(|field| field.name_offset < field.offset()) {
        _ if events.is_empty() => text.to_owned(),
        Some(array) => insert_inline(text, array, &events, newline),
        None => append_tables(text, &events, newline),
    })
}

fn append_tables(text: &str, events: &[Vec<String>], newline: &str) -> String {
    let mut text = text.to_owned();
    for pairs in events {
        if !text.is_empty() {
            text += &newline.repeat(if text.ends_with('\n') { 1 } else { 2 });
        }
        text += &format!("[[events]]{newline}{}{newline}", pairs.join(newline));
    }
    text
}

/// New entries go last, after any comment on the entry before them.
fn insert_inline(text: &str, array: Field, events: &[Vec<String>], newline: &str) -> String {
    let close = array.value.span().end - 1;
    let mut out = text[..close].to_owned();
    if let Some(end) = array.items().and_then(Iterator::last).map(|last| last.value.span().end)
        && !Source::new(&text[end..close]).lex().any(|token| token.kind() == TokenKind::Comma)
    {
        out.insert(end, ',');
    }
    if !out.ends_with('\n') {
        out += newline;
    }
    for pairs in events {
        out += &format!("  {{ {} }},{newline}", pairs.join(", "));
    }
    out + &text[close..]
}

/// An event as `key = value` lines.
fn event_pairs(at: Millis, event: &Value) -> Result<Vec<String>, String> {
    let fields = event.as_object().ok_or("an event must be an object, such as { do: \"crash\", target: \"c1\" }")?;
    if fields.get("at").is_some_and(|at| !at.is_null()) {
        return Err("an event that is dispatched happens at the current time; leave out `at`".into());
    }
    let mut lines = vec![format!("at = {}", duration::format(at).to_toml_value())];
    lines.extend(pairs(fields, 0)?);
    Ok(lines)
}

/// A table as `key = value` lines.
pub fn pairs(fields: &Map<String, Value>, depth: usize) -> Result<Vec<String>, String> {
    let mut fields: Vec<_> = fields.iter().filter(|(_, value)| !value.is_null()).collect();
    fields.sort_by_key(|&(name, _)| (LEADING.iter().position(|first| first == name).unwrap_or(LEADING.len()), name));
    fields.into_iter().map(|(name, value)| Ok(format!("{} = {}", name.to_toml_key(), toml(value, depth)?))).collect()
}

fn toml(value: &Value, depth: usize) -> Result<String, String> {
    if depth > limits::NESTING {
        return Err(format!("an event is nested deeper than the limit of {}", limits::NESTING));
    }
    Ok(match value {
        Value::Null => return Err("a list in an event cannot hold null".into()),
        Value::Bool(on) => on.to_toml_value(),
        Value::Number(number) => match number.as_f64() {
            // JavaScript has no integers: 5 may arrive as 5.0.
            Some(float) if number.is_f64() && float == (float as i64) as f64 => (float as i64).to_toml_value(),
            _ => number.to_string(),
        },
        // Always on one line, with escapes, so that no line ending in it can be mistaken for the document's.
        Value::String(text) => TomlStringBuilder::new(text).as_basic().to_toml_value(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| toml(item, depth + 1)).collect::<Result<Vec<_>, _>>()?.join(", "))
        }
        Value::Object(fields) if fields.values().all(Value::is_null) => "{}".into(),
        Value::Object(fields) => format!("{{ {} }}", pairs(fields, depth + 1)?.join(", ")),
    })
}
