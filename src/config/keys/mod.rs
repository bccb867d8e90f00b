//! The modelled keys of each scope, with the types, defaults and ranges of Kafka 4.4.0.
//!
//! `real/settings/` holds them to Kafka's answers, and lists where they differ on purpose.

mod clients;
mod servers;

pub(super) use clients::*;
pub(super) use servers::*;

use super::Kind;

pub(super) const fn int(min: i64) -> Kind {
    Kind::Number { min, max: i32::MAX as i64 }
}

const fn long(min: i64) -> Kind {
    Kind::Number { min, max: i64::MAX }
}
