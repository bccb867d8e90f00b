package brokerlab.runner.scenario;

import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * A scenario as brokerlab has parsed and checked it. Times are milliseconds from time 0. Topics and groups have the
 * scenario's names here, and {@code prefix} before them on the cluster.
 *
 * @param warmUp the name of a topic and a group to warm JVMs on
 * @param moments when to report, the last being the end
 * @param processes how many client processes the events number
 */
record Plan(String name, String prefix, String warmUp, List<Long> moments, int processes, List<Topic> topics,
            List<Event> events) {
    record Topic(String name, int partitions, int replicationFactor, List<List<Integer>> replicas,
                 Map<String, String> config, Prefill prefill) {
    }

    record Prefill(long records, long over, Keys keys, int valueSize) {
    }

    /** One of the two is set. */
    record Keys(Long numbered, List<String> listed) {
        String get(long n) {
            return listed == null ? "key-" + n % numbered : listed.get((int) (n % listed.size()));
        }
    }

    /** One of {@code producer} and {@code consumer} is set. */
    record Client(Map<String, String> config, Producing producer, Consuming consumer) {
        String group() {
            return config.get("group.id");
        }
    }

    record Producing(String topic, long milliRate, Long count, Keys keys, int valueSize, Integer partition) {
    }

    /** One of {@code subscribe} and {@code assign} is empty. Partitions are written as in {@code orders-0}. */
    record Consuming(List<String> subscribe, List<String> assign, long work, String commit, Position startFrom) {
    }

    /** One of the three is set; {@code end} is "earliest" or "latest". */
    record Position(Long offset, Long time, String end) {
    }

    record Send(String key, String value, boolean tombstone, Integer partition, long count) {
    }

    /**
     * @param client as it is after an add, a start or a set
     * @param process for a start that a crash may end: the process, from 1, to run it in
     */
    record Event(long at, String action, String target, Client client, Integer process, Send send, String partition,
                 Position to, Topic topic) {
    }

    long end() {
        return moments.get(moments.size() - 1);
    }

    TopicPartition onCluster(String partition) {
        int dash = partition.lastIndexOf('-');
        int index = Integer.parseInt(partition.substring(dash + 1));
        return new TopicPartition(prefix + partition.substring(0, dash), index);
    }

    String inScenario(TopicPartition partition) {
        return partition.toString().substring(prefix.length());
    }
}
