//! OffsetCommit and OffsetFetch, which are the same under both protocols but for who may commit.

use super::records::GroupRecord;
use super::state::{Group, Members};
use super::{Caller, Completion, GroupCx};
use crate::node::{Connection, GroupFact};
use crate::protocol::*;

impl Group {
    pub fn commit(
        &mut self,
        caller: &Caller,
        claim: &Generation,
        offsets: Offsets,
        cx: &mut GroupCx,
    ) -> Result<(), ErrorCode> {
        match &mut self.members {
            Members::Classic(group) => group.accept_commit(caller, claim, cx.now)?,
            Members::Consumer(group) => group.accept_commit(claim, &offsets)?,
        }
        let records = offsets
            .iter()
            .map(|(partition, offset)| GroupRecord::Offset { partition: partition.clone(), offset: *offset });
        cx.write(records.collect(), Completion::OffsetCommit(caller.connection, offsets));
        Ok(())
    }

    pub fn finish_commit(
        &mut self,
        connection: Connection,
        offsets: Offsets,
        written: Result<(), ErrorCode>,
        cx: &mut GroupCx,
    ) {
        if written.is_err() {
            return cx.reply(connection, Err(ErrorCode::InvalidCommitOffsetSize));
        }
        self.offsets.extend(offsets.iter().cloned());
        cx.note(GroupFact::Committed(offsets));
        cx.reply(connection, Ok(Response::Done));
    }

    pub fn committed(&self, partitions: Vec<TopicPartition>) -> Response {
        let look_up = |partition| {
            let offset = self.offsets.get(&partition).copied();
            (partition, offset)
        };
        Response::OffsetFetch(partitions.into_iter().map(look_up).collect())
    }
}
