//! Walks the events in time order, so that each is checked against the cluster and clients as they then are.

mod faults;
mod groups;
mod topic_events;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::clients::{self, Client};
use super::reader::{Checked, Fault, Field, Table};
use super::settings::Warnings;
use super::topics::Topics;
use super::verbs::{Verb, Written};
use super::{Action, ClusterSpec, Event, TopicSpec, cluster, commands, duration, limits};
use crate::app::{ClientSpec, Steer};
use crate::config::wording::{nearest, one_of, quote, thousands};
use crate::node;
use crate::protocol::{Millis, Name};

enum Step<'a> {
    /// The start that a client's `start` field, or a rolling restart, implies.
    Start(Name),
    /// A rolling restart stops the client, and gives it the event's `config`.
    Roll(Name, Table<'a>),
    Written(Written<'a>),
}

pub struct Timeline<'a> {
    /// By time, then rank: declared clients first, then events as written. An added client's start has the rank of
    /// its `add`, so an event appended to the document comes after everything else at its time. The steps of a
    /// rolling restart share its rank, and go by the last number.
    agenda: BTreeMap<(Millis, usize, i64), Step<'a>>,
    events: Vec<Event>,
    /// Started, and not stopped or crashed since.
    running: BTreeSet<Name>,
    restarts: i64,
    topics: &'a Topics,
    warnings: &'a mut Warnings,
    cluster: Rc<ClusterSpec>,
    /// Those that exist by now.
    live_topics: BTreeMap<Name, Rc<TopicSpec>>,
    deleted_topics: BTreeSet<Name>,
    /// Every client so far, removed ones too.
    clients: BTreeMap<Name, Client>,
    /// The clients that each process has: one, but for a Spring container with `concurrency`.
    applications: BTreeMap<Name, Vec<Name>>,
    removed: BTreeSet<Name>,
    /// Summed over the producers that are present.
    milli_rate: i64,
}

impl<'a> Timeline<'a> {
    pub fn new(
        cluster: Rc<ClusterSpec>,
        declared: &[Rc<TopicSpec>],
        topics: &'a Topics,
        warnings: &'a mut Warnings,
    ) -> Self {
        Self {
            agenda: BTreeMap::new(),
            events: Vec::new(),
            running: BTreeSet::new(),
            restarts: 0,
            topics,
            warnings,
            cluster,
            live_topics: declared.iter().map(|topic| (topic.name.clone(), topic.clone())).collect(),
            deleted_topics: BTreeSet::new(),
            clients: BTreeMap::new(),
            applications: BTreeMap::new(),
            removed: BTreeSet::new(),
            milli_rate: 0,
        }
    }

