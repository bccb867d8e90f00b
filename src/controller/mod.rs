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

    pub fn create_topic(&mut self, name: &Name, placement: Vec<Vec<BrokerId>>, config: TopicConfig, cx: &mut Cx) {
        cx.note(ClusterFact::TopicCreated { topic: name.clone(), partitions: placement.len() as i32 });
        let partitions = placement.into_iter().map(new_partition).collect();
        self.publish(TopicImage { name: name.clone(), partitions, config }, cx);
    }

    /// `placement` is for the new total; what it says of the partitions that exist is ignored.
    pub fn add_partitions(&mut self, name: &Name, placement: Vec<Vec<BrokerId>>, cx: &mut Cx) {
        let Some(topic) = self.topics.get(name) else { return };
        let old = topic.partitions.len();
        cx.note(ClusterFact::PartitionsAdded { topic: name.clone(), added: old as i32..placement.len() as i32 });
        let partitions = topic.partitions.iter().cloned().chain(placement.into_iter().skip(old).map(new_partition));
        self.publish(TopicImage { partitions: partitions.collect(), ..TopicImage::clone(topic) }, cx);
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

/// The first replica leads.
fn new_partition(replicas: Vec<BrokerId>) -> PartitionMetadata {
    PartitionMetadata { leader: replicas[0], leader_epoch: 0, isr: replicas.clone(), replicas }
}
