//! Events that create and change topics.

use std::rc::Rc;

use super::{Timeline, check_settable};
use crate::app::{ClientSpec, DEAD_LETTER_TOPIC};
use crate::node::OnError;
use crate::protocol::{Millis, Name};
use crate::scenario::reader::{Checked, Field, Table};
use crate::scenario::verbs::Written;
use crate::scenario::{Action, TopicSpec, topics};

impl Timeline<'_> {
    pub(super) fn create_topic(&mut self, event: Table) -> Checked<Rc<TopicSpec>> {
        let name = event.require("topic")?;
        let topic = self.topics.created_by(event);
        if self.live_topics.contains_key(&topic.name) && &*topic.name != DEAD_LETTER_TOPIC {
            return Err(name.fault(format!("there is already a topic called `{}`", topic.name)));
        }
        self.deleted_topics.remove(&topic.name);
        if self.live_topics.insert(topic.name.clone(), topic.clone()).is_some() {
            let message =
                format!("`{DEAD_LETTER_TOPIC}` exists by then, since a consumer has `on_error = \"dead-letter\"`");
            return Err(name.fault(message));
        }
        Ok(topic.clone())
    }

    pub(super) fn delete_topic(&mut self, field: Field) -> Checked<Name> {
        let name = self.topics.named(field)?.name.clone();
        // It may be back by itself, so deleting it again is no mistake.
        if !self.deleted_topics.contains(&name) {
            self.live_topic(&name, field)?;
        }
        self.live_topics.remove(&name);
        self.deleted_topics.insert(name.clone());
        Ok(name)
    }

    /// If nobody has made the topic by the time that a consumer starts who may need it, it is made then.
    pub(super) fn provide_dead_letter_topic(&mut self, starting: &Name, at: Millis) {
        let needed =
            matches!(&self.clients[starting].spec, ClientSpec::Consumer(spec) if spec.on_error == OnError::DeadLetter);
        if needed && !self.live_topics.contains_key(DEAD_LETTER_TOPIC) {
            let topic = self.topics.implied(DEAD_LETTER_TOPIC);
            self.live_topics.insert(topic.name.clone(), topic.clone());
            self.emit(at, Action::CreateTopic(topic));
        }
    }

    /// The topic called `name`, which is all or part of `field`, as it is by now.
    pub(super) fn live_topic(&mut self, name: &str, field: Field) -> Checked<&mut Rc<TopicSpec>> {
        if !self.live_topics.contains_key(name) {
            let topic = self.topics.find(name, field)?;
            if self.topics.is_automatic(name) {
                self.live_topics.insert(topic.name.clone(), topic.clone());
            }
        }
        let which = if self.deleted_topics.contains(name) {
            "has been deleted by then"
        } else {
            "is created only after this event"
        };
        let too_early = || field.fault(format!("`{}` names topic `{name}`, which {which}", field.name));
        self.live_topics.get_mut(name).ok_or_else(too_early)
    }

    pub(super) fn set_topic(&mut self, event: Written, name: &str, target: Field) -> Checked<Rc<TopicSpec>> {
        check_settable(event.table, "a `set` event for a topic", &["config", "unset"])?;
        let old = self.live_topic(name, target)?.clone();
        let topic = Rc::new(topics::change(&old, event.table, self.warnings)?);
        self.live_topics.insert(topic.name.clone(), topic.clone());
        Ok(topic)
    }

    pub(super) fn add_partitions(&mut self, event: Table) -> Checked<Rc<TopicSpec>> {
        let (name, total) = (event.require("topic")?, event.require("partitions")?);
        let topic = self.live_topic(name.text()?, name)?;
        let more = |_| {
            total.expected(&format!("the new total, above the {} that `{}` has by then", topic.partitions, topic.name))
        };
        let partitions = total.integer(i64::from(topic.partitions) + 1, i32::MAX.into()).map_err(more)? as i32;
        *topic = Rc::new(TopicSpec { partitions, replicas: None, prefill: None, ..TopicSpec::clone(topic) });
        Ok(topic.clone())
    }
}
