package brokerlab.runner;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Collectors;
import kafka.server.KafkaConfig;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.ConfigKey;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.storage.internals.log.LogConfig;
import org.slf4j.Logger;
import org.slf4j.helpers.NOPLogger;

/** Reads one of Kafka's ConfigDefs, and tries settings on the client or the config class that they are meant for. */
public final class Settings {
    private static final String HOST = "127.0.0.1";
    /** Left unset, these never read as their default: Kafka spells all as -1, and makes a client id up. */
    private static final List<String> REWRITTEN = List.of("acks", "client.id");

    enum Scope { producer, consumer, topic, broker }

    record Request(Scope scope, List<String> keys, List<Map<String, String>> trials) {
    }

    private Settings() {
    }

    public static void main(String[] arguments) throws IOException {
        Program.serve(Request.class, Settings::answer);
    }

    private static Object answer(Request request) throws IOException, ReflectiveOperationException {
        Map<String, ConfigKey> all = switch (request.scope()) {
            case producer -> ProducerConfig.configDef().configKeys();
            case consumer -> ConsumerConfig.configDef().configKeys();
            case topic -> LogConfig.configKeys();
            case broker -> KafkaConfig.configDef().configKeys();
        };
        List<ConfigKey> modelled = request.keys().stream().filter(all::containsKey).map(all::get).toList();
        Map<String, List<String>> definitions = new TreeMap<>();
        modelled.forEach(key -> definitions.put(key.name, Arrays.asList(key.type.name(), text(key.defaultValue))));
        List<Object> trials = new ArrayList<>();
        // Nothing should connect, but the configs need an address, so they get a port of ours.
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getByName(HOST))) {
            for (Map<String, String> trial : request.trials()) {
                Map<String, ?> values = inForce(request.scope(), trial, HOST + ":" + silent.getLocalPort());
                trials.add(Arrays.asList(trial, values == null ? null : notable(modelled, trial, values)));
            }
        }
        List<String> names = all.values().stream().filter(key -> !key.internalConfig).map(key -> key.name).toList();
        return Map.of("names", names, "definitions", definitions, "trials", trials);
    }

    /** The keys that were set, and those that left their default all the same. */
    private static Map<String, String> notable(List<ConfigKey> keys, Map<String, String> trial, Map<String, ?> values) {
        Map<String, String> notable = new TreeMap<>();
        for (ConfigKey key : keys) {
            String value = text(values.get(key.name));
            boolean changed = value != null && !value.equals(text(key.defaultValue)) && !REWRITTEN.contains(key.name);
            if (trial.containsKey(key.name) || changed) {
                notable.put(key.name, value);
            }
        }
        return notable;
    }

    private static String text(Object value) {
        if (value instanceof List<?> items) {
            return items.stream().map(Settings::text).collect(Collectors.joining(","));
        }
        if (value instanceof Class<?> type) {
            return type.getName();
        }
        return value == null || value == ConfigDef.NO_DEFAULT_VALUE ? null : value.toString();
    }

    /** Null if Kafka refuses the settings. */
    private static Map<String, ?> inForce(Scope scope, Map<String, String> trial, String address)
            throws ReflectiveOperationException {
        try {
            return switch (scope) {
                case producer -> producer(new HashMap<>(trial), address);
                case consumer -> consumer(new HashMap<>(trial), address);
                case topic -> topic(trial);
                case broker -> broker(trial, address);
            };
        } catch (KafkaException | IllegalArgumentException refused) {
            return null;
        }
    }

    private static Map<String, ?> producer(Map<String, Object> config, String address)
            throws ReflectiveOperationException {
        config.put("bootstrap.servers", address);
        config.put("key.serializer", ByteArraySerializer.class);
        config.put("value.serializer", ByteArraySerializer.class);
        ProducerConfig parsed = new ProducerConfig(config);
        // The one check that is left to the producer, which cannot be built without its looking for a broker.
        Method settle = KafkaProducer.class.getDeclaredMethod(
            "configureDeliveryTimeout", ProducerConfig.class, Logger.class);
        settle.setAccessible(true);
        Map<String, Object> values = new HashMap<>(parsed.values());
        try {
            values.put("delivery.timeout.ms", settle.invoke(null, parsed, NOPLogger.NOP_LOGGER));
        } catch (InvocationTargetException failure) {
            if (failure.getCause() instanceof KafkaException refused) {
                throw refused;
            }
            throw failure;
        }
        return values;
    }

    private static Map<String, ?> consumer(Map<String, Object> config, String address) {
        config.put("bootstrap.servers", address);
        config.put("key.deserializer", ByteArrayDeserializer.class);
        config.put("value.deserializer", ByteArrayDeserializer.class);
        new KafkaConsumer<byte[], byte[]>(config).close(CloseOptions.timeout(Duration.ZERO));
        return new ConsumerConfig(config).values();
    }

    private static Map<String, ?> topic(Map<String, String> trial) {
        LogConfig.validate(trial);
        return new LogConfig(trial).values();
    }

    private static Map<String, ?> broker(Map<String, String> trial, String address) {
        Properties config = new Properties();
        config.putAll(trial);
        config.put("node.id", "1");
        config.put("process.roles", "broker");
        config.put("controller.listener.names", "CONTROLLER");
        config.put("controller.quorum.voters", "0@" + address);
        return KafkaConfig.fromProps(config, false).values();
    }
}
