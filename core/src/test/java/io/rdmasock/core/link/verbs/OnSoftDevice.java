package io.rdmasock.core.link.verbs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.verbs.LibIbverbs;
import io.rdmasock.core.loop.Reactor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.ResourceLock;

/**
 * Tests that use the software RDMA device of {@code test-apps/softnic} in their own JVM. Maven starts a JVM on that
 * device for the tag. Each test finds the device as it was at the start, and fails if the device caught a mistake.
 */
@Tag("device")
@ResourceLock("device")
abstract class OnSoftDevice {
    static final String ON_SOFT0 = "198.18.0.1";
    static final String ON_SOFT1 = "198.18.1.1";
    static final String WITHOUT_DEVICE = "198.18.2.1";

    /** The Unix socket of an id that listens, as the kernel lists it. */
    private static final Pattern LISTENER = Pattern.compile(" 00010000 .* @softnic/([^/]+)/(\\d+)");

    LibrarySpy spy;
    Reactor reactor;

    @BeforeEach
    void resetDevice() throws Exception {
        // This also keeps the commands below away from the host's own interfaces.
        assertThat(System.getenv("SOFTNIC"))
                .as("SOFTNIC, which test-apps/softnic/bin/java sets")
                .isNotNull();
        shell("""
                softnic defaults check=1 port_gbps=10
                for n in 0 1; do ip -4 address flush eth$n; ip address add 198.18.$n.1/24 dev eth$n; done
                """);
        spy = new LibrarySpy();
        reactor = newReactor();
    }

    @AfterEach
    void checkForMistakes() throws Exception {
        assertThat(shell("softnic mistakes"))
                .as("the mistakes that the device caught")
                .isEmpty();
    }

    static Reactor newReactor() {
        Reactor made = new Reactor();
        made.start(() -> {});
        return made;
    }

    static String shell(String lines) throws IOException, InterruptedException {
        Process shell = new ProcessBuilder("bash", "-ec", lines)
                .redirectErrorStream(true)
                .start();
        String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
        assertThat(shell.waitFor())
                .as("the status of %s, which printed %s", lines, output)
                .isZero();
        return output;
    }

    /** Returns a new {@code ibv_context} of soft0. */
    static long openDevice() {
        LibIbverbs ibv = LibIbverbs.load();
        long list = ibv.ibv_get_device_list(0);
        long context = ibv.ibv_open_device(Memory.view(list, Long.BYTES).getLong(0));
        ibv.ibv_free_device_list(list);
        return context;
    }

    /** Where ids listen, as "ADDRESS:PORT". A wildcard address is "*". */
    static Set<String> listeners() throws IOException {
        return LISTENER.matcher(Files.readString(Path.of("/proc/net/unix")))
                .results()
                .map(found -> found.group(1) + ":" + found.group(2))
                .collect(Collectors.toSet());
    }
}
