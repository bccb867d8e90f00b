//! Carrying out the scenario's events.

use super::{Client, World};
use crate::app::App;
use crate::config::TopicConfig;
use crate::controller::place;
use crate::log::{ChunkStore, Missing};
use crate::node::{ClientFact, Rng};
use crate::protocol::{BrokerId, Name, Offsets};
use crate::scenario::{Action, TopicSpec};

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
            _ => Offsets::default(),
        };
        self.events_done += 1;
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
            Action::AddPartitions(topic) => {
                let placement = self.placement(topic, topic.partitions as u32);
                self.control(|controller, cx| controller.add_partitions(&topic.name, placement, cx));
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
                self.control(|controller, cx| controller.alter_topic(&topic.name, topic.config.clone(), cx))
            }
            Action::SetCluster(cluster) => {
                self.brokers.iter_mut().for_each(|host| host.broker.reconfigure(cluster.config.clone()))
            }
            Action::CreateTopic(topic) => self.create_topic(topic),
            Action::Add(_) | Action::Reboot => {}
        }
        Ok(())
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
            Action::SetTopic(topic) | Action::AddPartitions(topic) => {
                self.topics.iter_mut().filter(|old| old.name == topic.name).for_each(|old| *old = topic.clone());
            }
            Action::SetCluster(cluster) => self.cluster = cluster.clone(),
            Action::CreateTopic(topic) => self.topics.push(topic.clone()),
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
                place(topic.partitions, topic.replication_factor, self.cluster.brokers, rng)
            }
        }
    }

    pub(super) fn create_topic(&mut self, topic: &TopicSpec) {
        let placement = self.placement(topic, 0);
        self.control(|controller, cx| controller.create_topic(&topic.name, placement, topic.config.clone(), cx));
    }

    /// The settings of a user's topic or, failing that, of `__consumer_offsets`.
    pub(super) fn topic_config(&self, name: &str) -> TopicConfig {
        match self.topics.iter().find(|topic| &*topic.name == name) {
            Some(topic) => topic.config.clone(),
            None => {
                TopicConfig { segment_bytes: self.cluster.config.offsets_topic_segment_bytes, ..TopicConfig::default() }
            }
        }
    }
}