    /// Reads the clients that are there from time 0, then every event.
    pub fn walk(mut self, root: Table<'a>, written: &[Written<'a>]) -> Checked<(Vec<ClientSpec>, Vec<Event>)> {
        let mut declared = Vec::new();
        for table in root.tables("producers", "a producer")? {
            let client = Client::producer(table, self.topics, self.warnings)?;
            declared.push(self.admit(client, table, 0, declared.len())?);
        }
        for table in root.tables("consumers", "a consumer")? {
            for client in Client::consumers(table, self.topics, self.warnings)? {
                declared.push(self.admit(client, table, 0, declared.len())?);
            }
        }
        for (rank, &event) in (declared.len()..).zip(written) {
            self.agenda.insert((event.at, rank, 0), Step::Written(event));
        }

        while let Some(((at, rank, _), step)) = self.agenda.pop_first() {
            let action = match step {
                Step::Start(id) => (!self.removed.contains(&id)).then_some(Action::Start(id)),
                Step::Roll(id, event) => self.roll(id, event, at)?,
                Step::Written(event) => self.apply(event, rank)?,
            };
            action.into_iter().for_each(|action| self.emit(at, action));
        }
        Ok((declared, self.events))
    }

    fn emit(&mut self, at: Millis, action: Action) {
        match &action {
            Action::Start(id) => {
                self.provide_dead_letter_topic(id, at);
                self.running.insert(id.clone());
            }
            Action::Stop(id) | Action::Crash(id) | Action::Remove(id) => _ = self.running.remove(id),
            _ => {}
        }
        self.events.push(Event { at, action });
    }

    /// `None` if the event is dropped, or has put others in its place.
    fn apply(&mut self, event: Written<'a>, rank: usize) -> Checked<Option<Action>> {
        let table = event.table;
        Ok(Some(match event.verb {
            Verb::Reboot => Action::Reboot,
            Verb::Add => return self.add(event, rank).map(|()| None),
            Verb::CreateTopic => Action::CreateTopic(self.create_topic(table)?),
            Verb::DeleteTopic => Action::DeleteTopic(self.delete_topic(table.require("topic")?)?),
            Verb::Cut | Verb::DropResponses | Verb::Slow => return self.link_fault(event).map(|()| None),
            Verb::ElectLeaders => faults::election(table)?,
            Verb::AddPartitions => Action::AddPartitions(self.add_partitions(table)?),
            Verb::AddAcl | Verb::RemoveAcl => {
                self.cluster = Rc::new(super::security::change(&self.cluster, table, event.verb == Verb::AddAcl)?);
                Action::SetCluster(self.cluster.clone())
            }
            Verb::ResetOffsets => self.reset_offsets(table)?,
            Verb::RollingRestart => return self.rolling_restart(event, rank).map(|()| None),
            verb => {
                let target = table.require("target")?;
                match (verb, target.text()?.strip_prefix("topic:")) {
                    (Verb::Set, Some(topic)) => Action::SetTopic(self.set_topic(event, topic, target)?),
                    (Verb::Set, None) if target.is("cluster") => {
                        check_settable(table, "a `set` event for the cluster", &["config", "latency"])?;
                        self.cluster = Rc::new(cluster::change(&self.cluster, table, self.warnings)?);
                        Action::SetCluster(self.cluster.clone())
                    }
                    (Verb::Start | Verb::Stop | Verb::Crash | Verb::PowerLoss | Verb::Freeze | Verb::Isolate, _)
                        if let Some(broker) = self.broker(target)? =>
                    {
                        faults::of_broker(event, broker)?
                    }
                    _ => {
                        for id in self.clients_named(event, target)? {
                            self.apply_to_client(event, target, id)?.into_iter().for_each(|it| self.emit(event.at, it));
                        }
                        return Ok(None);
                    }
                }
            }
        }))
    }

    /// What befalls one thread of a Spring container befalls its whole process, unless it is a call of its consumer.
    fn clients_named(&self, event: Written, target: Field) -> Checked<Vec<Name>> {
        let name = target.text()?;
        let application = match self.clients.get(name) {
            Some(_) if matches!(event.verb, Verb::Seek | Verb::Pause | Verb::Resume) => return Ok(vec![name.into()]),
            Some(client) => client.spec.application(),
            None => name,
        };
        self.applications.get(application).cloned().ok_or_else(|| self.no_such_client(event, target))
    }

    /// An event for a removed client is checked like any other, and only then dropped.
    fn apply_to_client(&mut self, event: Written, target: Field, id: Name) -> Checked<Option<Action>> {
        let (table, client) = (event.table, self.clients[&id].clone());
        let present = !self.removed.contains(&id);
        let action = match (event.verb, &client.spec) {
            (Verb::Start, _) => Action::Start(id),
            (Verb::Stop, _) => Action::Stop(id),
            (Verb::Crash | Verb::PowerLoss, _) => Action::Crash(id),
            (Verb::Remove, _) => {
                if self.removed.insert(id.clone()) {
                    self.milli_rate -= client.milli_rate();
                }
                Action::Remove(id)
            }
            (Verb::Send, ClientSpec::Producer(producer)) => {
                Action::Send(id, commands::send(table, producer, self.topics)?)
            }
            (Verb::Seek | Verb::Pause | Verb::Resume, ClientSpec::Consumer(consumer)) => Action::Steer {
                target: id,
                partition: table
                    .optional("partition", |field| commands::own_partition(field, consumer, self.topics))?,
                steer: match event.verb {
                    Verb::Pause => Steer::Pause,
                    Verb::Resume => Steer::Resume,
                    _ => Steer::Seek(commands::seek_to(table.require("to")?)?),
                },
            },
            (Verb::Freeze | Verb::Isolate, _) => Action::Strike {
                target: id,
                fault: if event.verb == Verb::Freeze { node::Fault::Freeze } else { node::Fault::Isolate },
                lasts: commands::lasting(table.require("for")?)?,
            },
            (Verb::Set, _) => {
                check_settable(table, "a `set` event for this client", client.settable())?;
                let changed = client.change(table, self.topics, self.warnings)?;
                if present {
                    self.add_rate(changed.milli_rate() - client.milli_rate(), table)?;
                }
                self.clients.insert(id, changed.clone());
                Action::SetClient(changed.spec)
            }
            (_, spec) => {
                let (wanted, found) = match spec {
                    ClientSpec::Producer(_) => ("consumer", "producer"),
                    ClientSpec::Consumer(_) => ("producer", "consumer"),
                };
                let (word, id) = (event.word, quote(&id));
                return Err(target.fault(format!("the `target` of `{word}` must be a {wanted}, but {id} is a {found}")));
            }
        };
        if !present {
            let (word, at, id) = (event.word, duration::format(event.at), target.found());
            self.warnings.add(format!("the `{word}` event at {at} is left out, because {id} has been removed by then"));
        }
        Ok(present.then_some(action))
    }

    fn no_such_client(&self, event: Written, target: Field) -> Fault {
        let name = target.text().unwrap_or_default();
        if clients::is_reserved(name) {
            return target.expected(match event.verb {
                Verb::Set => "a client's id, `topic:NAME` or `cluster`",
                Verb::Remove | Verb::Send | Verb::Seek | Verb::Pause | Verb::Resume => "a client's id",
                _ => "a client's id, `broker-N`, `leader:PARTITION` or `coordinator:GROUP`",
            });
        }
        let added_at = self.agenda.values().find_map(|step| match step {
            Step::Written(later) if later.added_id() == Some(name) => Some(later.at),
            _ => None,
        });
        target.fault(match added_at {
            Some(at) => format!("`target` {} is added only after this event, at {}", quote(name), duration::format(at)),
            None if event.verb == Verb::Set && self.live_topics.contains_key(name) => {
                format!("`target` names the unknown client `{name}`; for the topic, write `topic:{name}`")
            }
            None => {
                let hint = nearest(name, self.clients.keys().map(|id| &**id));
                format!("`target` names the unknown client {}{hint}", quote(name))
            }
        })
    }

    fn add(&mut self, event: Written, rank: usize) -> Checked<()> {
        let (clients, table) = match (event.table.get("producer"), event.table.get("consumer")) {
            (Some(field), None) => {
                let table = field.table("a producer")?;
                (vec![Client::producer(table, self.topics, self.warnings)?], table)
            }
            (None, Some(field)) => {
                let table = field.table("a consumer")?;
                (Client::consumers(table, self.topics, self.warnings)?, table)
            }
            _ => return Err(event.table.fault("an `add` event needs exactly one of `producer` and `consumer`")),
        };
        for client in clients {
            let spec = self.admit(client, table, event.at, rank)?;
            self.emit(event.at, Action::Add(spec));
        }
        Ok(())
    }

    /// Counts a new client against the limits and puts its start on the agenda.
    fn admit(&mut self, client: Client, table: Table, now: Millis, rank: usize) -> Checked<ClientSpec> {
        let (spec, id) = (client.spec.clone(), client.spec.id().clone());
        self.add_rate(client.milli_rate(), table)?;
        let is_first =
            !matches!(&spec, ClientSpec::Consumer(spec) if spec.container.as_ref().is_some_and(|it| it.thread > 0));
        let is_taken = |name: &&Name| self.clients.contains_key(*name) || self.applications.contains_key(*name);
        if let Some(taken) = [&id].into_iter().chain(is_first.then_some(spec.application())).find(is_taken) {
            let message = format!("`id` {} is taken; each client needs its own, even after a `remove`", quote(taken));
            return Err(table.fault_at("id", message));
        }
        self.clients.insert(id.clone(), client.numbered(self.clients.len()));
        let threads = self.applications.entry(spec.application().clone()).or_default();
        threads.push(id.clone());
        let thread = threads.len() as i64 - 1;
        if (self.clients.len() - self.removed.len()) as i64 > limits::CLIENTS {
            let message = format!("{} is one client too many; the limit is {} at once", quote(&id), limits::CLIENTS);
            return Err(table.fault_at("id", message));
        }
        if let Some(at) = clients::start(table, now)? {
            self.agenda.insert((at, rank, thread), Step::Start(id));
        }
        Ok(spec)
    }

    fn add_rate(&mut self, change: i64, table: Table) -> Checked<()> {
        self.milli_rate += change;
        if self.milli_rate > limits::RECORDS_PER_SECOND * 1000 {
            let limit = thousands(limits::RECORDS_PER_SECOND);
            let message =
                format!("this `rate` takes the producers together over the limit of {limit} records a second");
            return Err(table.fault_at("rate", message));
        }
        Ok(())
    }
}

/// A `set` must give at least one of its target's fields, and none of another kind of target's.
fn check_settable(event: Table, what: &'static str, fields: &[&str]) -> Checked<()> {
    event.called(what).only(&[&["at", "do", "target"], fields].concat())?;
    if fields.iter().all(|name| event.get(name).is_none()) {
        return Err(event.fault(format!("{what} needs something to change: {}", one_of(fields))));
    }
    Ok(())
}
