//! Changing what a scenario says: taking events back, and giving it other settings.

mod draft;
mod knob;
mod protocol;
mod setting;
#[cfg(test)]
mod tests;

pub use knob::{Knob, keys};
pub use setting::{DELIVERY, STRATEGY, Setting, UNIFORM};

use super::reader::{self, Checked, Table};
use super::{Scenario, ScenarioError};
use crate::protocol::Millis;

impl Scenario {
    /// `document` is shaped like the TOML. A null stands for a field that is left out.
    pub(crate) fn from_json(document: serde_json::Value) -> Result<Self, String> {
        let fields = if let serde_json::Value::Object(fields) = document { fields } else { Default::default() };
        let text = draft::Draft(fields).write().map_err(|fault| fault.locate("").message)?;
        Self::parse(&text).map_err(|error| error.message)
    }

    /// How many events the text has. Each may stand for several of [`Scenario::events`], or for none.
    pub(crate) fn written_events(&self) -> usize {
        let count = |root| Table::root(&root).tables("events", "an event").map(|events| events.len());
        reader::parse(&self.text).and_then(count).unwrap_or(0)
    }

    /// This scenario without the events after `time`, but for its first `kept` written ones. The others must have
    /// been added by [`Scenario::with_events`].
    pub(crate) fn without_events(&self, kept: usize, time: Millis) -> Result<Self, ScenarioError> {
        let text = cut_events(&self.text, kept, time).map_err(|fault| fault.locate(&self.text))?;
        Ok(Self::parse(&text)?.with_seed(self.seed))
    }
}

/// An added event has whole lines to itself: one in an inline list, or else a blank one and a table.
fn cut_events(text: &str, kept: usize, time: Millis) -> Checked<String> {
    let root = reader::parse(text)?;
    let Some(list) = Table::root(&root).get("events") else { return Ok(text.into()) };
    let inline = list.name_offset < list.offset();
    let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let mut end = if inline { line_start(list.value.span().end) } else { text.len() };
    let mut out = text.to_owned();
    for event in list.items().into_iter().flatten().skip(kept).collect::<Vec<_>>().into_iter().rev() {
        let start = line_start(event.offset());
        let start = if inline { start } else { line_start(start.saturating_sub(1)) };
        if event.table("an event")?.require("at")?.duration()? > time {
            out.replace_range(start..end.max(start), "");
        }
        end = start;
    }
    Ok(out)
}
