package io.rdmasock.testapps.e2e;

import io.rdmasock.testapps.apps.Loopback;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** This host, in a network namespace of its own where the kernel allows one, so that loopback's count is exact. */
public final class Host extends Place {
    private final @Nullable Process namespace = openNamespace();

    public Host() throws IOException {
        super(Project.newFolder("host"), Duration.ofMinutes(3));
    }

    /** The process holds the namespace until its input ends. */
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
        Collections.addAll(command, "bash", script.toString());
        new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    /** Whether loopback carries nothing but this place's traffic. */
    public boolean isIsolated() {
        return namespace != null;
    }

    /** The kernel's count. */
    public long loopbackBytes() throws IOException {
        return Loopback.bytes(namespace == null ? "self" : "" + namespace.pid());
    }

    @Override
    public void close() throws IOException {
        super.close();
        if (namespace != null) {
            namespace.getOutputStream().close();
        }
    }
}
