//! The narration: the notable things that happened, each as a text key and the values to fill in.

mod cluster;
mod delivery;

use std::collections::{BTreeSet, VecDeque};
use std::fmt::Display;

use super::{Ledger, push_bounded};
use crate::node::{Callback, ClientFact, ClusterFact, CommitKind, Exit, Fault, GroupFact, Loss, OnError, PositionedBy};
use crate::protocol::*;

const LINES_KEPT: usize = 100;
/// More of the same within this long is added to the line that is already there.
const MERGE_WITHIN_MS: Millis = 3000;
const ITEMS_LISTED: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Routine,
    Change,
    Risk,
    Trouble,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub at: Millis,
    pub tone: Tone,
    pub key: &'static str,
    /// `{who}` in the text: a client, a group or a topic.
    pub who: Name,
    /// `{count}`.
    pub count: i64,
    /// `{items}`, of which only the first few are kept.
    pub items: Vec<String>,
    pub values: Vec<(&'static str, String)>,
    /// When it was last added to.
    pub last_at: Millis,
}

impl Line {
    pub fn new(at: Millis, tone: Tone, key: &'static str, who: &Name) -> Self {
        Self { at, tone, key, who: who.clone(), count: 0, items: Vec::new(), values: Vec::new(), last_at: at }
    }

    pub fn count(self, count: i64) -> Self {
        Self { count, ..self }
    }

    pub fn items(mut self, items: impl IntoIterator<Item = impl Display>) -> Self {
        for item in items.into_iter().take(ITEMS_LISTED + 1).map(|item| item.to_string()) {
            if self.items.len() <= ITEMS_LISTED && !self.items.contains(&item) {
                self.items.push(item);
            }
        }
        self
    }

    pub fn with(mut self, name: &'static str, value: impl Display) -> Self {
        self.values.push((name, value.to_string()));
        self
    }
}

/// A list for the eye: long ones trail off.
pub fn join(items: impl IntoIterator<Item = impl Display>) -> String {
    let shown = |(index, item): (usize, _)| if index < ITEMS_LISTED { format!("{item}") } else { "…".into() };
    items.into_iter().take(ITEMS_LISTED + 1).enumerate().map(shown).collect::<Vec<_>>().join(", ")
}

#[derive(Clone, Debug, Default)]
pub struct Story {
    /// Oldest first.
    pub lines: VecDeque<Line>,
    /// How many lines there have been, and how many of them above routine.
    pub told: u64,
    pub notable: u64,
}

impl Story {
    fn tell(&mut self, line: Line) {
        self.told += 1;
        self.notable += u64::from(line.tone != Tone::Routine);
        push_bounded(&mut self.lines, line, LINES_KEPT);
    }

    fn merge(&mut self, line: Line) {
        let same = |old: &&mut Line| old.key == line.key && old.who == line.who && old.values == line.values;
        match self.lines.iter_mut().rev().find(same).filter(|old| line.at - old.last_at <= MERGE_WITHIN_MS) {
            Some(old) => {
                *old = Line { count: old.count + line.count, last_at: line.at, ..old.clone().items(line.items) }
            }
            None => self.tell(line),
        }
    }

    pub(super) fn cluster(&mut self, now: Millis, fact: &ClusterFact, ledger: &Ledger) {
        let line = match fact {
            ClusterFact::PartitionsAdded { topic, added } => {
                Line::new(now, Tone::Change, "story.partitions-added", topic).count(added.end.into())
            }
            ClusterFact::Truncated { partition, lost, why: Loss::Damage } => {
                Line::new(now, Tone::Trouble, "story.truncated", &partition.topic)
                    .items([partition])
                    .count(lost.end - lost.start)
                    .with("offset", lost.start)
            }
            ClusterFact::Rebooted => Line::new(now, Tone::Change, "story.rebooted", &Name::default()),
            ClusterFact::Group { group, fact } => match group_line(now, group, fact, ledger) {
                Some(line) => line.with("group", group),
                None => return,
            },
            other => {
                let line = cluster::line(now, other).or_else(|| delivery::cluster_line(now, other, ledger));
                return line.into_iter().for_each(|line| self.merge(line));
            }
        };
        self.tell(line);
    }

