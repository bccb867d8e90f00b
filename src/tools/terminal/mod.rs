//! A terminal with Kafka's command-line tools, for the simulated cluster.
//!
//! A command reads the world and answers with text and scenario events. What is on the screen goes by the world's
//! moment, so it rewinds with it. Whatever a real tool prints is in that tool's own words.

mod args;
mod complete;
mod configs;
mod consumer;
mod dump;
mod groups;
mod offsets;
mod producer;
mod shell;
#[cfg(test)]
mod tests;
mod topics;

use std::collections::VecDeque;

pub use complete::complete;
use serde_json::{Value, json};
#[cfg(any(test, feature = "real"))]
pub use shell::words;

use super::say;
use crate::app::App;
use crate::log::{ChunkStore, Missing};
use crate::observe::Line;
use crate::protocol::{Millis, Name};
use crate::scenario::Scenario;
use crate::sim::World;

const ROWS_KEPT: usize = 1000;
/// Each line for a producer adds an event to the scenario.
const MAX_LINES_AT_ONCE: usize = 1000;
/// How many message latencies it takes a change to reach every broker and be replicated, with room to spare.
const SETTLING_LATENCIES: Millis = 20;

#[derive(Clone, Debug, PartialEq)]
pub enum Row {
    /// With its prompt.
    Typed(&'static str, String),
    Output(String),
    /// The terminal's own words.
    Note(Line),
    /// Why the scenario did not take the command's events.
    Refusal(String),
}

/// What the host is to do before it asks again.
#[derive(Debug, PartialEq)]
pub enum Step {
    Idle,
    /// Dispatch them, and tell [`Terminal::dispatched`].
    Dispatch(Vec<Value>),
    /// Let the run go on: to this time, or for as long as a program runs.
    Wait(Option<Millis>),
}

/// A moment of a run. Undo leaves the time as it is, and makes the scenario shorter.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Stamp {
    at: Millis,
    scenario_bytes: usize,
}

impl Stamp {
    fn of(world: &World) -> Self {
        Self { at: world.now(), scenario_bytes: world.scenario().text().len() }
    }

    fn is_past(self, world: &World) -> bool {
        self.at <= world.now() && self.scenario_bytes <= world.scenario().text().len()
    }
}

/// A command that goes on running, as one of the scenario's clients.
#[derive(Clone, Debug)]
enum Program {
    Producer(producer::Producer),
    Consumer(consumer::Consumer),
}

#[derive(Debug, Default)]
struct Reply {
    rows: Vec<Row>,
    events: Vec<Value>,
    /// What it prints once the events have been taken.
    then: Vec<Row>,
    program: Option<Program>,
}

enum Failure {
    Said(Row),
    Missing(Missing),
}

impl From<String> for Failure {
    fn from(output: String) -> Self {
        Self::Said(Row::Output(output))
    }
}

impl From<&str> for Failure {
    fn from(output: &str) -> Self {
        output.to_owned().into()
    }
}

impl From<Line> for Failure {
    fn from(note: Line) -> Self {
        Self::Said(Row::Note(note))
    }
}

impl From<Missing> for Failure {
    fn from(missing: Missing) -> Self {
        Self::Missing(missing)
    }
}

type Done<T = ()> = Result<T, Failure>;

impl Reply {
    fn print(&mut self, line: impl Into<String>) {
        self.rows.push(Row::Output(line.into()));
    }
}

#[derive(Debug)]
struct Entry {
    stamp: Stamp,
    rows: Vec<Row>,
    /// Until then it has not returned.
    ends: Millis,
    program: Option<Program>,
    /// It is a line for the program that came before it.
    is_input: bool,
}

#[derive(Debug, PartialEq)]
enum Input {
    Line(String),
    /// Ctrl-D, or the end of a pipe.
    End,
    Interrupt,
}

#[derive(Debug, Default)]
pub struct Terminal {
    entries: VecDeque<Entry>,
    typed_ahead: VecDeque<Input>,
    /// The lines so far of a command that goes on.
    unfinished: String,
    /// What the last entry prints and starts, if its events are taken.
    promised: Option<(Vec<Row>, Option<Program>)>,
    /// Oldest first.
    pub history: Vec<String>,
}

impl Program {
    fn id(&self) -> &Name {
        match self {
            Self::Producer(producer) => &producer.id,
            Self::Consumer(consumer) => &consumer.id,
        }
    }

    fn app<'a>(&self, world: &'a World) -> Option<&'a App> {
        world.clients().find(|client| client.spec.id() == self.id())?.app()
    }
}

