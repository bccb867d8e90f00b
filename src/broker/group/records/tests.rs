//! Our encoder against our decoder. The conformance suite holds both to Kafka's.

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
        GroupRecord::Tombstone(RecordKey::GroupMetadata),
        GroupRecord::Consumer(ConsumerValue::Group { epoch: 2, metadata_hash: -7 }),
        GroupRecord::Consumer(ConsumerValue::TargetEpoch { epoch: 2, timestamp: 9 }),
        GroupRecord::Consumer(ConsumerValue::Target("m".into(), vec![(TopicId::of("a"), 0), (TopicId::of("b"), 1)])),
        GroupRecord::Consumer(ConsumerValue::Member(
            "m".into(),
            ConsumerMember {
                instance_id: Some("one".into()),
                client_id: "c".repeat(200).into(),
                topics: vec!["a".into(), "b".into()],
                rebalance_timeout_ms: 300_000,
                server_assignor: Some(ServerAssignor::Range),
                classic: Some(ClassicMemberMetadata {
                    session_timeout_ms: 6000,
                    protocols: vec![("range".into(), vec![1, 2])],
                }),
            },
        )),
        GroupRecord::Consumer(ConsumerValue::Current(
            "m".into(),
            CurrentAssignment {
                epoch: 3,
                previous_epoch: 2,
                state: MemberState::UnrevokedPartitions,
                assigned: vec![(TopicId::of("a"), 0, 2), (TopicId::of("a"), 4, 3)],
                revoking: vec![(TopicId::of("b"), 1, 2)],
            },
        )),
        GroupRecord::Tombstone(RecordKey::ConsumerGroupMemberMetadata("m".into())),
    ];
    let decoded: Vec<_> = encode("消费者组", &records, 9).records().filter_map(decode).collect();
    assert_eq!(decoded, records.map(|record| (Name::from("消费者组"), record)));
}
