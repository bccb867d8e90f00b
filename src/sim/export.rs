//! Every replica's segments as the files of a Kafka log directory.

use super::World;
use crate::log::{ChunkStore, Missing};

impl World {
    /// Paths such as `broker-1/orders-0/00000000000000000000.log`, with their contents, a segment at a time.
    pub(super) fn files<'a>(
        &'a self,
        store: &'a ChunkStore,
    ) -> impl Iterator<Item = Result<[(String, Vec<u8>); 3], Missing>> {
        let logs = (1..).zip(&self.brokers).flat_map(|(id, host)| host.broker.logs().map(move |log| (id, log)));
        logs.flat_map(move |(id, (partition, log))| {
            log.files(store).map(move |segment| {
                Ok(segment?.named().map(|(name, bytes)| (format!("broker-{id}/{partition}/{name}"), bytes)))
            })
        })
    }
}
