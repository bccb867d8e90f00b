//! Committing offsets: automatically, with `commitSync()` and with `commitAsync()`.
//!
//! What is committed is the position, the next offset to hand out. It says nothing of what was processed.

use super::{Call, Consumer};
use crate::client::backoff;
use crate::config::ConsumerConfig;
use crate::node::{ClientFact, CommitKind, Cx, earliest};
use crate::protocol::*;

#[derive(Clone, Debug)]
pub(super) struct Commit {
    offsets: Offsets,
    how: CommitKind,
    /// Set when it is sent.
    generation: Generation,
    /// Tells a blocking commit's answer from that of an earlier one that timed out.
    serial: u64,
}

impl Commit {
    /// The application hears only of the commits that it made itself.
    fn failure(&self, exception: Exception) -> ClientFact {
        match self.how {
            CommitKind::Sync | CommitKind::Async => ClientFact::Error(exception),
            _ => ClientFact::Logged(exception),
        }
    }
}

/// A commit that somebody waits for, retrying what is retriable until time runs out.
#[derive(Clone, Debug)]
struct Blocking {
    commit: Commit,
    until: Millis,
    /// `None` while it is in flight.
    send_at: Option<Millis>,
    failures: i64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Commits {
    /// `None` without auto-commit. In Java it is not a timer: only `poll()` looks at it.
    pub next_auto_commit: Option<Millis>,
    serial: u64,
    blocking: Option<Blocking>,
    /// The commit before a rejoin has been started.
    pub rejoining: bool,
    /// Asynchronous commits that wait for the coordinator to be found.
    unsent: Vec<Commit>,
    in_flight: usize,
    /// Asynchronous failures whose callbacks have yet to run.
    failures: Vec<ClientFact>,
    /// What the last blocking commit threw.
    thrown: Option<Exception>,
}

impl Commits {
    pub fn new(config: &ConsumerConfig, now: Millis) -> Self {
        Self {
            next_auto_commit: config.enable_auto_commit.then_some(now + config.auto_commit_interval_ms),
            ..Self::default()
        }
    }

    pub fn deadline(&self, now: Millis) -> Option<Millis> {
        self.blocking
            .as_ref()
            .and_then(|blocking| earliest([Some(blocking.until), blocking.send_at.filter(|at| *at > now)]))
    }

    fn next(&mut self, offsets: Offsets, how: CommitKind) -> Commit {
        self.serial += 1;
        Commit { offsets, how, generation: Generation::none(), serial: self.serial }
    }
}

impl Consumer {
    /// Starts `commitSync()`, of these offsets or of every position. Wait with [`Consumer::is_committing`].
    pub fn commit_sync(&mut self, offsets: Option<Offsets>, cx: &mut Cx) {
        self.run_commit_callbacks(cx);
        let offsets = offsets.unwrap_or_else(|| self.committable());
        self.commit_blocking(offsets, CommitKind::Sync, self.config.default_api_timeout_ms, cx);
        self.read_join_response(cx);
    }

    pub fn is_committing(&self) -> bool {
        self.commits.blocking.is_some()
    }

    /// What the last `commitSync()` threw.
    pub fn commit_failure(&self) -> Option<Exception> {
        self.commits.thrown
    }

    pub fn commit_async(&mut self, offsets: Option<Offsets>, cx: &mut Cx) {
        self.run_commit_callbacks(cx);
        self.commit_in_background(offsets.unwrap_or_else(|| self.committable()), CommitKind::Async, cx);
        self.read_join_response(cx);
    }

    pub(super) fn auto_commit_if_due(&mut self, cx: &mut Cx) {
        // The newer consumer lets only one be in flight.
        let free = self.reconciler.is_none() || self.commits.in_flight + self.commits.unsent.len() == 0;
        if free && self.commits.next_auto_commit.is_some_and(|at| at <= cx.now) {
            self.restart_auto_commit(cx.now);
            self.commit_in_background(self.committable(), CommitKind::Auto, cx);
        }
    }

    pub(super) fn restart_auto_commit(&mut self, now: Millis) {
        if !self.is_librdkafka()
            && let Some(at) = &mut self.commits.next_auto_commit
        {
            *at = now + self.config.auto_commit_interval_ms.max(1);
        }
    }

    /// Says whether the rejoin may go ahead.
    pub(super) fn commit_before_rejoin(&mut self, cx: &mut Cx) -> bool {
        if self.config.enable_auto_commit && !std::mem::replace(&mut self.commits.rejoining, true) {
            self.commit_blocking(self.committable(), CommitKind::BeforeRejoin, self.config.max_poll_interval_ms, cx);
        }
        self.commits.rejoining = self.is_committing();
        !self.commits.rejoining
    }

    /// It is out of the group, so the commit cannot succeed.
    pub(super) fn abandon_commit_before_rejoin(&mut self) {
        self.commits.blocking.take_if(|blocking| blocking.commit.how == CommitKind::BeforeRejoin);
        self.commits.rejoining = false;
    }

    pub(super) fn auto_commit_on_close(&mut self, timeout: Millis, cx: &mut Cx) {
        if self.config.enable_auto_commit && !self.in_container {
            self.commit_blocking(self.committable(), CommitKind::OnClose, timeout, cx);
        }
    }

    pub(super) fn commits_settled(&mut self, cx: &mut Cx) -> bool {
        self.run_commit_callbacks(cx);
        !self.is_committing() && self.commits.unsent.is_empty() && self.commits.in_flight == 0
    }

    pub(super) fn run_commit_callbacks(&mut self, cx: &mut Cx) {
        self.commits.failures.drain(..).for_each(|failure| cx.note(failure));
    }

