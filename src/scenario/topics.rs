//! Reads topics, declared or created by an event, and resolves the names that refer to them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::clients;
use super::reader::{Checked, Field, Table};
use super::settings::{Given, Warnings};
use super::{Prefill, TopicSpec, limits};
use crate::app::Keys;
use crate::config::wording::{nearest, quote, thousands, whole_number};
use crate::config::{BrokerConfig, Scope, TopicConfig};
use crate::protocol::{BrokerId, Name, OFFSETS_TOPIC, TRANSACTIONS_TOPIC, TopicPartition, is_legal_name};

const INTERNAL: [&str; 4] = [OFFSETS_TOPIC, TRANSACTIONS_TOPIC, "__share_group_state", "__cluster_metadata"];
const DEFAULT_REPLICATION_FACTOR: i64 = 3;
/// A batch's header, and the most that a record adds to its key and value.
const RECORD_OVERHEAD: i64 = 61 + 21;

/// Every topic that the run will ever have, as it is first created.
pub struct Topics {
    brokers: i32,
    partitions: i64,
    /// By `collision_key`.
    all: BTreeMap<String, Rc<TopicSpec>>,
    /// The most partitions that `add_partitions` will give a topic.
    grown: BTreeMap<Name, i32>,
    /// What each table or event defines, by its place in the text.
    defined: BTreeMap<usize, Rc<TopicSpec>>,
    /// Those that some event deletes, and that may therefore be created again.
    pub deleted: BTreeSet<String>,
    /// Those that only clients name, and that the brokers will create.
    automatic: BTreeSet<Name>,
}

impl Topics {
    pub fn new(brokers: i32) -> Self {
        let (all, grown, defined, deleted, automatic) = Default::default();
        Self { brokers, partitions: 0, all, grown, defined, deleted, automatic }
    }

    /// Reads a `[[topics]]` table or a `create_topic` event, whose fields the caller has vetted.
    pub fn define(&mut self, name: Field, table: Table, warnings: &mut Warnings) -> Checked<Rc<TopicSpec>> {
        let name = self.new_name(name)?;
        let partitions = table.optional("partitions", |field| field.integer(1, limits::PARTITIONS))?;
        let factor = table.optional("replication_factor", |field| self.up_to_brokers(field))?;
        let replicas = table.optional("replicas", |field| self.replicas(field, partitions, factor))?;
        let (partitions, factor) = match &replicas {
            Some(replicas) => (replicas.len() as i64, replicas[0].len() as i64),
            None => (partitions.unwrap_or(1), factor.unwrap_or(DEFAULT_REPLICATION_FACTOR.min(self.brokers.into()))),
        };
        self.count_partitions(&name, partitions, table)?;
        let settings = Given::read(table, Scope::Topic, warnings)?.settings;
        let config = TopicConfig::new(&settings);
        let prefill = table.optional("prefill", |field| prefill(field, &config))?.filter(|prefill| prefill.records > 0);
        let (partitions, replication_factor) = (partitions as i32, factor as i32);
        let spec = Rc::new(TopicSpec { name, partitions, replication_factor, replicas, prefill, settings, config });
        let first = self.all.entry(collision_key(&spec.name)).or_insert(spec.clone()).clone();
        self.grown.insert(spec.name.clone(), self.most_partitions(&first).max(partitions));
        self.defined.insert(table.offset(), spec.clone());
        Ok(spec)
    }

    pub fn created_by(&self, event: Table) -> &Rc<TopicSpec> {
        &self.defined[&event.offset()]
    }

    /// Notes a topic that a client names, in a cluster that is set to create topics.
    pub fn allow(&mut self, field: Field, config: &BrokerConfig) -> Checked<()> {
        if !self.all.contains_key(&collision_key(field.text()?)) {
            let name = self.new_name(field)?;
            let spec = TopicSpec::implied(&name, config.num_partitions, config.default_replication_factor);
            self.all.insert(collision_key(&name), Rc::new(spec));
            self.automatic.insert(name);
        }
        Ok(())
    }

    pub fn is_automatic(&self, name: &str) -> bool {
        self.automatic.contains(name)
    }

