//! Reads `lesson.toml`: what each step shows, does, waits for and asks.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value;

use super::condition::Condition;
use super::files::{Files, LessonError, Spot};
use super::focus::{self, Focus, Part};
use crate::config::wording::{nearest, quote};
use crate::protocol::Millis;
use crate::scenario::Scenario;
use crate::scenario::edit::Knob;
use crate::scenario::reader::{self, Checked, Fault, Field, Table};

const PLAN: &str = "lesson.toml";
const FIRST_SCENARIO: &str = "scenario.toml";
const VERSION: i64 = 1;
const MOST_STEPS: usize = 30;
/// Of events, conditions, knobs, actions or solutions in one list.
const MOST_ITEMS: usize = 20;
const DEFAULT_WITHIN: Millis = 120_000;
const FIELDS: [&str; 9] = ["id", "scenario", "at", "speed", "do", "until", "within", "then", "expect"];
const PREDICTION_FIELDS: [&str; 2] = ["predict", "choices"];
const GOAL_FIELDS: [&str; 5] = ["goal", "knobs", "actions", "solutions", "traps"];

#[derive(Debug)]
pub struct Step {
    pub id: String,
    pub focus: Focus,
    pub speed: f64,
    pub kind: Kind,
    pub(super) spot: Spot,
    /// A run of its own. Without one, it goes on from where the last step ended.
    pub(super) scenario: Option<Rc<Scenario>>,
    /// On the run's clock.
    pub(super) at: Option<Millis>,
    pub(super) events: Vec<Deed>,
    pub(super) until: Until,
    /// What the text takes for granted.
    pub(super) expect: Vec<Condition>,
}

/// It ends `then` after its conditions first hold, and after `within` if they never do or there are none.
#[derive(Debug)]
pub struct Until {
    pub conditions: Vec<Condition>,
    pub within: Millis,
    pub then: Millis,
}

#[derive(Debug)]
pub enum Kind {
    Watch,
    Predict(Vec<Condition>),
    Goal(Goal),
}

#[derive(Debug)]
pub struct Goal {
    pub(super) conditions: Vec<Condition>,
    /// Each with the values to choose from, if it is not free text.
    pub knobs: Vec<(Knob, Vec<String>)>,
    /// The events of each button.
    pub(super) actions: Vec<Vec<Deed>>,
    /// The first is the one to show, and the one that the next step goes on from.
    pub(super) solutions: Vec<Way>,
    /// Tempting ways that must fail.
    pub(super) traps: Vec<Way>,
}

/// An event, some time after its step's start.
#[derive(Debug)]
pub struct Deed {
    pub after: Millis,
    pub event: Value,
    pub offset: usize,
}

/// A way to go about a goal.
#[derive(Debug, Default)]
pub struct Way {
    /// By the knob's place in its list.
    pub turns: BTreeMap<usize, String>,
    pub events: Vec<Deed>,
    pub offset: usize,
}

pub(super) fn read(files: &Files, markdown: usize) -> Result<Vec<Step>, LessonError> {
    let file = files.open(PLAN, Some(Spot { file: markdown, offset: 0 }))?;
    let fault = |fault| files.fault(file, fault);
    let entries = reader::parse(files.text(file)).map_err(fault)?;
    let root = Table::root(&entries).called("a lesson");
    let mut scenarios = BTreeMap::new();
    let mut steps = Vec::new();
    for table in step_tables(root).map_err(fault)? {
        let mut step = step(table, root, file, &steps).map_err(fault)?;
        let named = table.optional("scenario", file_name).map_err(fault)?;
        if let Some(name) = named.or(steps.is_empty().then_some(FIRST_SCENARIO)) {
            if !scenarios.contains_key(name) {
                let index = files.open(
                    name,
                    Some(table.get("scenario").map_or(step.spot, |field| Spot { file, offset: field.offset() })),
                )?;
                let scenario = Scenario::parse(files.text(index)).map_err(|error| files.refusal(index, error))?;
                scenarios.insert(name, Rc::new(scenario));
            }
            step.scenario = scenarios.get(name).cloned();
        }
        steps.push(step);
    }
    Ok(steps)
}

