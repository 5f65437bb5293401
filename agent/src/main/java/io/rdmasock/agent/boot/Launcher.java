package io.rdmasock.agent.boot;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.net.JarURLConnection;
import java.net.URISyntaxException;
import java.net.URL;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;

/** The jar's entry point. This package is all that the application's class path can see of the agent. */
public final class Launcher {
    private static final AtomicBoolean LAUNCHED = new AtomicBoolean();

    /** Set before {@link #main} runs, on its thread. */
    private static @Nullable Instrumentation commandInstrumentation;

    private Launcher() {}

    /** The JVM calls this ahead of {@link #main}, so that commands can start the agent in their own process. */
    public static void agentmain(@Nullable String argument, Instrumentation instrumentation) {
        commandInstrumentation = instrumentation;
    }

    public static void main(String[] arguments) throws IOException, URISyntaxException, ReflectiveOperationException {
        Instrumentation instrumentation = commandInstrumentation;
        if (instrumentation == null) {
            System.err.println("rdma-sock: run its commands as \"java -jar rdma-sock.jar COMMAND\"");
            System.exit(2);
            return;
        }
        IsolatedLoader loader = new IsolatedLoader(ownJar(), instrumentation);
        Class.forName("io.rdmasock.agent.cli.Main", true, loader)
                .getMethod("run", String[].class, Instrumentation.class, String.class, boolean.class)
                .invoke(null, arguments, instrumentation, loader.version(), LAUNCHED.get());
    }

    @SuppressWarnings("removal")
    public static void premain(@Nullable String argument, Instrumentation instrumentation) {
        if (LAUNCHED.getAndSet(true)) {
            System.err.println("rdma-sock: the agent is named twice; only the first -javaagent flag is used");
            return;
        }
        try {
            File jar = ownJar();
            if (System.getSecurityManager() != null) {
                // No policy knows this jar. On the boot path it has the trust that -javaagent already implies.
                instrumentation.appendToBootstrapClassLoaderSearch(new JarFile(jar));
            }
            Startup.startAgent(jar, argument, instrumentation);
        } catch (Throwable failure) {
            // Anything thrown from here would abort the JVM.
            Throwable cause = failure;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            System.err.println("rdma-sock: all connections stay on TCP, because the agent could not start: " + cause);
        }
    }

    @SuppressWarnings("removal")
    private static File ownJar() throws IOException, URISyntaxException {
        URL location = System.getSecurityManager() == null
                ? Launcher.class.getProtectionDomain().getCodeSource().getLocation()
                : ((JarURLConnection) requireNonNull(Launcher.class.getResource("Launcher.class"))
                                .openConnection())
                        .getJarFileURL();
        return new File(location.toURI());
    }
}
