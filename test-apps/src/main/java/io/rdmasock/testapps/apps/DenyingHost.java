package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.Permission;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A program that denies one thing to all code but its own and the JDK's, and counts how often it has. The
 * property {@code deny} says what: {@code files} of the kernel's, {@code native} code, {@code threads}, or threads as at a
 * {@code limit}. It starts to in its main method, or with {@code -Djava.security.manager} before any agent.
 *
 * <p>It makes busy connections to itself until the gate {@code done} opens. It needs a JDK that still has the security
 * manager.
 */
@SuppressWarnings("removal")
public final class DenyingHost extends SecurityManager {
    private static final String DENIED = System.getProperty("deny", "");
    private static final AtomicInteger DENIALS = new AtomicInteger();
    private static final int BYTES = 32 << 10;

    private final ClassLoader platform = ClassLoader.getPlatformClassLoader();

    public static void main(String[] arguments) throws IOException, InterruptedException {
        if (System.getSecurityManager() == null) {
            System.setSecurityManager(new DenyingHost());
        }
        Options options = new Options(arguments);
        SeededBytes stream = new SeededBytes(3);
        try (ServerSocket listener = new ServerSocket()) {
            listener.bind(options.address());
            Tasks.spawn(() -> {
                while (true) {
                    EchoLoop.run(listener.accept());
                }
            });
            do {
                try (Duplex duplex =
                        SocketDuplex.connect(new Socket(), (InetSocketAddress) listener.getLocalSocketAddress())) {
                    stream.echo(duplex, 0, BYTES, 400);
                }
                Thread.sleep(100);
            } while (!Gate.isOpen(options, "done"));
            System.out.println("denials " + DENIALS);
            System.exit(0);
        }
    }

    @Override
    public void checkPermission(Permission permission) {}

    @Override
    public void checkPermission(Permission permission, Object context) {}

    @Override
    public void checkRead(String file) {
        if (denies("files") && (file.startsWith("/proc") || file.startsWith("/sys"))) {
            throw new SecurityException(count("no " + file));
        }
    }

    @Override
    public void checkLink(String library) {
        if (denies("native") && library.startsWith("/")) {
            throw new SecurityException(count("no native code"));
        }
    }

    @Override
    public void checkAccess(ThreadGroup group) {
        if (denies("threads")) {
            throw new SecurityException(count("no threads"));
        }
        // A limit does not count the thread of a self-test, which is never started.
        if (denies("limit")
                && Arrays.stream(getClassContext())
                        .noneMatch(caller -> caller.getName().endsWith("SelfTest"))) {
            throw new OutOfMemoryError(count("unable to create native thread"));
        }
    }

    private static String count(String message) {
        DENIALS.incrementAndGet();
        return message;
    }

    private boolean denies(String what) {
        if (DENIED.equals(what)) {
            for (Class<?> caller : getClassContext()) {
                ClassLoader loader = caller.getClassLoader();
                if (loader != null && !loader.equals(platform) && !loader.equals(DenyingHost.class.getClassLoader())) {
                    return true;
                }
            }
        }
        return false;
    }
}
