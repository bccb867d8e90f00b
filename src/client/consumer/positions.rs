//! Where each partition is read from: a seek if one was made, else the committed offset, else
//! `auto.offset.reset`.

use std::collections::BTreeMap;

use super::{Call, Consumer};
use crate::client::network::Route;
use crate::config::AutoOffsetReset;
use crate::node::{ClientFact, CommitKind, Cx, PositionedBy};
use crate::protocol::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Position {
    Unknown,
    /// OffsetFetch is in flight.
    AskingCoordinator,
    /// There is no committed offset, or the leader has refused the position.
    NeedsReset(PositionedBy),
    /// ListOffsets is to be sent at `ask_at`, or is in flight.
    Listing {
        spec: OffsetSpec,
        by: PositionedBy,
        ask_at: Option<Millis>,
    },
    /// The next offset that `poll()` will hand out.
    At(Offset),
}

impl Consumer {
    /// It is local, and commits nothing.
    pub fn seek(&mut self, partition: &TopicPartition, offset: Offset, cx: &mut Cx) -> Result<(), Exception> {
        if offset < 0 {
            return Err(Exception::ILLEGAL_ARGUMENT);
        }
        let position = self.assignment.get_mut(partition).ok_or(Exception::ILLEGAL_STATE)?;
        place(position, partition, offset, PositionedBy::Seek, cx);
        Ok(())
    }

    /// A seek in a partition that it may have lost, with the reason for onlookers.
    pub fn go_to(&mut self, partition: &TopicPartition, offset: Offset, by: PositionedBy, cx: &mut Cx) {
        self.assignment.get_mut(partition).into_iter().for_each(|position| place(position, partition, offset, by, cx));
    }

    /// `seekToBeginning`, `seekToEnd`, or `offsetsForTimes` and a seek (to the end, if it finds nothing).
    /// The next `poll()` looks the offset up.
    pub fn seek_to(&mut self, partition: &TopicPartition, spec: OffsetSpec, now: Millis) -> Result<(), Exception> {
        let position = self.assignment.get_mut(partition).ok_or(Exception::ILLEGAL_STATE)?;
        let by = if matches!(spec, OffsetSpec::Timestamp(_)) { PositionedBy::SeekToTime } else { PositionedBy::Seek };
        *position = Position::Listing { spec, by, ask_at: Some(now) };
        Ok(())
    }

    /// As if the group had committed nothing.
    pub fn start_afresh(&mut self, partition: &TopicPartition) {
        self.assignment.get_mut(partition).into_iter().for_each(|it| *it = Position::NeedsReset(PositionedBy::Reset));
    }

    pub fn position(&self, partition: &TopicPartition) -> Option<Offset> {
        match self.assignment.get(partition)? {
            Position::At(offset) => Some(*offset),
            _ => None,
        }
    }

    pub(super) fn all_consumed(&self) -> Offsets {
        self.assignment().filter_map(|partition| Some((partition.clone(), self.position(partition)?))).collect()
    }

    pub(super) fn update_positions(&mut self, cx: &mut Cx) -> Result<(), Exception> {
        if self.assignment.values().all(|position| matches!(position, Position::At(_))) {
            return Ok(());
        }
        self.fetch_committed_offsets(cx);
        // It may have been given a partition that was added since it last looked.
        if self.assignment.keys().any(|partition| self.metadata.leader(partition).is_none()) {
            self.metadata.request_update();
        }
        let mut requests: BTreeMap<BrokerId, Vec<_>> = BTreeMap::new();
        for (partition, position) in &mut self.assignment {
            if let Position::NeedsReset(by) = *position {
                let spec = match self.config.auto_offset_reset {
                    AutoOffsetReset::Earliest => OffsetSpec::Earliest,
                    AutoOffsetReset::Latest => OffsetSpec::Latest,
                    AutoOffsetReset::ByDuration(ago) => OffsetSpec::Timestamp(timestamp(cx.now).saturating_sub(ago)),
                    AutoOffsetReset::None if by == PositionedBy::Reset => {
                        return Err(Exception::NO_OFFSET_FOR_PARTITION);
                    }
                    AutoOffsetReset::None => return Err(ErrorCode::OffsetOutOfRange.into()),
                };
                *position = Position::Listing { spec, by, ask_at: Some(cx.now) };
            }
            if let Position::Listing { spec, ask_at: ask_at @ Some(_), .. } = position
                && let Some(leader) = self.metadata.leader(partition)
            {
                match ask_at.take_if(|at| *at <= cx.now) {
                    Some(_) => requests.entry(leader).or_default().push((partition.clone(), *spec)),
                    None => self.fetcher.retry_no_later_than(*ask_at, cx.now),
                }
            }
        }
        for (leader, wanted) in requests {
            let request = Request::ListOffsets { wanted: wanted.clone(), read_committed: self.config.read_committed };
            let timeout = self.config.client.request_timeout_ms;
            self.network.send(Route::Broker(leader), request, Call::ListOffsets(wanted), timeout, cx);
        }
        Ok(())
    }

