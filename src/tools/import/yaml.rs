//! Flattens YAML as Spring does, into dotted names.

use std::collections::BTreeMap;

use yaml_rust2::parser::{Event, Parser};

use super::{MAX_SETTINGS, Pair};
use crate::observe::Line;
use crate::tools::say;

const MAX_NAME_BYTES: usize = 300;
const MAX_DEPTH: usize = 30;

enum Open {
    /// With the key whose value comes next, and its line.
    Mapping(Option<(String, usize)>),
    Sequence,
}

/// The pairs of each document. An alias is followed only to a scalar, so that the result cannot outgrow the text.
pub(super) fn read(text: &str) -> Result<Vec<Vec<Pair>>, Line> {
    let mut parser = Parser::new_from_str(text);
    let (mut documents, mut open, mut anchors) = (Vec::<Vec<Pair>>::new(), Vec::new(), BTreeMap::new());
    loop {
        let (event, place) = parser.next_token().map_err(|error| {
            // What the library says may quote the text.
            say("import.bad-yaml").with("line", error.marker().line()).with("column", error.marker().col() + 1)
        })?;
        let value = match event {
            Event::StreamEnd => return Ok(documents),
            Event::DocumentStart => {
                documents.push(Vec::new());
                continue;
            }
            Event::MappingStart(..) | Event::SequenceStart(..) if open.len() < MAX_DEPTH => {
                open.push(if matches!(event, Event::MappingStart(..)) { Open::Mapping(None) } else { Open::Sequence });
                continue;
            }
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                return Err(say("import.too-deep").with("line", place.line()).with("most", MAX_DEPTH));
            }
            Event::MappingEnd | Event::SequenceEnd => {
                open.pop();
                close_entry(&mut open);
                continue;
            }
            Event::Scalar(text, _, anchor, _) => {
                anchors.extend((anchor > 0 && text.len() < MAX_NAME_BYTES).then(|| (anchor, text.clone())));
                Some(text)
            }
            Event::Alias(anchor) => anchors.get(&anchor).cloned(),
            _ => continue,
        };
        if let Some(Open::Mapping(key @ None)) = open.last_mut() {
            *key = Some((value.unwrap_or_default().chars().take(MAX_NAME_BYTES).collect(), place.line()));
            continue;
        }
        let keys = open.iter().filter_map(|it| if let Open::Mapping(key) = it { key.as_ref() } else { None });
        let line = keys.clone().next_back().map_or(place.line(), |(_, line)| *line);
        let name = keys.map(|(key, _)| &**key).collect::<Vec<_>>().join(".").replace(".[", "[");
        match documents.last_mut() {
            Some(pairs) if pairs.len() > MAX_SETTINGS => return Err(say("import.too-many").with("most", MAX_SETTINGS)),
            Some(pairs) => match (pairs.last_mut().filter(|last| (&last.name, last.line) == (&name, line)), value) {
                (Some(Pair { value: Some(list), .. }), Some(item)) => *list += &format!(",{item}"),
                (_, value) => pairs.push(Pair::new(line, &name, value)),
            },
            None => {}
        }
        close_entry(&mut open);
    }
}

fn close_entry(open: &mut [Open]) {
    if let Some(Open::Mapping(key)) = open.last_mut() {
        *key = None;
    }
}
