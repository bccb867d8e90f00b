//! The records of `__consumer_offsets`, in Kafka's schemas: OffsetCommit (key type 1, value version 4)
//! and GroupMetadata (key type 2, value version 3). A commit's leader epoch and topic id are left out.

use bytes::{Buf, BufMut};

use crate::protocol::*;

const OFFSET_COMMIT_KEY: i16 = 1;
const OFFSET_COMMIT_VERSION: i16 = 4;
const GROUP_METADATA_KEY: i16 = 2;
const GROUP_METADATA_VERSION: i16 = 3;
const CONSUMER_PROTOCOL_VERSION: i16 = 3;
const NULL: i16 = -1;

#[derive(Clone, Debug, PartialEq)]
pub enum GroupRecord {
    Offset { partition: TopicPartition, offset: Offset },
    Metadata(GroupMetadata),
}

#[derive(Clone, Debug, PartialEq)]
pub struct GroupMetadata {
    pub generation: i32,
    pub protocol: Option<Strategy>,
    pub leader: Option<Name>,
    pub timestamp: Timestamp,
    pub members: Vec<MemberMetadata>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MemberMetadata {
    pub member_id: Name,
    pub client_id: Name,
    pub rebalance_timeout_ms: Millis,
    pub session_timeout_ms: Millis,
    pub subscription: Subscription,
    pub assignment: Vec<TopicPartition>,
}

/// One batch, so that a commit of several partitions is stored whole or not at all.
pub fn encode(group: &str, records: &[GroupRecord], now: Timestamp) -> Batch {
    let mut builder = BatchBuilder::new(Identity::default(), now);
    for record in records {
        let (mut key, mut value) = (Vec::new(), Vec::new());
        match record {
            GroupRecord::Offset { partition, offset } => {
                key.put_i16(OFFSET_COMMIT_KEY);
                put_string(&mut key, Some(group));
                put_string(&mut key, Some(&partition.topic));
                key.put_i32(partition.partition);
                value.put_i16(OFFSET_COMMIT_VERSION);
                value.put_i64(*offset);
                value.put_i32(-1); // leader epoch
                value.put_u8(1); // empty metadata, as a compact string
                value.put_i64(now);
                value.put_u8(0); // no tagged fields
            }
            GroupRecord::Metadata(metadata) => {
                key.put_i16(GROUP_METADATA_KEY);
                put_string(&mut key, Some(group));
                put_metadata(&mut value, metadata);
            }
        }
        builder.try_push(i64::MAX, now, Some(&key), Some(&value));
    }
    builder.build(ProducerStamp::NONE)
}

fn put_metadata(out: &mut Vec<u8>, metadata: &GroupMetadata) {
    out.put_i16(GROUP_METADATA_VERSION);
    // A group has no protocol type until its first member is in.
    put_string(out, Some(if metadata.generation == 0 { "" } else { "consumer" }));
    out.put_i32(metadata.generation);
    put_string(out, metadata.protocol.map(Strategy::name));
    put_string(out, metadata.leader.as_deref());
    out.put_i64(metadata.timestamp);
    put_array(out, &metadata.members, |out, member| {
        put_string(out, Some(&member.member_id));
        put_string(out, None); // group instance id
        put_string(out, Some(&member.client_id));
        put_string(out, Some("/127.0.0.1"));
        out.put_i32(member.rebalance_timeout_ms as i32);
        out.put_i32(member.session_timeout_ms as i32);
        put_consumer_protocol(out, |out| put_subscription(out, &member.subscription, metadata.protocol));
        put_consumer_protocol(out, |out| {
            put_partitions(out, &member.assignment);
            out.put_i32(NULL.into()); // user data
        });
    });
}

/// The eager sticky assignor owns nothing when it joins, so it tells what it had in its user data.
fn put_subscription(out: &mut Vec<u8>, subscription: &Subscription, protocol: Option<Strategy>) {
    let Subscription { topics, owned, generation, current_generation, .. } = subscription;
    put_array(out, topics, |out, topic| put_string(out, Some(topic)));
    match protocol {
        Some(Strategy::CooperativeSticky) => put_bytes(out, |out| out.put_i32(*generation)),
        Some(Strategy::Sticky) if *generation >= 0 => put_bytes(out, |out| {
            put_partitions(out, owned);
            out.put_i32(*generation);
        }),
        _ => out.put_i32(NULL.into()),
    }
    put_partitions(out, if protocol == Some(Strategy::Sticky) { &[] } else { owned });
    out.put_i32(*current_generation);
    put_string(out, None); // rack
}

fn put_string(out: &mut Vec<u8>, text: Option<&str>) {
    out.put_i16(text.map_or(NULL, |text| text.len() as i16));
    out.put_slice(text.unwrap_or_default().as_bytes());
}

fn put_array<T>(out: &mut Vec<u8>, items: &[T], put: impl Fn(&mut Vec<u8>, &T)) {
    out.put_i32(items.len() as i32);
    items.iter().for_each(|item| put(out, item));
}

fn put_partitions(out: &mut Vec<u8>, partitions: &[TopicPartition]) {
    let topics: Vec<_> = partitions.chunk_by(|a, b| a.topic == b.topic).collect();
    put_array(out, &topics, |out, partitions| {
        put_string(out, Some(&partitions[0].topic));
        put_array(out, partitions, |out, partition| out.put_i32(partition.partition));
    });
}

/// The coordinator treats these as opaque bytes, so they carry a length and a version of their own.
fn put_consumer_protocol(out: &mut Vec<u8>, put: impl Fn(&mut Vec<u8>)) {
    put_bytes(out, |out| {
        out.put_i16(CONSUMER_PROTOCOL_VERSION);
        put(out);
    });
}

fn put_bytes(out: &mut Vec<u8>, put: impl Fn(&mut Vec<u8>)) {
    let mut bytes = Vec::new();
    put(&mut bytes);
    out.put_i32(bytes.len() as i32);
    out.put_slice(&bytes);
}

/// The group that a record belongs to and what it says; `None` for any other kind of record.
pub fn decode(record: Record) -> Option<(Name, GroupRecord)> {
    let (key, value) = (&mut record.key?, &mut record.value?);
    let (kind, group) = (key.try_get_i16().ok()?, string(key)??);
    let record = match (kind, value.try_get_i16().ok()?) {
        (OFFSET_COMMIT_KEY, OFFSET_COMMIT_VERSION) => GroupRecord::Offset {
            partition: TopicPartition { topic: string(key)??, partition: int(key)? },
            offset: value.try_get_i64().ok()?,
        },
        (GROUP_METADATA_KEY, GROUP_METADATA_VERSION) => GroupRecord::Metadata(metadata(value)?),
        _ => return None,
    };
    Some((group, record))
}

fn metadata(bytes: &mut &[u8]) -> Option<GroupMetadata> {
    let _protocol_type = string(bytes)?;
    let generation = int(bytes)?;
    let protocol = string(bytes)?.and_then(|name| Strategy::ALL.into_iter().find(|known| known.name() == &*name));
    Some(GroupMetadata {
        generation,
        protocol,
        leader: string(bytes)?,
        timestamp: bytes.try_get_i64().ok()?,
        members: array(bytes, |bytes| member(bytes, protocol))?,
    })
}

fn member(bytes: &mut &[u8], protocol: Option<Strategy>) -> Option<MemberMetadata> {
    let (member_id, instance_id, client_id, _host) = (string(bytes)??, string(bytes)?, string(bytes)??, string(bytes)?);
    let (rebalance_timeout_ms, session_timeout_ms) = (int(bytes)?.into(), int(bytes)?.into());
    let subscription = subscription(&mut consumer_protocol(bytes)?, protocol, instance_id)?;
    let assignment = partitions(&mut consumer_protocol(bytes)?)?;
    Some(MemberMetadata { member_id, client_id, rebalance_timeout_ms, session_timeout_ms, subscription, assignment })
}

fn subscription(
    bytes: &mut &[u8],
    protocol: Option<Strategy>,
    group_instance_id: Option<Name>,
) -> Option<Subscription> {
    let (topics, user_data, owned) = (array(bytes, |bytes| string(bytes)?)?, sized(bytes)?, partitions(bytes)?);
    let current_generation = int(bytes)?;
    let (owned, generation) = match (protocol, user_data) {
        (Some(Strategy::Sticky), Some(mut user_data)) => (partitions(&mut user_data)?, int(&mut user_data)?),
        (Some(Strategy::CooperativeSticky), Some(mut user_data)) => (owned, int(&mut user_data)?),
        _ => (owned, current_generation),
    };
    Some(Subscription { topics, owned, generation, current_generation, group_instance_id })
}

fn int(bytes: &mut &[u8]) -> Option<i32> {
    bytes.try_get_i32().ok()
}

/// The inner `None` is Kafka's null.
fn string(bytes: &mut &[u8]) -> Option<Option<Name>> {
    let Ok(length) = usize::try_from(bytes.try_get_i16().ok()?) else { return Some(None) };
    Some(Some(str::from_utf8(bytes.split_off(..length)?).ok()?.into()))
}

fn array<T>(bytes: &mut &[u8], item: impl Fn(&mut &[u8]) -> Option<T>) -> Option<Vec<T>> {
    (0..int(bytes)?).map(|_| item(bytes)).collect()
}

fn partitions(bytes: &mut &[u8]) -> Option<Vec<TopicPartition>> {
    let of_topic = |bytes: &mut &[u8]| {
        let topic = string(bytes)??;
        array(bytes, |bytes| Some(TopicPartition::new(&topic, int(bytes)?)))
    };
    Some(array(bytes, of_topic)?.concat())
}

fn consumer_protocol<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    sized(bytes)??.get(size_of_val(&CONSUMER_PROTOCOL_VERSION)..)
}

