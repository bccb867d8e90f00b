//! The records of a group under the `consumer` protocol: as kafka-dump-log prints them, and who they say owns what.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use crate::broker::records::{ConsumerMember, ConsumerValue, GroupRecord, RecordKey, TopicId};
use crate::protocol::*;

/// A topic, a partition of it, and the epoch in which it was given.
type Held = (TopicId, i32, i32);

/// Each member's client id and partitions, by member id.
#[derive(Default)]
pub struct Members(BTreeMap<Name, (Name, Vec<Held>)>);

impl Members {
    pub fn replay(&mut self, record: GroupRecord) {
        match record {
            GroupRecord::Consumer(ConsumerValue::Member(id, about)) => {
                self.0.entry(id).or_default().0 = about.client_id
            }
            GroupRecord::Consumer(ConsumerValue::Current(id, now)) => self.0.entry(id).or_default().1 = now.assigned,
            GroupRecord::Tombstone(RecordKey::ConsumerGroupMemberMetadata(id)) => _ = self.0.remove(&id),
            _ => {}
        }
    }

    /// By client id. Records name a topic by its id, so `topics` has the names that it may stand for.
    pub fn assignments(&self, topics: &[&Name]) -> BTreeMap<Name, Vec<TopicPartition>> {
        let named = |(id, number, _): &Held| {
            Some(TopicPartition::new(topics.iter().find(|topic| TopicId::of(topic) == *id)?, *number))
        };
        self.0.values().map(|(client, held)| (client.clone(), held.iter().filter_map(named).collect())).collect()
    }
}

/// Under Kafka's names, with only the fields that we model.
pub fn as_printed(value: &ConsumerValue) -> Value {
    // A tagged field is left out when it has its default.
    let tagged = |mut object: Value, name: &str, long: i64| {
        if long != 0 {
            object[name] = json!(long);
        }
        object
    };
    match value {
        ConsumerValue::Group { epoch, metadata_hash } => {
            tagged(json!({ "epoch": epoch }), "metadataHash", *metadata_hash)
        }
        ConsumerValue::TargetEpoch { epoch, timestamp } => {
            tagged(json!({ "assignmentEpoch": epoch }), "assignmentTimestamp", *timestamp)
        }
        ConsumerValue::Member(_, about) => member(about),
        ConsumerValue::Target(_, partitions) => {
            let topics = partitions.chunk_by(|a, b| a.0 == b.0).map(
                |all| json!({ "topicId": uuid(all[0].0), "partitions": all.iter().map(|it| it.1).collect::<Value>() }),
            );
            json!({ "topicPartitions": topics.collect::<Value>() })
        }
        ConsumerValue::Current(_, current) => json!({
            "memberEpoch": current.epoch,
            "previousMemberEpoch": current.previous_epoch,
            "state": current.state as u8,
            "assignedPartitions": held(&current.assigned),
            "partitionsPendingRevocation": held(&current.revoking),
        }),
    }
}

fn member(about: &ConsumerMember) -> Value {
    let mut member = json!({
        "instanceId": about.instance_id,
        "clientId": about.client_id,
        "subscribedTopicNames": about.topics,
        "rebalanceTimeoutMs": about.rebalance_timeout_ms,
        "serverAssignor": about.server_assignor.map(ServerAssignor::name),
    });
    if let Some(classic) = &about.classic {
        let protocols = classic.protocols.iter();
        let protocols =
            protocols.map(|(name, bytes)| json!({ "name": name, "metadata": BASE64_STANDARD.encode(bytes) }));
        member["classicMemberMetadata"] = json!({ "sessionTimeoutMs": classic.session_timeout_ms, "supportedProtocols": protocols.collect::<Value>() });
    }
    member
}

fn held(partitions: &[Held]) -> Value {
    let topic = |all: &[Held]| {
        let (numbers, epochs): (Vec<_>, Vec<_>) = all.iter().map(|it| (it.1, it.2)).unzip();
        json!({ "topicId": uuid(all[0].0), "partitions": numbers, "assignmentEpochs": epochs })
    };
    partitions.chunk_by(|a, b| a.0 == b.0).map(topic).collect()
}

fn uuid(id: TopicId) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(id.0.to_be_bytes())
}
