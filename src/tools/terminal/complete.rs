//! Completes the last word of a command: a tool, a flag, or the name of a topic, a group or a file.

use super::args::flag_name;
use super::dump;
use super::shell::{TOOLS, words};
use crate::sim::World;

const CHOICES_SHOWN: usize = 40;

/// The line as far as it is certain, and the choices if there are several.
pub fn complete(line: &str, world: &World) -> (String, Vec<String>) {
    let (before, begun) = line.split_at(line.rfind(' ').map_or(0, |space| space + 1));
    let words = words(before).unwrap_or_default();
    let tool = TOOLS.iter().find(|tool| words.iter().any(|word| word == tool.name));
    let folder = &begun[..begun.rfind('/').map_or(0, |slash| slash + 1)];
    let mut choices: Vec<String> = match (tool, words.last().map(String::as_str)) {
        (None, _) => TOOLS.iter().map(|tool| format!("{folder}{}", tool.name)).collect(),
        (_, Some("--topic" | "--entity-name")) => {
            world.controller().image().topics.keys().map(|it| it.to_string()).collect()
        }
        (_, Some("--group")) => world.groups().filter_map(|group| Some(shlex::try_quote(group).ok()?.into())).collect(),
        (_, Some("--files")) => dump::files(world).collect(),
        (_, Some("--entity-type")) => vec!["topics".into()],
        (_, Some("--bootstrap-server")) => vec!["localhost:9092".into()],
        (Some(tool), _) => tool.all_flags().map(|flag| format!("--{}", flag_name(flag))).collect(),
    };
    choices.retain(|choice| choice.starts_with(begun));
    choices.sort();
    match &choices[..] {
        [] => (line.into(), choices),
        [only] => (format!("{before}{only} "), Vec::new()),
        [first, .., last] => {
            let shared: String =
                first.chars().zip(last.chars()).take_while(|(one, other)| one == other).map(|(one, _)| one).collect();
            (format!("{before}{shared}"), choices.into_iter().take(CHOICES_SHOWN).collect())
        }
    }
}
