//! Each group's lag and end-to-end latency over the whole run, in a fixed number of points that widen as it grows.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Audience, Ledger};
use crate::protocol::{Millis, Name, Records, timestamp};

const POINTS: i64 = 240;
const FIRST_WIDTH_MS: Millis = 250;
/// Finding a record's timestamp inside a batch takes a scan, so only this many are made for one point.
const SCANS_PER_POINT: u32 = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    /// At the point's start; the higher of the two where points were merged.
    pub lag: Option<i64>,
    /// The longest time from a record's timestamp to the end of its processing.
    pub latency: Option<Millis>,
}

#[derive(Clone, Debug)]
pub struct Trends {
    /// Point `n` begins at `n * width`.
    pub width: Millis,
    /// How many points have begun.
    begun: i64,
    scans: u32,
    series: BTreeMap<Audience, Rc<Vec<Point>>>,
}

impl Default for Trends {
    fn default() -> Self {
        Self { width: FIRST_WIDTH_MS, begun: 0, scans: 0, series: BTreeMap::new() }
    }
}

impl Trends {
    pub fn of(&self, audience: &Audience) -> &[Point] {
        self.series.get(audience).map_or(&[], |points| points)
    }

    /// Comes before each fact, so the ledger is as it has been since the last one.
    pub(super) fn advance(&mut self, now: Millis, ledger: &Ledger) {
        if now < self.begun * self.width {
            return;
        }
        while now >= POINTS * self.width {
            (self.width, self.begun) = (self.width * 2, (self.begun + 1) / 2);
            let higher = |a: Point, b: &Point| Point { lag: a.lag.max(b.lag), latency: a.latency.max(b.latency) };
            for points in self.series.values_mut() {
                *points = Rc::new(points.chunks(2).map(|pair| pair.iter().fold(Point::default(), higher)).collect());
            }
        }
        // A workspace that has just been opened does not know what came before.
        let known_from = if self.begun == 0 { now / self.width } else { self.begun };
        (self.begun, self.scans) = (now / self.width + 1, 0);
        let groups = ledger.groups.keys().cloned().map(Audience::Group);
        for audience in groups.chain(ledger.loners.keys().cloned().map(Audience::Loner)) {
            let point = Point { lag: Some(ledger.lags(&audience).sum()), latency: None };
            let points = Rc::make_mut(self.series.entry(audience).or_default());
            points.resize(known_from as usize, Point::default());
            points.resize(self.begun as usize, point);
        }
    }

    pub(super) fn processed(&mut self, now: Millis, client: &Name, records: &Records, ledger: &Ledger) {
        let series = ledger.tally(client).and_then(|tally| self.series.get_mut(tally.audience.as_ref()?));
        let Some(point) = series.and_then(|points| Rc::make_mut(points).last_mut()) else { return };
        let mut all = records.batch.records();
        let Some(first) = all.next() else { return };
        let age = |sent| Some(timestamp(now) - sent);
        if first.offset == records.offsets.start || first.timestamp == records.batch.max_timestamp() {
            point.latency = point.latency.max(age(first.timestamp));
        } else if age(first.timestamp) > point.latency && self.scans < SCANS_PER_POINT {
            self.scans += 1;
            let oldest = all.find(|record| record.offset == records.offsets.start);
            point.latency = point.latency.max(oldest.and_then(|record| age(record.timestamp)));
        }
    }
}
