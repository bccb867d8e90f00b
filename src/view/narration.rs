//! The narration: what is going on now, read from the world, above the story of what has happened.

use super::commands::StrategySwitch;
use super::stage::dead_members;
use super::{Member, all_members, members, seconds};
use crate::node::{Callback, ClientFact, Fault};
use crate::observe::{Audience, Line, Tone, Traffic};
use crate::protocol::*;
use crate::sim::{ClientState, World};

const LINES_SHOWN: usize = 30;
/// More records than this, fetched and not yet processed, is a backlog worth a word.
const BACKLOG: i64 = 6;
/// What happens in a run's first moments sets the scene, and is not news.
const OPENING_MS: Millis = 2000;
/// A routine line does not push a notable one aside until that has had this long to be read.
const READING_TIME_MS: Millis = 8000;

#[derive(Clone, Debug, PartialEq)]
pub struct Narration {
    pub now: Option<Line>,
    /// `now` is what a step has just done.
    pub is_step: bool,
    /// Newest first.
    pub story: Vec<Line>,
}

impl Narration {
    /// After a step, "now" is the single thing that the step did.
    pub fn new(world: &World, audience: Option<&Audience>, stepping: bool, switches: &[StrategySwitch]) -> Self {
        let recent = &world.observer().recent;
        let fresh = recent.story.lines.iter().any(|line| {
            line.tone != Tone::Routine
                && (line.at > OPENING_MS || line.tone != Tone::Change)
                && world.now() - line.last_at < READING_TIME_MS
        });
        let story = recent.story.lines.iter().rev().filter(|line| line.tone != Tone::Routine || !fresh);
        let this_step = recent.traffic.iter().rev().take_while(|traffic| stepping && traffic.at == world.now());
        let step = this_step.filter_map(step_line).max_by_key(|(weight, _)| *weight).map(|(_, line)| line);
        let switching = || {
            let switch = switches.first()?;
            Some(
                Line::new(world.now(), Tone::Change, "now.switching", &switch.group)
                    .with("strategy", switch.strategy.name()),
            )
        };
        let is_step = step.is_some();
        let now = step
            .or_else(|| prefilling(world))
            .or_else(|| stall(world, audience?))
            .or_else(|| offline(world).filter(|_| !fresh))
            .or_else(switching)
            .or_else(|| steady(world, audience).filter(|_| !fresh));
        Self { now, is_step, story: story.take(LINES_SHOWN).cloned().collect() }
    }
}

fn prefilling(world: &World) -> Option<Line> {
    world.prefill_progress().map(|(topic, written)| Line::new(0, Tone::Change, "now.prefilling", topic).count(written))
}

fn offline(world: &World) -> Option<Line> {
    let partitions = world.topics().iter().flat_map(|topic| world.partitions(&topic.name));
    let leaderless = partitions.filter(|(_, metadata)| metadata.leader().is_none()).map(|(partition, _)| partition);
    Some(Line::new(world.now(), Tone::Trouble, "now.offline", &Name::default()).items(leaderless))
        .filter(|line| !line.items.is_empty())
}

/// Why the group, or part of it, is standing still.
fn stall(world: &World, audience: &Audience) -> Option<Line> {
    let Audience::Group(name) = audience else { return None };
    let (group, ledger, now) = (world.describe_group(name)?, &world.observer().ledger, world.now());
    // A classic member's session stands still while it waits in JoinGroup.
    let on_the_clock = |joined: bool| !joined || group.protocol() == GroupProtocol::Consumer;
    let dead =
        group.members().into_iter().filter(|(id, _, joined)| on_the_clock(*joined) && !ledger.is_live_member(id));
    let expiry = dead.filter_map(|(member_id, ..)| Some((group.session_expires(member_id)?, member_id))).min();
    if let Some((expires, member_id)) = expiry {
        let unread: Vec<_> =
            dead_members(world, Some(audience)).into_iter().flat_map(|(_, partitions)| partitions).collect();
        let who = ledger.client_of_member(member_id);
        let member = all_members(world).find(|member| member.spec.id == *who);
        let (tone, key) = match member {
            Some(member) if member.is_away() => (Tone::Risk, "now.away"),
            _ if group.state() == GroupState::Stable && !unread.is_empty() => (Tone::Trouble, "now.unread"),
            _ => (Tone::Trouble, "now.awaiting-dead"),
        };
        let setting = member.map_or("session.timeout.ms", |member| member.session_timeout(world).0);
        return Some(
            Line::new(now, tone, key, who).items(unread).with("setting", setting).with("left", seconds(expires - now)),
        );
    }
    if let Some(ends) = group.initial_delay_ends() {
        return Some(Line::new(now, Tone::Change, "now.initial-delay", name).with("left", seconds(ends - now)));
    }
    let absent = group
        .members()
        .into_iter()
        .filter(|(.., joined)| !joined)
        .map(|(member_id, ..)| ledger.client_of_member(member_id));
    let (tone, key) = match group.state() {
        GroupState::PreparingRebalance => (Tone::Risk, "now.rebalancing"),
        GroupState::Assigning => (Tone::Change, "now.assigning"),
        GroupState::Reconciling => (Tone::Change, "now.reconciling"),
        _ => return None,
    };
    Some(Line::new(now, tone, key, name).items(absent))
}

