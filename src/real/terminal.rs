//! The terminal's tools against Kafka's own, on the commands of `tests/conformance/terminal.txt`.

use std::fs;

use regex_lite::Regex;
use serde::Serialize;

use super::runner::{self, Observed};
use super::{Findings, recording};
use crate::protocol::Millis;
use crate::scenario::Scenario;
use crate::sim::Simulation;
use crate::tools::terminal::{Row, Terminal, words};

const RECORDING: &str = "terminal";
/// For a consumer to start, join and commit.
const SETTLING_MS: Millis = 14_000;
/// What a real tool prints and the terminal leaves out: stack traces, and the list of flags after a mistake.
const LEFT_OUT: [&str; 3] = [
    r"(?s)Option +Description.*",
    r"(?m)^(?:\tat |\t\.\.\. |Caused by: |java\.util\.concurrent\.ExecutionException: \S+GroupIdNotFound).*\n",
    r"joptsimple\..*\n\n",
];
/// What Kafka draws at random or reads off the clock. Java lists a set of flags in any order.
const VARYING: [&str; 6] = [
    r"TopicId: \S+|CreateTime: ?\d+|crc: \d+",
    r"[0-9a-f]{8}-[0-9a-f-]{27}",
    r" [\w-]{22} one",
    r"console-consumer-\d+\b",
    r"localhost:9092  \(1\) +",
    r"(?:\[[a-z-]+\], )+\[[a-z-]+\]",
];

#[derive(Default, Serialize)]
struct Command {
    #[serde(skip)]
    text: String,
    words: Vec<String>,
    input: String,
    stays: usize,
    pause: Millis,
}

fn commands() -> Result<Vec<Command>, String> {
    let script = fs::read_to_string(recording::suite().join("terminal.txt")).map_err(|error| error.to_string())?;
    let command = |block: &str| {
        let (input, lines): (Vec<_>, Vec<_>) =
            block.lines().filter(|it| !it.is_empty() && !it.starts_with('#')).partition(|it| it.starts_with("> "));
        let text = lines.join("\n");
        let stays = text.split_once("# stays ").and_then(|(_, count)| count.parse().ok()).unwrap_or(0);
        Command {
            words: words(&text.replace("\\\n", "")).unwrap_or_default(),
            input: input.iter().flat_map(|line| [&line[2..], "\n"]).collect(),
            pause: if stays > 0 { SETTLING_MS } else { 0 },
            stays,
            text,
        }
    };
    Ok(script.split("\n$ ").skip(1).map(command).collect())
}

pub fn record() -> Result<Findings, String> {
    let commands = commands()?;
    let Observed { kafka, answer } = runner::call::<Vec<String>>("Terminal", &commands)?;
    let answer: Vec<_> =
        commands.into_iter().zip(answer).map(|(it, output)| (it.text, without(&LEFT_OUT, &output, ""))).collect();
    recording::write(RECORDING, &Observed { kafka, answer })?;
    compare()
}

fn without(patterns: &[&str], text: &str, instead: &str) -> String {
    let replace =
        |text: String, pattern: &&str| Regex::new(pattern).expect("a test uses it").replace_all(&text, instead).into();
    patterns.iter().fold(text.into(), replace)
}

/// Each in a terminal of its own, on one cluster.
fn simulate(commands: &[Command]) -> Vec<String> {
    let mut simulation = Simulation::new(Scenario::parse("cluster.brokers = 1").expect("it is valid"));
    let mut terminals: Vec<Terminal> = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        let mut terminal = Terminal::default();
        terminal.enter(&format!("{}\n{}", command.text, command.input)).expect("it is short");
        if !command.input.is_empty() {
            terminal.end_input();
        }
        // About as long as the real one takes, since an empty group is forgotten after ten minutes.
        let joins = command.words.first().is_some_and(|tool| tool == "kafka-console-consumer");
        terminal.run_for(&mut simulation, if joins { SETTLING_MS } else { 2000 });
        terminals.push(terminal);
        for earlier in
            (0..index).filter(|earlier| commands[*earlier].stays > 0 && earlier + commands[*earlier].stays == index)
        {
            terminals[earlier].interrupt();
            terminals[earlier].run_for(&mut simulation, 1000);
        }
    }
    let printed = |row| match row {
        Row::Output(text) | Row::Refusal(text) => text + "\n",
        Row::Typed(..) | Row::Note(_) => String::new(),
    };
    terminals.iter().map(|terminal| terminal.screen(&simulation.world).into_iter().map(printed).collect()).collect()
}

fn compare() -> Result<Findings, String> {
    let (commands, recorded) = (commands()?, recording::read::<Vec<(String, String)>>(RECORDING)?.answer);
    if !commands.iter().map(|command| &command.text).eq(recorded.iter().map(|(text, _)| text)) {
        return Err("terminal.txt is not what was recorded; run ./dev conformance terminal".into());
    }
    let mut disagreements = Vec::new();
    for (ours, (command, kafkas)) in simulate(&commands).iter().zip(&recorded) {
        let [ours, kafkas] = [ours, kafkas].map(|output| {
            let mut lines: Vec<_> = without(&VARYING, output, "?").split('\n').map(String::from).collect();
            // Groups come in no order.
            if command.ends_with("--list") {
                lines.sort();
            }
            lines.join("\n")
        });
        disagreements.extend((ours != kafkas).then(|| format!("{command}\nours:\n{ours}\nKafka's:\n{kafkas}")));
    }
    Ok(Findings { checked: format!("{} commands", commands.len()), disagreements })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tools_print_what_kafkas_do() {
        let disagreements = super::compare().unwrap().disagreements;
        assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    }
}
