//! ListOffsets: either end of a log, or the first record at or after a time.

use super::Broker;
use crate::log::{ChunkStore, Missing};
use crate::node::{Connection, Cx};
use crate::protocol::*;

impl Broker {
    pub(super) fn list_offsets(
        &mut self,
        connection: Connection,
        wanted: &[(TopicPartition, OffsetSpec)],
        cx: &mut Cx,
        store: &ChunkStore,
    ) -> Result<(), Missing> {
        let mut answers = Vec::with_capacity(wanted.len());
        for (partition, spec) in wanted {
            let answer = match (self.led(partition).map(|replica| &replica.log), spec) {
                (Err(error), _) => Err(error),
                (Ok(log), OffsetSpec::Earliest) => Ok(Some(log.start_offset())),
                (Ok(log), OffsetSpec::Latest) => Ok(Some(log.high_watermark().offset)),
                (Ok(log), OffsetSpec::Timestamp(target)) => {
                    Ok(log.offset_for_time(*target, store)?.filter(|offset| *offset < log.high_watermark().offset))
                }
            };
            answers.push((partition.clone(), answer));
        }
        self.respond(connection, Response::ListOffsets(answers), cx);
        Ok(())
    }
}
