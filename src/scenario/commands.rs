//! Reads the fields of the events that command a client: positions, partitions and records to send.

use super::reader::{Checked, Field, Table};
use super::topics::Topics;
use super::{duration, limits};
use crate::app::{ConsumerSpec, Mark, ProducerSpec, SeekTo, SendSpec, Source};
use crate::config::wording::thousands;
use crate::protocol::{Millis, Name, TopicPartition};

pub fn seek_to(field: Field) -> Checked<SeekTo> {
    if field.is("earliest") {
        Ok(SeekTo::Earliest)
    } else if field.is("latest") {
        Ok(SeekTo::Latest)
    } else if let Ok(table) = field.table("a position") {
        let time = table.only(&["time"])?.require("time")?;
        let wrong = || time.expected(&format!("{}, with `-` in front if it is before time 0", duration::FORMS));
        time.parsed(duration::parse_signed).map(SeekTo::Time).ok_or_else(wrong)
    } else {
        field.integer(0, limits::COUNT).map(SeekTo::Offset).map_err(|_| {
            let limit = thousands(limits::COUNT);
            field.expected(&format!("`earliest`, `latest`, `{{ time = \"10s\" }}` or an offset from 0 to {limit}"))
        })
    }
}

/// The partition of a `seek`, `pause` or `resume`, which must be one that the consumer can come to own.
pub fn own_partition(field: Field, consumer: &ConsumerSpec, topics: &Topics) -> Checked<TopicPartition> {
    let partition = topics.topic_partition(field)?;
    let (is_read, allowed) = match &consumer.source {
        Source::Subscribe(names) => {
            (names.binary_search(&partition.topic).is_ok(), "of a topic in the consumer's `subscribe`")
        }
        Source::Pattern(pattern) => {
            (pattern.matches(&partition.topic), "of a topic that the consumer's `pattern` matches")
        }
        Source::Assign(partitions) => (partitions.binary_search(&partition).is_ok(), "in the consumer's `assign`"),
    };
    if is_read { Ok(partition) } else { Err(field.expected(&format!("a partition {allowed}"))) }
}

pub fn send(event: Table, producer: &ProducerSpec, topics: &Topics) -> Checked<SendSpec> {
    let send = SendSpec {
        key: event.optional("key", Field::text)?.map(Name::from),
        value: event.optional("value", Field::text)?.map(Name::from),
        tombstone: event.optional("tombstone", Field::boolean)?.unwrap_or(false),
        partition: event.optional("partition", |field| topics.partition_of(&producer.topic, field))?,
        count: event.optional("count", |field| field.integer(1, limits::SEND_COUNT))?.unwrap_or(1),
        mark: Mark {
            poison: event.optional("poison", Field::boolean)?.unwrap_or(false),
            work: event.optional("work", Field::duration)?,
        },
    };
    if send.tombstone && send.value.is_some() {
        return Err(event.fault_at("value", "a tombstone has no value; leave out `value` or `tombstone`"));
    }
    Ok(send)
}

pub fn lasting(field: Field) -> Checked<Millis> {
    Some(field.duration()?).filter(|lasts| *lasts > 0).ok_or_else(|| field.expected("at least `1ms`"))
}
