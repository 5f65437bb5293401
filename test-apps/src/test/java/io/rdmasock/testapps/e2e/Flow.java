package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Steady;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.LocalHost;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.TestHost;
import java.io.IOException;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The two ends of a {@link Steady} stream. */
record Flow(Pair pair, Gates gates) {
    /** More than links and sockets can buffer, so some of these bytes were written after the wait began. */
    private static final long PAST_ALL_BUFFERS = 16 << 20;

    static Flow start(Pair.Side server, Pair.Side client, String... arguments) throws IOException {
        Gates gates = new Gates(server.testHost());
        String[] all =
                Stream.concat(Stream.of(arguments), Stream.of(gates.argument())).toArray(String[]::new);
        return new Flow(Pair.start(server, client, Steady.class, all), gates);
    }

    static Flow start(TestHost testHost, Jvm both, String... arguments) throws IOException {
        return start(new Pair.Side(testHost, both), new Pair.Side(testHost, both), arguments);
    }

    private static long progress(Child end) throws IOException {
        return Pattern.compile("progress (\\d+)\n")
                .matcher(end.out())
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .max()
                .orElse(0);
    }

    /** Waits until both ends have received more. */
    void goesOn() throws IOException {
        goesOn(PAST_ALL_BUFFERS);
    }

    void goesOn(long bytes) throws IOException {
        long server = progress(pair.server());
        long client = progress(pair.client());
        pair.server().awaitThat("went on", () -> progress(pair.server()) > server + bytes);
        pair.client().awaitThat("went on", () -> progress(pair.client()) > client + bytes);
    }

    /** Waits until the stream makes progress while loopback TCP carries almost nothing. */
    void goesOnBySharedMemory(LocalHost host) throws IOException {
        pair.client().awaitThat("left TCP", () -> {
            long before = host.loopbackBytes();
            goesOn();
            return host.loopbackBytes() - before < PAST_ALL_BUFFERS / 100;
        });
    }

    void endsIntact() throws IOException {
        gates.open("stop");
        pair.succeed();
        assertThat(pair.server().number("received")).isEqualTo(pair.client().number("sent"));
        assertThat(pair.client().number("received")).isEqualTo(pair.server().number("sent"));
    }
}