/// What keeps a running consumer from reading on.
fn hindrance(member: &Member, now: Millis) -> Option<Line> {
    let line = |tone, key| Line::new(now, tone, key, &member.spec.id);
    let fault =
        |fault, key| Some(line(Tone::Trouble, key).with("left", seconds(member.client.struck_until(fault)? - now)));
    let retrying = || {
        let (partition, offset) = member.retrying()?;
        Some(line(Tone::Trouble, "now.retrying").with("partition", partition).with("offset", offset))
    };
    fault(Fault::Freeze, "now.frozen")
        .or_else(|| fault(Fault::Isolate, "now.isolated"))
        .or_else(retrying)
        .or_else(|| member.paused().next().map(|_| line(Tone::Risk, "now.paused").items(member.paused())))
}

fn steady(world: &World, audience: Option<&Audience>) -> Option<Line> {
    let Some(audience @ (Audience::Group(name) | Audience::Loner(name))) = audience else {
        let key = if world.topics().is_empty() { "now.no-topic" } else { "now.no-consumer" };
        return Some(Line::new(world.now(), Tone::Routine, key, &Name::default()));
    };
    let pending = world.observer().ledger.audit(audience).pending;
    let line = |tone, key| Line::new(world.now(), tone, key, name).count(pending);
    let ours: Vec<_> = members(world).filter(|member| member.audience() == *audience).collect();
    if let Some(failed) = ours.iter().find(|member| member.client.state == ClientState::Failed) {
        return world
            .observer()
            .recent
            .story
            .lines
            .iter()
            .rev()
            .find(|line| line.who == failed.spec.id && line.tone == Tone::Trouble)
            .cloned();
    }
    if let Some(line) = ours.iter().find_map(|member| hindrance(member, world.now())) {
        return Some(line);
    }
    let running = || ours.iter().filter(|member| member.app.is_some());
    let Some(first) = running().max_by_key(|member| member.spec.config.fetch_min_bytes) else {
        // The audit counts nothing for those who have never said what they read.
        let counted = matches!(audience, Audience::Group(_)) && world.observer().ledger.books(audience).is_some();
        return Some(line(Tone::Risk, if counted { "now.nobody" } else { "now.not-reading" }));
    };
    let config = &first.spec.config;
    let received: i64 =
        running().map(|member| member.card(world)).map(|card| card.buffer.count + card.in_hand.count).sum();
    let line = if received > BACKLOG && running().any(|member| member.spec.workers > 0) {
        line(Tone::Routine, "now.pooled")
    } else if received > BACKLOG {
        line(Tone::Routine, "now.behind").with("most", config.max_poll_records)
    } else if config.fetch_min_bytes > 1 {
        line(Tone::Routine, "now.min-bytes").with("bytes", config.fetch_min_bytes)
    } else {
        line(Tone::Routine, "now.polling")
    };
    Some(line.with("wait", seconds(config.fetch_max_wait_ms)))
}

/// Something is bound to happen: the scenario has events to come, or a group is waiting for a timer.
pub fn is_brewing(world: &World) -> bool {
    let scheduled = world.scenario().events.last().is_some_and(|event| event.at > world.now());
    scheduled || super::audiences(world).iter().any(|audience| stall(world, audience).is_some())
}

/// One fact in words, with how much it matters beside others of the same millisecond.
fn step_line(traffic: &Traffic) -> Option<(u8, Line)> {
    let line = |key| Line::new(traffic.at, Tone::Change, key, &traffic.client);
    let at_offsets = |key, offsets: &Offsets| {
        line(key).items(offsets.iter().map(|(partition, offset)| format!("{partition} @ {offset}")))
    };
    Some(match &traffic.fact {
        ClientFact::HeartbeatSent => (0, line("step.heartbeat")),
        ClientFact::FetchSent { broker } => (1, line("step.fetch").with("broker", broker)),
        ClientFact::FetchAnswered { broker, records } if records.is_empty() => {
            (2, line("step.empty").with("broker", broker))
        }
        ClientFact::FetchAnswered { broker, records } => {
            let count = records.iter().map(|(_, offsets)| offsets.end - offsets.start).sum();
            (
                3,
                line("step.fetched")
                    .with("broker", broker)
                    .count(count)
                    .items(records.iter().map(|(partition, _)| partition)),
            )
        }
        ClientFact::Sent(count) => (3, line("step.sent").count(*count)),
        ClientFact::ProduceSent { partition, count } => (4, line("step.produce").items([partition]).count(*count)),
        ClientFact::Acked { partition, base_offset: Some(offset), .. } => {
            (4, line("step.acked").items([partition]).with("offset", offset))
        }
        ClientFact::Processed(records) => {
            (4, line("step.processed").items([&records.partition]).with("offset", records.offsets.end - 1))
        }
        ClientFact::Polled(records) => {
            (5, line("step.polled").count(records.iter().map(|(_, run)| run.end - run.start).sum()))
        }
        ClientFact::CommitSent { offsets, .. } => (6, at_offsets("step.commit", offsets)),
        ClientFact::CommitDone { offsets, .. } => (6, at_offsets("step.committed", offsets)),
        ClientFact::Positioned { partition, offset, .. } => {
            (6, line("step.positioned").items([partition]).with("offset", offset))
        }
        ClientFact::JoinSent => (7, line("step.join")),
        ClientFact::CoordinatorFound(broker) => (8, line("step.coordinator").with("broker", broker)),
        ClientFact::GivenMemberId(_) => (8, line("step.member-id")),
        ClientFact::Joined { generation, leader: true } => (9, line("step.leader").with("generation", generation)),
        ClientFact::Joined { generation, .. } => (8, line("step.follower").with("generation", generation)),
        ClientFact::Listener(Callback::Assigned, partitions) if !partitions.is_empty() => {
            (8, line("step.assigned").items(partitions))
        }
        _ => return None,
    })
}