    pub(super) fn client(&mut self, now: Millis, client: &Name, fact: &ClientFact, ledger: &Ledger) {
        let line = |tone, key| Line::new(now, tone, key, client);
        match fact {
            ClientFact::Exited(Exit::Crashed) => self.tell(crash_line(now, client, ledger)),
            ClientFact::Exited(Exit::Stopped) => self.tell(line(Tone::Change, "story.stopped")),
            ClientFact::Exited(Exit::Failed(exception)) => {
                self.lines
                    .retain(|old| !(old.key == "story.error" && old.who == *client && old.values[0].1 == exception.0));
                self.tell(line(Tone::Trouble, failure_key(*exception)).with("error", exception.0));
            }
            ClientFact::SentOnRequest { partition, by_key } => {
                self.tell(
                    line(Tone::Change, if *by_key { "story.sent-by-key" } else { "story.sent" }).items([partition]),
                );
            }
            ClientFact::Ignored(what) => self.merge(line(Tone::Risk, "story.ignored").with("what", what)),
            ClientFact::Struck { fault, lasts } => {
                let key = if *fault == Fault::Freeze { "story.frozen" } else { "story.isolated" };
                self.tell(line(Tone::Trouble, key).with("ms", lasts));
            }
            ClientFact::Recovered(_) => self.tell(line(Tone::Change, "story.recovered")),
            ClientFact::Paused(partitions) => self.tell(line(Tone::Change, "story.paused").items(partitions)),
            ClientFact::Resumed(partitions) => self.tell(line(Tone::Change, "story.resumed").items(partitions)),
            ClientFact::Error(Exception::POISON_RECORD) => {}
            ClientFact::Poisoned { partition, offset, then } => {
                let key = match then {
                    OnError::Retry => "story.poison.retry",
                    OnError::Skip => "story.poison.skip",
                    OnError::DeadLetter => "story.poison.dead-letter",
                    OnError::Crash => "story.poison.crash",
                    OnError::Redeliver => "story.poison.redeliver",
                };
                self.merge(line(Tone::Trouble, key).items([format!("{partition} @ {offset}")]));
            }
            ClientFact::Error(Exception::COMMIT_FAILED) | ClientFact::Logged(Exception::COMMIT_FAILED) => {
                self.merge(line(Tone::Trouble, "story.commit-failed"))
            }
            ClientFact::Error(exception) | ClientFact::Logged(exception) => {
                self.merge(line(Tone::Risk, "story.error").with("error", exception.0).count(1))
            }
            ClientFact::SendFailed { count, exception } => {
                self.merge(line(Tone::Trouble, "story.send-failed").with("error", exception.0).count(*count));
            }
            ClientFact::SelfAssigned { partitions, .. } => {
                self.tell(line(Tone::Change, "story.self-assigned").items(partitions))
            }
            ClientFact::PollTimedOut { max_poll_interval_ms } => {
                self.tell(line(Tone::Trouble, "story.poll-timed-out").with("ms", max_poll_interval_ms));
            }
            ClientFact::Listener(Callback::Revoked, partitions) if !partitions.is_empty() => {
                let eager =
                    ledger.books_of(client).is_some_and(|books| books.ownership.gives_up_all(client, partitions.len()));
                self.tell(
                    line(Tone::Change, if eager { "story.revoked-eagerly" } else { "story.revoked" }).items(partitions),
                );
            }
            ClientFact::Listener(Callback::Lost, partitions) => {
                self.tell(line(Tone::Risk, "story.lost").items(partitions))
            }
            ClientFact::Positioned { partition, offset, by } => {
                let (tone, key) = match by {
                    PositionedBy::Committed | PositionedBy::Stored | PositionedBy::Redelivery => return,
                    PositionedBy::Abort => (Tone::Risk, "story.transaction.rewound"),
                    PositionedBy::Reset if *offset == 0 => return,
                    PositionedBy::Reset => (Tone::Risk, "story.reset"),
                    PositionedBy::OutOfRange => (Tone::Risk, "story.out-of-range"),
                    PositionedBy::Truncation => (Tone::Risk, "story.truncation"),
                    PositionedBy::Seek => (Tone::Change, "story.sought"),
                    PositionedBy::SeekToTime => (Tone::Change, "story.sought-time"),
                };
                self.merge(line(tone, key).items([format!("{partition} @ {offset}")]));
            }
            ClientFact::CommitDone { offsets, how } => {
                let key = match how {
                    CommitKind::Auto => "story.committed.auto",
                    CommitKind::Background => "story.committed.background",
                    CommitKind::BeforeRejoin | CommitKind::OnClose => return,
                    CommitKind::Sync => "story.committed.sync",
                    CommitKind::Async => "story.committed.async",
                };
                self.tell_latest(
                    line(Tone::Routine, key)
                        .items(offsets.iter().map(|(partition, offset)| format!("{partition} @ {offset}"))),
                );
            }
            ClientFact::Dropped(_, offsets) => {
                self.merge(line(Tone::Trouble, "story.dropped").count(offsets.end - offsets.start))
            }
            other => delivery::client_line(now, client, other).into_iter().for_each(|line| self.tell_latest(line)),
        }
    }

