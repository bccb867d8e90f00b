//! The built-in scenarios. Each has a sentence of introduction under the text key `intro.ID`, and
//! may correct a common belief under `myth.ID`.

use crate::scenario::Scenario;

#[derive(Debug, PartialEq)]
pub struct Preset {
    pub id: &'static str,
    /// The text key of its heading in the menu.
    pub subject: &'static str,
    pub text: &'static str,
}

macro_rules! presets {
    ($($subject:literal: [$($id:literal,)*],)*) => {
        &[$($(Preset { id: $id, subject: $subject, text: include_str!(concat!("../../www/presets/", $id, ".toml")) },)*)*]
    };
}

/// The first is what a new visitor sees.
pub const PRESETS: &[Preset] = presets![
    "preset.reading": [
        "first-look",
        "one-consumer",
        "assigned-partition",
        "from-offset-100",
        "from-yesterday",
        "backlog",
        "librdkafka",
        "push-or-pull",
    ],
    "preset.rebalances": [
        "group-of-three",
        "consumer-crash",
        "consumer-crash-roundrobin",
        "consumer-crash-sticky",
        "consumer-crash-cooperative",
        "scale-out",
        "static-restart",
        "consumer-protocol",
    ],
    "preset.processing": [
        "manual-commits",
        "slow-consumer",
        "worker-pool",
        "poison-record",
    ],
    "preset.transactions": [
        "transactions",
        "exactly-once",
        "checkpoints",
    ],
    "preset.brokers": [
        "leader-crash",
        "lost-acks",
        "access-control",
    ],
];

impl Preset {
    pub fn scenario(&self) -> Scenario {
        Scenario::parse(self.text).expect("a test parses every preset")
    }

    /// Each preset opens with its title, so the menu need not parse them all.
    pub fn title(&self) -> &'static str {
        self.text.split('"').nth(1).unwrap_or(self.id)
    }

    /// One in which the rebalance strategy matters.
    pub fn with_rebalances() -> &'static Self {
        PRESETS.iter().find(|preset| preset.id == "scale-out").unwrap_or(&PRESETS[0])
    }

    /// The preset that a scenario began as, whatever has been added to it since.
    pub fn behind(scenario: &Scenario) -> Option<&'static Self> {
        PRESETS.iter().find(|preset| scenario.text().starts_with(preset.text))
    }
}