    /// Reads an `add_partitions` event.
    pub fn grow(&mut self, event: Table) -> Checked<()> {
        let topic = self.named(event.require("topic")?)?.clone();
        let (before, total) =
            (self.most_partitions(&topic), event.require("partitions")?.integer(1, limits::PARTITIONS)? as i32);
        self.grown.insert(topic.name.clone(), before.max(total));
        self.count_partitions(&topic.name, (total - before).max(0).into(), event)
    }

    fn most_partitions(&self, topic: &TopicSpec) -> i32 {
        self.grown.get(&topic.name).copied().unwrap_or(topic.partitions)
    }

    fn count_partitions(&mut self, name: &str, more: i64, table: Table) -> Checked<()> {
        self.partitions += more;
        if self.partitions > limits::PARTITIONS {
            let (total, limit) = (thousands(self.partitions), thousands(limits::PARTITIONS));
            let message = format!("topic `{name}` brings the total to {total} partitions; the limit is {limit}");
            return Err(table.fault_at("partitions", message));
        }
        Ok(())
    }

    /// A topic that nobody has declared, with every default.
    pub fn implied(&self, name: &str) -> Rc<TopicSpec> {
        Rc::new(TopicSpec::implied(name, 1, self.brokers.min(DEFAULT_REPLICATION_FACTOR as i32)))
    }

    /// The topic called `name`, which is all or part of `field`.
    pub fn find(&self, name: &str, field: Field) -> Checked<&Rc<TopicSpec>> {
        refuse_internal(name, field)?;
        self.all.get(&collision_key(name)).filter(|topic| *topic.name == *name).ok_or_else(|| {
            let hint = nearest(name, self.all.values().map(|topic| &*topic.name));
            field.fault(format!(
                "`{}` names the unknown topic {}{hint}; declare it in `[[topics]]` or with a `create_topic` event",
                field.name,
                quote(name)
            ))
        })
    }

    pub fn named(&self, field: Field) -> Checked<&Rc<TopicSpec>> {
        self.find(field.text()?, field)
    }

    /// A partition given by its number.
    pub fn partition_of(&self, topic: &str, field: Field) -> Checked<i32> {
        let last = i64::from(self.most_partitions(self.find(topic, field)?)) - 1;
        let wrong = |_| field.expected(&format!("a partition of `{topic}` ({})", whole_number(0, last)));
        Ok(field.integer(0, last).map_err(wrong)? as i32)
    }

    /// A partition given as `orders-0`.
    pub fn topic_partition(&self, field: Field) -> Checked<TopicPartition> {
        self.partition_called(field.scalar().unwrap_or_default().trim(), field)
    }

    /// `name` is all or part of `field`.
    pub fn partition_called(&self, name: &str, field: Field) -> Checked<TopicPartition> {
        let named = TopicPartition::parse(name);
        let named = named.ok_or_else(|| field.expected("a topic and a partition number, such as `orders-0`"))?;
        let topic = self.find(&named.topic, field)?;
        if named.partition >= self.most_partitions(topic) {
            let last = TopicPartition::new(&topic.name, self.most_partitions(topic) - 1);
            return Err(field.fault(format!("`{}` names `{named}`, but the last partition is `{last}`", field.name)));
        }
        Ok(TopicPartition::new(&topic.name, named.partition))
    }

    fn new_name(&self, field: Field) -> Checked<Name> {
        let name = field.text()?;
        if !is_legal_name(name) || name.len() > limits::NAME_CHARS {
            return Err(field.expected(&format!(
                "a topic name (1 to {} ASCII letters, digits, `.`, `_` and `-`, other than `.` and `..`)",
                limits::NAME_CHARS
            )));
        }
        refuse_internal(name, field)?;
        match self.all.get(&collision_key(name)).map(|other| &*other.name) {
            None => Ok(name.into()),
            Some(other) if other == name && self.deleted.contains(name) => Ok(name.into()),
            Some(other) if other == name => Err(field.fault(format!("there is already a topic called `{name}`"))),
            Some(other) => {
                Err(field
                    .fault(format!("topic `{name}` collides with `{other}`: Kafka counts `.` and `_` as the same")))
            }
        }
    }