    /// Commits never stop, so of routine lines only the latest is kept.
    fn tell_latest(&mut self, line: Line) {
        self.lines.retain(|old| old.tone != Tone::Routine || line.tone != Tone::Routine);
        self.tell(line);
    }

    pub(super) fn repeated(&mut self, now: Millis, client: &Name, partition: &TopicPartition, count: i64) {
        self.merge(Line::new(now, Tone::Risk, "story.repeated", client).items([partition]).count(count));
    }
}

fn failure_key(exception: Exception) -> &'static str {
    let causes = [
        (ErrorCode::InvalidSessionTimeout.into(), "story.failed-session"),
        (ErrorCode::InconsistentGroupProtocol.into(), "story.failed-assignor"),
        (ErrorCode::FencedInstanceId.into(), "story.failed-fenced"),
        (ErrorCode::UnreleasedInstanceId.into(), "story.failed-unreleased"),
        (ErrorCode::ProducerFenced.into(), "story.failed-producer-fenced"),
        (ErrorCode::OffsetOutOfRange.into(), "story.failed-position"),
        (Exception::NO_OFFSET_FOR_PARTITION, "story.failed-position"),
    ];
    let is_it = |(cause, _): &(Exception, _)| [*cause, cause.in_librdkafka()].contains(&exception);
    causes.into_iter().find(is_it).map_or("story.failed", |(_, key)| key)
}

