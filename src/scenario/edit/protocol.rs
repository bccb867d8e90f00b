//! Moving a draft's subscribers between the classic group protocol and KIP-848's.
//!
//! The session and the heartbeat are a client's settings in one and the cluster's in the other. They move along, so
//! that neither protocol wins a comparison by noticing a crash sooner.

use serde_json::Value;

use super::STRATEGY;
use super::draft::{Draft, Fields, config, unset};
use crate::config::Scope;

pub const PROTOCOL: &str = "group.protocol";
pub const REMOTE_ASSIGNOR: &str = "group.remote.assignor";
const SESSION: &str = "session.timeout.ms";
const HEARTBEAT: &str = "heartbeat.interval.ms";
// Kafka's defaults. Under KIP-848, the first of each range is also the default value.
const SESSIONS: (i64, i64) = (45_000, 60_000);
const HEARTBEATS: (i64, i64) = (5000, 15_000);
const CLASSIC_HEARTBEAT: i64 = 3000;
const CLASSIC_MIN_SESSION: i64 = 6000;

fn number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.trim().parse().ok())
}

impl Draft {
    pub fn subscribers(&mut self) -> impl Iterator<Item = &mut Fields> {
        self.definitions(Scope::Consumer).into_iter().filter(|consumer| !consumer.contains_key("assign"))
    }

    /// Removes a key from every subscriber and every change to a consumer. Returns the least number that it had.
    pub fn unset_for_subscribers(&mut self, key: &str) -> Option<i64> {
        let declared = self.subscribers().filter_map(|consumer| number(&unset(consumer, key)?)).min();
        let changes = self.changes(Scope::Consumer).into_iter();
        changes.filter_map(|event| number(&unset(event, key)?)).chain(declared).min()
    }

    pub fn use_classic_protocol(&mut self) {
        let cluster = self.0.get("cluster").and_then(|cluster| cluster.get("config"));
        let timers = [SESSION, HEARTBEAT]
            .map(|key| (key, cluster.and_then(|all| number(all.get(format!("group.consumer.{key}"))?))));
        let mut moved = false;
        for settings in self.subscribers().map(config) {
            if settings.get(PROTOCOL).and_then(Value::as_str).is_some_and(|name| name.eq_ignore_ascii_case("consumer"))
            {
                settings.extend(timers.iter().filter_map(|(key, ms)| Some(((*key).into(), (*ms)?.into()))));
                moved = true;
            }
        }
        if let Some(session) = timers[0].1.filter(|session| moved && *session < CLASSIC_MIN_SESSION) {
            config(self.cluster()).insert("group.min.session.timeout.ms".into(), session.into());
        }
        self.unset_for_subscribers(PROTOCOL);
        self.unset_for_subscribers(REMOTE_ASSIGNOR);
    }

    pub fn use_consumer_protocol(&mut self) {
        self.unset_for_subscribers(STRATEGY);
        self.unset_for_subscribers(PROTOCOL);
        let session = self.unset_for_subscribers(SESSION);
        // KIP-848's default heartbeat would not fit in so short a session.
        let fitting = session.filter(|session| *session <= HEARTBEATS.0).map(|_| CLASSIC_HEARTBEAT);
        let heartbeat = self.unset_for_subscribers(HEARTBEAT).or(fitting);
        for (key, ms, (min, max)) in [(SESSION, session, SESSIONS), (HEARTBEAT, heartbeat, HEARTBEATS)] {
            let Some(ms) = ms else { continue };
            for (bound, needed) in [("", true), ("min.", ms < min), ("max.", ms > max)] {
                if needed {
                    config(self.cluster()).insert(format!("group.consumer.{bound}{key}"), ms.into());
                }
            }
        }
        self.subscribers().for_each(|consumer| _ = config(consumer).insert(PROTOCOL.into(), "consumer".into()));
    }
}