    fn up_to_brokers(&self, field: Field) -> Checked<i64> {
        let brokers = self.brokers.into();
        let wrong = |_| field.expected(&format!("{} (`brokers` is {brokers})", whole_number(1, brokers)));
        field.integer(1, brokers).map_err(wrong)
    }

    /// Never empty, and neither is any list in it.
    fn replicas(&self, field: Field, partitions: Option<i64>, mut factor: Option<i64>) -> Checked<Rc<[Vec<BrokerId>]>> {
        fn list<'a>(field: Field<'a>) -> Checked<impl Iterator<Item = Field<'a>>> {
            let items = field.items().filter(|items| items.len() > 0);
            items.ok_or_else(|| field.expected("a list of brokers for each partition, such as `[[1, 2], [2, 3]]`"))
        }
        let mut replicas = Vec::new();
        for partition in list(field)? {
            let mut brokers = Vec::new();
            for item in list(partition)? {
                let broker = self.up_to_brokers(item)? as BrokerId;
                if brokers.contains(&broker) {
                    return Err(item.fault(format!("`replicas` names broker {broker} twice for one partition")));
                }
                brokers.push(broker);
            }
            let (found, factor) = (brokers.len() as i64, *factor.get_or_insert(brokers.len() as i64));
            if found != factor {
                let message =
                    format!("each list in `replicas` must be as long as the replication factor, {factor}, not {found}");
                return Err(partition.fault(message));
            }
            replicas.push(brokers);
        }
        match partitions {
            Some(partitions) if partitions != replicas.len() as i64 => Err(field
                .fault(format!("`replicas` must have one list per partition: {partitions}, not {}", replicas.len()))),
            _ => Ok(replicas.into()),
        }
    }
}

pub fn change(old: &TopicSpec, event: Table, warnings: &mut Warnings) -> Checked<TopicSpec> {
    let mut kept = old.settings.clone();
    for name in event.optional("unset", |field| field.one_or_more("one or more settings"))?.unwrap_or_default() {
        let key = Scope::Topic.look_up(name.text()?).map_err(|message| name.fault(message))?;
        key.into_iter().for_each(|key| kept.remove(key.name));
    }
    let settings = kept.merged(&Given::read(event, Scope::Topic, warnings)?.settings);
    Ok(TopicSpec { config: TopicConfig::new(&settings), settings, ..old.clone() })
}

/// Kafka refuses two topics that differ only in `.` and `_`, because their metrics would share a name.
fn collision_key(name: &str) -> String {
    name.replace('.', "_")
}

fn refuse_internal(name: &str, field: Field) -> Checked<()> {
    if INTERNAL.contains(&&*collision_key(name)) {
        return Err(field.fault(format!("`{}` cannot name `{name}`: Kafka keeps that topic for itself", field.name)));
    }
    Ok(())
}

fn prefill(field: Field, config: &TopicConfig) -> Checked<Prefill> {
    let table = field.table("`prefill`")?.only(&["records", "over", "keys", "value_size"])?;
    let prefill = Prefill {
        records: table.require("records")?.integer(0, limits::PREFILL_RECORDS)?,
        over: table.optional("over", Field::duration)?.unwrap_or(0),
        keys: table.optional("keys", clients::keys)?.unwrap_or(Keys::Null),
        value_size: table.optional("value_size", clients::value_size)?.unwrap_or(clients::DEFAULT_VALUE_SIZE),
    };
    let longest_key = match &prefill.keys {
        Keys::Null => 0,
        Keys::Numbered(count) => format!("key-{}", count - 1).len(),
        Keys::Listed(keys) => keys.iter().map(|key| key.len()).max().unwrap_or(0),
    };
    let size = RECORD_OVERHEAD + longest_key as i64 + prefill.value_size;
    for (key, room) in [("segment.bytes", config.segment_bytes), ("max.message.bytes", config.max_message_bytes)] {
        if size > room {
            let (size, room) = (thousands(size), thousands(room));
            let message = format!(
                "a `prefill` record takes up to {size} bytes with its key and headers, more than the topic's \
                 `{key}` of {room}; lower `value_size` or raise that setting"
            );
            return Err(table.fault_at("value_size", message));
        }
    }
    Ok(prefill)
}
