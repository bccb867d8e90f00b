package brokerlab.runner;

import java.io.IOException;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.coordinator.group.GroupCoordinatorService;

/** Has Kafka's own classes place keys, place groups and assign partitions. It needs no cluster. */
public final class Functions {
    record Key(String hex, int partitions) {
    }

    record Group(String id, int partitions) {
    }

    /** Any list may be absent. */
    record Request(List<Key> keys, List<Group> groups, List<Rebalance> rebalances, List<Targets> targets) {
    }

    private Functions() {
    }

    public static void main(String[] arguments) throws IOException {
        Program.serve(Request.class, Functions::answer);
    }

    private static List<Object> answer(Request request) throws ReflectiveOperationException {
        List<Object> answers = new ArrayList<>();
        for (Key key : orNone(request.keys())) {
            answers.add(BuiltInPartitioner.partitionForKey(HexFormat.of().parseHex(key.hex()), key.partitions()));
        }
        for (Group group : orNone(request.groups())) {
            answers.add(coordinator(group.partitions()).partitionFor(group.id()));
        }
        for (Rebalance rebalance : orNone(request.rebalances())) {
            answers.add(rebalance.answer());
        }
        for (Targets targets : orNone(request.targets())) {
            answers.add(targets.answer());
        }
        return answers;
    }

    private static <T> List<T> orNone(List<T> list) {
        return Objects.requireNonNullElse(list, List.of());
    }

    /** Building one takes most of a broker, so this one has only the two fields that partitionFor reads. */
    private static GroupCoordinatorService coordinator(int partitions) throws ReflectiveOperationException {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Class<GroupCoordinatorService> type = GroupCoordinatorService.class;
        Object service = unsafe.getMethod("allocateInstance", Class.class)
            .invoke(field(unsafe, "theUnsafe").get(null), type);
        field(type, "isActive").set(service, new AtomicBoolean(true));
        field(type, "numPartitions").set(service, partitions);
        return type.cast(service);
    }

    private static Field field(Class<?> type, String name) throws NoSuchFieldException {
        Field field = type.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }
}
