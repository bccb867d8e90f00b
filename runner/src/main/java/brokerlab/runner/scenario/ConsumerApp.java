package brokerlab.runner.scenario;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Polls, works through the records or hands them to a pool, and commits in one of the usual styles. */
final class ConsumerApp extends App implements ConsumerRebalanceListener {
    private static final long POLL_MS = 1000;
    private static final long BEFORE_REPORT_MS = 20;

    private final Plan.Consuming spec;
    private final Set<String> sought;
    /** The consumer is not thread-safe, so a seek, pause or resume waits until the records in hand are done. */
    private final List<Plan.Event> steering = new ArrayList<>();
    /** What the journal has been told of where each partition goes on. */
    private final Map<TopicPartition, Long> cursors = new HashMap<>();
    private final Processor processor;
    /** Null if the polling thread does the work itself. */
    private final WorkerPool pool;
    private KafkaConsumer<byte[], byte[]> consumer;
    /** Null unless it is a pipeline. */
    private Forwarder forwarder;
    private boolean stopping;

    ConsumerApp(Life life, Consumer<Entry> journal) {
        super(life, journal);
        spec = life.start().client().consumer();
        sought = new HashSet<>(life.sought());
        processor = new Processor(this);
        pool = spec.workers() == 0 ? null : new WorkerPool(this, processor, spec.workers());
    }

