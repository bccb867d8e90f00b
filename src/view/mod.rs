//! What the page shows and what its controls mean, as plain data drawn from the world.
//!
//! Every view has a bounded size, so drawing costs what the screen holds and not what the run does.
//! Components only display these, and so hold no Kafka logic.

mod browser;
mod cards;
mod causes;
mod cluster;
mod code;
pub mod commands;
mod compare;
mod console;
mod disk;
mod inspector;
mod internal_records;
mod life;
mod narration;
mod notes;
mod pane;
mod presets;
mod records;
mod replicas;
mod sequence;
mod stage;
mod tape;
#[cfg(test)]
mod tests;
mod timeline;
mod trend;

pub use browser::*;
pub use cards::*;
pub use causes::*;
pub use cluster::*;
pub use code::*;
pub use compare::*;
pub use disk::*;
pub use inspector::*;
pub use life::*;
pub use narration::*;
pub use pane::*;
pub use presets::*;
pub use records::*;
pub use replicas::*;
pub use sequence::*;
pub use stage::*;
pub use tape::*;
pub use timeline::*;
pub use trend::*;

use crate::app::{App, ClientSpec, ConsumerApp, ConsumerSpec};
pub use crate::log::SegmentFile;
use crate::observe::Audience;
use crate::protocol::{Millis, Name, Offset};
pub use crate::scenario::duration::format as duration;
use crate::sim::{Client, World};

/// How many colours consumers take turns with.
pub const HUES: usize = 6;

/// A consumer as the views need it.
#[derive(Clone, Copy)]
struct Member<'a> {
    client: &'a Client,
    /// What its present process runs with, or else what its next one will.
    spec: &'a ConsumerSpec,
    app: Option<&'a ConsumerApp>,
    hue: usize,
}

impl Member<'_> {
    fn audience(&self) -> Audience {
        Audience::of(&self.spec.id, self.spec.config.group_id.as_ref())
    }
}

/// Removed consumers are included, so that nobody's colour ever changes.
fn all_members(world: &World) -> impl Iterator<Item = Member<'_>> {
    let consumers = world.all_clients().iter().filter_map(|client| match (&client.spec, client.app()) {
        (_, Some(App::Consumer(app))) => Some((client, &*app.spec, Some(&**app))),
        (ClientSpec::Consumer(spec), _) => Some((client, &**spec, None)),
        _ => None,
    });
    consumers.enumerate().map(|(index, (client, spec, app))| Member { client, spec, app, hue: index % HUES })
}

fn members(world: &World) -> impl Iterator<Item = Member<'_>> {
    all_members(world).filter(|member| member.client.is_present())
}

/// Groups, and consumers without one, in the order they first appear. A group outlives its members.
pub fn audiences(world: &World) -> Vec<Audience> {
    let mut seen = std::collections::BTreeSet::new();
    all_members(world)
        .filter(|member| member.client.is_present() || member.spec.config.group_id.is_some())
        .map(|member| member.audience())
        .filter(|audience| seen.insert(audience.clone()))
        .collect()
}

pub fn audience_of(world: &World, client: &Name) -> Option<Audience> {
    members(world).find(|member| member.spec.id == *client).map(|member| member.audience())
}

/// `1:02.5`, with hours when there are any and a sign before time 0. `digits` is 0 to 3.
pub fn clock(at: Millis, digits: usize) -> String {
    let (sign, ms) = (if at < 0 { "-" } else { "" }, at.abs());
    let (hours, minutes, seconds) = (ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60);
    let whole =
        if hours > 0 { format!("{hours}:{minutes:02}:{seconds:02}") } else { format!("{minutes}:{seconds:02}") };
    let fraction = format!(".{:03}", ms % 1000);
    format!("{sign}{whole}{}", &fraction[..if digits == 0 { 0 } else { digits + 1 }])
}

/// A countdown, rounded up so that it never shows zero too soon.
pub fn seconds(ms: Millis) -> String {
    let tenths = (ms.max(0) + 99) / 100;
    if tenths < 1000 { format!("{}.{} s", tenths / 10, tenths % 10) } else { format!("{} s", (tenths + 9) / 10) }
}

/// An offset in a record-sized square: its last three digits.
pub fn short_offset(offset: Offset) -> String {
    if offset < 1000 { offset.to_string() } else { format!("{:03}", offset % 1000) }
}

pub fn bytes(size: i64) -> String {
    match size {
        ..1000 => format!("{size} B"),
        1000..1_000_000 => format!("{} kB", size / 1000),
        _ => format!("{}.{} MB", size / 1_000_000, size / 100_000 % 10),
    }
}

/// `2` or `0.25`.
pub fn rate(milli_rate: i64) -> String {
    format!("{}.{:03}", milli_rate / 1000, milli_rate % 1000).trim_end_matches('0').trim_end_matches('.').into()
}
