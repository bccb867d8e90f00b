//! Why a record was repeated or skipped, why a group rebalanced, and why its partitions stood still.
//!
//! A cause is worked out when it takes effect, from what the clients concerned had last been seen to do. Everything
//! here that is serialised is part of the workspace format.

mod anomalies;
mod inquest;
mod losses;
mod rebalances;
mod stalls;
mod text;
mod witness;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::rc::Rc;

use anomalies::Anomalies;
pub use anomalies::Anomaly;
pub use losses::Mishap;
use serde::{Deserialize, Serialize};
pub use stalls::Stall;
use stalls::Stalls;
pub use text::Wording;
pub use witness::Witness;

use crate::node::Pace;
use crate::protocol::{Millis, Name};

/// Something that happened and, if need be, why that mattered. Both are keys of `www/i18n/causes.en.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    pub kind: String,
    pub then: Option<String>,
    pub at: Millis,
    pub client: Option<Name>,
    /// Shared, since every snapshot of the world has a copy.
    pub values: Rc<BTreeMap<String, String>>,
}

impl Cause {
    fn new(kind: &str, at: Millis, client: Option<&Name>) -> Self {
        Self { kind: kind.into(), then: None, at, client: client.cloned(), values: Rc::default() }
    }

    /// A member in good standing gave partitions up.
    fn is_revocation(&self) -> bool {
        matches!(&*self.kind, "rebalance" | "rebalance-moves")
    }

    fn then(self, then: &str) -> Self {
        Self { then: Some(then.into()), ..self }
    }

    fn with(mut self, name: &str, value: impl Display) -> Self {
        Rc::make_mut(&mut self.values).insert(name.into(), value.to_string());
        self
    }

    /// A length of time: `700 ms`, `1.5 s`.
    fn lasting(self, name: &str, ms: Millis) -> Self {
        self.with(name, if ms < 1000 { format!("{ms} ms") } else { super::template::seconds(ms) })
    }
}

/// What has been found out about one group.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    anomalies: Anomalies,
    stalls: Stalls,
    /// Of the latest rebalance.
    #[serde(skip)]
    pace: Option<Pace>,
    /// The members that it has yet to hear from.
    #[serde(skip)]
    awaited: BTreeSet<Name>,
    /// Why each member that the coordinator still counts has gone quiet, by member id.
    #[serde(skip)]
    silent: BTreeMap<Name, Cause>,
}
