package io.rdmasock.agent.boot;

import java.io.File;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.InvocationTargetException;
import java.net.URISyntaxException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The jar's entry point, and with {@link IsolatedLoader} all that the application's class path can see of the agent. */
public final class Launcher {
    private static final String AGENT = "io.rdmasock.agent.hooks.Agent";
    private static final AtomicBoolean LAUNCHED = new AtomicBoolean();

    private Launcher() {}

    public static void premain(@Nullable String argument, Instrumentation instrumentation) {
        if (LAUNCHED.getAndSet(true)) {
            System.err.println("rdma-sock: the agent is named twice, and the first holds");
            return;
        }
        try {
            IsolatedLoader loader = new IsolatedLoader(ownJar());
            Class.forName(AGENT, true, loader)
                    .getMethod("start", String.class, Instrumentation.class, String.class)
                    .invoke(null, argument, instrumentation, loader.version());
        } catch (Throwable failure) {
            // Anything thrown from here would abort the JVM.
            Throwable cause = failure instanceof InvocationTargetException ? failure.getCause() : failure;
            System.err.println("rdma-sock: all connections stay on TCP, because the agent could not start: " + cause);
        }
    }

    private static File ownJar() throws URISyntaxException {
        return new File(Launcher.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
    }
}
