//! Carrying out the scenario's events.

use std::rc::Rc;

use super::{Client, End, World};
use crate::app::App;
use crate::config::TopicConfig;
use crate::log::{ChunkStore, Missing};
use crate::node::{ClientFact, ClusterFact, LinkFault, Obstacle, Rng};
use crate::protocol::{BrokerId, Millis, Name, Offsets};
use crate::scenario::{Action, BrokerVerb, Target, TopicSpec};

impl World {
    pub(super) fn run_next_event(&mut self, store: &mut ChunkStore) -> Result<(), Missing> {
        let scenario = self.scenario.clone();
        let action = &scenario.events[self.events_done].action;
        if matches!(action, Action::Reboot) {
            return self.reboot(store);
        }
        // Ahead of any change, since it may find a chunk missing.
        let offsets = match action {
            Action::ResetOffsets { topic, to, .. } => self.offsets_at(topic, *to, store)?,
            Action::Broker { target, verb } => {
                let outcome = match self.resolve(target) {
                    Ok(End::Broker(id)) => self.strike_broker(id, *verb, store)?,
                    other => other.map(drop),
                };
                self.note_outcome(word(*verb), target, outcome);
                Offsets::default()
            }
            _ => Offsets::default(),
        };
        self.events_done += 1;
        let topics = self.topics.clone();
        self.describe(action);
        match action {
            Action::Start(id) => self.start(self.client_index(id)),
            Action::Stop(id) => self.stop(self.client_index(id)),
            Action::Crash(id) => self.crash(self.client_index(id)),
            Action::Remove(id) => match self.client_index(id) {
                index if self.clients[index].process.is_some() => self.stop(index),
                _ => self.observer.client(self.now, id, ClientFact::Removed),
            },
            Action::Send(id, send) => self.instruct(id, "send", |app| {
                if let App::Producer(producer) = app {
                    producer.request(send.clone());
                }
            }),
            Action::Strike { target, fault, lasts } => self.strike(self.client_index(target), *fault, *lasts),
            Action::ResetOffsets { group, .. } => self.reset_offsets(group, offsets, store),
            Action::CommitOffsets { group, offsets } => self.reset_offsets(group, offsets.clone(), store),
            Action::AddPartitions(topic) => {
                let placement = self.placement(topic, topic.partitions as u32);
                let outcome = self.control(|controller, cx| controller.add_partitions(&topic.name, placement, cx));
                self.note_topic_outcome("add_partitions", &topic.name, outcome, topics);
            }
            Action::Steer { target, partition, steer } => self.instruct(target, steer.name(), |app| {
                if let App::Consumer(consumer) = app {
                    consumer.steer(partition.clone(), *steer);
                }
            }),
            Action::SetClient(spec) => {
                self.tell(self.client_index(spec.id()), |app, cx| app.update(spec, cx));
            }
            Action::SetTopic(topic) => {
                let outcome =
                    self.control(|controller, cx| controller.alter_topic(&topic.name, topic.config.clone(), cx));
                self.note_topic_outcome("set", &topic.name, outcome, topics);
            }
            Action::SetCluster(cluster) => {
                (1..=cluster.brokers).for_each(|id| {
                    self.with_broker(id, |broker, cx| broker.reconfigure(cluster.config.clone(), cx.now))
                });
                self.control(|controller, cx| controller.reconfigure(cluster.config.clone(), cx.now));
            }
            Action::CreateTopic(topic) => {
                let outcome = self.create_topic(topic);
                self.note_topic_outcome("create_topic", &topic.name, outcome, topics);
            }
            Action::DeleteTopic(topic) => {
                let outcome = self.control(|controller, cx| controller.delete_topic(topic, cx));
                self.note_topic_outcome("delete_topic", topic, outcome, topics);
            }
            Action::Link { ends, fault, lasts } => {
                let outcome = self.strike_link(ends, *fault, *lasts);
                self.note_outcome(
                    if *fault == LinkFault::DropResponses {
                        "drop_responses"
                    } else if *fault == LinkFault::Cut {
                        "cut"
                    } else {
                        "slow"
                    },
                    &ends.0,
                    outcome,
                );
            }
            Action::ElectLeaders(election) => self.control(|controller, cx| controller.elect_leaders(*election, cx)),
            Action::Add(_) | Action::Broker { .. } | Action::Reboot => {}
        }
        Ok(())
    }

    fn note_outcome(&mut self, what: &'static str, target: &impl ToString, outcome: Result<(), Obstacle>) {
        if let Err(why) = outcome {
            self.observer.cluster(self.now, ClusterFact::Ignored(what, target.to_string().into(), why));
        }
    }