fn step_tables(root: Table) -> Checked<Vec<Table>> {
    root.optional("version", |field| field.version(VERSION))?;
    root.only(&["version", "show", "speed", "steps"])?;
    let tables = root.tables("steps", "a step")?;
    if !(1..=MOST_STEPS).contains(&tables.len()) {
        return Err(root.fault_at("steps", format!("a lesson has from 1 to {MOST_STEPS} `[[steps]]`")));
    }
    Ok(tables)
}

/// A lesson can name no file outside its folder.
fn file_name<'a>(field: Field<'a>) -> Checked<&'a str> {
    let is_plain =
        |name: &&str| name.ends_with(".toml") && name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c));
    Some(field.text()?)
        .filter(is_plain)
        .ok_or_else(|| field.expected("the name of a `.toml` file in the lesson's folder"))
}

fn step(table: Table, root: Table, file: usize, earlier: &[Step]) -> Checked<Step> {
    table.only(&[&FIELDS[..], &focus::FIELDS, &PREDICTION_FIELDS, &GOAL_FIELDS].concat())?;
    let id = table.require("id")?;
    let text = id.text()?;
    if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
        return Err(id.expected("made of ASCII letters, digits, `-` and `_`, since it goes into a URL"));
    }
    if earlier.iter().any(|step| step.id == text) {
        return Err(id.fault(format!("there is already a step {}", quote(text))));
    }
    let (focus, kind) = (Focus::read(table, root.get("show"))?, kind(table)?);
    if !matches!(kind, Kind::Goal(_)) && focus.shows(Part::Controls) {
        return Err(table.fault_at("show", "only a step with a `goal` can show `controls`"));
    }
    if let Kind::Goal(goal) = &kind
        && let Some(way) = goal.solutions.iter().find(|way| !way.events.is_empty())
        && goal.actions.is_empty()
        && !(focus.shows(Part::Controls) || focus.shows(Part::Inspector))
    {
        return Err(Fault::new(
            way.offset,
            "a visitor cannot do this; give the step `actions`, or show `controls` or `inspector`",
        ));
    }
    let speed = table.get("speed").or(root.get("speed")).map(speed);
    let events = table.optional("do", deeds)?.unwrap_or_default();
    Ok(Step {
        id: text.into(),
        speed: speed.transpose()?.unwrap_or(1.0),
        spot: Spot { file, offset: table.offset() },
        scenario: None,
        at: table.optional("at", Field::duration)?,
        until: until(table, &kind, &events)?,
        expect: table.optional("expect", |field| conditions(field, None))?.unwrap_or_default(),
        focus,
        kind,
        events,
    })
}

fn until(step: Table, kind: &Kind, events: &[Deed]) -> Checked<Until> {
    let after = |within| match ["within", "then"].into_iter().find(|name| step.get(name).is_some()) {
        Some(name) => Err(step.fault_at(name, format!("`{name}` needs conditions to wait for, in `until` or `goal`"))),
        None => Ok(Until { conditions: Vec::new(), within, then: 0 }),
    };
    let conditions = match (step.get("until"), kind) {
        (Some(time), _) if time.scalar().is_some() => return after(time.duration()?),
        (Some(field), _) => conditions(field, None)?,
        (None, Kind::Goal(goal)) => goal.conditions.clone(),
        (None, _) => return after(events.iter().map(|deed| deed.after).max().unwrap_or(0)),
    };
    let within = step.optional("within", Field::duration)?.unwrap_or(DEFAULT_WITHIN);
    Ok(Until { conditions, within, then: step.optional("then", Field::duration)?.unwrap_or(0) })
}

