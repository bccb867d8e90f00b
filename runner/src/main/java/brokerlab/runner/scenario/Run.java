package brokerlab.runner.scenario;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One scenario on a cluster, in real time. */
final class Run {
    private final Plan plan;
    private final Site site;
    private final Topics topics;
    private final Clients clients;
    private final Set<String> groups;
    /** Waiting for the cluster's answers must not hold up the next event. */
    private final ExecutorService administrator = Executors.newSingleThreadExecutor();
    private final List<Future<?>> errands = new ArrayList<>();
    private final List<Future<Snapshot>> snapshots = new ArrayList<>();
    private long lateMs;

    /**
     * @param moments a report for each of the plan's
     * @param lateMs the longest that this machine kept an event or a report waiting
     */
    record Outcome(List<Map<String, Object>> moments, long lateMs) {
    }

    Run(Plan plan, Site site) {
        this.plan = plan;
        this.site = site;
        topics = new Topics(plan, site);
        clients = new Clients(plan, site);
        groups = Stream.concat(
            plan.events().stream().map(Plan.Event::client).filter(Objects::nonNull).map(Plan.Client::group),
            plan.events().stream().map(Plan.Event::reset).filter(Objects::nonNull).map(Plan.Reset::group))
            .filter(Objects::nonNull).collect(Collectors.toSet());
    }

    void prepare(WarmUp warmUp) throws ExecutionException, InterruptedException, IOException {
        for (Plan.Topic topic : plan.topics()) {
            topics.create(topic);
        }
        clients.spawn(warmUp);
    }

    Outcome play(Clock clock) throws ExecutionException, InterruptedException, IOException {
        for (Plan.Topic topic : plan.topics()) {
            if (topic.prefill() != null) {
                topics.prefill(topic, clock);
            }
        }
        int next = 0;
        for (long moment : plan.moments()) {
            for (; next < plan.events().size() && plan.events().get(next).at() <= moment; next++) {
                waitFor(plan.events().get(next).at(), clock);
                perform(next, clock);
            }
            waitFor(moment, clock);
            snapshots.add(administrator.submit(() -> Snapshot.take(moment, plan, site, clock, topics.names(), groups)));
        }
        for (Future<?> errand : errands) {
            errand.get();
        }
        Snapshot last = snapshots.get(snapshots.size() - 1).get();
        halt();

        Map<String, List<String>> logs = topics.read(last.highWatermarks().keySet());
        List<Map<String, Object>> moments = new ArrayList<>();
        for (Future<Snapshot> snapshot : snapshots) {
            moments.add(new Report(plan, snapshot.get(), clients.journal(), logs).toJson());
        }
        return new Outcome(moments, lateMs);
    }

    void halt() throws InterruptedException {
        administrator.shutdown();
        clients.halt();
    }

    private void waitFor(long at, Clock clock) throws InterruptedException {
        clock.sleepUntil(at);
        lateMs = Math.max(lateMs, clock.now() - at);
    }

    private void perform(int index, Clock clock) throws InterruptedException, IOException {
        Plan.Event event = plan.events().get(index);
        switch (event.action()) {
            case "start" -> clients.start(index, event.at(), clock);
            case "stop", "remove" -> clients.stop(event.target());
            case "crash" -> clients.crash(event.target(), event.at());
            case "create_topic" -> administer(() -> {
                topics.create(event.topic());
                return null;
            });
            case "set_topic" -> administer(() -> {
                topics.alter(event.topic());
                return null;
            });
            case "add_partitions" -> administer(() -> {
                topics.grow(event.topic());
                return null;
            });
            case "reset_offsets" -> administer(() -> {
                OffsetReset.perform(plan, site, event, clock);
                return null;
            });
            case "freeze" -> clients.freeze(event.target(), event.at() + event.lasts() - clock.now());
            case "add", "send", "seek", "pause", "resume", "set" -> { }
            default -> throw new IllegalArgumentException("the runner cannot do " + event.action());
        }
    }

    private void administer(Callable<Void> errand) {
        errands.add(administrator.submit(errand));
    }
}
