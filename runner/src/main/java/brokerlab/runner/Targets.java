package brokerlab.runner;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.coordinator.group.api.assignor.MemberAssignment;
import org.apache.kafka.coordinator.group.api.assignor.PartitionAssignor;
import org.apache.kafka.coordinator.group.api.assignor.SubscribedTopicDescriber;
import org.apache.kafka.coordinator.group.api.assignor.SubscriptionType;
import org.apache.kafka.coordinator.group.assignor.RangeAssignor;
import org.apache.kafka.coordinator.group.assignor.UniformAssignor;
import org.apache.kafka.coordinator.group.modern.Assignment;
import org.apache.kafka.coordinator.group.modern.GroupSpecImpl;
import org.apache.kafka.coordinator.group.modern.MemberSubscriptionAndAssignmentImpl;
import org.apache.kafka.coordinator.group.modern.SubscriptionCount;
import org.apache.kafka.coordinator.group.modern.consumer.ConsumerGroup;

/** One run of a server-side assignor, as the coordinator would call it. */
record Targets(String assignor, Map<String, Integer> topics, List<Member> members) {
    /** Spaces separate the topics and the partitions of the previous target. */
    @JsonFormat(shape = JsonFormat.Shape.ARRAY)
    @JsonPropertyOrder({"id", "instance", "topics", "target"})
    record Member(String id, String instance, String topics, String target) {
    }

    /** The topics that exist. Ids count from 1 in name order, so up to 15 are hashed and compared in that order. */
    private record Catalog(List<String> names, Map<String, Integer> counts) implements SubscribedTopicDescriber {
        /** All deleted topics share the id 0, which nobody subscribes to. */
        Uuid id(String name) {
            return new Uuid(0, names.indexOf(name) + 1);
        }

        String name(Uuid id) {
            return names.get((int) id.getLeastSignificantBits() - 1);
        }

        @Override
        public int numPartitions(Uuid id) {
            return counts.get(name(id));
        }

        @Override
        public Set<String> racksForPartition(Uuid id, int partition) {
            return Set.of();
        }
    }

    /** Each member's new target. */
    List<String> answer() {
        Catalog catalog = new Catalog(topics.keySet().stream().sorted().toList(), topics);
        Map<String, MemberSubscriptionAndAssignmentImpl> specs = new HashMap<>();
        Map<Uuid, Map<Integer, String>> owners = new HashMap<>();
        for (Member member : members) {
            Map<Uuid, Set<Integer>> target = new HashMap<>();
            for (String word : words(member.target())) {
                int dash = word.lastIndexOf('-');
                Uuid id = catalog.id(word.substring(0, dash));
                int number = Integer.parseInt(word.substring(dash + 1));
                target.computeIfAbsent(id, absent -> new HashSet<>()).add(number);
                owners.computeIfAbsent(id, absent -> new HashMap<>()).put(number, member.id());
            }
            Set<Uuid> subscribed = words(member.topics()).stream()
                .filter(topics::containsKey).map(catalog::id).collect(Collectors.toSet());
            specs.put(member.id(), new MemberSubscriptionAndAssignmentImpl(
                Optional.empty(), Optional.ofNullable(member.instance()), subscribed, new Assignment(target)));
        }
        Map<String, MemberAssignment> given =
            newAssignor().assign(new GroupSpecImpl(specs, subscriptionType(), owners), catalog).members();
        return members.stream().map(member -> given.get(member.id()))
            .map(own -> own == null ? "" : share(own.partitions(), catalog)).toList();
    }

    private SubscriptionType subscriptionType() {
        Map<String, SubscriptionCount> counts = new HashMap<>();
        members.stream().flatMap(member -> words(member.topics()).stream())
            .collect(Collectors.groupingBy(topic -> topic, Collectors.counting()))
            .forEach((topic, subscribers) -> counts.put(topic, new SubscriptionCount(subscribers.intValue(), 0)));
        return ConsumerGroup.subscriptionType(Map.of(), counts, members.size());
    }

    private static String share(Map<Uuid, Set<Integer>> partitions, Catalog catalog) {
        List<String> words = new ArrayList<>();
        new TreeMap<>(partitions).forEach((id, numbers) ->
            new TreeSet<>(numbers).forEach(number -> words.add(catalog.name(id) + "-" + number)));
        return String.join(" ", words);
    }

    private static List<String> words(String text) {
        return text.isEmpty() ? List.of() : List.of(text.split(" "));
    }

    private PartitionAssignor newAssignor() {
        return switch (assignor) {
            case "server-uniform" -> new UniformAssignor();
            case "server-range" -> new RangeAssignor();
            default -> throw new IllegalArgumentException("no assignor " + assignor);
        };
    }
}
