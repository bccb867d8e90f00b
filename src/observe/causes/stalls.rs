//! Stretches of time in which partitions that had a reader were not being read.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::Cause;
use crate::observe::push_bounded;
use crate::protocol::{Millis, Name, TopicPartition};

/// Anything shorter is a handover.
const SHORTEST_MS: Millis = 1000;
const STALLS_KEPT: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stall {
    pub started_ms: Millis,
    /// When the last of its partitions was read again.
    pub ended_ms: Option<Millis>,
    pub partitions: BTreeSet<TopicPartition>,
    pub cause: Cause,
    /// What held up the rebalance that ended it.
    pub wait: Option<Cause>,
}

impl Stall {
    /// A wait that has the stall's own cause says nothing new.
    fn waiting(self, wait: Option<Cause>) -> Self {
        Self { wait: wait.filter(|wait| (&wait.kind, wait.at) != (&self.cause.kind, self.cause.at)), ..self }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stalls {
    past: VecDeque<Stall>,
    /// Each with the partitions that are still in it.
    ongoing: Vec<(Stall, BTreeSet<TopicPartition>)>,
}

impl Stalls {
    /// A partition that is standing still already keeps its first cause. What members give up in one rebalance is
    /// one stall.
    pub fn begin<'a>(&mut self, partitions: impl IntoIterator<Item = &'a TopicPartition>, cause: Cause, now: Millis) {
        let fresh = |partition: &&TopicPartition| self.ongoing.iter().all(|(_, still)| !still.contains(partition));
        let partitions: BTreeSet<_> = partitions.into_iter().filter(fresh).cloned().collect();
        let shared = self.ongoing.iter_mut().find(|(stall, _)| cause.is_revocation() && stall.cause.kind == cause.kind);
        if let Some((stall, still)) = shared {
            stall.partitions.extend(partitions.iter().cloned());
            still.extend(partitions);
        } else if !partitions.is_empty() {
            self.ongoing.push((
                Stall { started_ms: now, ended_ms: None, partitions: partitions.clone(), cause, wait: None },
                partitions,
            ));
        }
    }

    /// The partitions now stand still for this reason, or for none. A stall that has that reason already goes on.
    pub fn replace(&mut self, partitions: &BTreeSet<TopicPartition>, cause: Option<Cause>, now: Millis) {
        let stays =
            |old: &Cause| cause.as_ref().is_some_and(|new| (&new.kind, &new.client) == (&old.kind, &old.client));
        self.end(|partition, old| partitions.contains(partition) && !stays(old), None, now);
        cause.into_iter().for_each(|cause| self.begin(partitions, cause, now));
    }

    /// Those that stand still because the client is frozen or isolated.
    pub fn hindered<'a>(&'a self, client: &'a Name) -> impl Iterator<Item = &'a TopicPartition> {
        let own = |cause: &Cause| cause.client.as_ref() == Some(client) && matches!(&*cause.kind, "freeze" | "isolate");
        self.ongoing.iter().filter(move |(stall, _)| own(&stall.cause)).flat_map(|(_, still)| still)
    }

    /// The partitions for which `which` holds are being read again. `wait` is the last rebalance's, with its end.
    pub fn end(
        &mut self,
        which: impl Fn(&TopicPartition, &Cause) -> bool,
        wait: Option<(&Cause, Millis)>,
        now: Millis,
    ) {
        self.ongoing.iter_mut().for_each(|(stall, still)| still.retain(|partition| !which(partition, &stall.cause)));
        for (stall, _) in self.ongoing.extract_if(.., |(_, still)| still.is_empty()) {
            if now - stall.started_ms >= SHORTEST_MS {
                let wait = wait.filter(|(_, ended)| *ended > stall.started_ms).map(|(wait, _)| wait.clone());
                push_bounded(&mut self.past, Stall { ended_ms: Some(now), ..stall.waiting(wait) }, STALLS_KEPT);
            }
        }
    }

    /// `wait` is what the rebalance under way is waiting for.
    pub fn list(&self, wait: Option<Cause>, now: Millis) -> Vec<Stall> {
        let ongoing = self.ongoing.iter().filter(|(stall, _)| now - stall.started_ms >= SHORTEST_MS);
        let ongoing = ongoing.map(|(stall, _)| stall.clone().waiting(wait.clone()));
        let mut all: Vec<_> = self.past.iter().cloned().chain(ongoing).collect();
        all.sort_by_key(|stall| stall.started_ms);
        all
    }
}
