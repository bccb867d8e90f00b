//! `__consumer_offsets`: our decoder beside Kafka's, and the state that the records add up to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::dump::Dump;
use super::{Differences, consumer_groups};
use crate::broker::records::{self, ConsumerValue, GroupRecord, MemberMetadata, RecordKey};
use crate::protocol::*;

/// What a group's last records say.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub generation: i32,
    pub committed: BTreeMap<TopicPartition, Offset>,
    /// By client id.
    pub assignments: BTreeMap<Name, Vec<TopicPartition>>,
}

/// Holds our reading of each record to the tool's, and returns the groups.
pub fn check(
    name: &str,
    batches: &[Batch],
    dump: &Dump,
    topics: &[&Name],
    differences: &mut Differences,
) -> BTreeMap<Name, Group> {
    let ours: Vec<_> = batches.iter().flat_map(Batch::records).collect();
    differences.same(&format!("{name}: records"), ours.len(), dump.records.len());
    let mut groups = BTreeMap::<_, Group>::new();
    let mut members = BTreeMap::<_, consumer_groups::Members>::new();
    for (record, kafkas) in ours.into_iter().zip(&dump.records) {
        let Some((group, decoded)) = records::decode(record) else {
            differences.note(format!("{name}: we cannot decode offset {}", record.offset));
            continue;
        };
        let (key, value) = as_printed(&group, &decoded);
        let value = if value.is_null() { value } else { json!({ "data": value }) };
        let (ours, kafkas) = (json!([record.offset, record.timestamp, { "data": key }, value]), json!(kafkas));
        if !is_within(&ours, &kafkas) {
            differences.note(format!("{name}: we decode {ours}, Kafka {kafkas}"));
        }
        let members = members.entry(group.clone()).or_default();
        let group = groups.entry(group).or_default();
        match decoded {
            GroupRecord::Offset { partition, offset } => _ = group.committed.insert(partition, offset),
            GroupRecord::Metadata(metadata) => {
                group.generation = metadata.generation;
                group.assignments = metadata.members.into_iter().map(|it| (it.client_id, it.assignment)).collect();
            }
            GroupRecord::Consumer(ConsumerValue::Group { epoch, .. }) => group.generation = epoch,
            other => {
                members.replay(other);
                group.assignments = members.assignments(topics);
            }
        }
    }
    groups
}

/// The different records with which groups begin, their times aside.
pub fn openings<'a>(records: impl Iterator<Item = Record<'a>>) -> Vec<GroupRecord> {
    let mut first = BTreeMap::new();
    for (group, mut record) in records.filter_map(records::decode) {
        if let GroupRecord::Metadata(metadata) = &mut record {
            metadata.timestamp = 0;
        }
        first.entry(group).or_insert(record);
    }
    let mut openings: Vec<_> = first.into_values().collect();
    openings.dedup();
    openings
}

/// The key and value under Kafka's names, with only the fields that we model.
fn as_printed(group: &str, record: &GroupRecord) -> (Value, Value) {
    let by_topic = |partitions: &[TopicPartition]| -> Value {
        let topics = partitions.chunk_by(|a, b| a.topic == b.topic);
        let numbers = |partitions: &[TopicPartition]| partitions.iter().map(|it| it.partition).collect::<Vec<_>>();
        topics.map(|all| json!({ "topic": all[0].topic, "partitions": numbers(all) })).collect()
    };
    let member = |member: &MemberMetadata, protocol| {
        let Subscription { topics, owned, current_generation: generation, .. } = &member.subscription;
        // The tool does not open user data, which is where the eager sticky assignor keeps them.
        let owned = if protocol == Some(Strategy::Sticky) { &[] } else { &owned[..] };
        json!({
            "memberId": member.member_id,
            "clientId": member.client_id,
            "rebalanceTimeout": member.rebalance_timeout_ms,
            "sessionTimeout": member.session_timeout_ms,
            "subscription": { "topics": topics, "ownedPartitions": by_topic(owned), "generationId": generation },
            "assignment": { "assignedPartitions": by_topic(&member.assignment) },
        })
    };
    let key = match record.key() {
        RecordKey::OffsetCommit(TopicPartition { topic, partition }) => {
            json!({ "group": group, "topic": topic, "partition": partition })
        }
        RecordKey::GroupMetadata => json!({ "group": group }),
        RecordKey::ConsumerGroupMetadata | RecordKey::ConsumerGroupTargetAssignmentMetadata => {
            json!({ "groupId": group })
        }
        RecordKey::ConsumerGroupMemberMetadata(id)
        | RecordKey::ConsumerGroupTargetAssignmentMember(id)
        | RecordKey::ConsumerGroupCurrentMemberAssignment(id) => json!({ "groupId": group, "memberId": id }),
    };
    match record {
        GroupRecord::Offset { offset, .. } => (key, json!({ "offset": offset })),
        GroupRecord::Consumer(value) => (key, consumer_groups::as_printed(value)),
        GroupRecord::Tombstone(_) => (key, Value::Null),
        GroupRecord::Metadata(metadata) => (
            key,
            json!({
                "generation": metadata.generation,
                "protocol": metadata.protocol.map(Strategy::name),
                "leader": metadata.leader,
                "currentStateTimestamp": metadata.timestamp,
                "members": metadata.members.iter().map(|it| member(it, metadata.protocol)).collect::<Value>(),
            }),
        ),
    }
}

/// Equal, except that `whole`'s objects may have further fields.
fn is_within(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(part), Value::Object(whole)) => {
            part.iter().all(|(name, part)| whole.get(name).is_some_and(|whole| is_within(part, whole)))
        }
        (Value::Array(part), Value::Array(whole)) => {
            part.len() == whole.len() && part.iter().zip(whole).all(|(part, whole)| is_within(part, whole))
        }
        _ => part == whole,
    }
}
