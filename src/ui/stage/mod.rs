//! The stage's structure: producers, topics and groups as elements. The [`Painter`] then draws the tapes
//! and everything that moves, on canvases behind them.

mod cards;
mod cluster;
mod flights;
mod layout;
mod painter;
mod replicas;
mod tapes;
mod wires;

use std::rc::Rc;

use cards::{Group, Producer};
pub use cluster::ClusterPanel;
pub use painter::Painter;
use yew::prelude::*;

use super::canvas::Rect;
use super::text::{plain, rich, t};
use super::{Action, Form, Lab, use_lab};
use crate::observe::Audience;
use crate::protocol::{BrokerId, Name, TopicPartition};
use crate::view::{Density, RecordState, Selection, Stage, Tape};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub stage: Rc<Stage>,
    pub details: bool,
    pub selection: Option<Selection>,
    pub node: NodeRef,
}

fn more(count: usize) -> Html {
    html!(if count > 0 { <p class="more">{ plain("stage.more", &[("count", &count)]) }</p> })
}

#[component]
pub fn StagePanel(Props { stage, details, selection, node }: &Props) -> Html {
    let (lab, details) = (use_lab(), *details);
    let selected =
        if let Some(Selection::Client(id)) = selection.as_ref().filter(|_| details) { Some(id.clone()) } else { None };
    let density = match stage.density {
        Density::Tapes => "tapes",
        Density::Bars => "bars",
        Density::HeatMap => "heat",
    };
    let roomy = !details && stage.groups.shown.iter().map(|group| group.members.shown.len()).sum::<usize>() <= 2;
    let has_topic = !stage.topics.shown.is_empty();
    let add = |key, form| html!(<button class="add" onclick={lab.asks(form)}>{ t(key) }</button>);
    html! {
        <section class="panel stage" aria-label={t("stage")}>
            <div class={classes!("floor", density)} ref={node}>
                <canvas aria-hidden="true" /><canvas aria-hidden="true" /><canvas aria-hidden="true" />
                <div class="producers">
                    <h2>{ rich("stage.producers", &[("count", &stage.producers.shown.len())]) }</h2>
                    <div class="cards">
                        for card in &stage.producers.shown {
                            <Producer card={card.clone()} {details} selected={selected.as_ref() == Some(&card.id)} />
                        }
                        { more(stage.producers.more) }
                        if has_topic && (details || stage.producers.shown.is_empty()) {
                            { add("add.producer", Form::NewProducer) }
                        }
                    </div>
                </div>
                <div class="topics">
                    for (index, (name, tapes)) in stage.topics.shown.iter().enumerate() {
                        <Heading topic={name.clone()} partitions={tapes.len()} brokers={(details && index == 0).then_some(stage.brokers)} />
                        if stage.density == Density::HeatMap {
                            { heat_map(&lab, name, tapes.len()) }
                        } else {
                            { for tapes.iter().map(|tape| row(&lab, tape, details)) }
                        }
                    }
                    { more(stage.topics.more) }
                </div>
                <div class="groups">
                    for group in &stage.groups.shown {
                        <Group group={group.clone()} focused={stage.audience.as_ref() == Some(&group.audience)}
                            selected={selected.clone()} {details} {roomy} />
                    }
                    { more(stage.groups.more) }
                </div>
                <div class="foot">
                    <Legend density={stage.density} {details} marks={Marks::on(stage)} />
                    if details || stage.topics.shown.is_empty() {
                        { add("add.topic", Form::NewTopic) }
                    }
                    if has_topic && (details || stage.groups.shown.is_empty()) {
                        { add("add.group", Form::NewGroup) }
                    }
                </div>
            </div>
        </section>
    }
}

#[derive(PartialEq, Properties)]
struct HeadingProps {
    topic: Name,
    partitions: usize,
    brokers: Option<BrokerId>,
}

#[component]
fn Heading(HeadingProps { topic, partitions, brokers }: &HeadingProps) -> Html {
    let lab = use_lab();
    html! {
        <div class="heading" data-part={topic.to_string()}>
            <h2>{ rich("stage.topic", &[]) }<span class="name">{ &**topic }</span>{ rich("stage.partitions", &[("count", partitions)]) }</h2>
            if let Some(count) = brokers {
                <button class="chip" onclick={lab.on(Action::Select(Selection::Cluster))}>{ plain("stage.brokers", &[("count", count)]) }</button>
            }
        </div>
    }
}

