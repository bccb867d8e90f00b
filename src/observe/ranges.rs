//! Sets of offsets or serial numbers. Records mostly come in order, so a set is a handful of ranges.

use std::ops::Range;

use rangemap::RangeSet;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ranges(RangeSet<i64>);

impl Ranges {
    pub fn insert(&mut self, range: Range<i64>) {
        if !range.is_empty() {
            self.0.insert(range);
        }
    }

    pub fn remove(&mut self, range: Range<i64>) {
        if !range.is_empty() {
            self.0.remove(range);
        }
    }

    pub fn contains(&self, number: i64) -> bool {
        self.0.contains(&number)
    }

    pub fn end(&self) -> i64 {
        self.0.last().map_or(0, |last| last.end)
    }

    /// The parts of `range` that are in the set.
    pub fn within(&self, range: Range<i64>) -> impl Iterator<Item = Range<i64>> {
        let (start, end) = (range.start, range.end.max(range.start));
        self.0.overlapping(start..end).map(move |part| part.start.max(start)..part.end.min(end))
    }

    /// The parts of `range` that are not.
    pub fn gaps<'a>(&'a self, range: &'a Range<i64>) -> impl Iterator<Item = Range<i64>> {
        self.0.gaps(range)
    }

    pub fn count(&self, range: Range<i64>) -> i64 {
        self.within(range).map(|part| part.end - part.start).sum()
    }
}
