package brokerlab.runner.scenario;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;

/**
 * The cluster that scenarios run on.
 *
 * @param coordinators null unless the brokers are ours, and their logs can be read
 */
record Site(Map<String, Object> connection, Admin admin, int brokers, Footprint footprint,
            CoordinatorLog coordinators) {
    private static final long PATIENCE_MS = 60_000;

    short replicationFactor(int wanted) {
        return (short) Math.min(wanted, brokers);
    }

    void create(NewTopic topic, int partitions) throws ExecutionException, InterruptedException {
        footprint.create(topic);
        awaitLeaders(topic.name(), partitions);
    }

    /** Brokers hear of a topic some time after the controller has confirmed it. */
    void awaitLeaders(String topic, int partitions) throws ExecutionException, InterruptedException {
        List<TopicPartition> all = IntStream.range(0, partitions).mapToObj(n -> new TopicPartition(topic, n)).toList();
        long until = System.currentTimeMillis() + PATIENCE_MS;
        while (true) {
            try {
                highWatermarks(all);
                return;
            } catch (ExecutionException failure) {
                if (!(failure.getCause() instanceof RetriableException) || System.currentTimeMillis() > until) {
                    throw failure;
                }
                Thread.sleep(20);
            }
        }
    }

    Map<TopicPartition, Long> highWatermarks(Collection<TopicPartition> partitions)
            throws ExecutionException, InterruptedException {
        Map<TopicPartition, OffsetSpec> wanted =
            partitions.stream().collect(Collectors.toMap(partition -> partition, partition -> OffsetSpec.latest()));
        return admin.listOffsets(wanted).all().get().entrySet().stream()
            .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
    }
}
