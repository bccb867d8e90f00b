//! What `kafka-console-consumer` adds to the usual loop: it prints, and may stop by itself.

use std::collections::BTreeMap;

use super::{Activity, ConsumerApp};
use crate::app::Technique;
use crate::node::{ClientFact, Cx, PositionedBy};
use crate::protocol::{Millis, Records};

impl ConsumerApp {
    /// Past `max_messages` it seeks back, so that closing does not commit what it never printed.
    pub(super) fn print(&mut self, polled: &mut Vec<Records>, cx: &mut Cx) {
        let Some(Technique::Console { max_messages, .. }) = self.spec.technique else { return };
        let (most, mut unread) = (max_messages.unwrap_or(i64::MAX), BTreeMap::new());
        for mut rest in std::mem::take(polled) {
            if self.printed < most {
                let records = rest.take(most - self.printed);
                self.printed += records.count();
                cx.note(ClientFact::Printed(records.clone()));
                polled.push(records);
            }
            if rest.count() > 0 {
                unread.entry(rest.partition).or_insert(rest.offsets.start);
            }
        }
        for (partition, offset) in unread {
            self.consumer.go_to(&partition, offset, PositionedBy::Redelivery, cx);
        }
        self.stopping |= self.printed >= most;
    }

    /// When it gives up, if no record has come by then.
    pub(super) fn patience_ends(&self) -> Option<Millis> {
        let Some(Technique::Console { timeout, .. }) = self.spec.technique else { return None };
        Some(self.polling_since + timeout.filter(|_| self.activity == Activity::Polling)?)
    }
}
