//! Facts in; the audit, timelines, consoles and narration out. Nothing here can steer a run.
//!
//! The [`Ledger`] holds totals and is saved with a workspace. [`Recent`] holds bounded detail for the page.

mod causes;
mod console;
mod costs;
mod delivery;
mod digest;
mod journal;
mod ledger;
mod lives;
mod ownership;
mod ranges;
mod story;
mod template;
mod timeline;
mod trace;
mod transactions;
mod trends;
mod writes;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

pub use causes::{Anomaly, Cause, Mishap, Stall, Wording};
pub use console::{Console, ConsoleEntry};
pub use costs::Costs;
pub use delivery::{Audit, Reading};
pub use digest::Digest;
pub use journal::Journal;
use ledger::Books;
pub use ledger::{Audience, Ledger};
pub use lives::{Befell, Lives};
pub use ownership::Rebalance;
pub use story::{Line, Story, Tone, join};
pub use template::fill;
pub use timeline::Timeline;
pub use trace::{Exchange, Purpose, Trace, Way};
pub use transactions::{Fate, Written};
pub use trends::{Point, Trends};

use crate::node::{BrokerFact, ClientFact, ClusterFact, Effect, GroupFact, MetadataRecord, Peer};
use crate::protocol::{BrokerId, Millis, Name, Offset, Offsets, Records, TopicPartition};

const TRAFFIC_KEPT: usize = 128;
const METADATA_KEPT: usize = 1024;
const PRINTED_KEPT: usize = 1024;
// Roughly what an entry of each journal takes in memory.
const HAPPENING_BYTES: i64 = 56;
const EXCHANGE_BYTES: i64 = 192;

#[derive(Clone, Debug, Default)]
pub struct Observer {
    pub digest: Digest,
    pub ledger: Ledger,
    pub recent: Recent,
    /// What befell which group in the world's latest step.
    pub news: Vec<(Name, News)>,
    /// If asked for: every listener call and exception that has reached an application, without a bound.
    pub callbacks: Option<Vec<(Millis, Name, ClientFact)>>,
    /// If asked for: the clients' and the controller's facts, for a checker that keeps books of its own.
    #[cfg(test)]
    pub tap: Option<Tap>,
}

#[cfg(test)]
pub type Tap = (Vec<(Name, ClientFact)>, Vec<MetadataRecord>);

#[derive(Clone, Debug)]
pub enum News {
    Committed(Offsets),
    /// The rebalance that started then is over.
    Rebalanced(Millis),
}

#[derive(Clone, Debug, Default)]
pub struct Recent {
    pub story: Story,
    pub timeline: Timeline,
    pub consoles: BTreeMap<Name, Console>,
    pub lives: Lives,
    pub trace: Trace,
    pub trends: Trends,
    pub metadata: Journal<MetadataRecord, METADATA_KEPT>,
    /// What console consumers have written to their terminals.
    pub printed: Journal<(Name, Records), PRINTED_KEPT>,
    /// The tail that each follower last had to cut off, and when.
    pub cuts: BTreeMap<(BrokerId, TopicPartition), (Millis, Range<Offset>)>,
    /// What clients did last, oldest first.
    pub traffic: VecDeque<Traffic>,
    /// How many client facts there have been.
    pub facts: u64,
}

#[derive(Clone, Debug)]
pub struct Traffic {
    pub serial: u64,
    pub at: Millis,
    pub client: Name,
    pub fact: ClientFact,
}

/// Appends to a history that forgets its oldest entries.
fn push_bounded<T>(history: &mut VecDeque<T>, entry: T, bound: usize) {
    if history.len() >= bound {
        history.pop_front();
    }
    history.push_back(entry);
}

impl Recent {
    /// An estimate of the memory in its journals that an earlier copy does not share.
    pub fn unshared_bytes(&self, earlier: Option<&Self>) -> i64 {
        self.lives.0.unshared(earlier.map(|earlier| &earlier.lives.0)) * HAPPENING_BYTES
            + self.trace.unshared(earlier.map(|earlier| &earlier.trace)) * EXCHANGE_BYTES
    }
}

