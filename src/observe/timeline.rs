//! Who read each partition when, and when its offset was committed.

use std::collections::{BTreeMap, VecDeque};

use super::{Audience, Ledger, push_bounded};
use crate::node::{Callback, ClientFact, ClusterFact, GroupFact};
use crate::protocol::{Millis, Name, Offset, TopicPartition};

const CHANGES_KEPT: usize = 100;
const COMMITS_KEPT: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct Timeline(BTreeMap<Audience, BTreeMap<TopicPartition, Lane>>);

#[derive(Clone, Debug, Default)]
pub struct Lane {
    /// From each time on, this owner or nobody.
    pub owners: VecDeque<(Millis, Option<Name>)>,
    /// Only commits that moved the offset.
    pub commits: VecDeque<(Millis, Offset)>,
    /// Older changes of owner have been dropped.
    pub trimmed: bool,
}

impl Lane {
    fn hand_to(&mut self, owner: Option<&Name>, now: Millis) {
        self.trimmed |= self.owners.len() == CHANGES_KEPT;
        push_bounded(&mut self.owners, (now, owner.cloned()), CHANGES_KEPT);
    }

    fn owner(&self) -> Option<&Name> {
        self.owners.back()?.1.as_ref()
    }
}

impl Timeline {
    pub fn lane(&self, audience: &Audience, partition: &TopicPartition) -> Option<&Lane> {
        self.0.get(audience)?.get(partition)
    }

    pub(super) fn cluster(&mut self, now: Millis, fact: &ClusterFact) {
        match fact {
            ClusterFact::Group { group, fact: GroupFact::Committed(offsets) } => {
                let lanes = self.0.entry(Audience::Group(group.clone())).or_default();
                for (partition, offset) in offsets.iter() {
                    let commits = &mut lanes.entry(partition.clone()).or_default().commits;
                    if commits.back().is_none_or(|(_, last)| last != offset) {
                        push_bounded(commits, (now, *offset), COMMITS_KEPT);
                    }
                }
            }
            ClusterFact::Rebooted => {
                self.0.values_mut().flat_map(BTreeMap::values_mut).for_each(|lane| lane.hand_to(None, now))
            }
            _ => {}
        }
    }

    pub(super) fn client(&mut self, now: Millis, client: &Name, fact: &ClientFact, ledger: &Ledger) {
        let known = || ledger.tally(client).and_then(|tally| tally.audience.clone());
        match fact {
            ClientFact::SelfAssigned { group, partitions } => {
                self.gain(Some(Audience::of(client, group.as_ref())), client, partitions, now);
            }
            ClientFact::Listener(Callback::Assigned, partitions) => self.gain(known(), client, partitions, now),
            ClientFact::Listener(_, lost) => {
                self.lose(known(), client, |partition| lost.binary_search(partition).is_ok(), now)
            }
            ClientFact::PollTimedOut { .. } | ClientFact::Exited(_) => self.lose(known(), client, |_| true, now),
            _ => {}
        }
    }

    fn gain(&mut self, audience: Option<Audience>, client: &Name, partitions: &[TopicPartition], now: Millis) {
        let Some(lanes) = audience.map(|audience| self.0.entry(audience).or_default()) else { return };
        partitions.iter().for_each(|partition| lanes.entry(partition.clone()).or_default().hand_to(Some(client), now));
    }

    fn lose(
        &mut self,
        audience: Option<Audience>,
        client: &Name,
        which: impl Fn(&TopicPartition) -> bool,
        now: Millis,
    ) {
        for (partition, lane) in audience.and_then(|audience| self.0.get_mut(&audience)).into_iter().flatten() {
            if lane.owner() == Some(client) && which(partition) {
                lane.hand_to(None, now);
            }
        }
    }
}
