//! Checks one setting's value and brings it into canonical text.

use std::collections::BTreeSet;

use super::wording::{one_of, quote, whole_number};
use super::{AutoOffsetReset, Key, Kind};
use crate::protocol::{Acks, Millis, Strategy};

const MAX_TEXT_CHARS: usize = 249;

/// About 139 years, or 4 TiB. Kafka's `long` settings are cut off here when read, so that sums cannot overflow.
pub(super) const UNBOUNDED: i64 = 1 << 42;

impl Key {
    /// The one spelling of this value. As in Kafka, spaces round it do not count.
    pub fn canonical(&self, text: &str) -> Result<String, String> {
        let text = text.trim();
        let canonical = match self.kind {
            Kind::Boolean => text.to_ascii_lowercase().parse::<bool>().ok().map(|on| on.to_string()),
            Kind::Number { min, max } => {
                text.parse::<i64>().ok().filter(|number| (min..=max).contains(number)).map(|number| number.to_string())
            }
            Kind::Ratio => text
                .parse::<f64>()
                .ok()
                .filter(|ratio| (0.0..=1.0).contains(ratio))
                .map(|ratio| ratio.abs().to_string()),
            Kind::Text => (1..=MAX_TEXT_CHARS).contains(&text.chars().count()).then(|| text.to_owned()),
            Kind::Choice(words) => match self.name {
                "acks" if text == "-1" => Some("all".to_owned()),
                "auto.offset.reset" => auto_offset_reset(text).map(|_| text.to_owned()),
                "cleanup.policy" => {
                    let policies: BTreeSet<_> = text.split(',').map(str::trim).collect();
                    Some(Vec::from_iter(policies).join(",")).filter(|text| words.contains(&&**text))
                }
                "group.protocol" => Some(text.to_ascii_lowercase()).filter(|text| words.contains(&&**text)),
                _ => words.contains(&text).then(|| text.to_owned()),
            },
            Kind::Synonyms(words) => {
                words.iter().find(|names| names.contains(&&*text.to_ascii_lowercase())).map(|names| names[0].to_owned())
            }
            Kind::Strategies => {
                strategies(text).map(|list| list.into_iter().map(Strategy::name).collect::<Vec<_>>().join(","))
            }
        };
        canonical.ok_or_else(|| format!("`{}` must be {}, not {}", self.name, self.allowed(), quote(text)))
    }

    /// The values that this key takes, in words.
    pub fn allowed(&self) -> String {
        match self.kind {
            Kind::Boolean => one_of(&["true", "false"]),
            Kind::Number { min, max } => whole_number(min, max),
            Kind::Ratio => "a number from 0 to 1".into(),
            Kind::Text => format!("text of 1 to {MAX_TEXT_CHARS} characters"),
            Kind::Choice(words) => match self.name {
                "acks" => one_of(&[words, &["-1"]].concat()),
                "auto.offset.reset" => format!(
                    "{} with an ISO-8601 duration in days, hours, minutes and seconds (`by_duration:P1DT12H`)",
                    one_of(&[words, &["by_duration:"]].concat())
                ),
                _ => one_of(words),
            },
            Kind::Synonyms(words) => one_of(&words.concat()),
            Kind::Strategies => {
                format!("one or more of {}, or their class names", one_of(&Strategy::ALL.map(Strategy::name)))
            }
        }
    }
}

pub(super) fn acks(canonical: &str) -> Acks {
    match canonical {
        "0" => Acks::None,
        "1" => Acks::Leader,
        _ => Acks::All,
    }
}

/// Repeats are dropped, as Kafka drops them.
pub(super) fn strategies(text: &str) -> Option<Vec<Strategy>> {
    let mut list = Vec::new();
    for word in text.split(',').map(str::trim) {
        let is_named = |known: &Strategy| [known.name(), known.class(), known.simple_class()].contains(&word);
        let strategy = Strategy::ALL.into_iter().find(is_named)?;
        if !list.contains(&strategy) {
            list.push(strategy);
        }
    }
    Some(list)
}

pub(super) fn auto_offset_reset(text: &str) -> Option<AutoOffsetReset> {
    match text {
        "earliest" => Some(AutoOffsetReset::Earliest),
        "latest" => Some(AutoOffsetReset::Latest),
        "none" => Some(AutoOffsetReset::None),
        _ => iso_duration(text.strip_prefix("by_duration:")?).map(AutoOffsetReset::ByDuration),
    }
}

/// What Java's `Duration.parse` takes, unless it is negative: `PnDTnHnMn.nS`, in any case, each part signed.
pub fn iso_duration(text: &str) -> Option<Millis> {
    const SECOND: i128 = 1_000_000_000;
    let text = text.to_ascii_uppercase();
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let body = text.strip_prefix(['-', '+']).unwrap_or(&text).strip_prefix('P')?;
    if body.is_empty() || body.ends_with('T') {
        return None;
    }
    let (date, mut time) = body.split_once('T').unwrap_or((body, ""));
    let whole = |digits: &str| digits.parse::<i64>().ok().map(i128::from);

    let mut nanos = if date.is_empty() { 0 } else { whole(date.strip_suffix('D')?)? * 86_400 * SECOND };
    for (unit, seconds) in [('H', 3600), ('M', 60)] {
        if let Some((digits, rest)) = time.split_once(unit) {
            nanos += whole(digits)? * seconds * SECOND;
            time = rest;
        }
    }
    if !time.is_empty() {
        let seconds = time.strip_suffix('S')?;
        let (digits, fraction) = seconds.split_once(['.', ',']).unwrap_or((seconds, ""));
        if fraction.len() > 9 || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let fraction = whole(&format!("{fraction:0<9}"))?;
        nanos += whole(digits)? * SECOND + if digits.starts_with('-') { -fraction } else { fraction };
    }
    let nanos = sign * nanos;
    (nanos >= 0).then(|| (nanos / 1_000_000).min(UNBOUNDED.into()) as Millis)
}
