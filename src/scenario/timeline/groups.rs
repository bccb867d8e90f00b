//! Events that act on a whole group.

use super::{Step, Timeline};
use crate::app::ClientSpec;
use crate::config::Scope;
use crate::config::wording::{nearest, quote, thousands};
use crate::protocol::{Millis, Name};
use crate::scenario::reader::{Checked, Field, Table};
use crate::scenario::verbs::Written;
use crate::scenario::{Action, commands, duration, limits};

const DEFAULT_EVERY: Millis = 10_000;
const DEFAULT_DOWN: Millis = 2_000;

impl<'a> Timeline<'a> {
    /// Each consumer so far that has a group, and that group.
    fn groups(&self) -> impl Iterator<Item = (&Name, &Name)> {
        self.clients.values().filter_map(|client| match &client.spec {
            ClientSpec::Consumer(spec) => Some((&spec.id, spec.config.group_id.as_ref()?)),
            ClientSpec::Producer(_) => None,
        })
    }

    fn group(&self, field: Field) -> Checked<Name> {
        let name = field.scalar().ok_or_else(|| field.expected("text in quotes"))?;
        let found = self.groups().find(|(_, group)| ***group == *name.trim());
        found.map(|(_, group)| group.clone()).ok_or_else(|| {
            let hint = nearest(&name, self.groups().map(|(_, group)| &**group));
            field.fault(format!("`group` names {}, which is no consumer's `group.id` by then{hint}", quote(&name)))
        })
    }

    pub(super) fn reset_offsets(&mut self, event: Table) -> Checked<Action> {
        if let Some(offsets) = event.get("offsets") {
            return self.given_offsets(event, offsets);
        }
        let (group, topic) = (self.group(event.require("group")?)?, event.require("topic")?);
        let topic = self.live_topic(topic.text()?, topic)?.name.clone();
        Ok(Action::ResetOffsets { group, topic, to: commands::seek_to(event.require("to")?)? })
    }

    /// As in Kafka, the group need not exist yet.
    fn given_offsets(&mut self, event: Table, offsets: Field) -> Checked<Action> {
        let event = event.called("a `reset_offsets` event with `offsets`").only(&["at", "do", "group", "offsets"])?;
        let group = event.require("group")?;
        let id = Scope::Consumer.key("group.id").expect("a modelled key").canonical(group.text()?);
        let id = id.map_err(|message| group.fault(message))?;
        let mut given = Vec::new();
        for field in offsets.table("`offsets`")?.fields() {
            let partition = self.topics.partition_called(field.name, field)?;
            self.live_topic(&partition.topic, field)?;
            given.push((partition, field.integer(0, limits::COUNT)?));
        }
        Ok(Action::CommitOffsets { group: id.into(), offsets: given.into() })
    }

    /// It takes the members that are running now, in the order that they were declared or added.
    pub(super) fn rolling_restart(&mut self, event: Written<'a>, rank: usize) -> Checked<()> {
        let table = event.table;
        let group = self.group(table.require("group")?)?;
        let every = table.optional("every", Field::duration)?.unwrap_or(DEFAULT_EVERY);
        let down = table.optional("down", Field::duration)?.unwrap_or(DEFAULT_DOWN);
        let mut members: Vec<_> = self.groups().filter(|(_, its)| **its == group).map(|(id, _)| id.clone()).collect();
        members.retain(|id| self.running.contains(id));
        members.sort_by_key(|id| self.clients[id].order);
        if members.is_empty() {
            let (at, group) = (duration::format(event.at), quote(&group));
            self.warnings
                .add(format!("the `rolling_restart` at {at} does nothing, because no member of {group} is running"));
        }
        let together =
            |one: &Name, next: &Name| self.clients[one].spec.application() == self.clients[next].spec.application();
        let turns = (0..).zip(members.chunk_by(together)).flat_map(|(turn, ids)| ids.iter().map(move |id| (turn, id)));
        for (turn, id) in turns {
            let at = event.at + turn * every;
            self.agenda.insert((at, rank, self.restarts), Step::Roll(id.clone(), table));
            self.agenda.insert((at + down, rank, self.restarts + 1), Step::Start(id.clone()));
            self.restarts += 2;
        }
        if self.restarts > limits::RESTARTS {
            let limit = thousands(limits::RESTARTS);
            return Err(
                table.fault(format!("the rolling restarts come to more than the limit of {limit} stops and starts"))
            );
        }
        Ok(())
    }

    pub(super) fn roll(&mut self, id: Name, event: Table, at: Millis) -> Checked<Option<Action>> {
        if self.removed.contains(&id) {
            return Ok(None);
        }
        self.emit(at, Action::Stop(id.clone()));
        let Some(_) = event.get("config") else { return Ok(None) };
        let changed = self.clients[&id].change(event, self.topics, self.warnings)?;
        self.clients.insert(id, changed.clone());
        Ok(Some(Action::SetClient(changed.spec)))
    }
}
