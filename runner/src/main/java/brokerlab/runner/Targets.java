package brokerlab.runner;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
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
import org.apache.kafka.coordinator.group.modern.SubscriptionCount;

/** One run of a server-side assignor, as the coordinator would call it. Its API is there at run time only. */
record Targets(String assignor, Map<String, Integer> topics, List<Member> members) {
    private static final String PACKAGE = "org.apache.kafka.coordinator.group.";

    /** Spaces separate the topics and the partitions of the previous target. */
    @JsonFormat(shape = JsonFormat.Shape.ARRAY)
    @JsonPropertyOrder({"id", "instance", "topics", "target"})
    record Member(String id, String instance, String topics, String target) {
    }

    /** The topics that exist. Ids count from 1 in name order, so up to 15 are hashed and compared in that order. */
    private record Catalog(List<String> names, Map<String, Integer> counts) {
        /** All deleted topics share the id 0, which nobody subscribes to. */
        Uuid id(String name) {
            return new Uuid(0, names.indexOf(name) + 1);
        }

        String name(Uuid id) {
            return names.get((int) id.getLeastSignificantBits() - 1);
        }

        /** Neither assignor asks about racks. */
        Object describer() throws ClassNotFoundException {
            Class<?>[] types = {type("api.assignor.SubscribedTopicDescriber")};
            return Proxy.newProxyInstance(types[0].getClassLoader(), types, (self, method, arguments) -> {
                if (!method.getName().equals("numPartitions")) {
                    throw new UnsupportedOperationException(method.getName());
                }
                return counts.get(name((Uuid) arguments[0]));
            });
        }
    }

    /** Each member's new target. */
    List<String> answer() throws ReflectiveOperationException {
        Catalog catalog = new Catalog(topics.keySet().stream().sorted().toList(), topics);
        Map<String, Object> specs = new HashMap<>();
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
            specs.put(member.id(), create("modern.MemberSubscriptionAndAssignmentImpl",
                Optional.empty(), Optional.ofNullable(member.instance()), subscribed,
                create("modern.Assignment", target)));
        }
        Object group = create("modern.GroupSpecImpl", specs, subscriptionType(), owners);
        Object result = type("api.assignor.PartitionAssignor")
            .getMethod("assign", type("api.assignor.GroupSpec"), type("api.assignor.SubscribedTopicDescriber"))
            .invoke(newAssignor(), group, catalog.describer());
        Map<String, Object> given = get(result, "members");
        List<String> shares = new ArrayList<>();
        for (Member member : members) {
            shares.add(given.containsKey(member.id()) ? share(get(given.get(member.id()), "partitions"), catalog) : "");
        }
        return shares;
    }

    private Object subscriptionType() throws ReflectiveOperationException {
        Map<String, SubscriptionCount> counts = new HashMap<>();
        members.stream().flatMap(member -> words(member.topics()).stream())
            .collect(Collectors.groupingBy(topic -> topic, Collectors.counting()))
            .forEach((topic, subscribers) -> counts.put(topic, new SubscriptionCount(subscribers.intValue(), 0)));
        return type("modern.consumer.ConsumerGroup").getMethod("subscriptionType", Map.class, Map.class, int.class)
            .invoke(null, Map.of(), counts, members.size());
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

    private Object newAssignor() throws ReflectiveOperationException {
        return switch (assignor) {
            case "server-uniform" -> create("assignor.UniformAssignor");
            case "server-range" -> create("assignor.RangeAssignor");
            default -> throw new IllegalArgumentException("no assignor " + assignor);
        };
    }

    private static Class<?> type(String name) throws ClassNotFoundException {
        return Class.forName(PACKAGE + name);
    }

    private static Object create(String name, Object... arguments) throws ReflectiveOperationException {
        return Arrays.stream(type(name).getConstructors())
            .filter(constructor -> constructor.getParameterCount() == arguments.length)
            .findFirst().orElseThrow().newInstance(arguments);
    }

    @SuppressWarnings("unchecked")
    private static <T> T get(Object owner, String getter) throws ReflectiveOperationException {
        return (T) owner.getClass().getMethod(getter).invoke(owner);
    }
}