    @Override
    String work(Map<String, Object> config) throws InterruptedException {
        consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        try {
            String state = runToEnd();
            attempt(consumer::close);
            return state;
        } finally {
            Thread.interrupted();
            if (pool != null) {
                pool.close();
            }
            if (forwarder != null) {
                forwarder.close();
            }
            processor.close();
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    /** A pipeline whose producer has failed for good still closes its consumer, and so leaves the group. */
    private String runToEnd() throws InterruptedException {
        try {
            forwarder = spec.forward() == null ? null : new Forwarder(this, spec.forward());
            return loop();
        } catch (InterruptException over) {
            throw over;
        } catch (KafkaException fatal) {
            error(fatal);
            return "failed";
        }
    }

    private String loop() throws InterruptedException {
        if (spec.pattern() != null) {
            consumer.subscribe(Pattern.compile(Pattern.quote(plan.prefix()) + "(?:" + spec.pattern() + ")"), this);
        } else if (spec.assign().isEmpty()) {
            consumer.subscribe(spec.subscribe().stream().map(topic -> plan.prefix() + topic).toList(), this);
        } else {
            consumer.assign(spec.assign().stream().map(plan::onCluster).toList());
            note(Entry.Kind.SELF_ASSIGNED, null, spec.assign());
            startFrom(consumer.assignment());
        }
        for (obey(); !stopping; obey()) {
            steering.forEach(this::steer);
            steering.clear();
            ConsumerRecords<byte[], byte[]> records;
            try {
                records = consumer.poll(pollTimeout());
                notePositions(records);
            } catch (InterruptException over) {
                throw over;
            } catch (RuntimeException fatal) {
                error(fatal);
                return "failed";
            }
            if (!records.isEmpty() && spec.commit().equals("before")) {
                attempt(consumer::commitSync);
            }
            if (pool != null) {
                handOver(records);
            } else if (!records.isEmpty()) {
                process(records);
            }
        }
        if (pool != null) {
            pool.drain();
        }
        commitAfterPoll();
        return "stopped";
    }

    /** A wait is cut short for an event, as wakeup() would do, and just before a report, to say where it stands. */
    private Duration pollTimeout() {
        long now = clock.now();
        long report = plan.moments().stream().map(at -> at - BEFORE_REPORT_MS).filter(at -> at > now).findFirst()
            .orElse(Long.MAX_VALUE);
        return Duration.ofMillis(Math.max(0, Math.min(POLL_MS, Math.min(report, nextInstructionAt()) - now)));
    }

    private void obey() {
        while (nextInstructionAt() <= clock.now()) {
            Plan.Event event = instructions.remove();
            switch (event.action()) {
                case "seek", "pause", "resume" -> steering.add(event);
                case "set" -> processor.setWork(event.client().consumer().work());
                case "stop", "remove" -> stopping = true;
                default -> { }
            }
        }
    }

    private void process(ConsumerRecords<byte[], byte[]> records) throws InterruptedException {
        long until = clock.now();
        for (ConsumerRecord<byte[], byte[]> record : records) {
            obey();
            OptionalLong ended = processor.process(record, until);
            if (ended.isEmpty()) {
                handBack(records);
                break;
            }
            until = ended.getAsLong();
            TopicPartition partition = new TopicPartition(record.topic(), record.partition());
            if (Processor.isPoison(record)) {
                note(Entry.Kind.POSITIONED, plan.inScenario(partition), record.offset() + 1);
            } else if (forwarder != null) {
                forwarder.send(record);
            }
            cursors.put(partition, record.offset() + 1);
            if (forwarder != null && forwarder.hasFailed()) {
                break;
            }
            if (spec.commit().equals("each")) {
                attempt(() -> consumer.commitSync(Map.of(partition, new OffsetAndMetadata(record.offset() + 1))));
                until = clock.now();
            }
        }
        if (forwarder != null) {
            forwarder.endPoll(records, consumer);
        }
        obey();
        if (!stopping) {
            commitAfterPoll();
        }
    }

    /** Stopping in the middle of retries, it seeks back, so that closing does not commit what it never processed. */
    private void handBack(ConsumerRecords<byte[], byte[]> inHand) {
        inHand.partitions().forEach(partition -> attempt(() -> consumer.seek(partition, cursors.get(partition))));
    }

    private void handOver(ConsumerRecords<byte[], byte[]> records) {
        records.forEach(pool::add);
        if (!records.isEmpty() || commitsFinished()) {
            notePositions(ConsumerRecords.empty());
            commitAfterPoll();
        }
    }

    private boolean commitsFinished() {
        return pool != null && Set.of("finished", "each").contains(spec.commit());
    }

    private void commitFinished() {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        pool.takeProgress().forEach((partition, oldest) -> {
            Long position = position(partition);
            // After a rebalance the pool may hold records that lie beyond the position.
            if (position != null) {
                offsets.put(partition, new OffsetAndMetadata(Math.min(oldest, position)));
            }
        });
        if (!offsets.isEmpty()) {
            attempt(() -> consumer.commitSync(offsets));
        }
    }

    private void commitAfterPoll() {
        if (commitsFinished()) {
            commitFinished();
        } else if (Set.of("sync", "finished").contains(spec.commit())) {
            attempt(consumer::commitSync);
        } else if (spec.commit().equals("async")) {
            attempt(() -> consumer.commitAsync((offsets, failure) -> {
                if (failure != null) {
                    error(failure);
                }
            }));
        }
    }

    private void notePositions(ConsumerRecords<byte[], byte[]> inHand) {
        for (TopicPartition partition : consumer.assignment()) {
            List<ConsumerRecord<byte[], byte[]>> own = inHand.records(partition);
            Long next = own.isEmpty() ? position(partition) : Long.valueOf(own.get(0).offset());
            if (next != null && !next.equals(cursors.put(partition, next))) {
                note(Entry.Kind.POSITIONED, plan.inScenario(partition), next);
            }
        }
    }

    private Long position(TopicPartition partition) {
        try {
            return consumer.position(partition, Duration.ZERO);
        } catch (TimeoutException | IllegalStateException notKnownOrNotOwned) {
            return null;
        }
    }

    private void steer(Plan.Event event) {
        Set<TopicPartition> owned = consumer.assignment();
        Set<TopicPartition> named = event.partition() == null ? owned : Set.of(plan.onCluster(event.partition()));
        switch (event.action()) {
            case "pause" -> attempt(() -> consumer.pause(named));
            case "resume" -> attempt(() -> consumer.resume(named));
            default -> named.forEach(partition -> {
                if (owned.contains(partition)) {
                    isFirstSeek(partition);
                }
                seek(partition, event.to());
            });
        }
    }

    private void startFrom(Collection<TopicPartition> partitions) {
        for (TopicPartition partition : partitions) {
            if (spec.startFrom() != null && isFirstSeek(partition)) {
                seek(partition, spec.startFrom());
            }
        }
    }

    private boolean isFirstSeek(TopicPartition partition) {
        note(Entry.Kind.SOUGHT, plan.inScenario(partition), 0);
        return sought.add(plan.inScenario(partition));
    }

    private void seek(TopicPartition partition, Plan.Position to) {
        attempt(() -> {
            Long offset = to.offset();
            if (to.time() != null) {
                OffsetAndTimestamp found =
                    consumer.offsetsForTimes(Map.of(partition, clock.zero() + to.time())).get(partition);
                offset = found == null ? null : Long.valueOf(found.offset());
            }
            if (offset != null) {
                consumer.seek(partition, offset);
            } else if ("earliest".equals(to.end())) {
                consumer.seekToBeginning(List.of(partition));
            } else {
                consumer.seekToEnd(List.of(partition));
            }
        });
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        changed("assigned", partitions);
        startFrom(partitions);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        changed("revoked", partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        changed("lost", partitions);
    }

    private void changed(String callback, Collection<TopicPartition> partitions) {
        cursors.keySet().removeAll(partitions);
        listened(callback, partitions);
    }
}
