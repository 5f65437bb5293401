package io.rdmasock.testapps.harness;

import io.rdmasock.testapps.apps.Loopback;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs programs on this host. Where the kernel allows it, they get a network namespace, so that loopback's byte count
 * is exact.
 */
public final class LocalHost extends TestHost {
    private final @Nullable Process namespace = openNamespace();

    public LocalHost() throws IOException {
        super(Project.newFolder("host"), Duration.ofMinutes(3));
    }

    /** Starts a process that keeps a new namespace alive until its input is closed. Returns null if that fails. */
    private static @Nullable Process openNamespace() {
        try {
            Process holder = new ProcessBuilder(
                            "unshare", "-rn", "sh", "-c", "PATH=$PATH:/sbin; ip link set lo up && echo && exec cat")
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            return holder.getInputStream().read() < 0 ? null : holder;
        } catch (IOException withoutUnshare) {
            return null;
        }
    }

    @Override
    public String address() {
        return "127.0.0.1";
    }

    @Override
    void submit(Path script) throws IOException {
        List<String> command = new ArrayList<>();
        if (namespace != null) {
            Collections.addAll(command, "nsenter", "-t", "" + namespace.pid(), "-U", "-n", "--preserve-credentials");
        }
        startScript(command, script);
    }

    /** Runs a bash script on this machine, through a command that enters its namespaces. */
    static void startScript(List<String> entrance, Path script) throws IOException {
        List<String> command = new ArrayList<>(entrance);
        Collections.addAll(command, "bash", script.toString());
        new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    /** Whether loopback carries only the traffic of the programs that were started here. */
    public boolean isIsolated() {
        return namespace != null;
    }

    /** The bytes that loopback has carried, as the kernel counts them. */
    public long loopbackBytes() throws IOException {
        return Loopback.bytes(namespace == null ? "self" : "" + namespace.pid());
    }

    @Override
    public void close() throws IOException {
        try {
            super.close();
        } finally {
            if (namespace != null) {
                namespace.getOutputStream().close();
            }
        }
    }
}