    fn commit_blocking(&mut self, offsets: Offsets, how: CommitKind, timeout: Millis, cx: &mut Cx) {
        if !offsets.is_empty() {
            let commit = self.commits.next(offsets, how);
            self.commits.blocking =
                Some(Blocking { commit, until: cx.now + timeout, send_at: Some(cx.now), failures: 0 });
            self.send_queued_commits(cx);
        }
    }

    pub(super) fn commit_in_background(&mut self, offsets: Offsets, how: CommitKind, cx: &mut Cx) {
        if !offsets.is_empty() {
            let commit = self.commits.next(offsets, how);
            self.commits.unsent.push(commit);
            self.send_queued_commits(cx);
        }
    }

    pub(super) fn send_queued_commits(&mut self, cx: &mut Cx) {
        let now = cx.now;
        let due = self.commits.blocking.as_ref().is_some_and(|blocking| blocking.send_at.is_some_and(|at| at <= now));
        if (due || !self.commits.unsent.is_empty()) && self.ensure_coordinator(cx) {
            let mut commits = std::mem::take(&mut self.commits.unsent);
            if let Some(blocking) = self.commits.blocking.as_mut().filter(|_| due) {
                blocking.send_at = None;
                commits.push(blocking.commit.clone());
            }
            commits.into_iter().for_each(|commit| self.send_commit(commit, cx));
        }
        if let Some(late) = self.commits.blocking.take_if(|blocking| blocking.until <= now) {
            self.commits.thrown = Some(Exception::TIMEOUT);
            cx.note(late.commit.failure(Exception::TIMEOUT));
        }
    }

    fn send_commit(&mut self, mut commit: Commit, cx: &mut Cx) {
        if let Some(reconciler) = &self.reconciler {
            commit.generation = reconciler.claim();
        } else if self.subscribes {
            // librdkafka leaves that to the coordinator.
            let may_try = self.is_librdkafka() && self.membership.generation.id >= 0;
            if self.membership.is_rebalancing() && !may_try {
                return self.commit_ended(&commit, Some(ErrorCode::RebalanceInProgress.into()), cx);
            } else if !self.membership.is_stable() && !may_try {
                return self.commit_ended(&commit, Some(Exception::COMMIT_FAILED), cx);
            }
            commit.generation = self.membership.generation.clone();
        }
        cx.note(ClientFact::CommitSent { offsets: commit.offsets.clone(), how: commit.how });
        let request = GroupRequest::OffsetCommit { member: commit.generation.clone(), offsets: commit.offsets.clone() };
        self.commits.in_flight += 1;
        self.send_to_coordinator(request, Call::OffsetCommit(commit), cx);
    }

    pub(super) fn commit_answered(&mut self, commit: Commit, response: Response, cx: &mut Cx) {
        self.commits.in_flight -= 1;
        let Response::Error(error) = response else {
            self.forget_stored(&commit.offsets);
            cx.note(ClientFact::CommitDone { offsets: commit.offsets.clone(), how: commit.how });
            return self.commit_ended(&commit, None, cx);
        };
        let has_epoch = self.reconciler.as_ref().is_some_and(|reconciler| reconciler.claim().id > 0);
        let exception = match error {
            ErrorCode::StaleMemberEpoch if commit.how == CommitKind::BeforeRejoin && has_epoch => {
                return self.commit_failed_retriably(&commit, cx);
            }
            ErrorCode::StaleMemberEpoch if commit.how == CommitKind::Sync => Exception::COMMIT_FAILED,
            ErrorCode::UnknownMemberId if self.reconciler.is_some() => Exception::COMMIT_FAILED,
            ErrorCode::FencedInstanceId if commit.how != CommitKind::Sync => {
                self.fatal = Some(error.into());
                error.into()
            }
            ErrorCode::RebalanceInProgress => {
                self.membership.request_rejoin(RebalanceReason::MemberRejoined);
                error.into()
            }
            ErrorCode::UnknownMemberId | ErrorCode::IllegalGeneration => {
                if commit.generation != self.membership.generation && self.membership.is_rebalancing() {
                    ErrorCode::RebalanceInProgress.into()
                } else {
                    self.membership.reset(error);
                    Exception::COMMIT_FAILED
                }
            }
            _ if error.is_retriable() => return self.commit_failed_retriably(&commit, cx),
            _ => error.into(),
        };
        self.commit_ended(&commit, Some(exception), cx);
    }

    /// Only a blocking commit is retried: a late asynchronous one could overwrite a newer offset.
    fn commit_failed_retriably(&mut self, commit: &Commit, cx: &mut Cx) {
        if let Some(blocking) =
            self.commits.blocking.as_mut().filter(|blocking| blocking.commit.serial == commit.serial)
        {
            blocking.send_at = Some(cx.now + backoff(&self.config.client, blocking.failures, cx.rng));
            blocking.failures += 1;
            return cx.note(ClientFact::Logged(Exception::DISCONNECT));
        }
        if commit.how == CommitKind::Auto {
            self.commits.next_auto_commit = Some(cx.now.saturating_add(self.config.client.retry_backoff_ms));
        }
        self.commit_ended(commit, Some(Exception::RETRIABLE_COMMIT_FAILED), cx);
    }

    fn commit_ended(&mut self, commit: &Commit, exception: Option<Exception>, cx: &mut Cx) {
        let failure = exception.map(|exception| commit.failure(exception));
        let awaited = self.commits.blocking.take_if(|blocking| blocking.commit.serial == commit.serial).is_some();
        if awaited {
            self.commits.thrown = exception;
        }
        if matches!(commit.how, CommitKind::Auto | CommitKind::Async) {
            self.commits.failures.extend(failure);
        } else if awaited || self.is_librdkafka() {
            cx.out.extend(failure.map(Into::into));
        }
    }
}
