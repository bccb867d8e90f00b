//! The controller: it creates topics, places their replicas, and tells the brokers.
//!
//! It is one logical node that is always available; Kafka's quorum is not modelled.

mod placement;

use std::collections::BTreeMap;
use std::rc::Rc;

pub use placement::place;

use crate::config::TopicConfig;
use crate::node::{ClusterFact, Cx, Effect, TopicImage};
use crate::protocol::{BrokerId, Name, PartitionMetadata};

#[derive(Clone, Debug, Default)]
pub struct Controller {
    topics: BTreeMap<Name, Rc<TopicImage>>,
}

impl Controller {
    pub fn topics(&self) -> &BTreeMap<Name, Rc<TopicImage>> {
        &self.topics
    }

    /// The first replica of each partition leads it.
    pub fn create_topic(&mut self, name: &Name, placement: Vec<Vec<BrokerId>>, config: TopicConfig, cx: &mut Cx) {
        cx.note(ClusterFact::TopicCreated { topic: name.clone(), partitions: placement.len() as i32 });
        let partitions = placement
            .into_iter()
            .map(|replicas| PartitionMetadata { leader: replicas[0], leader_epoch: 0, isr: replicas.clone(), replicas })
            .collect();
        self.publish(TopicImage { name: name.clone(), partitions, config }, cx);
    }

    pub fn alter_topic(&mut self, name: &Name, config: TopicConfig, cx: &mut Cx) {
        if let Some(topic) = self.topics.get(name) {
            self.publish(TopicImage { config, ..TopicImage::clone(topic) }, cx);
        }
    }

    pub fn publish(&mut self, topic: TopicImage, cx: &mut Cx) {
        let topic = Rc::new(topic);
        self.topics.insert(topic.name.clone(), topic.clone());
        cx.out.push(Effect::Publish(topic));
    }
}
