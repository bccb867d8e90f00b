//! The views that can take the timeline's place, and which of them is asked for.

use super::{Causes, Code, Disk, Filter, Place, RecordPage, Selection, Sequence, Trend};
use crate::log::{ChunkStore, Missing};
use crate::observe::Audience;
use crate::protocol::Millis;
use crate::sim::World;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PaneKind {
    #[default]
    Ownership,
    Causes,
    Trend,
    Sequence,
    Records,
    Disk,
    Code,
    /// It keeps its own state, so it has no [`Pane`].
    Terminal,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PaneChoice {
    pub kind: PaneKind,
    pub filter: Filter,
    pub place: Place,
    /// How far the charts reach at least, if not as usual.
    pub reach: Option<Millis>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pane {
    Causes(Causes),
    Trend(Trend),
    Sequence(Sequence),
    Records(RecordPage),
    Disk(Box<Disk>),
    Code(Code),
    /// The view is about consumers, and there are none.
    Nobody,
}

impl Pane {
    /// `None` for the timeline. `latest` is the same run as far as it has been played.
    pub fn new(
        (world, latest): (&World, &World),
        store: &ChunkStore,
        choice: &PaneChoice,
        selection: Option<&Selection>,
        audience: Option<&Audience>,
    ) -> Result<Option<Self>, Missing> {
        let client = if let Some(Selection::Client(id)) = selection { Some(id) } else { None };
        let pane = match choice.kind {
            PaneKind::Ownership | PaneKind::Terminal => return Ok(None),
            PaneKind::Causes => Some(Self::Causes(Causes::new(world, audience))),
            PaneKind::Trend => {
                audience.map(|audience| Self::Trend(Trend::new(latest, world.now(), audience, choice.reach)))
            }
            PaneKind::Sequence => Some(Self::Sequence(Sequence::new(world, &choice.filter))),
            PaneKind::Disk => Some(Self::Disk(Box::new(Disk::new(world, store, &choice.place, audience)?))),
            PaneKind::Records => Some(Self::Records(RecordPage::new(world, store, &choice.place, audience)?)),
            PaneKind::Code => Code::new(world, client, audience).map(Self::Code),
        };
        Ok(Some(pane.unwrap_or(Self::Nobody)))
    }
}
