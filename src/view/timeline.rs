//! The ownership timeline: a lane per partition, coloured by who was reading it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::all_members;
use crate::observe::{Audience, Line, Tone};
use crate::protocol::{Millis, Name, TopicPartition};
use crate::sim::World;

const LANES_SHOWN: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub struct Ownership {
    pub now: Millis,
    pub window: Range<Millis>,
    pub lanes: Vec<Lane>,
    pub more_lanes: usize,
    /// Crashes and the like.
    pub marks: Vec<Line>,
}

/// A stretch of time, with its reader's id and hue, or nobody.
pub type Span = (Range<Millis>, Option<(Name, usize)>);

#[derive(Clone, Debug, PartialEq)]
pub struct Lane {
    pub partition: TopicPartition,
    pub spans: Vec<Span>,
    pub commits: Vec<Millis>,
}

impl Ownership {
    /// `length` is how much time the whole width stands for.
    pub fn new(world: &World, audience: Option<&Audience>, length: Millis) -> Self {
        let (observer, now) = (world.observer(), world.now());
        let start = (now - length * 9 / 10).max(observer.recent.since);
        let hues: BTreeMap<_, _> = all_members(world).map(|member| (&member.spec.id, member.hue)).collect();
        let books = audience.and_then(|audience| observer.ledger.books(audience));
        let mut partitions = books.into_iter().flat_map(|books| books.delivery.partitions.keys());
        let lane = |partition: &TopicPartition| {
            let unread = Default::default();
            let history =
                audience.and_then(|audience| observer.recent.timeline.lane(audience, partition)).unwrap_or(&unread);
            let before = (!history.trimmed).then_some((start, None));
            let changes: Vec<_> =
                before.into_iter().chain(history.owners.iter().map(|(at, owner)| (*at, owner.as_ref()))).collect();
            let ends = changes.iter().skip(1).map(|(at, _)| *at).chain([now]);
            let spans = changes.iter().zip(ends).filter(|(_, end)| *end > start).map(|((at, owner), end)| {
                (start.max(*at)..end, owner.map(|id| (id.clone(), hues.get(id).copied().unwrap_or(0))))
            });
            let commits = history.commits.iter().map(|(at, _)| *at).filter(|at| *at >= start);
            Lane { partition: partition.clone(), spans: spans.collect(), commits: commits.collect() }
        };
        let ours = |client: &Name| {
            observer
                .ledger
                .tally(client)
                .is_some_and(|tally| tally.audience.is_some() && tally.audience.as_ref() == audience)
        };
        let mark = |line: &Line| {
            let key = match line.key {
                key if key.starts_with("story.crashed") => "timeline.crash",
                "story.stopped" => "timeline.stop",
                "story.rebalance.joined" => "timeline.join",
                "story.rebalance.expired" => "timeline.expiry",
                "story.poll-timed-out" => "timeline.poll-timeout",
                _ => return None,
            };
            (line.at > start && ours(&line.who)).then(|| Line::new(line.at, line.tone, key, &line.who))
        };
        let lines = observer.recent.story.lines.iter().filter(|line| line.tone != Tone::Routine);
        Self {
            now,
            window: start..start + length,
            lanes: partitions.by_ref().take(LANES_SHOWN).map(lane).collect(),
            more_lanes: partitions.count(),
            marks: lines.filter_map(mark).collect(),
        }
    }
}
