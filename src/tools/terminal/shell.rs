//! The little of a shell that tutorials use: quotes, line continuations, and `echo` into a pipe.

use super::args::{Args, Tool};
use super::{Done, Input, Reply, Row, configs, consumer, dump, groups, producer, topics};
use crate::config::wording::quote;
use crate::log::ChunkStore;
use crate::sim::World;
use crate::tools::say;

pub(super) const TOOLS: [&Tool; 6] =
    [&topics::TOOL, &producer::TOOL, &consumer::TOOL, &groups::TOOL, &configs::TOOL, &dump::TOOL];
const PROMPTS: [&str; 3] = ["$ ", "> ", "% "];
/// These only say where a command runs.
const LAUNCHERS: [&str; 6] = ["docker", "docker-compose", "podman", "kubectl", "sudo", "bash"];

/// The whole command or, as the error, what there is of it so far.
pub(super) fn join(unfinished: &str, line: &str) -> Result<String, String> {
    let line = line.replace(['\u{a0}', '\u{3000}'], " ").replace('\u{feff}', "");
    match line.trim_end().strip_suffix(['\\', '^']) {
        Some(start) => Err(format!("{unfinished}{start}")),
        None => Ok(format!("{unfinished}{line}")),
    }
}

/// A tool's name loses its folder and its ending. `None` if a quote is left open.
pub fn words(command: &str) -> Option<Vec<String>> {
    let command = command.trim_start();
    let mut words = shlex::split(PROMPTS.iter().find_map(|prompt| command.strip_prefix(prompt)).unwrap_or(command))?;
    let start = words.iter().position(|word| word == "|").filter(|_| words[0] == "echo").map_or(0, |pipe| pipe + 1);
    let is_launched = words.get(start).is_some_and(|word| LAUNCHERS.contains(&&**word));
    if let [.., shell, flag, script] = &words[start..]
        && is_launched
        && shell.ends_with("sh")
        && flag == "-c"
    {
        let inner = self::words(script)?;
        words.splice(start.., inner);
        return Some(words);
    }
    for index in start..words.len() {
        // The backslashes of a Windows path have gone by now.
        let word = &words[index];
        let name = word.rfind("kafka-").map(|start| word[start..].trim_end_matches(".sh").trim_end_matches(".bat"));
        if let Some(tool) = TOOLS.iter().find(|tool| Some(tool.name) == name) {
            words[index] = tool.name.into();
            words.drain(start..if is_launched { index } else { start });
            break;
        }
    }
    Some(words)
}

/// Returns what a pipe gives the command as input.
pub(super) fn run(command: &str, world: &World, store: &ChunkStore, reply: &mut Reply) -> Done<Vec<Input>> {
    let words = words(command).ok_or(say("terminal.open-quote"))?;
    let (input, words) = match words.iter().position(|word| word == "|") {
        Some(pipe) if words[0] == "echo" => (echo(&words[1..pipe]), &words[pipe + 1..]),
        _ => (Vec::new(), &words[..]),
    };
    if let Some(sign) = words.iter().find(|word| ["|", "<", ">", ">>", "&", "&&", ";"].contains(&word.as_str())) {
        Err(say("terminal.no-shell").with("sign", sign))?;
    }
    let Some((name, words)) = words.split_first().filter(|(name, _)| *name != "clear") else { return Ok(Vec::new()) };
    let Some(tool) = TOOLS.iter().find(|tool| tool.name == name) else {
        let is_kafkas = name.contains("kafka-") || name.contains("zookeeper-");
        let note = say(if name == "help" {
            "terminal.help"
        } else if is_kafkas {
            "terminal.other-tool"
        } else {
            "terminal.not-found"
        });
        return Err(note.with("name", quote(name)).with("tools", TOOLS.map(|tool| quote(tool.name)).join(", ")).into());
    };
    if words.is_empty() || words.iter().any(|word| word == "--help") {
        reply.rows.push(Row::Note(say("terminal.flags").with("tool", tool.name)));
        reply.print(tool.usage());
        return Ok(Vec::new());
    }
    (tool.run)(&Args::parse(tool, words)?, world, store, reply)?;
    Ok(if tool.name == producer::TOOL.name { input } else { Vec::new() })
}

fn echo(words: &[String]) -> Vec<Input> {
    let text = match words {
        [flag, rest @ ..] if flag == "-e" => rest.join(" ").replace("\\n", "\n").replace("\\t", "\t"),
        _ => words.join(" "),
    };
    text.lines().map(|line| Input::Line(line.into())).chain([Input::End]).collect()
}