fn kind(step: Table) -> Checked<Kind> {
    let any = |names: &[&'static str]| names.iter().copied().find(|name| step.get(name).is_some());
    match (any(&PREDICTION_FIELDS), any(&GOAL_FIELDS)) {
        (None, None) => Ok(Kind::Watch),
        (Some(_), None) => {
            let field = step.called("a prediction").require("choices")?;
            let choices = conditions(field, step.optional("predict", Field::text)?)?;
            if choices.len() < 2 {
                Err(field.fault("a prediction needs at least two `choices`"))
            } else {
                Ok(Kind::Predict(choices))
            }
        }
        (None, Some(_)) => goal(step.called("a step with a goal")).map(Kind::Goal),
        (Some(one), Some(other)) => Err(step.fault_at(other, format!("a step cannot have both `{one}` and `{other}`"))),
    }
}

fn goal(step: Table) -> Checked<Goal> {
    let conditions = conditions(step.require("goal")?, None)?;
    let knobs = step.optional("knobs", |field| each(field, knob))?.unwrap_or_default();
    let ways = |field| each(field, |item| way(item, &knobs));
    let (solutions, traps) = (ways(step.require("solutions")?)?, step.optional("traps", ways)?.unwrap_or_default());
    let action = |item: Field| {
        let events = deeds(item)?;
        if events.iter().any(|deed| deed.after > 0) {
            Err(item.fault("an action happens when it is clicked; leave out `at`"))
        } else {
            Ok(events)
        }
    };
    let actions = step.optional("actions", |field| each(field, action))?.unwrap_or_default();
    Ok(Goal { conditions, knobs, actions, solutions, traps })
}

fn knob(field: Field) -> Checked<(Knob, Vec<String>)> {
    let Ok(table) = field.table("a knob") else {
        return Ok((Knob::new(field.text()?, None).map_err(|why| field.fault(why))?, Vec::new()));
    };
    let name = table.only(&["name", "of", "choices"])?.require("name")?;
    let knob = Knob::new(name.text()?, table.optional("of", Field::text)?).map_err(|why| name.fault(why))?;
    Ok((knob, table.optional("choices", |field| each(field, scalar))?.unwrap_or_default()))
}

fn way(field: Field, knobs: &[(Knob, Vec<String>)]) -> Checked<Way> {
    let table = field.table("a solution or a trap")?.only(&["set", "do"])?;
    let mut turns = BTreeMap::new();
    for turn in table.optional("set", |set| set.table("`set`"))?.into_iter().flat_map(Table::fields) {
        let names: Vec<_> = knobs
            .iter()
            .map(|(knob, _)| knob.of.as_ref().map_or(knob.name.into(), |of| format!("{of}:{}", knob.name)))
            .collect();
        let Some(index) = names.iter().position(|name| name == turn.name) else {
            let hint = nearest(turn.name, names.iter().map(String::as_str));
            return Err(turn.fault(format!(
                "{} is not one of this step's `knobs`{hint}; put a name with dots in quotes",
                quote(turn.name)
            )));
        };
        let (value, choices) = (scalar(turn)?, &knobs[index].1);
        if !choices.is_empty() && !choices.contains(&value) {
            return Err(turn.expected("one of its knob's `choices`"));
        }
        turns.insert(index, value);
    }
    Ok(Way { turns, events: table.optional("do", deeds)?.unwrap_or_default(), offset: table.offset() })
}

fn scalar(field: Field) -> Checked<String> {
    Ok(field.scalar().ok_or_else(|| field.expected("text, a number or a boolean"))?.into())
}

fn deeds(field: Field) -> Checked<Vec<Deed>> {
    each(field, |item| {
        let after = item.table("an event")?.optional("at", Field::duration)?.unwrap_or(0);
        let mut event = item.json()?;
        event["at"] = Value::Null;
        Ok(Deed { after, event, offset: item.offset() })
    })
}

fn conditions(field: Field, path: Option<&str>) -> Checked<Vec<Condition>> {
    each(field, |item| Condition::read(item.table("a condition")?, path))
}

/// One item stands for a list of itself.
fn each<'a, T>(field: Field<'a>, read: impl FnMut(Field<'a>) -> Checked<T>) -> Checked<Vec<T>> {
    let items = field.one_or_more("one item or a list of them")?;
    if items.len() > MOST_ITEMS {
        return Err(field.fault(format!("`{}` may have at most {MOST_ITEMS} items", field.name)));
    }
    items.into_iter().map(read).collect()
}

pub fn speed(field: Field) -> Checked<f64> {
    Some(field.number()?)
        .filter(|speed| (0.001..=1000.0).contains(speed))
        .ok_or_else(|| field.expected("from 0.001 to 1000"))
}
