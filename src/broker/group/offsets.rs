//! OffsetCommit and OffsetFetch.

use super::classic::ClassicGroup;
use super::records::GroupRecord;
use super::{Completion, GroupCx, Output};
use crate::node::{Connection, GroupFact};
use crate::protocol::*;

impl ClassicGroup {
    /// Only the generation is checked: not who owns the partition, nor whether the offset makes sense.
    pub fn commit(
        &mut self,
        connection: Connection,
        claim: &Generation,
        offsets: Offsets,
        cx: &mut GroupCx,
    ) -> Result<(), ErrorCode> {
        // A consumer that uses assign() has no generation, and may commit while the group has no members.
        if claim.id >= 0 || self.state != GroupState::Empty {
            let index = self.validate(claim)?;
            if self.state == GroupState::CompletingRebalance {
                return Err(ErrorCode::RebalanceInProgress);
            }
            self.members[index].restart_session(&mut self.timers, cx.now);
        }
        let records = offsets
            .iter()
            .map(|(partition, offset)| GroupRecord::Offset { partition: partition.clone(), offset: *offset });
        cx.out.push(Output::Write(records.collect(), Completion::OffsetCommit(connection, offsets)));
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
