package brokerlab.runner.scenario;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.consumer.RoundRobinAssignor;
import org.apache.kafka.clients.consumer.StickyAssignor;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;

/** A program that uses Kafka's Java client as the simulation's applications use theirs. */
abstract class App implements Runnable {
    private static final Map<String, Class<?>> ASSIGNORS = Map.of("range", RangeAssignor.class,
        "roundrobin", RoundRobinAssignor.class, "sticky", StickyAssignor.class,
        "cooperative-sticky", CooperativeStickyAssignor.class);

    final Life life;
    final Plan plan;
    final Clock clock;
    final Deque<Plan.Event> instructions;
    private final Consumer<Entry> journal;

    App(Life life, Consumer<Entry> journal) {
        this.life = life;
        this.plan = life.plan();
        this.clock = life.clock();
        this.instructions = new ArrayDeque<>(life.instructions());
        this.journal = journal;
    }

    static App of(Life life, Consumer<Entry> journal) {
        Plan.Consuming consumer = life.start().client().consumer();
        if (consumer == null) {
            return new ProducerApp(life, journal);
        }
        return consumer.container() == null ? new ConsumerApp(life, journal) : new SpringApp(life, journal);
    }

    /** Returns the state that it ends in, having closed its client. An interrupt means that the run is over. */
    abstract String work(Map<String, Object> config) throws InterruptedException;

    @Override
    public void run() {
        try {
            note(Entry.Kind.EXITED, work(configured(life.start().client().config())), 0);
        } catch (InterruptedException | InterruptException over) {
            Thread.currentThread().interrupt();
        } catch (RuntimeException failure) {
            error(failure);
            note(Entry.Kind.EXITED, "failed", 0);
        }
    }

    Map<String, Object> configured(Map<String, String> settings) {
        Map<String, Object> config = new HashMap<>(life.connection());
        config.putAll(settings);
        config.computeIfPresent("group.id", (key, group) -> plan.prefix() + group);
        config.computeIfPresent("transactional.id", (key, id) -> plan.prefix() + id);
        config.computeIfPresent("partition.assignment.strategy",
            (key, names) -> Arrays.stream(names.toString().split(",")).map(ASSIGNORS::get).toList());
        return config;
    }

    long nextInstructionAt() {
        return instructions.isEmpty() ? Long.MAX_VALUE : instructions.peek().at();
    }

    void note(Entry.Kind kind, String text, long number) {
        journal.accept(new Entry(clock.now(), life.start().target(), kind, text, number, null));
    }

    void note(Entry.Kind kind, String text, List<String> partitions) {
        journal.accept(new Entry(clock.now(), life.start().target(), kind, text, 0, partitions));
    }

    void note(Entry.Kind kind, TopicPartition partition, long offset, String identity) {
        journal.accept(
            new Entry(clock.now(), life.start().target(), kind, plan.inScenario(partition), offset, null, identity));
    }

    void listened(String callback, Collection<TopicPartition> partitions) {
        note(Entry.Kind.LISTENER, callback, partitions.stream().map(plan::inScenario).toList());
    }

    void error(Exception exception) {
        note(Entry.Kind.ERROR, exception.getClass().getSimpleName(), 0);
    }

    /** The application logs what the call throws, and carries on. */
    void attempt(Runnable call) {
        try {
            call.run();
        } catch (InterruptException over) {
            throw over;
        } catch (RuntimeException failure) {
            error(failure);
        }
    }
}
