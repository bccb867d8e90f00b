package brokerlab.runner;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Assignment;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.GroupSubscription;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.consumer.RoundRobinAssignor;
import org.apache.kafka.clients.consumer.StickyAssignor;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;

/** One round of a client-side assignor, as the members of a group and then its leader would call it. */
record Rebalance(String assignor, Map<String, Integer> topics, List<Member> members) {
    /** Spaces separate the topics and the owned partitions. */
    @JsonFormat(shape = JsonFormat.Shape.ARRAY)
    @JsonPropertyOrder({"id", "instance", "topics", "owned", "generation", "current"})
    record Member(String id, String instance, String topics, String owned, int generation, int current) {
    }

    /** Each member's partitions, or the way in which Kafka failed. */
    Object answer() {
        Map<String, Subscription> subscriptions = new HashMap<>();
        members.forEach(member -> subscriptions.put(member.id(), subscription(member)));
        Cluster cluster = cluster();
        ConsumerPartitionAssignor leader = newAssignor();
        Map<String, Assignment> assignments;
        try {
            assignments = leader.assign(cluster, new GroupSubscription(subscriptions)).groupAssignment();
        } catch (Endless loop) {
            return "an endless loop";
        } catch (RuntimeException failure) {
            return failure.getClass().getSimpleName();
        }
        return members.stream().map(member -> share(assignments.get(member.id()))).toList();
    }

    /** A member takes its assignment as a set. */
    private static String share(Assignment assignment) {
        return assignment.partitions().stream().distinct()
            .sorted(Comparator.comparing(TopicPartition::topic).thenComparing(TopicPartition::partition))
            .map(TopicPartition::toString).collect(Collectors.joining(" "));
    }

    /** The constructor of the metadata is the only way to tell an assignor its generation outside a consumer. */
    @SuppressWarnings("removal")
    private Subscription subscription(Member member) {
        List<String> subscribed = words(member.topics());
        List<TopicPartition> owned = words(member.owned()).stream().map(Rebalance::partition).toList();
        Optional<String> instance = Optional.ofNullable(member.instance());
        ConsumerPartitionAssignor own = newAssignor();
        if (member.generation() >= 0) {
            own.onAssignment(
                new Assignment(owned), new ConsumerGroupMetadata("g", member.generation(), member.id(), instance));
        }
        // Under the eager protocol a member has given everything up before it joins.
        List<TopicPartition> held = new ArrayList<>(own instanceof CooperativeStickyAssignor ? owned : List.of());
        ByteBuffer userData = own.subscriptionUserData(Set.copyOf(subscribed));
        Subscription received = ConsumerProtocol.deserializeSubscription(ConsumerProtocol.serializeSubscription(
            new Subscription(subscribed, userData, held, member.current(), Optional.empty())));
        received.setGroupInstanceId(instance);
        return received;
    }

    private static List<String> words(String text) {
        return text.isEmpty() ? List.of() : List.of(text.split(" "));
    }

    private static TopicPartition partition(String text) {
        int dash = text.lastIndexOf('-');
        return new TopicPartition(text.substring(0, dash), Integer.parseInt(text.substring(dash + 1)));
    }

    private Cluster cluster() {
        Node[] brokers = {new Node(1, "broker", 0)};
        List<PartitionInfo> partitions = new ArrayList<>();
        topics.forEach((topic, count) -> {
            for (int number = 0; number < count; number++) {
                partitions.add(new PartitionInfo(topic, number, brokers[0], brokers, brokers));
            }
        });
        return new Cluster("cluster", List.of(brokers), partitions, Set.of(), Set.of());
    }

    private ConsumerPartitionAssignor newAssignor() {
        return switch (assignor) {
            case "range" -> new RangeAssignor();
            case "roundrobin" -> new RoundRobinAssignor();
            case "sticky" -> new StickyAssignor() {
                @Override
                public Map<String, List<TopicPartition>> assignPartitions(
                        Map<String, List<PartitionInfo>> partitions, Map<String, Subscription> subscriptions) {
                    return super.assignPartitions(new Metered(partitions), subscriptions);
                }
            };
            case "cooperative-sticky" -> new CooperativeStickyAssignor() {
                @Override
                public Map<String, List<TopicPartition>> assignPartitions(
                        Map<String, List<PartitionInfo>> partitions, Map<String, Subscription> subscriptions) {
                    return super.assignPartitions(new Metered(partitions), subscriptions);
                }
            };
            default -> throw new IllegalArgumentException("no assignor " + assignor);
        };
    }

    /** A thread cannot be stopped from outside, but the balancing loop asks for this map's size at every step. */
    @SuppressWarnings("serial")
    private static final class Metered extends HashMap<String, List<PartitionInfo>> {
        private int budget = 200_000;

        Metered(Map<String, List<PartitionInfo>> partitions) {
            super(partitions);
        }

        @Override
        public int size() {
            if (--budget < 0) {
                throw new Endless();
            }
            return super.size();
        }
    }

    @SuppressWarnings("serial")
    private static final class Endless extends RuntimeException {
    }
}
