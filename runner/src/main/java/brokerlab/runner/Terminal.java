package brokerlab.runner;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Runs Kafka's command-line tools as processes, against a new cluster of one broker, and answers what they print. */
public final class Terminal {
    private static final long PATIENCE_SECONDS = 60;
    private static final Map<String, String> TOOLS = Map.of(
        "kafka-topics", "org.apache.kafka.tools.TopicCommand",
        "kafka-console-producer", "org.apache.kafka.tools.ConsoleProducer",
        "kafka-console-consumer", "org.apache.kafka.tools.consumer.ConsoleConsumer",
        "kafka-consumer-groups", "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
        "kafka-configs", "org.apache.kafka.tools.ConfigCommand",
        "kafka-dump-log", "org.apache.kafka.tools.DumpLogSegments");

    /**
     * @param stays for how many more steps it runs, until it is interrupted
     * @param pause how long to wait before the next step, in milliseconds
     */
    record Step(List<String> words, String input, int stays, long pause) {
    }

    private record Running(int until, Process process) {
    }

    private Terminal() {
    }

    public static void main(String[] arguments) throws IOException {
        Program.serve(Step[].class, Terminal::play);
    }

    private static List<String> play(Step[] steps)
            throws IOException, InterruptedException, ClassNotFoundException {
        List<CompletableFuture<String>> printed = new ArrayList<>();
        List<Running> running = new ArrayList<>();
        Runtime.getRuntime().addShutdownHook(new Thread(
            () -> ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly)));
        try (LocalCluster cluster = LocalCluster.start(1, Map.of())) {
            String server = cluster.connection().get("bootstrap.servers").toString();
            for (int index = 0; index < steps.length; index++) {
                Process process = start(steps[index], server, cluster);
                CompletableFuture<String> output = new CompletableFuture<>();
                Program.background(() -> output.complete(
                    new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8)
                        .replace(server, "localhost:9092")));
                printed.add(output);
                running.add(new Running(index + steps[index].stays(), process));
                running.sort(Comparator.comparingInt(Running::until));
                if (steps[index].stays() == 0 && !process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
                    throw new IOException(steps[index].words() + " did not end");
                }
                Thread.sleep(steps[index].pause());
                while (!running.isEmpty() && running.get(0).until() <= index) {
                    Process over = running.remove(0).process();
                    over.toHandle().destroy();
                    over.waitFor();
                }
            }
        }
        return printed.stream().map(CompletableFuture::join).toList();
    }

    private static Process start(Step step, String server, LocalCluster cluster)
            throws IOException, ClassNotFoundException {
        Class<?> tool = Class.forName(TOOLS.get(step.words().get(0)), false, Terminal.class.getClassLoader());
        String[] arguments = step.words().stream().skip(1).map(word -> word.replace("localhost:9092", server))
            .toArray(String[]::new);
        Process process = Jvm.of(tool, List.of("-Dorg.slf4j.simpleLogger.defaultLogLevel=off"), arguments)
            .directory(cluster.logDir(1).toFile()).redirectErrorStream(true).start();
        try (OutputStream input = process.getOutputStream()) {
            input.write(step.input().getBytes(StandardCharsets.UTF_8));
        }
        return process;
    }
}