fn clicked_in(event: &MouseEvent) -> (Rect, (f64, f64)) {
    let size = event.target_unchecked_into::<web_sys::Element>().get_bounding_client_rect();
    (Rect { x: 0.0, y: 0.0, w: size.width(), h: size.height() }, (event.offset_x().into(), event.offset_y().into()))
}

fn row(lab: &Lab, tape: &Tape, details: bool) -> Html {
    let (partition, cells) = (tape.partition.clone(), tape.cells.clone());
    let onclick = lab.act.reform(move |event: MouseEvent| {
        let slot = tapes::slot_at(clicked_in(&event).1.0);
        Action::Select(match cells.iter().find(|cell| cell.slot == slot) {
            Some(cell) => Selection::Record(partition.clone(), cell.offset),
            None => Selection::Partition(partition.clone()),
        })
    });
    html! {
        <div class="row" data-part={tape.partition.to_string()}>
            <button class="partition" title={tape.partition.to_string()} onclick={lab.on(Action::Select(Selection::Partition(tape.partition.clone())))}>
                <b><span>{ &*tape.partition.topic }</span>{ format!("-{}", tape.partition.partition) }</b>
                if tape.leader.is_none() {
                    <small class="trouble">{ t("cluster.no-leader") }</small>
                } else if let Some(leader) = tape.leader.filter(|_| details) {
                    <small>{ plain("stage.on-broker", &[("broker", &leader)]) }</small>
                }
            </button>
            <div class="tape" {onclick} />
        </div>
    }
}

fn heat_map(lab: &Lab, topic: &Name, partitions: usize) -> Html {
    let topic = topic.clone();
    let onclick = lab.selects(move |event: MouseEvent| {
        let (area, (x, y)) = clicked_in(&event);
        let hit = |tile: Rect| (tile.x..tile.right()).contains(&x) && (tile.y..tile.bottom()).contains(&y);
        let index = tapes::tiles(area, partitions).position(hit)?;
        Some(Selection::Partition(TopicPartition::new(&topic, index as i32)))
    });
    html!(<div class="tape map" {onclick} />)
}

/// The marks that the legend explains only while they are to be seen.
#[derive(Clone, Copy, PartialEq)]
struct Marks {
    read: bool,
    /// The reader has a group to commit for.
    commits: bool,
    repeated: bool,
    skipped: bool,
    segments: bool,
    compacted: bool,
    transactions: bool,
}

impl Marks {
    fn on(stage: &Stage) -> Self {
        let cells = || stage.tapes().flat_map(|tape| &tape.cells);
        Self {
            read: stage.audience.is_some(),
            commits: matches!(stage.audience, Some(Audience::Group(_))),
            repeated: cells().any(|cell| cell.repeated),
            skipped: cells().any(|cell| cell.state == RecordState::Skipped),
            compacted: cells().any(|cell| cell.state == RecordState::Compacted),
            transactions: cells().any(|cell| matches!(cell.state, RecordState::Transactional(_))),
            segments: cells().any(|cell| cell.starts_segment),
        }
    }
}

#[derive(PartialEq, Properties)]
struct LegendProps {
    density: Density,
    details: bool,
    marks: Marks,
}

#[component]
fn Legend(&LegendProps { density, details, marks }: &LegendProps) -> Html {
    let heat = density == Density::HeatMap;
    let entries = [
        (!heat && marks.commits, "committed", "legend.committed"),
        (!heat && marks.read, "read", if marks.commits { "legend.read" } else { "legend.read-alone" }),
        (!heat && marks.read, "unread", "legend.unread"),
        (density == Density::Tapes && details && marks.commits, "commit-mark", "legend.committed-offset"),
        (density == Density::Tapes && details && marks.read, "position-mark", "legend.position"),
        (marks.repeated, "repeated", "legend.repeated"),
        (marks.skipped, "skipped", "legend.skipped"),
        (marks.compacted, "removed", "legend.compacted"),
        (marks.transactions, "open", "legend.open"),
        (marks.transactions, "stable", "legend.stable"),
        (marks.transactions, "aborted", "legend.aborted"),
        (marks.transactions, "commit-marker", "legend.commit-marker"),
        (marks.transactions, "abort-marker", "legend.abort-marker"),
        (marks.segments, "segment", "legend.segment"),
        (heat, "read", "legend.heat"),
    ];
    html! {
        <ul class="legend" data-part="legend">
            for (_, class, key) in entries.into_iter().filter(|(shown, ..)| *shown) {
                <li><i {class} />{ rich(key, &[]) }</li>
            }
        </ul>
    }
}