impl Terminal {
    /// One line or several, each as if Enter had followed it.
    pub fn enter(&mut self, text: &str) -> Result<(), Line> {
        if text.len() > Scenario::MAX_BYTES || text.lines().count() + self.typed_ahead.len() > MAX_LINES_AT_ONCE {
            return Err(say("terminal.too-much").with("most", MAX_LINES_AT_ONCE));
        }
        let lines = text.strip_suffix('\n').unwrap_or(text).split('\n');
        self.typed_ahead.extend(lines.map(|line| Input::Line(line.trim_end_matches('\r').into())));
        Ok(())
    }

    pub fn end_input(&mut self) {
        self.typed_ahead.push_back(Input::End);
    }

    /// Ctrl-C.
    pub fn interrupt(&mut self) {
        self.unfinished.clear();
        self.typed_ahead = [Input::Interrupt].into();
    }

    fn past<'a>(&'a self, world: &'a World) -> impl DoubleEndedIterator<Item = &'a Entry> {
        self.entries.iter().filter(|entry| entry.stamp.is_past(world))
    }

    fn foreground<'a>(&'a self, world: &'a World) -> Option<(&'a Program, &'a App)> {
        let program = self.past(world).rev().find_map(|entry| entry.program.as_ref())?;
        Some((program, program.app(world)?))
    }

    pub fn is_running(&self, world: &World) -> bool {
        self.foreground(world).is_some()
    }

    /// For another run. Only the history stays.
    pub fn reset(&mut self) {
        *self = Self { history: std::mem::take(&mut self.history), ..Self::default() };
    }

    /// `None` while nothing reads what is typed.
    pub fn prompt(&self, world: &World) -> Option<&'static str> {
        match self.foreground(world) {
            Some((Program::Producer(_), app)) if !app.is_stopping() => Some(">"),
            Some(_) => None,
            None if self.unfinished.is_empty() => Some("$ "),
            None => Some("> "),
        }
    }

    /// Deals with what has been typed, as far as it can now. After [`Missing`], load the chunks and call again.
    pub fn work(&mut self, world: &World, store: &ChunkStore) -> Result<Step, Missing> {
        loop {
            let (prompt, ends) = (self.prompt(world), self.past(world).next_back().map_or(0, |entry| entry.ends));
            let program = self.foreground(world).map(|(program, _)| program.clone());
            if !world.is_settled() || ends > world.now() {
                return Ok(Step::Wait(Some(ends.max(world.now()))));
            }
            let mut reply = Reply::default();
            match (self.typed_ahead.pop_front(), prompt, &program) {
                (None, ..) => return Ok(if program.is_some() { Step::Wait(None) } else { Step::Idle }),
                (Some(Input::Interrupt), ..) => {
                    reply.rows.push(Row::Typed(prompt.unwrap_or_default(), "^C".into()));
                    reply.events.extend(self.closing(world));
                }
                (Some(input), None, _) => {
                    self.typed_ahead.push_front(input);
                    return Ok(Step::Wait(None));
                }
                (Some(Input::End), ..) => reply.events.extend(self.closing(world)),
                (Some(Input::Line(line)), Some(_), Some(Program::Producer(producer))) => {
                    let number =
                        self.past(world).rev().take_while(|entry| entry.is_input).map(|entry| entry.rows.len()).sum();
                    self.feed(producer, line, number, &mut reply);
                }
                (Some(Input::Line(line)), Some(prompt), _) => {
                    if let Err(missing) = self.command(prompt, &line, world, store, &mut reply) {
                        self.typed_ahead.push_front(Input::Line(line));
                        return Err(missing);
                    }
                }
            }
            let Reply { rows, events, then, program: started } = reply;
            self.record(world, rows, program.is_some());
            if !events.is_empty() {
                self.promised = Some((then, started));
                return Ok(Step::Dispatch(events));
            }
        }
    }

    /// Takes all the lines that are waiting, so that the scenario is rewritten once for a whole paste.
    fn feed(&mut self, producer: &producer::Producer, first: String, lines_before: usize, reply: &mut Reply) {
        let mut next = Some(Input::Line(first));
        while let Some(Input::Line(line)) = next {
            let event = producer.send(&line, lines_before + reply.rows.len() + 1);
            reply.rows.push(Row::Typed(">", line));
            match event {
                Ok(event) => reply.events.push(event),
                Err(exception) => {
                    reply.print(exception);
                    self.typed_ahead = [Input::End].into();
                }
            }
            next = self.typed_ahead.pop_front_if(|input| matches!(input, Input::Line(_)));
        }
    }

    fn command(
        &mut self,
        prompt: &'static str,
        line: &str,
        world: &World,
        store: &ChunkStore,
        reply: &mut Reply,
    ) -> Result<(), Missing> {
        reply.rows.push(Row::Typed(prompt, line.into()));
        let command = match shell::join(&self.unfinished, line) {
            Ok(command) => command,
            Err(unfinished) => {
                self.unfinished = unfinished;
                return Ok(());
            }
        };
        match shell::run(&command, world, store, reply) {
            Ok(piped) => piped.into_iter().rev().for_each(|input| self.typed_ahead.push_front(input)),
            Err(Failure::Missing(missing)) => return Err(missing),
            Err(Failure::Said(row)) => {
                reply.rows.push(row);
                reply.events.clear();
            }
        }
        self.unfinished.clear();
        if command.trim() == "clear" {
            (self.entries, reply.rows) = Default::default();
        }
        if !command.trim().is_empty() && self.history.last() != Some(&command) {
            self.history.push(command);
        }
        Ok(())
    }

    fn closing(&self, world: &World) -> Option<Value> {
        let (program, _) = self.foreground(world).filter(|(_, app)| !app.is_stopping())?;
        Some(json!({ "do": "remove", "target": program.id() }))
    }

    /// In the past it starts a new future, as any event does.
    fn record(&mut self, world: &World, rows: Vec<Row>, is_input: bool) {
        self.entries.retain(|entry| entry.stamp.is_past(world));
        self.entries.push_back(Entry { stamp: Stamp::of(world), rows, ends: 0, program: None, is_input });
        let program = self.entries.iter().rposition(|entry| entry.program.is_some());
        if self.entries.len() > ROWS_KEPT {
            self.entries.remove(usize::from(program == Some(0)));
        }
    }

    /// The host has dispatched the events of a [`Step::Dispatch`], or could not.
    pub fn dispatched(&mut self, world: &World, outcome: Result<(), String>) {
        let (Some((then, program)), Some(entry)) = (self.promised.take(), self.entries.back_mut()) else { return };
        entry.stamp.scenario_bytes = Stamp::of(world).scenario_bytes;
        match outcome {
            Ok(()) => {
                entry.rows.extend(then);
                let is_brief = program.is_none() && !entry.is_input;
                entry.ends = if is_brief { entry.stamp.at + SETTLING_LATENCIES * world.cluster().latency } else { 0 };
                entry.program = program;
            }
            Err(why) => {
                entry.rows.push(Row::Refusal(why));
                self.typed_ahead.clear();
            }
        }
    }

    /// The last rows as of the world's moment.
    pub fn screen(&self, world: &World) -> Vec<Row> {
        let entries: Vec<_> = self.past(world).collect();
        let mut rows = Vec::new();
        for command in entries.chunk_by(|_, next| next.is_input).rev() {
            let (program, before) = (command[0].program.as_ref(), rows.len());
            // Backwards, and only as many as are shown.
            rows.extend(program.into_iter().flat_map(|program| last_words(program, world)).rev());
            rows.extend(command[1..].iter().flat_map(|entry| &entry.rows).rev().cloned());
            if let Some(Program::Consumer(consumer)) = program {
                rows.extend(consumer.printed_backwards(world).take(ROWS_KEPT - before));
            }
            rows.extend(command[0].rows.iter().rev().cloned());
            if rows.len() >= ROWS_KEPT {
                break;
            }
        }
        rows.truncate(ROWS_KEPT);
        rows.reverse();
        rows
    }
}

