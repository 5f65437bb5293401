package io.rdmasock.agent.boot;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import org.jspecify.annotations.Nullable;

/** Loads the jar's commands and runs one. */
final class CommandStartup {
    private CommandStartup() {}

    /** @param instrumentation null unless the JVM was started with {@code -jar} */
    static void run(File jar, String[] arguments, @Nullable Instrumentation instrumentation, boolean agentRuns)
            throws IOException, ReflectiveOperationException {
        if (instrumentation == null) {
            System.err.println("rdma-sock: run its commands as \"java -jar rdma-sock.jar COMMAND\"");
            System.exit(2);
            return;
        }
        IsolatedLoader loader = new IsolatedLoader(jar, instrumentation, true);
        Class.forName("io.rdmasock.agent.cli.Main", true, loader)
                .getMethod("run", String[].class, Instrumentation.class, String.class, boolean.class)
                .invoke(null, arguments, instrumentation, loader.version(), agentRuns);
    }
}
