package brokerlab.runner.scenario;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** Threads that take records from an unbounded queue, and the account of what they have yet to finish. */
final class WorkerPool {
    private final App app;
    private final Processor processor;
    private final ExecutorService threads;
    /** Offsets, queued or running. After a rebalance one can be there twice. */
    private final Map<TopicPartition, PriorityQueue<Long>> unfinished = new HashMap<>();
    private final Set<TopicPartition> progressed = new HashSet<>();

    WorkerPool(App app, Processor processor, int size) {
        this.app = app;
        this.processor = processor;
        threads = Executors.newFixedThreadPool(size);
    }

    synchronized void add(ConsumerRecord<byte[], byte[]> record) {
        TopicPartition partition = new TopicPartition(record.topic(), record.partition());
        unfinished.computeIfAbsent(partition, absent -> new PriorityQueue<>()).add(record.offset());
        noteOldest(partition);
        threads.submit(() -> {
            if (processor.process(record, app.clock.now()).isPresent()) {
                finish(partition, record.offset());
            }
            return null;
        });
    }

    private synchronized void finish(TopicPartition partition, Long offset) {
        unfinished.get(partition).remove(offset);
        progressed.add(partition);
        noteOldest(partition);
    }

    private void noteOldest(TopicPartition partition) {
        app.note(Entry.Kind.UNFINISHED, app.plan.inScenario(partition), oldest(partition, -1));
    }

    private long oldest(TopicPartition partition, long ifNone) {
        return Objects.requireNonNullElse(unfinished.get(partition).peek(), ifNone);
    }

    /** For each partition with a record finished since the last call: its oldest unfinished one, or Long.MAX_VALUE. */
    synchronized Map<TopicPartition, Long> takeProgress() {
        Map<TopicPartition, Long> progress = new HashMap<>();
        progressed.forEach(partition -> progress.put(partition, oldest(partition, Long.MAX_VALUE)));
        progressed.clear();
        return progress;
    }

    void drain() throws InterruptedException {
        threads.shutdown();
        threads.awaitTermination(Long.MAX_VALUE, TimeUnit.MILLISECONDS);
    }

    void close() {
        threads.shutdownNow();
    }
}
