//! A broker as a follower: one long-polling fetch to each leader, for all it follows there.

use super::Broker;
use crate::log::ChunkStore;
use crate::node::{Connection, Cx, Effect, Peer};
use crate::protocol::*;

#[derive(Clone, Debug, Default)]
pub(super) struct Fetcher {
    /// Partitions that are new, or whose log has grown, since the last request.
    pub changed: Vec<TopicPartition>,
    in_flight: bool,
}

impl Broker {
    pub(super) fn fetch_from_leader(&mut self, leader: BrokerId, cx: &mut Cx) {
        let Some(fetcher) = self.fetchers.get_mut(&leader).filter(|fetcher| !fetcher.in_flight) else { return };
        fetcher.in_flight = true;
        let with_end = |partition| {
            let end = self.partitions[&partition].log.end().offset;
            (partition, end)
        };
        let request = FetchRequest {
            replica_id: Some(self.id),
            max_wait_ms: self.config.replica_fetch_wait_max_ms,
            min_bytes: self.config.replica_fetch_min_bytes,
            max_bytes: self.config.replica_fetch_response_max_bytes,
            partition_max_bytes: self.config.replica_fetch_max_bytes,
            partitions: fetcher.changed.drain(..).map(with_end).collect(),
            forgotten: Vec::new(),
        };
        let connection = Connection { peer: Peer::Broker(self.id), broker: leader, serial: 0 };
        cx.out.push(Effect::Request(connection, Request::Fetch(request)));
    }

    pub(super) fn replicate(&mut self, leader: BrokerId, response: Response, cx: &mut Cx, store: &mut ChunkStore) {
        let (Response::Fetch(answers), Some(fetcher)) = (response, self.fetchers.get_mut(&leader)) else { return };
        fetcher.in_flight = false;
        for (partition, answer) in answers {
            let Some(replica) = self.partitions.get_mut(&partition) else { continue };
            let Ok(fetched) = answer else {
                // The leader has not heard of the partition yet. Listing it again puts it in the session.
                fetcher.changed.push(partition);
                continue;
            };
            if !fetched.batches.is_empty() {
                fetcher.changed.push(partition);
            }
            for batch in fetched.batches {
                replica.append(batch, store);
            }
            replica.log.raise_high_watermark(fetched.high_watermark);
        }
        self.fetch_from_leader(leader, cx);
    }
}
