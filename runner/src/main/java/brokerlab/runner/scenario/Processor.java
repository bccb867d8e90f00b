package brokerlab.runner.scenario;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A consumer's work on one record: the time that it takes, and what is done about a poison one. */
final class Processor {
    private static final String POISON = "poison";
    private static final String WORK = "work.ms";
    private static final long RETRY_AFTER_MS = 1000;
    /** A wake-up that is later than this has been frozen, and does not catch up. */
    private static final long FROZEN_MS = 500;

    private final App app;
    private final String onError;
    private final long stopAt;
    private final KafkaProducer<byte[], byte[]> deadLetters;
    private volatile long work;

    Processor(App app) {
        this.app = app;
        Plan.Consuming spec = app.life.start().client().consumer();
        onError = spec.onError();
        work = spec.work();
        stopAt = app.life.instructions().stream().filter(event -> Set.of("stop", "remove").contains(event.action()))
            .mapToLong(Plan.Event::at).findFirst().orElse(Long.MAX_VALUE);
        deadLetters = !onError.equals("dead-letter") ? null
            : new KafkaProducer<>(app.life.connection(), new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** The headers that make a record poison or slow. {@code request} is null for one that the rate asked for. */
    static Headers marks(Plan.Send request) {
        Headers headers = new RecordHeaders();
        if (request != null && request.poison()) {
            headers.add(POISON, Values.utf8("true"));
        }
        if (request != null && request.work() != null) {
            headers.add(WORK, Values.utf8(request.work().toString()));
        }
        return headers;
    }

    static boolean isPoison(ConsumerRecord<byte[], byte[]> record) {
        return record.headers().lastHeader(POISON) != null;
    }

    void setWork(long millis) {
        work = millis;
    }

    /**
     * Returns when the work was due to end, which the next record counts from so that late wake-ups do not add up.
     * Returns nothing if a stop ended its retries, which leaves the record unfinished.
     */
    OptionalLong process(ConsumerRecord<byte[], byte[]> record, long since) throws InterruptedException {
        long until = since + duration(record);
        app.clock.sleepUntil(until);
        if (!isPoison(record)) {
            TopicPartition partition = new TopicPartition(record.topic(), record.partition());
            app.note(Entry.Kind.PROCESSED, partition, record.offset(), Values.identity(record.value()));
            return OptionalLong.of(app.clock.now() - until > FROZEN_MS ? app.clock.now() : until);
        }
        noteFailure();
        if (app.life.start().client().consumer().container() != null) {
            throw new IllegalStateException("a poison record, for Spring's error handler");
        }
        switch (onError) {
            case "retry" -> {
                retryUntilStopped(record);
                return OptionalLong.empty();
            }
            case "crash" -> {
                app.note(Entry.Kind.EXITED, "crashed", 0);
                Runtime.getRuntime().halt(1);
            }
            default -> giveUp(record);
        }
        return OptionalLong.of(app.clock.now());
    }

    /** Skips it, or writes it to the dead-letter topic. */
    void giveUp(ConsumerRecord<?, ?> record) {
        if (deadLetters != null) {
            app.attempt(() -> {
                String topic = app.plan.prefix() + "dead-letters";
                deadLetters.send(new ProducerRecord<>(topic, (byte[]) record.key(), (byte[]) record.value()));
                deadLetters.flush();
            });
        }
    }

    private void retryUntilStopped(ConsumerRecord<byte[], byte[]> record) throws InterruptedException {
        while (true) {
            long next = app.clock.now() + RETRY_AFTER_MS + duration(record);
            app.clock.sleepUntil(Math.min(next, stopAt));
            if (next > stopAt) {
                return;
            }
            noteFailure();
        }
    }

    private void noteFailure() {
        app.note(Entry.Kind.ERROR, "PoisonRecordException", 0);
    }

    private long duration(ConsumerRecord<byte[], byte[]> record) {
        Header own = record.headers().lastHeader(WORK);
        return own == null ? work : Long.parseLong(new String(own.value(), StandardCharsets.UTF_8));
    }

    void close() {
        if (deadLetters != null) {
            deadLetters.close(Duration.ZERO);
        }
    }
}
