package io.rdmasock.testapps.harness;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Two QEMU guests, joined by two Ethernet cables. Cable 0 has the Soft-RoCE device rxe0, and cable 1 has no RDMA device
 * until a test adds one. The guests run until this is closed.
 */
public final class Lab implements Closeable {
    public static final Jdk AARCH64_JDK = new Jdk(Path.of("/usr/lib/jvm/java-17-openjdk-arm64"), 17);

    private static final int LIFETIME_SECONDS = 3000;

    public final Guest first;
    public final Guest second;

    private final Process script;

    /** Boots the guests that the environment's {@code LAB_} settings describe; see {@code test-apps/lab/run}. */
    public Lab() throws IOException {
        this(Map.of());
    }

    /** Boots AArch64 guests. Their only JDK is {@link #AARCH64_JDK}. */
    public static Lab aarch64() throws IOException {
        return new Lab(Map.of("LAB_ARCH", "arm64", "LAB_SIW", ""));
    }

    private Lab(Map<String, String> settings) throws IOException {
        Path share = Project.newFolder("lab");
        Path lab = Project.ROOT.resolve("test-apps/lab");
        first = new Guest(share, 1);
        second = new Guest(share, 2);
        String serve = "'" + lab.resolve("serve-jobs") + "' /lab/";
        Path log = share.resolve("lab.log");
        ProcessBuilder builder = new ProcessBuilder(lab.resolve("run").toString(), serve + "jobs-1", serve + "jobs-2")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().putAll(settings);
        builder.environment().put("LAB_SHARE", share.toString());
        builder.environment().put("LAB_TIMEOUT", "" + LIFETIME_SECONDS);
        builder.environment().put("LAB_CABLES", "2");
        builder.environment().put("LAB_DEVICES", "1");
        builder.environment().putIfAbsent("LAB_MEMORY", "2048");
        script = builder.start();
        Child booted = second.start("true");
        while (!booted.hasEnded()) {
            if (hasEnded(1)) {
                throw new IOException("the lab did not start: " + Files.readString(log));
            }
        }
    }

    public List<Guest> both() {
        return List.of(first, second);
    }

    /** Starts the server in the first guest, and the client in the second. */
    public Pair start(Jvm both, Class<?> main, String... arguments) throws IOException {
        return Pair.start(new Pair.Side(first, both), new Pair.Side(second, both), main, arguments);
    }

    private boolean hasEnded(int withinSeconds) throws IOException {
        try {
            return script.waitFor(withinSeconds, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            throw new IOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        first.close();
        second.close();
        if (!hasEnded(30)) {
            script.destroy();
        }
    }
}
