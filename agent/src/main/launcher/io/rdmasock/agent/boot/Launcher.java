package io.rdmasock.agent.boot;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.security.CodeSource;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;

/**
 * The jar's entry point. This package is all that the application's class path can see of the agent.
 *
 * <p>This class is compiled for Java 8, since a JVM aborts if it can't load an agent's entry class.
 */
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
        try {
            CommandStartup.run(ownJar(), arguments, commandInstrumentation, LAUNCHED.get());
        } catch (UnsupportedClassVersionError tooOld) {
            System.err.println("rdma-sock: its commands need " + newerJava());
            System.exit(1);
        }
    }

    public static void premain(@Nullable String argument, Instrumentation instrumentation) {
        start(argument, instrumentation, false);
    }

    @SuppressWarnings("removal")
    static void start(@Nullable String argument, Instrumentation instrumentation, boolean isAttached) {
        if (LAUNCHED.getAndSet(true)) {
            System.err.println(
                    isAttached
                            ? "rdma-sock: the agent has been loaded before, and is not started again"
                            : "rdma-sock: the agent is named twice; only the first -javaagent flag is used");
            return;
        }
        try {
            File jar = ownJar();
            if (System.getSecurityManager() != null) {
                // No policy knows this jar. On the boot path it has the trust that -javaagent already implies.
                instrumentation.appendToBootstrapClassLoaderSearch(new JarFile(jar));
            }
            LAUNCHED.set(Startup.startAgent(jar, argument, instrumentation, isAttached));
        } catch (UnsupportedClassVersionError tooOld) {
            System.err.println("rdma-sock: all connections stay on TCP, because the agent needs " + newerJava());
        } catch (Throwable failure) {
            // Anything thrown from here would abort the JVM.
            Throwable cause = failure;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            System.err.println("rdma-sock: all connections stay on TCP, because the agent could not start: " + cause);
        }
    }

    private static String newerJava() {
        String needed = "Java 17 or later";
        try {
            return needed + ", and this is Java " + System.getProperty("java.version");
        } catch (SecurityException deniedByPolicy) {
            return needed;
        }
    }

    @SuppressWarnings("removal")
    private static File ownJar() throws IOException, URISyntaxException {
        // A security manager hides the code source, and a class on the boot class path has none.
        CodeSource source = System.getSecurityManager() == null
                ? Launcher.class.getProtectionDomain().getCodeSource()
                : null;
        if (source != null && source.getLocation() != null) {
            return new File(source.getLocation().toURI());
        }
        URL entry = Launcher.class.getResource("Launcher.class");
        if (entry == null || !entry.getProtocol().equals("jar")) {
            throw new IOException("its entry class does not come from a jar, but from " + entry);
        }
        // Opening the URL would start the JDK's code for URL connections, which reads its properties once.
        String path = entry.getFile();
        return new File(new URI(path.substring(0, path.lastIndexOf("!/"))));
    }
}