    fn fetch_committed_offsets(&mut self, cx: &mut Cx) {
        let any = |wanted| self.assignment.values().any(|position| *position == wanted);
        if !any(Position::Unknown) || any(Position::AskingCoordinator) {
            return;
        }
        if self.config.group_id.is_none() {
            self.replace_positions(Position::Unknown, Position::NeedsReset(PositionedBy::Reset));
        } else if self.coordinator.fetch_offsets_at > cx.now {
            self.fetcher.retry_no_later_than(Some(self.coordinator.fetch_offsets_at), cx.now);
        } else if self.ensure_coordinator(cx) {
            let require_stable = self.config.read_committed || !self.is_librdkafka();
            let partitions = self.replace_positions(Position::Unknown, Position::AskingCoordinator);
            self.send_to_coordinator(GroupRequest::OffsetFetch { partitions, require_stable }, Call::OffsetFetch, cx);
        }
    }

    fn replace_positions(&mut self, old: Position, new: Position) -> Vec<TopicPartition> {
        let matching = self.assignment.iter_mut().filter(|(_, position)| **position == old);
        matching
            .map(|(partition, position)| {
                *position = new;
                partition.clone()
            })
            .collect()
    }

    pub(super) fn committed_offsets_fetched(&mut self, response: Response, cx: &mut Cx) {
        let Response::OffsetFetch(offsets) = response else {
            if matches!(response, Response::Error(error) if error == ErrorCode::UnstableOffsetCommit || error.is_denial())
            {
                self.coordinator.fetch_offsets_at = cx.now.saturating_add(self.config.client.retry_backoff_ms.max(1));
            }
            self.replace_positions(Position::AskingCoordinator, Position::Unknown);
            return;
        };
        for (partition, committed) in offsets {
            match (self.assignment.get_mut(&partition), committed) {
                (Some(position @ Position::AskingCoordinator), Some(offset)) => {
                    place(position, &partition, offset, PositionedBy::Committed, cx);
                }
                (Some(position @ Position::AskingCoordinator), None) => {
                    *position = Position::NeedsReset(PositionedBy::Reset)
                }
                _ => {}
            }
        }
    }

    pub(super) fn offsets_listed(&mut self, asked: Vec<(TopicPartition, OffsetSpec)>, response: Response, cx: &mut Cx) {
        let answers = if let Response::ListOffsets(answers) = response { answers } else { Vec::new() };
        let mut answers = answers.into_iter().map(|(_, answer)| answer);
        let mut started = Vec::new();
        for (partition, asked) in asked {
            let answer = answers.next();
            let Some(position) = self.assignment.get_mut(&partition) else { continue };
            let Position::Listing { spec, by, ask_at: None } = *position else { continue };
            let again = |spec, wait: Millis| Position::Listing { spec, by, ask_at: Some(cx.now.saturating_add(wait)) };
            match answer {
                _ if spec != asked => {}
                Some(Ok(Some(offset))) => {
                    place(position, &partition, offset, by, cx);
                    if self.in_container && by == PositionedBy::Reset && spec == OffsetSpec::Latest {
                        started.push((partition, offset));
                    }
                }
                Some(Ok(None)) if by == PositionedBy::SeekToTime => *position = again(OffsetSpec::Latest, 0),
                // by_duration does not fall back to the end: it waits for a record that is recent enough.
                Some(Ok(None)) => *position = again(spec, self.config.client.request_timeout_ms),
                Some(Err(error)) if error.is_denial() => self.fatal = Some(error.into()),
                Some(Err(_)) | None => {
                    *position = again(spec, self.config.client.retry_backoff_ms);
                    self.metadata.request_update();
                }
            }
        }
        if !self.config.enable_auto_commit {
            self.commit_in_background(started.into(), CommitKind::Async, cx);
        }
    }
}

pub(super) fn place(
    position: &mut Position,
    partition: &TopicPartition,
    offset: Offset,
    by: PositionedBy,
    cx: &mut Cx,
) {
    *position = Position::At(offset);
    cx.note(ClientFact::Positioned { partition: partition.clone(), offset, by });
}
