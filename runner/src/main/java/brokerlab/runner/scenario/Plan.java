package brokerlab.runner.scenario;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;

/**
 * A scenario as brokerlab has parsed and checked it. Times are milliseconds from time 0. Topics and groups have the
 * scenario's names here, and {@code prefix} before them on the cluster.
 *
 * @param warmUp the name of a topic and a group to warm JVMs on
 * @param moments when to report, the last being the end
 * @param processes how many client processes the events number
 * @param inspected whether reports on a local cluster have the partitions' epochs and logs
 * @param offsetsReplicas where the offsets topic must be, if brokers fail; otherwise null
 */
record Plan(String name, String prefix, String warmUp, List<Long> moments, int processes, List<Topic> topics,
            List<Event> events, boolean inspected, List<List<Integer>> offsetsReplicas) {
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
    record Client(Map<String, String> config, Producing producer, Consuming consumer, boolean librdkafka,
                  Security.Login sasl) {
        /** Null if it has none. */
        String transactionalId() {
            boolean forwards = consumer != null && consumer.forward() != null;
            return (forwards ? consumer.forward().config() : config).get("transactional.id");
        }

        String group() {
            return config.get("group.id");
        }
    }

    /** {@code milliSkew} of every 1,000 records take the first key. */
    record Producing(String topic, long milliRate, Long count, Keys keys, long milliSkew, int valueSize,
                     Integer partition, Transacting transaction) {
        /** Which key the nth record takes. The first key's share is spread evenly through the stream. */
        long keyNumber(long n) {
            if (keys == null || milliSkew == 0) {
                return n;
            }
            long others = (keys.listed() == null ? keys.numbered() : keys.listed().size()) - 1;
            long hot = n * milliSkew / 1000;
            return others == 0 || (n + 1) * milliSkew / 1000 > hot ? 0 : 1 + (n - hot) % others;
        }
    }

    record Transacting(long records, Long abortEvery) {
    }

    /** {@code config} is its producer's. */
    record Forwarding(String topic, Map<String, String> config) {
    }

    /** One thread of a Spring listener container. */
    record Container(int thread, String ackMode, int ackCount, long ackTime) {
    }

    record AclChange(List<Security.Acl> added, List<Security.Acl> removed) {
    }

    /** It has one of {@code subscribe}, {@code pattern} and {@code assign}. A partition is as in {@code orders-0}. */
    record Consuming(List<String> subscribe, String pattern, List<String> assign, long work, int workers,
                     String onError, String commit, Position startFrom, Forwarding forward, Container container) {
        Consuming {
            onError = onError == null ? "retry" : onError;
        }
    }

    /** One of the three is set; {@code end} is "earliest" or "latest". */
    record Position(Long offset, Long time, String end) {
    }

    record Send(String key, String value, boolean tombstone, Integer partition, long count, boolean poison, Long work) {
    }

    record Reset(String group, String topic) {
    }

    /** One of the three is set: an id, a partition or a group. */
    record Broker(Integer id, String leaderOf, String coordinatorOf) {
    }

    /**
     * @param client as it is after an add, a start or a set
     * @param process for a start that cannot be a thread: the process, from 1, to run it in
     * @param lasts how long a freeze does
     * @param deleted a topic
     * @param unclean whether an election is
     */
    record Event(long at, String action, String target, Client client, Integer process, Send send, String partition,
                 Position to, Topic topic, Long lasts, Reset reset, Broker broker, String deleted, boolean unclean,
                 AclChange acls) {
    }

    List<String> transactionalIds() {
        return events.stream().map(Event::client).filter(Objects::nonNull).map(Client::transactionalId)
            .filter(Objects::nonNull).distinct().toList();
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
