package brokerlab.runner;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.kafka.common.utils.internals.AppInfoParser;

/** How brokerlab calls a main class: one line of JSON in, one JSON answer out, progress on standard error. */
public final class Program {
    public static final ObjectMapper JSON =
        new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    private static volatile boolean abandoned;

    /** Turns a request into an answer. */
    public interface Handler<T> {
        Object answer(T request) throws Exception;
    }

    private Program() {
    }

    /** Ends the JVM, shutdown hooks included, once it has answered or its caller has closed standard input. */
    public static <T> void serve(Class<T> type, Handler<T> handler) throws IOException {
        PrintStream out = System.out;
        System.setOut(System.err);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> abandoned = true));
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        T request = JSON.readValue(in.readLine(), type);
        background(() -> {
            in.transferTo(Writer.nullWriter());
            System.exit(1);
        });
        Map<String, Object> reply;
        try {
            reply = Map.of("kafka", AppInfoParser.getVersion(), "answer", handler.answer(request));
        } catch (Exception failure) {
            reply = Map.of("error", explain(failure));
        }
        if (!abandoned) {
            out.write(JSON.writeValueAsBytes(reply));
            out.flush();
        }
        System.exit(0);
    }

    /** Every message in a chain of causes, without those that only repeat the next. */
    public static String explain(Throwable failure) {
        Throwable cause = failure.getCause();
        String message = failure.getMessage() == null ? failure.toString() : failure.getMessage();
        if (cause == null) {
            return message;
        }
        return message.equals(cause.toString()) ? explain(cause) : message + ": " + explain(cause);
    }

    /** Work that ends when a pipe does. */
    public interface Reading {
        void run() throws IOException;
    }

    /** Runs it on a thread that does not keep the JVM alive. */
    public static Thread background(Reading reading) {
        Thread thread = new Thread(() -> {
            try {
                reading.run();
            } catch (IOException closed) {
                // Killing a process closes its pipes under their reader.
            }
        });
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
