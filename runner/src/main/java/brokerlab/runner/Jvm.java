package brokerlab.runner;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Child processes that run this program's own classes. */
public final class Jvm {
    /** A run is short and shares few cores, so these favour a quick start over peak speed. */
    private static final List<String> OPTIONS = List.of(
        "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx2g", "-Dfile.encoding=UTF-8");

    private Jvm() {
    }

    /** The child must end itself when its standard input closes, so that it cannot outlive a killed parent. */
    public static ProcessBuilder of(Class<?> main, List<String> options, String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(OPTIONS);
        command.addAll(options);
        command.add(main.getName());
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        return builder;
    }
}
