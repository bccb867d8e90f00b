//! A consumer as the Java that its settings amount to, and the lines that its threads are on.

use std::fmt::Write;

use super::{Member, members};
use crate::app::{
    Activity, CommitStyle, ConsumerApp, ConsumerSpec, DEAD_LETTER_TOPIC, Delivery, JobKind, SeekTo, Source,
};
use crate::config::Library;
use crate::node::OnError;
use crate::observe::{Audience, Line};
use crate::protocol::{Name, timestamp};
use crate::sim::World;

const NAMES_SHOWN: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    pub id: Name,
    pub choices: Vec<Name>,
    pub status: Line,
    pub librdkafka: bool,
    /// The loop, the handling of one record, and the setup. Each line comes with whether a thread is on it.
    pub blocks: [Vec<(String, bool)>; 3],
}

/// Where a thread can be while time passes.
#[derive(Clone, Copy, PartialEq)]
enum Spot {
    Poll,
    Process,
    Retry,
    /// Waiting for its own producer.
    Produce,
    Commit,
    Drain,
    Close,
}

#[derive(Default)]
struct Block(Vec<(String, Option<Spot>)>);

impl Block {
    fn add(&mut self, text: &str) -> &mut Self {
        self.0.extend(text.lines().map(|line| (line.into(), None)));
        self
    }

    fn at(&mut self, spot: Spot, line: &str) -> &mut Self {
        self.0.push((line.into(), Some(spot)));
        self
    }
}

impl Code {
    /// Of the selected consumer, or else the first of the group.
    pub fn new(world: &World, selected: Option<&Name>, audience: Option<&Audience>) -> Option<Self> {
        let member: Member = members(world)
            .find(|member| Some(&member.spec.id) == selected)
            .or_else(|| members(world).find(|member| Some(&member.audience()) == audience))?;
        let (spec, spots) = (member.spec, member.app.map(spots).unwrap_or_default());
        let light = |block: Block| {
            block.0.into_iter().map(|(line, spot)| (line, spot.is_some_and(|spot| spots.contains(&spot)))).collect()
        };
        Some(Self {
            id: spec.id.clone(),
            choices: members(world).map(|member| member.spec.id.clone()).collect(),
            status: member.card(world).status,
            librdkafka: spec.config.client.library == Library::Librdkafka,
            blocks: [main_loop(spec), handler(spec), setup(spec)].map(light),
        })
    }
}

fn spots(app: &ConsumerApp) -> Vec<Spot> {
    let polling_thread = match app.activity {
        Activity::Polling => Some(Spot::Poll),
        Activity::Processing => None,
        Activity::Committing if app.consumer.is_committing() => Some(Spot::Commit),
        Activity::Committing => Some(Spot::Produce),
        Activity::Draining => Some(Spot::Drain),
        Activity::Closing(_) => Some(Spot::Close),
    };
    let jobs = app.workers.running().map(|job| if job.retrying { Spot::Retry } else { Spot::Process });
    jobs.chain(polling_thread).collect()
}

fn main_loop(spec: &ConsumerSpec) -> Block {
    use CommitStyle::*;
    let (mut block, pool) = (Block::default(), spec.workers > 0);
    let tracks = pool && matches!(spec.commit, Each | Finished);
    let commit = match spec.commit {
        _ if tracks => Some("consumer.commitSync(unfinished.oldestOffsets());"),
        Sync | Finished => Some("consumer.commitSync();"),
        Async => Some("consumer.commitAsync();"),
        Auto | Each | Before | Never | Transaction => None,
    };
    if let Some(own) = technique_loop(spec) {
        return own;
    }
    block.add("while (running) {").at(Spot::Poll, "  var records = consumer.poll(Duration.ofSeconds(1));");
    if !tracks {
        block.add("  if (records.isEmpty()) continue;");
    }
    if spec.commit == Before {
        block.at(Spot::Commit, "  consumer.commitSync();");
    }
    block.add("  for (var record : records) {").add(match (pool, tracks) {
        (_, true) => {
            "    unfinished.add(record);\n    pool.submit(() -> { handle(record); unfinished.remove(record); });"
        }
        (true, _) => "    pool.submit(() -> handle(record));",
        _ => "    handle(record);",
    });
    if !spec.config.enable_auto_offset_store {
        block.add("    // Once it is processed: rd_kafka_offset_store_message(record)");
    }
    if spec.commit == Each && !pool {
        block
            .add("    var partition = new TopicPartition(record.topic(), record.partition());")
            .add("    var next = new OffsetAndMetadata(record.offset() + 1);")
            .at(Spot::Commit, "    consumer.commitSync(Map.of(partition, next));");
    }
    block.add("  }");
    if spec.forwards().is_some() {
        block.at(Spot::Produce, "  producer.flush();");
    }
    if let Some(commit) = commit {
        block.at(Spot::Commit, &format!("  {commit}"));
    }
    block.add("}");
    if pool {
        block.at(Spot::Drain, "pool.close();").add(commit.unwrap_or_default());
    }
    block.at(Spot::Close, "consumer.close();");
    block
}

