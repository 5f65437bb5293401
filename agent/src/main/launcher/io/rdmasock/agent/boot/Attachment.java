package io.rdmasock.agent.boot;

import java.lang.instrument.Instrumentation;
import org.jspecify.annotations.Nullable;

/** The entry point for a JVM that is running already. Like the launcher, it is compiled for Java 8. */
public final class Attachment {
    private Attachment() {}

    public static void agentmain(@Nullable String argument, Instrumentation instrumentation) {
        Launcher.start(argument, instrumentation, true);
    }
}
