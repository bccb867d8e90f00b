package brokerlab.runner.scenario;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.common.GroupState;

/** Each group's rebalances and generation, which no request reveals, from what its coordinator logs. */
final class CoordinatorLog {
    private static final Pattern PREPARING =
        Pattern.compile("Preparing to rebalance group (.*) in state \\w+ with (.*)");
    private static final Pattern LEFT = Pattern.compile("\\[Group (.*)] Member .* has left group (.*)");
    private static final Pattern JOINED = Pattern.compile("Stabilized group (.*) generation (\\d+) with");
    private static final Pattern SYNCED = Pattern.compile("Assignment received from leader .* for group (.*) for gen");
    private static final Pattern EMPTY = Pattern.compile("Group (.*) with generation (\\d+) is now empty");
    private static final Pattern OF_GROUP = Pattern.compile("\\[GroupId (.*?)] (.*)");
    private static final Pattern BUMPED = Pattern.compile("Bumped group epoch to (\\d+)");
    private static final long WATCH_MS = 50;
    /** Under the consumer protocol, what is logged before the epoch rises. If nothing is, a topic has changed. */
    private static final Map<String, String> EPOCH_REASONS = Map.of(
        " joins the consumer group using", "member-joined",
        " left the consumer group", "member-left",
        "`LeaveGroup`", "member-left",
        "session expired", "session-timeout",
        "failed to transition", "rebalance-timeout");
    /** A phrase of Kafka's, and the report's name for that reason. The first that occurs counts. */
    private static final List<Map.Entry<String, String>> REASONS = List.of(
        Map.entry("Adding new member", "member-joined"),
        Map.entry("on heartbeat expiration", "session-timeout"),
        Map.entry("on pending sync request expiration", "rebalance-timeout"),
        Map.entry("when storing group assignment", "store-failed"),
        Map.entry("poll timeout has expired", "poll-timeout"),
        Map.entry("`LeaveGroup`", "member-left"),
        Map.entry("need to revoke partitions", "partitions-revoked"),
        Map.entry("metadata has changed", "metadata-changed"),
        Map.entry("subscription has changed", "subscription-changed"));

    record Rebalance(long startedMs, Long endedMs, String reason) {
        Rebalance since(long zero) {
            return new Rebalance(startedMs - zero, endedMs == null ? null : Long.valueOf(endedMs - zero), reason);
        }
    }

    private final Map<String, List<Rebalance>> rebalances = new HashMap<>();
    private final Map<String, Integer> generations = new HashMap<>();
    /** A client's reason for leaving is logged on the line before the rebalance that it starts. */
    private final Map<String, String> farewells = new HashMap<>();
    private final Map<String, String> epochReasons = new HashMap<>();
    /** The groups whose epoch has risen since they were last at rest. */
    private final Set<String> reconciling = new HashSet<>();
    private final Admin admin;

    CoordinatorLog(Admin admin) {
        this.admin = admin;
    }

    synchronized void read(String line) {
        Matcher found;
        if ((found = OF_GROUP.matcher(line)).find()) {
            readEpochs(found.group(1), found.group(2));
        } else if ((found = PREPARING.matcher(line)).find()) {
            end(found.group(1));
            String text = found.group(2).contains("`LeaveGroup`")
                ? farewells.getOrDefault(found.group(1), found.group(2)) : found.group(2);
            String reason = REASONS.stream().filter(known -> text.contains(known.getKey())).map(Map.Entry::getValue)
                .findFirst().orElse("member-rejoined");
            if (text.contains("Downgrade")) {
                reason = epochReasons.getOrDefault(found.group(1), reason);
            }
            of(found.group(1)).add(new Rebalance(System.currentTimeMillis(), null, reason));
        } else if ((found = LEFT.matcher(line)).find()) {
            farewells.put(found.group(1), found.group(2));
        } else if ((found = JOINED.matcher(line)).find()) {
            generations.put(found.group(1), Integer.valueOf(found.group(2)));
        } else if ((found = SYNCED.matcher(line)).find()) {
            end(found.group(1));
        } else if ((found = EMPTY.matcher(line)).find()) {
            generations.put(found.group(1), Integer.valueOf(found.group(2)));
            end(found.group(1));
        }
    }

    private void readEpochs(String group, String text) {
        EPOCH_REASONS.keySet().stream().filter(phrase -> text.contains(phrase) && !text.contains("temporarily"))
            .forEach(phrase -> epochReasons.put(group, EPOCH_REASONS.get(phrase)));
        Matcher bumped = BUMPED.matcher(text);
        if (bumped.find()) {
            generations.put(group, Integer.valueOf(bumped.group(1)));
            String reason = Objects.requireNonNullElse(epochReasons.remove(group), "metadata-changed");
            if (!reconciling.contains(group)) {
                end(group);
                of(group).add(new Rebalance(System.currentTimeMillis(), null, reason));
                reconciling.add(group);
                watch(group);
            }
        }
    }

    /** The end of a reconciliation is not logged, so the coordinator is asked until it has come. */
    private void watch(String group) {
        admin.describeConsumerGroups(List.of(group)).describedGroups().get(group).toCompletionStage()
            .whenCompleteAsync((seen, failure) -> watched(group, seen));
    }

    private synchronized void watched(String group, ConsumerGroupDescription seen) {
        if (!reconciling.contains(group)) {
            return;
        }
        if (seen != null && seen.groupEpoch().orElse(-1) >= generation(group)
            && Set.of(GroupState.STABLE, GroupState.EMPTY).contains(seen.groupState())) {
            end(group);
        } else {
            CompletableFuture.delayedExecutor(WATCH_MS, TimeUnit.MILLISECONDS).execute(() -> watch(group));
        }
    }

    synchronized int generation(String group) {
        return generations.getOrDefault(group, 0);
    }

    synchronized List<Rebalance> rebalances(String group, Clock clock) {
        return of(group).stream().map(rebalance -> rebalance.since(clock.zero())).toList();
    }

    private List<Rebalance> of(String group) {
        return rebalances.computeIfAbsent(group, name -> new ArrayList<>());
    }

    private void end(String group) {
        reconciling.remove(group);
        of(group).replaceAll(rebalance -> rebalance.endedMs() != null ? rebalance
            : new Rebalance(rebalance.startedMs(), System.currentTimeMillis(), rebalance.reason()));
    }
}
