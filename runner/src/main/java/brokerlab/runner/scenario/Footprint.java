package brokerlab.runner.scenario;

import brokerlab.runner.Program;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupNotEmptyException;

/** The topics and groups that have been made on a cluster, so that those and nothing else can be removed. */
final class Footprint {
    private static final long PATIENCE_MS = 60_000;

    private final Admin admin;
    private final Set<String> topics = new HashSet<>();
    private final Set<String> groups = new HashSet<>();
    private boolean removed;

    Footprint(Admin admin) {
        this.admin = admin;
    }

    /** A topic that was there already is an error, and is not ours. */
    synchronized void create(NewTopic topic) throws ExecutionException, InterruptedException {
        if (removed) {
            throw new InterruptedException();
        }
        admin.createTopics(List.of(topic)).all().get();
        topics.add(topic.name());
    }

    /** Call it before a consumer uses the group, which is what creates it. */
    synchronized void claim(String group) {
        groups.add(group);
    }

    /** No client may be running. Returns what could not be removed, and why. */
    synchronized List<String> remove() throws InterruptedException {
        removed = true;
        List<String> left = new ArrayList<>();
        long until = System.currentTimeMillis() + PATIENCE_MS;
        for (String group : groups) {
            try {
                removeGroup(group, until);
            } catch (ExecutionException failure) {
                left.add("group " + group + ": " + Program.explain(failure));
            }
        }
        for (String topic : topics) {
            try {
                admin.deleteTopics(List.of(topic)).all().get();
            } catch (ExecutionException failure) {
                left.add("topic " + topic + ": " + Program.explain(failure));
            }
        }
        groups.clear();
        topics.clear();
        return left;
    }

    private void removeGroup(String group, long until) throws ExecutionException, InterruptedException {
        while (true) {
            try {
                admin.deleteConsumerGroups(List.of(group)).all().get();
                return;
            } catch (ExecutionException failure) {
                if (failure.getCause() instanceof GroupIdNotFoundException) {
                    return;
                } else if (!(failure.getCause() instanceof GroupNotEmptyException)
                    || System.currentTimeMillis() > until) {
                    throw failure;
                }
            }
            // A killed member stays for its whole session unless it is put out. The next deletion shows if it was.
            admin.removeMembersFromConsumerGroup(group, new RemoveMembersFromConsumerGroupOptions());
            Thread.sleep(250);
        }
    }
}