    /// If the controller has refused, the topics are as they were `before`.
    fn note_topic_outcome(
        &mut self,
        what: &'static str,
        topic: &Name,
        outcome: Result<(), Obstacle>,
        before: Vec<Rc<TopicSpec>>,
    ) {
        if outcome.is_ok() {
            self.implied_topics.remove(topic);
        } else {
            self.topics = before;
        }
        self.note_outcome(what, topic, outcome);
    }

    fn strike_link(
        &mut self,
        (one, other): &(Target, Option<Target>),
        fault: LinkFault,
        lasts: Millis,
    ) -> Result<(), Obstacle> {
        let ends = (self.resolve(one)?, other.as_ref().map(|other| self.resolve(other)).transpose()?);
        self.observer.cluster(
            self.now,
            ClusterFact::LinkStruck { ends: (self.name_of(ends.0), ends.1.map(|end| self.name_of(end))), fault, lasts },
        );
        self.break_link(ends, fault, lasts);
        Ok(())
    }

    /// As an event's `target` would name it.
    pub fn name_of(&self, end: End) -> Name {
        match end {
            End::Client(index) => self.clients[index].spec.id().clone(),
            End::Broker(id) => Target::Broker(id).to_string().into(),
            End::Controller => Target::Controller.to_string().into(),
        }
    }

    /// Describes a topic of the controller's that no event has.
    pub(super) fn imply_topic(&mut self, name: &Name) {
        let partitions = &self.controller.image().topics[name].partitions;
        let topic = TopicSpec::implied(name, partitions.len() as i32, partitions[0].replicas.len() as i32);
        self.describe_topic(Rc::new(topic));
        self.implied_topics.insert(name.clone());
    }

    fn describe_topic(&mut self, topic: Rc<TopicSpec>) {
        match self.topics.iter_mut().find(|old| old.name == topic.name) {
            Some(old) => *old = topic,
            None => self.topics.push(topic),
        }
    }

    /// What an event changes in the description of the run. A saved workspace does not store that: it
    /// goes through its scenario's past events again.
    pub(super) fn describe(&mut self, action: &Action) {
        match action {
            Action::Add(spec) => self.clients.push(Client::new(spec.clone())),
            Action::Remove(id) => {
                let index = self.client_index(id);
                self.clients[index].removed = true;
            }
            Action::SetClient(spec) => {
                let index = self.client_index(spec.id());
                self.clients[index].spec = spec.clone();
            }
            Action::CreateTopic(topic) | Action::SetTopic(topic) | Action::AddPartitions(topic) => {
                self.describe_topic(topic.clone())
            }
            Action::DeleteTopic(name) => self.topics.retain(|topic| topic.name != *name),
            Action::SetCluster(cluster) => self.cluster = cluster.clone(),
            _ => {}
        }
    }

    fn instruct(&mut self, id: &Name, what: &'static str, instruction: impl FnOnce(&mut App)) {
        let index = self.client_index(id);
        if self.clients[index].app().is_none_or(App::is_stopping) {
            self.observer.client(self.now, id, ClientFact::Ignored(what));
        } else {
            self.tell(index, |app, _| instruction(app));
        }
    }

    /// Each `draw` starts its stripe afresh, as Kafka does for partitions that are added.
    fn placement(&self, topic: &TopicSpec, draw: u32) -> Vec<Vec<BrokerId>> {
        match &topic.replicas {
            Some(replicas) => replicas.to_vec(),
            None => {
                let rng = &mut Rng::new(self.scenario.seed, &topic.name, draw);
                self.controller.place(topic.partitions, topic.replication_factor, rng)
            }
        }
    }

    pub(super) fn create_topic(&mut self, topic: &TopicSpec) -> Result<(), Obstacle> {
        let placement = self.placement(topic, 0);
        self.control(|controller, cx| controller.create_topic(&topic.name, placement, topic.config.clone(), cx))
    }

    pub(super) fn create_internal_topic(&mut self, name: &str) -> Result<(), Obstacle> {
        let (partitions, factor, config) = self.cluster.config.internal_topic(name).ok_or(Obstacle::Absent)?;
        let placement = self.controller.place(partitions, factor, &mut Rng::new(self.scenario.seed, name, 0));
        self.control(|controller, cx| controller.create_topic(&name.into(), placement, config, cx))
    }

    pub(super) fn topic_config(&self, name: &str) -> TopicConfig {
        match self.topics.iter().find(|topic| &*topic.name == name) {
            Some(topic) if !self.implied_topics.contains(name) => topic.config.clone(),
            _ => self.cluster.config.internal_topic(name).map(|(.., config)| config).unwrap_or_default(),
        }
    }
}

fn word(verb: BrokerVerb) -> &'static str {
    match verb {
        BrokerVerb::Start => "start",
        BrokerVerb::Stop => "stop",
        BrokerVerb::Crash => "crash",
        BrokerVerb::PowerLoss => "power_loss",
        BrokerVerb::Freeze(_) => "freeze",
    }
}
