//! What a config does not say: how many clients there are, and how much they have to do.

use crate::config::wording::thousands;
use crate::observe::Line;
use crate::protocol::Millis;
use crate::scenario::duration;
use crate::tools::say;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Workload {
    pub instances: i64,
    pub partitions: i64,
    /// Records per 1,000 seconds.
    pub milli_rate: i64,
    pub backlog: i64,
    pub work: Millis,
}

impl Default for Workload {
    fn default() -> Self {
        Self { instances: 3, partitions: 6, milli_rate: 20_000, backlog: 0, work: 50 }
    }
}

impl Workload {
    pub const FIELDS: [&str; 5] = ["instances", "partitions", "rate", "backlog", "work"];
    pub(super) const MAX_INSTANCES: i64 = 30;
    pub(super) const MAX_PARTITIONS: i64 = 120;
    const MAX_RATE: i64 = 1000;
    const MAX_BACKLOG: i64 = 1_000_000_000;
    const MAX_WORK: Millis = 600_000;

    /// In the order of [`Self::FIELDS`].
    pub fn texts(&self) -> [String; 5] {
        let [instances, partitions, backlog] = [self.instances, self.partitions, self.backlog].map(|it| it.to_string());
        let work = if self.work < 1000 { format!("{}ms", self.work) } else { duration::format(self.work) };
        [instances, partitions, crate::view::rate(self.milli_rate), backlog, work]
    }

    pub fn read([instances, partitions, rate, backlog, work]: [&str; 5]) -> Result<Self, Line> {
        let number = |text: &str, key, unit, least, most: i64| {
            let text = if text.trim().is_empty() { "0" } else { text.trim() };
            let number = duration::scaled(text, unit).filter(|number| (least..=most * unit).contains(number));
            number.ok_or_else(|| say(key).with("most", thousands(most)))
        };
        let workload = Self {
            instances: number(instances, "workload.bad-instances", 1, 1, Self::MAX_INSTANCES)?,
            partitions: number(partitions, "workload.bad-partitions", 1, 1, Self::MAX_PARTITIONS)?,
            milli_rate: number(rate, "workload.bad-rate", 1000, 0, Self::MAX_RATE)?,
            backlog: number(backlog, "workload.bad-backlog", 1, 0, Self::MAX_BACKLOG)?,
            work: duration::parse(work.trim())
                .filter(|work| *work <= Self::MAX_WORK)
                .ok_or(say("workload.bad-work"))?,
        };
        if workload.milli_rate == 0 && workload.backlog == 0 { Err(say("workload.idle")) } else { Ok(workload) }
    }
}