/// The errors that it has met, and what it says as it ends.
fn last_words(program: &Program, world: &World) -> Vec<Row> {
    let Some(tally) = world.observer().ledger.tally(program.id()) else { return Vec::new() };
    let error = |(error, count): (&String, &i64)| Row::Note(say("terminal.error").count(*count).with("error", error));
    let has_ended = matches!(program, Program::Consumer(_)) && program.app(world).is_none();
    let total = has_ended.then(|| Row::Output(format!("Processed a total of {} messages", tally.processed)));
    tally.errors.iter().map(error).chain(total).collect()
}

#[cfg(any(test, feature = "real"))]
impl Terminal {
    /// Hosts it on a run without a page, for this much of the run's time.
    pub fn run_for(&mut self, simulation: &mut crate::sim::Simulation, time: Millis) {
        let until = simulation.world.now() + time;
        while simulation.world.now() < until {
            match self.work(&simulation.world, &simulation.store).expect("nothing is ever evicted") {
                Step::Dispatch(events) => {
                    let outcome = simulation.dispatch_all(&events).map_err(|error| match error {
                        crate::sim::RunError::Refused(refusal) => refusal.message,
                        other => other.to_string(),
                    });
                    self.dispatched(&simulation.world, outcome);
                }
                Step::Idle | Step::Wait(_) => simulation.run_until(simulation.world.now() + 50).expect("it is small"),
            }
        }
    }
}
