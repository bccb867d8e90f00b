//! What somebody has noticed, and the lines in a log that point to each.

use super::Harm;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symptom {
    Rebalancing,
    Duplicates,
    Missing,
    Lag,
    Idle,
    Nothing,
}

/// What the Java client, librdkafka, Spring or a broker logs, and the key of what it means. The first that fits counts.
const LOG_LINES: [(&[&str], Symptom, &str); 13] = [
    (
        &["poll timeout has expired", "maximum poll interval", "max_poll_exceeded", "maxpoll", "max.poll.interval.ms"],
        Symptom::Rebalancing,
        "log.poll-timeout",
    ),
    (&["commitfailedexception", "offset commit cannot be completed"], Symptom::Duplicates, "log.commit-failed"),
    (&["fencedinstanceid", "fenced_instance_id", "unreleasedinstanceid", "fenced by"], Symptom::Nothing, "log.fenced"),
    (&["invalidsessiontimeout", "invalid session timeout", "inconsistentgroupprotocol"], Symptom::Nothing, "log.join"),
    (
        &["heartbeat expiration", "session timed out", "unknown_member_id", "unknown member"],
        Symptom::Rebalancing,
        "log.session",
    ),
    (
        &[
            "rebalanceinprogress",
            "rebalance_in_progress",
            "rebalancing",
            "preparing to rebalance",
            "illegal_generation",
        ],
        Symptom::Rebalancing,
        "log.rebalance",
    ),
    (&["nooffsetforpartition", "no committed offset", "no offset stored"], Symptom::Nothing, "log.no-offset"),
    (&["offsetoutofrange", "out of range", "offset_out_of_range"], Symptom::Missing, "log.out-of-range"),
    (
        &["recordtoolarge", "message_too_large", "size too large", "msg_size_too_large"],
        Symptom::Missing,
        "log.too-large",
    ),
    (&["exhausted for", "record in retry"], Symptom::Missing, "log.spring-retry"),
    (&["expiring ", "message timed out", "msg_timed_out", "queue full"], Symptom::Missing, "log.expired"),
    (
        &["notleader", "not_leader", "not leader", "notenoughreplicas", "not_enough_replicas"],
        Symptom::Missing,
        "log.leader",
    ),
    (
        &["request_timed_out", "network_exception", "networkexception", "outofordersequence"],
        Symptom::Duplicates,
        "log.retry",
    ),
];

impl Symptom {
    pub const ALL: [Self; 6] =
        [Self::Rebalancing, Self::Duplicates, Self::Missing, Self::Lag, Self::Idle, Self::Nothing];

    pub fn name(self) -> &'static str {
        ["rebalancing", "duplicates", "missing", "lag", "idle", "nothing"][self as usize]
    }

    /// With the key of a text that says what the line means.
    pub fn in_log(line: &str) -> Option<(Self, &'static str)> {
        let line = line.to_lowercase();
        let fits = |(needles, ..): &(&[&str], _, _)| needles.iter().any(|needle| line.contains(needle));
        LOG_LINES.into_iter().find(fits).map(|(_, symptom, meaning)| (symptom, meaning))
    }

    pub fn is_shown_by(self, harm: Harm) -> bool {
        use Harm::*;
        match self {
            Self::Rebalancing => matches!(harm, Looping | Evicted | Threshold),
            Self::Duplicates => matches!(harm, Duplicated | WrittenTwice | Looping),
            Self::Missing => matches!(harm, Lost | Skipped | NotSent | Unread),
            Self::Lag => matches!(harm, Behind | Looping | Stopped),
            Self::Idle => matches!(harm, Idle | Failed),
            Self::Nothing => matches!(harm, Failed | Unread | Idle),
        }
    }
}