/// For those that do not just add a line to the usual loop.
fn technique_loop(spec: &ConsumerSpec) -> Option<Block> {
    let mut block = Block::default();
    let poll = "  var records = consumer.poll(Duration.ofSeconds(1));";
    match (spec.job(), spec.delivery()) {
        _ if let Some(container) = &spec.container => block
            .add("// Spring's container runs this loop, and calls your listener.\nwhile (running) {")
            .at(Spot::Poll, "  var records = consumer.poll(Duration.ofSeconds(5));")
            .add("  for (var record : records) handle(record);")
            .at(Spot::Commit, &format!("  commitIfDue(AckMode.{});", container.ack_mode.name().to_uppercase()))
            .add("}\nconsumer.unsubscribe();"),
        _ if spec.commit == CommitStyle::Transaction => block
            .add("producer.initTransactions();\nwhile (running) {")
            .at(Spot::Poll, poll)
            .add("  if (records.isEmpty()) continue;\n  try {\n    producer.beginTransaction();")
            .add("    for (var record : records) handle(record);")
            .add("    producer.sendOffsetsToTransaction(records.nextOffsets(), consumer.groupMetadata());")
            .at(Spot::Produce, "    producer.commitTransaction();")
            .add("  } catch (KafkaException e) { // If it is fatal, the abort throws too.\n    producer.abortTransaction();")
            .add("    for (var p : records.partitions()) consumer.seek(p, records.records(p).get(0).offset());\n  }\n}"),
        (Some(JobKind::Database), _) => block
            .add("// onPartitionsAssigned seeks to the database's offsets.\nwhile (running) {")
            .at(Spot::Poll, poll)
            .add("  if (records.isEmpty()) continue;\n  for (var record : records) handle(record);")
            .add("  database.inOneTransaction(counts, records.nextOffsets());\n}"),
        (Some(kind), _) => block.add(&format!("// A framework would run this loop. `{}` is a model of its technique.", kind.name())),
        (_, Some(delivery)) if delivery.is_push() => block.add("// Kafka has no push. In this model a relay polls, and calls handle()."),
        (_, Some(Delivery::BackoffPoll)) => block.add("// fetch.max.wait.ms is 0. After each empty response it sleeps, twice as long each time."),
        _ => return None,
    };
    block.at(Spot::Close, "consumer.close();");
    Some(block)
}

fn handler(spec: &ConsumerSpec) -> Block {
    let mut block = Block::default();
    let attempt = if spec.on_error == OnError::Retry { "  do try {" } else { "  try {" };
    block
        .add("void handle(ConsumerRecord<String, String> record) {")
        .add(attempt)
        .at(Spot::Process, "    process(record);");
    if let Some((topic, _)) = spec.forwards() {
        block.add(&format!(
            "    producer.send(new ProducerRecord<>({}, record.key(), record.value()));",
            literal(topic)
        ));
    }
    if spec.on_error == OnError::Retry {
        block.add("    return;");
    }
    block.add("  } catch (RuntimeException e) {");
    if spec.container.is_some() {
        block.add("    // DefaultErrorHandler seeks back and polls again. The tenth failure goes on:");
    }
    match spec.on_error {
        OnError::Retry => block.at(Spot::Retry, "    LockSupport.parkNanos(1_000_000_000L);"),
        OnError::Skip | OnError::Redeliver => block.add("    e.printStackTrace();"),
        OnError::Crash => block.add("    Runtime.getRuntime().halt(1);"),
        OnError::DeadLetter => block
            .add(&format!("    producer.send(new ProducerRecord<>({},", literal(DEAD_LETTER_TOPIC)))
            .add("        record.key(), record.value()));")
            .at(Spot::Produce, "    producer.flush();"),
    };
    block.add(if spec.on_error == OnError::Retry { "  } while (running);\n}" } else { "  }\n}" });
    block
}