impl Observer {
    /// Listens in on clients' connections. Messages are no facts, and leave the digest alone.
    pub fn overhear(&mut self, now: Millis, client: Option<&Name>, effect: &Effect) {
        let trace = &mut self.recent.trace;
        match (effect, client) {
            (Effect::Request(connection, request), Some(client)) => trace.request(now, client, *connection, request),
            (Effect::Response(connection, response), _) if matches!(connection.peer, Peer::Process(_)) => {
                trace.response(now, *connection, response);
            }
            (Effect::Close(connection), _) => trace.closed(*connection),
            _ => {}
        }
    }

    pub fn cluster(&mut self, now: Millis, fact: ClusterFact) {
        self.digest.add(&(now, &fact));
        #[cfg(test)]
        if let (Some((_, records)), ClusterFact::Metadata(record)) = (&mut self.tap, &fact) {
            records.push(record.clone());
        }
        self.recent.trends.advance(now, &self.ledger);
        self.recent.lives.cluster(now, &fact, &self.ledger);
        match &fact {
            ClusterFact::Rebooted => {
                self.recent.trace.rebooted(now);
                self.recent.metadata.rebooted(now);
            }
            ClusterFact::Metadata(record) => self.recent.metadata.push(now, record.clone()),
            ClusterFact::Broker { broker, fact: BrokerFact::Diverged { partition, cut } } => {
                self.recent.cuts.insert((*broker, partition.clone()), (now, cut.clone()));
            }
            _ => {}
        }
        self.recent.story.cluster(now, &fact, &self.ledger);
        self.recent.timeline.cluster(now, &fact);
        self.note_news(&fact);
        self.ledger.look_into_cluster(now, &fact);
        self.ledger.cluster(now, &fact);
    }

    fn note_news(&mut self, fact: &ClusterFact) {
        let ended = |(group, books): (&Name, &Books)| {
            let ongoing = books.ownership.rebalances.back().filter(|last| last.ended_ms.is_none())?;
            Some((group.clone(), News::Rebalanced(ongoing.started_ms)))
        };
        match fact {
            ClusterFact::Group { group, fact: GroupFact::Committed(offsets) } => {
                self.news.push((group.clone(), News::Committed(offsets.clone())));
            }
            ClusterFact::Group {
                group,
                fact:
                    GroupFact::RebalanceStarted { .. }
                    | GroupFact::RebalanceEnded { .. }
                    | GroupFact::TakenOver { rebalancing: false, .. },
            } => {
                self.news.extend(self.ledger.groups.get_key_value(group).and_then(ended));
            }
            ClusterFact::Rebooted => self.news.extend(self.ledger.groups.iter().filter_map(ended)),
            _ => {}
        }
    }

    /// The story, the timeline and the search for causes see the ledger as it was before the fact.
    pub fn client(&mut self, now: Millis, client: &Name, fact: ClientFact) {
        self.digest.add(&(now, client, &fact));
        #[cfg(test)]
        self.tap.iter_mut().for_each(|(facts, _)| facts.push((client.clone(), fact.clone())));
        if let Some(callbacks) = &mut self.callbacks
            && matches!(fact, ClientFact::Listener(..) | ClientFact::Error(_) | ClientFact::SendFailed { .. })
        {
            callbacks.push((now, client.clone(), fact.clone()));
        }
        let recent = &mut self.recent;
        recent.facts += 1;
        recent.trends.advance(now, &self.ledger);
        recent.lives.client(now, client, &fact);
        match &fact {
            ClientFact::Processed(records) => recent.trends.processed(now, client, records, &self.ledger),
            ClientFact::Printed(records) => recent.printed.push(now, (client.clone(), records.clone())),
            ClientFact::Listener(callback, partitions) => recent.trace.callback(now, client, *callback, partitions),
            _ => {}
        }
        recent.story.client(now, client, &fact, &self.ledger);
        recent.timeline.client(now, client, &fact, &self.ledger);
        self.ledger.look_into_client(now, client, &fact);
        let repeats = self.ledger.client(now, client, &fact);
        if let (ClientFact::Processed(records), 1..) = (&fact, repeats) {
            recent.story.repeated(now, client, &records.partition, repeats);
        }
        if matches!(fact, ClientFact::Removed) {
            recent.consoles.remove(client);
        } else {
            recent.consoles.entry(client.clone()).or_default().add(recent.facts, now, &fact, repeats > 0);
        }
        let traffic = Traffic { serial: recent.facts, at: now, client: client.clone(), fact };
        push_bounded(&mut recent.traffic, traffic, TRAFFIC_KEPT);
    }
}