/// The inner `None` is Kafka's null.
fn sized<'a>(bytes: &mut &'a [u8]) -> Option<Option<&'a [u8]>> {
    let Ok(length) = usize::try_from(int(bytes)?) else { return Some(None) };
    bytes.split_off(..length).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_read_back_as_written() {
        let partitions: Vec<_> = ["a-0", "a-2", "b-1"].into_iter().filter_map(TopicPartition::parse).collect();
        let records = [
            GroupRecord::Offset { partition: partitions[1].clone(), offset: 42 },
            GroupRecord::Metadata(GroupMetadata {
                generation: 3,
                protocol: Some(Strategy::CooperativeSticky),
                leader: Some("c1-x".into()),
                timestamp: 9,
                members: vec![MemberMetadata {
                    member_id: "c1-x".into(),
                    client_id: "c1".into(),
                    rebalance_timeout_ms: 300_000,
                    session_timeout_ms: 45_000,
                    subscription: Subscription {
                        topics: vec!["a".into()],
                        owned: partitions[..1].to_vec(),
                        generation: 2,
                        current_generation: 2,
                        group_instance_id: None,
                    },
                    assignment: partitions,
                }],
            }),
        ];
        let decoded: Vec<_> = encode("消费者组", &records, 9).records().filter_map(decode).collect();
        assert_eq!(decoded, records.map(|record| (Name::from("消费者组"), record)));
    }
}