fn setup(spec: &ConsumerSpec) -> Block {
    let (mut block, library) = (Block::default(), spec.config.client.library);
    block.add("var props = new Properties();");
    for key in library.consumer().keys() {
        let implied = (key.name == "enable.auto.commit" && !spec.config.enable_auto_commit).then_some("false");
        let Some(value) = spec.settings.get(key.name).or(implied) else { continue };
        let classes = spec.config.partition_assignment_strategy.iter().map(|it| format!("{}.class", it.simple_class()));
        // Java takes an assignor only by its class.
        let by_class = key.name == "partition.assignment.strategy" && library == Library::Java;
        let value = if by_class { list(classes) } else { literal(value) };
        block.add(&format!("props.put({}, {value});", literal(key.name)));
    }
    block.add("var consumer = new KafkaConsumer<>(props,\n    new StringDeserializer(), new StringDeserializer());");
    if spec.workers > 0 {
        block.add(&format!("var pool = Executors.newFixedThreadPool({});", spec.workers));
    }
    let call = match &spec.source {
        Source::Subscribe(topics) => format!("consumer.subscribe({}", list(topics.iter().map(|topic| literal(topic)))),
        Source::Pattern(pattern) => format!("consumer.subscribe(Pattern.compile({})", literal(&pattern.text)),
        Source::Assign(partitions) => {
            let each =
                partitions.iter().map(|at| format!("new TopicPartition({}, {})", literal(&at.topic), at.partition));
            format!("consumer.assign({}", list(each))
        }
    };
    let seek = spec.start_from.map(|to| match to {
        SeekTo::Offset(offset) => format!("consumer.seek(p, {offset}L);"),
        SeekTo::Earliest => "consumer.seekToBeginning(List.of(p));".into(),
        SeekTo::Latest => "consumer.seekToEnd(List.of(p));".into(),
        SeekTo::Time(at) => {
            let found = format!("Optional.ofNullable(consumer.offsetsForTimes(Map.of(p, {}L)).get(p))", timestamp(at));
            found + "\n        .ifPresentOrElse(at -> consumer.seek(p, at.offset()), () -> consumer.seekToEnd(List.of(p)));"
        }
    });
    match seek {
        None => block.add(&format!("{call});")),
        Some(seek) if spec.source.subscribes() => block
            .add(&format!("{call}, new ConsumerRebalanceListener() {{"))
            .add("  public void onPartitionsRevoked(Collection<TopicPartition> all) {}")
            .add("  public void onPartitionsAssigned(Collection<TopicPartition> all) {")
            .add(&format!("    for (var p : all) if (sought.add(p))\n      {seek}\n  }}\n}});")),
        Some(seek) => block.add(&format!("{call});\nfor (var p : consumer.assignment()) if (sought.add(p))\n  {seek}")),
    };
    block
}

fn list(mut items: impl Iterator<Item = String>) -> String {
    let shown: Vec<_> = items.by_ref().take(NAMES_SHOWN).collect();
    format!("List.of({}{})", shown.join(", "), if items.next().is_some() { " /* … */" } else { "" })
}

/// A Java string literal. Java reads a Unicode escape before anything else, so line ends and quotes need their own.
fn literal(text: &str) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out += "\\n",
            '\r' => out += "\\r",
            _ if character == ' ' || character.is_ascii_graphic() || character.is_alphanumeric() => out.push(character),
            _ => character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}")),
        }
    }
    out + "\""
}
