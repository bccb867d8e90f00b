//! The narration of what befalls brokers, links, leaders and logs.

use super::{Line, Tone};
use crate::node::*;
use crate::observe::template::seconds;
use crate::protocol::*;

fn broker(id: BrokerId) -> Name {
    format!("broker-{id}").into()
}

/// Lines that differ only in their partitions become one.
pub(super) fn line(now: Millis, fact: &ClusterFact) -> Option<Line> {
    let about = |tone, key, id: &BrokerId| Line::new(now, tone, key, &broker(*id));
    let is_users = |partition: &TopicPartition| !is_internal(&partition.topic);
    Some(match fact {
        ClusterFact::Broker { broker: id, fact } => match fact {
            BrokerFact::Started => about(Tone::Change, "story.broker.started", id),
            BrokerFact::RegistrationRefused => about(Tone::Risk, "story.broker.refused", id),
            BrokerFact::Stopping => about(Tone::Change, "story.broker.stopping", id),
            BrokerFact::Stopped => about(Tone::Change, "story.broker.stopped", id),
            BrokerFact::Crashed => about(Tone::Trouble, "story.broker.crashed", id),
            BrokerFact::PowerLost => about(Tone::Trouble, "story.broker.power-lost", id),
            BrokerFact::Frozen(lasts) => about(Tone::Trouble, "story.broker.frozen", id).with("time", seconds(*lasts)),
            BrokerFact::Thawed => about(Tone::Change, "story.broker.thawed", id),
            BrokerFact::Diverged { partition, cut } if is_users(partition) => {
                about(Tone::Risk, "story.broker.diverged", id).items([partition]).count(cut.end - cut.start)
            }
            BrokerFact::Diverged { .. } => return None,
        },
        ClusterFact::LinkStruck { ends: (one, other), fault, lasts } => {
            let key = match (fault, other) {
                (LinkFault::Cut, Some(_)) => "story.link.cut",
                (LinkFault::Cut, None) => "story.link.isolated",
                (LinkFault::DropResponses, _) => "story.link.dropping",
                (LinkFault::Slow(_), Some(_)) => "story.link.slow",
                (LinkFault::Slow(_), None) => "story.link.all-slow",
            };
            let extra = if let LinkFault::Slow(extra) = fault { *extra } else { 0 };
            let line = Line::new(now, Tone::Trouble, key, one).with("other", other.as_deref().unwrap_or_default());
            line.with("time", seconds(*lasts)).with("extra", seconds(extra))
        }
        ClusterFact::Metadata(record) => match record {
            MetadataRecord::FenceBroker(id) => about(Tone::Risk, "story.broker.fenced", id),
            MetadataRecord::UnfenceBroker(id) => about(Tone::Change, "story.broker.unfenced", id),
            MetadataRecord::Topic { topic, partitions, automatic } if now > 0 => {
                let key = if *automatic { "story.topic-auto-created" } else { "story.topic-created" };
                Line::new(now, Tone::Change, key, topic).count((*partitions).into())
            }
            MetadataRecord::RemoveTopic(topic) => Line::new(now, Tone::Risk, "story.topic-deleted", topic),
            MetadataRecord::PartitionChange(change) if is_users(&change.partition) => {
                change_line(now, change)?.items([&change.partition])
            }
            _ => return None,
        },
        ClusterFact::Truncated { partition, lost, why } if is_users(partition) && !lost.is_empty() => {
            let line = match why {
                Loss::Power(id) => about(Tone::Trouble, "story.lost.power", id),
                Loss::Failover { from, to, .. } => {
                    about(Tone::Trouble, "story.lost.failover", to).with("other", broker(*from))
                }
                Loss::Damage => return None,
            };
            line.items([partition]).count(lost.end - lost.start)
        }
        ClusterFact::LogStart { partition, offset } if is_users(partition) => {
            Line::new(now, Tone::Routine, "story.retention", &partition.topic)
                .items([format!("{partition} @ {offset}")])
        }
        ClusterFact::Compacted { partition, removed } if !removed.is_empty() => {
            let count = removed.iter().map(|run| run.end - run.start).sum();
            let tone = if is_users(partition) { Tone::Change } else { Tone::Routine };
            Line::new(now, tone, "story.compacted", &partition.topic).items([partition]).count(count)
        }
        _ => return None,
    })
}

fn change_line(now: Millis, PartitionChange { before, after, unclean, .. }: &PartitionChange) -> Option<Line> {
    let about = |tone, key, id| Some(Line::new(now, tone, key, &broker(id)));
    let missing = |from: &[BrokerId], of: &[BrokerId]| from.iter().copied().find(|id| !of.contains(id));
    match after.leader() {
        _ if after.leader == before.leader => match missing(&after.isr, &before.isr) {
            Some(joined) => about(Tone::Change, "story.isr.joined", joined),
            None => about(Tone::Risk, "story.isr.left", missing(&before.isr, &after.isr)?),
        },
        None => about(Tone::Trouble, "story.leader.none", before.leader),
        Some(leader) if *unclean => about(Tone::Trouble, "story.leader.unclean", leader),
        Some(leader) if !before.isr.contains(&leader) => about(Tone::Change, "story.leader.eligible", leader),
        Some(leader) => about(Tone::Change, "story.leader.elected", leader),
    }
}
