package brokerlab.runner;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Utils;

/** A KRaft cluster on loopback in a temporary folder: a controller and brokers 1 to N, each a process. */
public final class LocalCluster implements AutoCloseable {
    private static final String HOST = "127.0.0.1";
    private static final int CONTROLLER_ID = 0;
    private static final long PATIENCE_SECONDS = 180;
    private static final List<String> LOGGING = List.of(
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
        "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
        "-Dorg.slf4j.simpleLogger.log.org.apache.kafka.coordinator.group.GroupMetadataManager=info");

    private final Path folder = Files.createTempDirectory("brokerlab-kafka-");
    /** By node id, as are the processes. */
    private final List<Integer> ports = new ArrayList<>();
    private final List<Process> nodes = new ArrayList<>();
    private final List<Consumer<String>> listeners = new CopyOnWriteArrayList<>();
    private boolean closed;

    private LocalCluster() throws IOException {
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    /** Returns once every broker serves. {@code config} is laid over Kafka's defaults. */
    public static LocalCluster start(int brokers, Map<String, String> config) throws IOException, InterruptedException {
        System.err.printf("Starting a controller and %d broker%s on loopback%n", brokers, brokers == 1 ? "" : "s");
        LocalCluster cluster = new LocalCluster();
        try {
            for (CompletableFuture<Void> started : cluster.launch(brokers, config)) {
                started.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
            }
        } catch (ExecutionException | TimeoutException failure) {
            cluster.close();
            throw new IOException("Kafka did not start", failure);
        }
        return cluster;
    }

    /** What a client needs to connect. */
    public Map<String, Object> connection() {
        String servers = ports.stream().skip(1).map(port -> HOST + ":" + port).collect(Collectors.joining(","));
        return Map.of("bootstrap.servers", servers);
    }

    public Path logDir(int node) {
        return folder.resolve("node-" + node);
    }

    /** Passes on each line that a node logs from now on. */
    public void onLog(Consumer<String> listener) {
        listeners.add(listener);
    }

    /** A controlled shutdown, after which a broker's files are complete and its indexes trimmed. */
    public void stopBroker(int broker) throws InterruptedException {
        // Process.destroy() would also close the node's standard input, which halts it.
        nodes.get(broker).toHandle().destroy();
        nodes.get(broker).waitFor();
    }

    private synchronized List<CompletableFuture<Void>> launch(int brokers, Map<String, String> config)
            throws IOException {
        if (closed) {
            throw new IOException("interrupted");
        }
        List<ServerSocket> reserved = new ArrayList<>();
        for (int id = 0; id <= brokers; id++) {
            reserved.add(new ServerSocket(0, 1, InetAddress.getByName(HOST)));
        }
        for (ServerSocket socket : reserved) {
            ports.add(socket.getLocalPort());
            socket.close();
        }
        String clusterId = Uuid.randomUuid().toString();
        List<CompletableFuture<Void>> started = new ArrayList<>();
        for (int id = 0; id <= brokers; id++) {
            Path file = folder.resolve("node-" + id + ".properties");
            try (OutputStream out = Files.newOutputStream(file)) {
                properties(id, brokers, config).store(out, null);
            }
            nodes.add(Jvm.of(KafkaNode.class, LOGGING, clusterId, file.toString()).redirectErrorStream(true).start());
            started.add(watch(nodes.get(id)));
        }
        return started;
    }

    private Properties properties(int id, int brokers, Map<String, String> config) {
        Properties properties = new Properties();
        // As in the simulation: internal topics fit the cluster, and no topic appears or ages out by itself.
        properties.put("offsets.topic.replication.factor", String.valueOf(Math.min(3, brokers)));
        properties.put("auto.create.topics.enable", "false");
        properties.put("log.retention.ms", "-1");
        properties.putAll(config);
        properties.put("node.id", String.valueOf(id));
        properties.put("process.roles", id == CONTROLLER_ID ? "controller" : "broker");
        properties.put("listeners", (id == CONTROLLER_ID ? "CONTROLLER://" : "PLAINTEXT://") + address(id));
        properties.put("controller.listener.names", "CONTROLLER");
        properties.put("controller.quorum.voters", CONTROLLER_ID + "@" + address(CONTROLLER_ID));
        properties.put("log.dirs", logDir(id).toString());
        return properties;
    }

    private String address(int id) {
        return HOST + ":" + ports.get(id);
    }

    /** Completes when the node says that it has started, or fails with its errors if it exits first. */
    private CompletableFuture<Void> watch(Process node) {
        CompletableFuture<Void> started = new CompletableFuture<>();
        Program.background(() -> {
            StringBuilder trouble = new StringBuilder("a node exited");
            BufferedReader log = node.inputReader(StandardCharsets.UTF_8);
            for (String line = log.readLine(); line != null; line = log.readLine()) {
                if (line.endsWith("Kafka Server started")) {
                    started.complete(null);
                } else if (!started.isDone() && line.matches("\\S.*(Exception|Error).*")) {
                    trouble.append("\n  ").append(line);
                }
                for (Consumer<String> listener : listeners) {
                    listener.accept(line);
                }
            }
            started.completeExceptionally(new IOException(trouble.toString()));
        });
        return started;
    }

    /** Kills every node and deletes the folder. */
    @Override
    public synchronized void close() {
        closed = true;
        nodes.forEach(Process::destroyForcibly);
        nodes.forEach(node -> node.onExit().join());
        try {
            Utils.delete(folder.toFile());
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
