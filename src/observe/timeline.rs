//! Who read each partition when, and when its offset was committed.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::{Audience, Ledger, push_bounded};
use crate::node::{Callback, ClientFact, ClusterFact, GroupFact};
use crate::protocol::{Millis, Name, Offset, TopicPartition};

const CHANGES_KEPT: usize = 100;
const COMMITS_KEPT: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Saved", into = "Saved")]
pub struct Timeline {
    /// It knows nothing before this.
    pub since: Millis,
    lanes: BTreeMap<Audience, BTreeMap<TopicPartition, Lane>>,
}

/// Part of the workspace format, as is [`Lane`].
#[derive(Serialize, Deserialize)]
struct Saved {
    since: Millis,
    lanes: Vec<(Audience, TopicPartition, Lane)>,
}

impl From<Timeline> for Saved {
    fn from(timeline: Timeline) -> Self {
        Self { since: timeline.since, lanes: timeline.shown() }
    }
}

impl From<Saved> for Timeline {
    fn from(saved: Saved) -> Self {
        let mut timeline = Self::starting(saved.since);
        for (audience, partition, lane) in saved.lanes {
            timeline.lanes.entry(audience).or_default().insert(partition, lane);
        }
        timeline
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
    /// How many of a group's partitions the page shows, and so a workspace keeps.
    pub const LANES: usize = 12;

    pub fn starting(since: Millis) -> Self {
        Self { since, lanes: BTreeMap::new() }
    }

    fn shown(&self) -> Vec<(Audience, TopicPartition, Lane)> {
        let shown = self.lanes.iter().flat_map(|(audience, lanes)| {
            lanes.iter().take(Self::LANES).map(|(partition, lane)| (audience.clone(), partition.clone(), lane.clone()))
        });
        shown.collect()
    }

    pub fn lane(&self, audience: &Audience, partition: &TopicPartition) -> Option<&Lane> {
        self.lanes.get(audience)?.get(partition)
    }

    pub(super) fn cluster(&mut self, now: Millis, fact: &ClusterFact) {
        match fact {
            ClusterFact::Group { group, fact: GroupFact::Committed(offsets) } => {
                let lanes = self.lanes.entry(Audience::Group(group.clone())).or_default();
                for (partition, offset) in offsets.iter() {
                    let commits = &mut lanes.entry(partition.clone()).or_default().commits;
                    if commits.back().is_none_or(|(_, last)| last != offset) {
                        push_bounded(commits, (now, *offset), COMMITS_KEPT);
                    }
                }
            }
            ClusterFact::Rebooted => {
                self.lanes.values_mut().flat_map(BTreeMap::values_mut).for_each(|lane| lane.hand_to(None, now))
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
        let Some(lanes) = audience.map(|audience| self.lanes.entry(audience).or_default()) else { return };
        partitions.iter().for_each(|partition| lanes.entry(partition.clone()).or_default().hand_to(Some(client), now));
    }

    fn lose(
        &mut self,
        audience: Option<Audience>,
        client: &Name,
        which: impl Fn(&TopicPartition) -> bool,
        now: Millis,
    ) {
        for (partition, lane) in audience.and_then(|audience| self.lanes.get_mut(&audience)).into_iter().flatten() {
            if lane.owner() == Some(client) && which(partition) {
                lane.hand_to(None, now);
            }
        }
    }
}
