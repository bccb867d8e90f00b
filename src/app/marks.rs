//! Poison and slow records: writing the mark into a record's headers, and finding it again.

use super::Mark;
use crate::protocol::{Batch, Headers, Offset, Records};

const POISON: &str = "poison";
const WORK: &str = "work.ms";

impl Mark {
    pub(super) fn headers(self) -> Vec<u8> {
        let headers = [self.poison.then(|| (POISON, "true".into())), self.work.map(|work| (WORK, work.to_string()))];
        Headers::encode(&headers.into_iter().flatten().collect::<Vec<_>>())
    }

    fn of(headers: Headers) -> Option<Self> {
        let value = |wanted: &str| headers.iter().find(|(name, _)| *name == wanted.as_bytes())?.1;
        let work = value(WORK).and_then(|text| str::from_utf8(text).ok()?.parse().ok());
        Some(Self { poison: value(POISON).is_some(), work }).filter(|mark| *mark != Self::default())
    }
}

/// Remembers the last batch's marks, so that a batch is decoded once and not for each record.
#[derive(Clone, Debug, Default)]
pub(super) struct Marks {
    batch: Option<Batch>,
    found: Vec<(Offset, Mark)>,
}

impl Marks {
    /// Takes the next piece of work off the front: one marked record, or up to `most` plain ones.
    pub fn take(&mut self, records: &mut Records, most: i64) -> (Records, Mark) {
        if self.batch.as_ref().is_none_or(|batch| batch.header() != records.batch.header()) {
            let marked =
                records.batch.has_headers().then(|| records.batch.records_with_headers()).into_iter().flatten();
            self.found = marked.filter_map(|(record, headers)| Some((record.offset, Mark::of(headers)?))).collect();
            self.batch = Some(records.batch.clone());
        }
        let start = records.offsets.start;
        match self.found.get(self.found.partition_point(|(offset, _)| *offset < start)) {
            Some(&(offset, mark)) if offset == start => (records.take(1), mark),
            next => (records.take(next.map_or(most, |(offset, _)| most.min(offset - start))), Mark::default()),
        }
    }
}