fn group_line(now: Millis, group: &Name, fact: &GroupFact, ledger: &Ledger) -> Option<Line> {
    use RebalanceReason::*;
    let about = |tone, key, member_id| Line::new(now, tone, key, ledger.client_of_member(member_id));
    let expired = |key, member_id| {
        let brokers = ledger.keeps_member_id(member_id);
        let setting = if brokers { "group.consumer.session.timeout.ms" } else { "session.timeout.ms" };
        about(Tone::Risk, key, member_id).with("setting", setting)
    };
    Some(match fact {
        GroupFact::RebalanceStarted { reason, member_id, .. } => match reason {
            MemberJoined => about(Tone::Change, "story.rebalance.joined", member_id),
            MemberLeft | PollTimeout => about(Tone::Change, "story.rebalance.left", member_id),
            SessionTimeout => expired("story.rebalance.expired", member_id),
            PartitionsRevoked => about(Tone::Change, "story.rebalance.second-round", member_id),
            MetadataChanged => about(Tone::Change, "story.rebalance.metadata", member_id),
            SubscriptionChanged => about(Tone::Change, "story.rebalance.subscription", member_id),
            RebalanceTimeout => about(Tone::Risk, "story.removed-late", member_id),
            MemberRejoined | StoreFailed | StoreTimedOut => about(Tone::Change, "story.rebalance.rejoined", member_id),
        },
        GroupFact::MemberRemoved { reason: SessionTimeout, member_id } => expired("story.removed-expired", member_id),
        GroupFact::MemberRemoved { reason: RebalanceTimeout, member_id } => {
            about(Tone::Risk, "story.removed-late", member_id)
        }
        GroupFact::MemberAdded { member_id } => about(Tone::Change, "story.joined-too", member_id),
        GroupFact::RebalanceEnded { assignor: None, .. } => Line::new(now, Tone::Change, "story.empty", group),
        GroupFact::RebalanceEnded { generation, assignor: Some(assignor), assignment } => {
            let cooperative = *assignor == Strategy::CooperativeSticky.name();
            // Those that somebody owns now, and that the new assignment gives to nobody.
            let given: BTreeSet<_> = assignment.iter().flat_map(|(_, partitions)| partitions).collect();
            let mut owned = ledger.groups.get(group).into_iter().flat_map(|books| books.ownership.owned());
            let withheld = owned.any(|partition| !given.contains(partition));
            let key = if cooperative && withheld {
                "story.assigned-withheld"
            } else if assignment.iter().any(|(_, partitions)| partitions.is_empty()) {
                "story.assigned-idle"
            } else if (cooperative || assignment.iter().any(|(member_id, _)| ledger.keeps_member_id(member_id)))
                && ledger.groups.get(group).is_some_and(|books| books.ownership.owned().next().is_some())
            {
                "story.assigned-cooperatively"
            } else if assignment.iter().any(|(member_id, _)| ledger.keeps_member_id(member_id)) {
                "story.assigned-epoch"
            } else {
                "story.assigned"
            };
            let share = |(member_id, partitions): &(Name, Vec<_>)| {
                format!("{}: {}", ledger.client_of_member(member_id), partitions.len())
            };
            let line = Line::new(now, Tone::Change, key, group).items(assignment.iter().map(share));
            line.with("strategy", assignor).with("generation", generation)
        }
        GroupFact::Replaced { new, .. } => about(Tone::Change, "story.replaced", new),
        GroupFact::OffsetsReset(offsets) => Line::new(now, Tone::Change, "story.offsets-reset", group)
            .items(offsets.iter().map(|(partition, offset)| format!("{partition} @ {offset}"))),
        GroupFact::TakenOver { .. } => Line::new(now, Tone::Change, "story.taken-over", group),
        GroupFact::OffsetsDeleted(partitions) => {
            Line::new(now, Tone::Risk, "story.offsets-deleted", group).items(partitions)
        }
        GroupFact::ResetRefused => Line::new(now, Tone::Risk, "story.reset-refused", group),
        GroupFact::Migrated(protocol) => {
            Line::new(now, Tone::Change, "story.migrated", group).with("protocol", protocol)
        }
        _ => return None,
    })
}

/// What a crash will cost follows from how far the client had got, against what was committed.
fn crash_line(now: Millis, client: &Name, ledger: &Ledger) -> Line {
    let (mut uncommitted, mut unprocessed, mut never_committed) = (0, 0, false);
    for reading in ledger.books_of(client).into_iter().flat_map(|books| books.delivery.partitions.values()) {
        if let Some(&cursor) = reading.cursors.get(client) {
            let Some(committed) = reading.committed else {
                never_committed = true;
                continue;
            };
            uncommitted += reading.done.count(committed..cursor);
            unprocessed += (committed - cursor).max(0) - reading.done.count(cursor..committed);
        }
    }
    match (uncommitted, unprocessed) {
        (_, 1..) => Line::new(now, Tone::Trouble, "story.crashed-unprocessed", client).count(unprocessed),
        (1.., _) => Line::new(now, Tone::Trouble, "story.crashed-uncommitted", client).count(uncommitted),
        _ if never_committed => Line::new(now, Tone::Trouble, "story.crashed-before-commit", client),
        _ => Line::new(now, Tone::Trouble, "story.crashed", client),
    }
}
