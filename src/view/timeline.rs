//! The ownership timeline: a lane per partition, coloured by who was reading it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::all_members;
use crate::observe::{Audience, Line, Timeline, Tone};
use crate::protocol::{Millis, Name, TopicPartition};
use crate::sim::World;

#[derive(Clone, Debug, PartialEq)]
pub struct Ownership {
    /// What follows it was played before a rewind.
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

/// A window of this length that shows `now`. It moves as little as it can from where it began at `start`, so that
/// the timeline holds still under a pointer.
pub fn window_on(now: Millis, start: Millis, length: Millis) -> Range<Millis> {
    let start = if now < start - length / 10 { now - length / 2 } else { start.min(now) };
    let start = start.max(now - length * 9 / 10).max(0);
    start..start + length
}

impl Ownership {
    /// `later` is the same run further on, if `world` has been rewound.
    pub fn new(world: &World, later: Option<&World>, audience: Option<&Audience>, window: Range<Millis>) -> Self {
        let now = world.now();
        let ahead = later.map(|later| (later, now.max(window.start)..later.now().min(window.end)));
        let parts: Vec<_> = [(world, window.start..now.min(window.end))].into_iter().chain(ahead).collect();
        let newest = later.unwrap_or(world);
        let hues: BTreeMap<_, _> = all_members(newest).map(|member| (&member.spec.id, member.hue)).collect();
        let books = audience.and_then(|audience| newest.observer().ledger.books(audience));
        let mut partitions = books.into_iter().flat_map(|books| books.delivery.partitions.keys());
        let lane = |partition: &TopicPartition| {
            let mut lane = Lane { partition: partition.clone(), spans: Vec::new(), commits: Vec::new() };
            for (world, times) in &parts {
                lane.extend(&world.observer().recent.timeline, audience, times, &hues);
            }
            lane
        };
        Self {
            now,
            lanes: partitions.by_ref().take(Timeline::LANES).map(lane).collect(),
            more_lanes: partitions.count(),
            marks: parts.iter().flat_map(|(world, times)| marks(world, audience, times)).collect(),
            window,
        }
    }
}

impl Lane {
    fn extend(
        &mut self,
        timeline: &Timeline,
        audience: Option<&Audience>,
        times: &Range<Millis>,
        hues: &BTreeMap<&Name, usize>,
    ) {
        let unread = Default::default();
        let history = audience.and_then(|audience| timeline.lane(audience, &self.partition)).unwrap_or(&unread);
        let before = (!history.trimmed).then_some((timeline.since, None));
        let changes = before.into_iter().chain(history.owners.iter().map(|(at, owner)| (*at, owner.as_ref())));
        let ends = changes.clone().skip(1).map(|(at, _)| at).chain([times.end]);
        let spans = changes.zip(ends).map(|((at, owner), end)| {
            let reader = owner.map(|id| (id.clone(), hues.get(id).copied().unwrap_or(0)));
            (at.max(times.start)..end.min(times.end), reader)
        });
        self.spans.extend(spans.filter(|(span, _)| !span.is_empty()));
        self.commits.extend(history.commits.iter().map(|(at, _)| *at).filter(|at| times.contains(&(at - 1))));
    }
}

fn marks(world: &World, audience: Option<&Audience>, times: &Range<Millis>) -> Vec<Line> {
    let observer = world.observer();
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
            "story.frozen" => "timeline.freeze",
            "story.isolated" => "timeline.isolate",
            "story.rebalance.joined" => "timeline.join",
            "story.rebalance.expired" => "timeline.expiry",
            "story.poll-timed-out" => "timeline.poll-timeout",
            _ => return None,
        };
        (times.contains(&(line.at - 1)) && ours(&line.who)).then(|| Line::new(line.at, line.tone, key, &line.who))
    };
    observer.recent.story.lines.iter().filter(|line| line.tone != Tone::Routine).filter_map(mark).collect()
}
