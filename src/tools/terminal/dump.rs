//! `kafka-dump-log`.

use super::args::{Args, Tool};
use super::consumer::text;
use super::{Done, Reply, Row};
use crate::log::{ChunkStore, Log, SegmentFile};
use crate::protocol::*;
use crate::sim::World;
use crate::tools::say;

pub(super) const TOOL: Tool = Tool {
    name: "kafka-dump-log",
    flags: "files= print-data-log deep-iteration max-bytes=",
    unsupported: "verify-index-only index-sanity-check max-message-size value-decoder-class key-decoder-class \
        offsets-decoder transaction-log-decoder cluster-metadata-decoder remote-log-metadata-decoder \
        share-group-state-decoder skip-record-metadata version",
    run,
};
/// Of one command. It is the start of a file that is wanted, and the screen keeps only the last rows.
const MAX_ROWS: usize = 900;
const MAX_BYTES_READ: i64 = 1 << 20;

fn run(args: &Args, world: &World, store: &ChunkStore, reply: &mut Reply) -> Done {
    for path in args.required("files")?.split(',') {
        reply.print(format!("Dumping {path}"));
        let (log, number, file) = find(path, world).ok_or_else(|| {
            let example = files(world).next().unwrap_or_default();
            say("terminal.no-file").with("example", example)
        })?;
        let segment = log.segment(number);
        let slots = (0..MAX_ROWS).map_while(|slot| match file {
            SegmentFile::Index => {
                let (offset, position) = log.index_entry(number, slot)?;
                Some(format!("offset: {} position: {position}", segment.base_offset + offset))
            }
            SegmentFile::TimeIndex => {
                let (timestamp, offset, _) = log.time_entry(number, slot)?;
                Some(format!("timestamp: {timestamp} offset: {}", segment.base_offset + offset))
            }
            SegmentFile::Log => None,
        });
        slots.for_each(|line| reply.print(line));
        let mut is_cut = false;
        if file == SegmentFile::Index && segment.index_entries == 0 {
            reply.print(format!("{path} is empty."));
        } else if file == SegmentFile::Log {
            reply.print(format!("Log starting offset: {}", segment.base_offset));
            let wanted = args.number("max-bytes")?.unwrap_or(i64::MAX).min(segment.size);
            let bytes = log.read_file(number, file, 0, wanted.clamp(1, MAX_BYTES_READ), store)?;
            dump_batches(&bytes[..bytes.len().min(wanted.max(0) as usize)], args, reply);
            is_cut = wanted > bytes.len() as i64;
        }
        if is_cut || reply.rows.len() > MAX_ROWS {
            reply.rows.truncate(MAX_ROWS);
            reply.rows.push(Row::Note(say("terminal.cut")));
            break;
        }
    }
    Ok(())
}

/// The users' topics' segments, as `broker-1/orders-0/00000000000000000000.log`.
pub(super) fn files(world: &World) -> impl Iterator<Item = String> {
    let own = world.directories().filter(|(directory, _)| !directory.contains("/__"));
    own.flat_map(|(directory, log)| {
        log.segments().map(move |it| format!("{directory}/{}", SegmentFile::Log.name(it.base_offset)))
    })
}

/// Whatever comes before the partition's folder stands for its leader's disk, unless it names a broker.
fn find<'a>(path: &str, world: &'a World) -> Option<(&'a Log, usize, SegmentFile)> {
    let mut parts = path.rsplit('/');
    let (name, partition) = (parts.next()?, TopicPartition::parse(parts.next()?)?);
    let log = match parts.next().and_then(|folder| folder.strip_prefix("broker-")?.parse().ok()) {
        Some(id) => (1..=world.cluster().brokers).contains(&id).then(|| world.broker(id).log(&partition))??,
        None => world.leader_log(&partition)?,
    };
    let named = |(number, base_offset)| {
        Some((log, number, SegmentFile::ALL.into_iter().find(|it| it.name(base_offset) == name)?))
    };
    log.segments().map(|segment| segment.base_offset).enumerate().find_map(named)
}

fn dump_batches(bytes: &[u8], args: &Args, reply: &mut Reply) {
    let mut position = 0;
    while let Some(batch) =
        Batch::decode(&bytes[position..], Identity::default()).filter(|_| reply.rows.len() <= MAX_ROWS)
    {
        let stamp = batch.stamp();
        let sequence = |offset: Offset| {
            if stamp.base_sequence < 0 { -1 } else { stamp.next_sequence(offset - batch.base_offset()) }
        };
        reply.print(format!(
            "baseOffset: {} lastOffset: {} count: {} baseSequence: {} lastSequence: {} producerId: {} producerEpoch: {} \
             partitionLeaderEpoch: {} isTransactional: {} isControl: {} deleteHorizonMs: {} position: {position} \
             CreateTime: {} size: {} magic: 2 compresscodec: none crc: {} isvalid: true",
            batch.base_offset(),
            batch.last_offset(),
            batch.count(),
            stamp.base_sequence,
            sequence(batch.last_offset()),
            stamp.id,
            stamp.epoch,
            batch.leader_epoch(),
            batch.is_transactional(),
            batch.is_marker(),
            batch.delete_horizon().map_or("OptionalLong.empty".into(), |at| format!("OptionalLong[{at}]")),
            batch.max_timestamp(),
            batch.size(),
            batch.crc(),
        ));
        let is_deep = args.has("deep-iteration") || args.has("print-data-log");
        for (record, headers) in batch.records_with_headers().filter(|_| is_deep).take(MAX_ROWS) {
            let [key_size, value_size] = [record.key, record.value].map(|bytes| bytes.map_or(-1, |it| it.len() as i64));
            reply.print(format!(
                "| offset: {} CreateTime: {} keySize: {key_size} valueSize: {value_size} sequence: {} headerKeys: [{}]{}",
                record.offset,
                record.timestamp,
                sequence(record.offset),
                headers.iter().map(|(key, _)| text(key)).collect::<Vec<_>>().join(","),
                contents(&batch, record, args.has("print-data-log")),
            ));
        }
        position += batch.size() as usize;
    }
}

fn contents(batch: &Batch, record: Record, is_wanted: bool) -> String {
    if let Some(outcome) = batch.outcome() {
        let epoch = record.value.and_then(<[u8]>::last_chunk).map_or(0, |bytes| i32::from_be_bytes(*bytes));
        return format!(
            " endTxnMarker: {} coordinatorEpoch: {epoch}",
            if outcome == Outcome::Commit { "COMMIT" } else { "ABORT" }
        );
    }
    let parts = [("key", record.key), ("payload", record.value)].into_iter().filter(|_| is_wanted);
    parts.filter_map(|(name, bytes)| Some(format!(" {name}: {}", text(bytes?)))).collect()
}
