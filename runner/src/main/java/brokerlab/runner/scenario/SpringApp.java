package brokerlab.runner.scenario;

import java.time.Duration;
import java.util.Collection;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.listener.AcknowledgingMessageListener;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.support.Acknowledgment;

/** One thread of Spring Kafka's own listener container, set up as its concurrent container sets each one up. */
final class SpringApp extends App implements ConsumerRebalanceListener, AcknowledgingMessageListener<byte[], byte[]> {
    private final Plan.Consuming spec;
    private final Processor processor;
    private final CountDownLatch stopped = new CountDownLatch(1);
    /** When the last record's work was due to end, so that late wake-ups do not add up. */
    private long until;
    private boolean lost;

    SpringApp(Life life, Consumer<Entry> journal) {
        super(life, journal);
        spec = life.start().client().consumer();
        processor = new Processor(this);
    }

    @Override
    String work(Map<String, Object> config) throws InterruptedException {
        DefaultKafkaConsumerFactory<byte[], byte[]> factory = new DefaultKafkaConsumerFactory<>(config) {
            @Override
            protected KafkaConsumer<byte[], byte[]> createRawConsumer(Map<String, Object> adjusted) {
                return new Watched(adjusted);
            }
        };
        KafkaMessageListenerContainer<byte[], byte[]> container =
            new KafkaMessageListenerContainer<>(factory, properties());
        container.setClientIdSuffix("-" + spec.container().thread());
        container.setCommonErrorHandler(new DefaultErrorHandler((record, failure) -> {
            processor.giveUp(record);
            positioned(new TopicPartition(record.topic(), record.partition()), record.offset() + 1);
        }));
        container.setApplicationEventPublisher(event -> {
            if (event instanceof ConsumerStoppedEvent) {
                stopped.countDown();
            }
        });
        container.start();
        try {
            while (!stopped.await(Math.max(0, nextInstructionAt() - clock.now()), TimeUnit.MILLISECONDS)) {
                Plan.Event event = instructions.remove();
                if (event.action().equals("set")) {
                    processor.setWork(event.client().consumer().work());
                } else if (event.action().equals("stop") || event.action().equals("remove")) {
                    container.stop(() -> { });
                    stopped.await();
                    return "stopped";
                }
            }
            return "failed";
        } finally {
            container.getContainerProperties().setStopImmediate(true);
            container.stop(() -> { });
            processor.close();
        }
    }

    private ContainerProperties properties() {
        ContainerProperties properties = spec.pattern() != null
            ? new ContainerProperties(Pattern.compile(Pattern.quote(plan.prefix()) + "(?:" + spec.pattern() + ")"))
            : new ContainerProperties(spec.subscribe().stream().map(plan.prefix()::concat).toArray(String[]::new));
        properties.setAckMode(ContainerProperties.AckMode.valueOf(spec.container().ackMode().toUpperCase(Locale.ROOT)));
        properties.setAckCount(spec.container().ackCount());
        properties.setAckTime(spec.container().ackTime());
        properties.setMessageListener(this);
        properties.setConsumerRebalanceListener(this);
        return properties;
    }

    @Override
    public void onMessage(ConsumerRecord<byte[], byte[]> record, Acknowledgment acknowledgment) {
        try {
            until = processor.process(record, until).orElseThrow();
        } catch (InterruptedException over) {
            Thread.currentThread().interrupt();
        }
        if (acknowledgment != null) {
            acknowledgment.acknowledge();
        }
    }

    private void positioned(TopicPartition partition, long offset) {
        note(Entry.Kind.POSITIONED, plan.inScenario(partition), offset);
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        listened("assigned", partitions);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        // After a loss the container calls this too.
        if (!lost) {
            listened("revoked", partitions);
        }
        lost = false;
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        listened("lost", partitions);
        lost = true;
    }

    /** Tells the journal where it reads and what its commits throw, which the container keeps to itself. */
    private final class Watched extends KafkaConsumer<byte[], byte[]> {
        Watched(Map<String, Object> config) {
            super(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        }

        @Override
        public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
            ConsumerRecords<byte[], byte[]> records = super.poll(timeout);
            until = clock.now();
            for (TopicPartition partition : assignment()) {
                try {
                    positioned(partition, records.partitions().contains(partition)
                        ? records.records(partition).get(0).offset() : position(partition, Duration.ZERO));
                } catch (TimeoutException notKnown) {
                    // The next poll will say.
                }
            }
            return records;
        }

        @Override
        public void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout) {
            try {
                super.commitSync(offsets, timeout);
            } catch (KafkaException failure) {
                if (!(failure instanceof WakeupException)) {
                    error(failure);
                }
                throw failure;
            } finally {
                until = clock.now();
            }
        }
    }
}
