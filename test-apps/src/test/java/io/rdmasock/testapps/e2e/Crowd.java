package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.SelectorPingPong;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Many connections that make checked requests all the time. */
record Crowd(Pair pair, Gates gates) {
    static final int REQUEST_BYTES = 64;

    /** Two queue lengths, the two addresses, and the details. */
    private static final Pattern SOCKET = Pattern.compile("(?m)^\\d+ +\\d+ +(\\S+) +(\\S+) .*bytes_sent:(\\d+)");

    static Crowd start(Pair.Side server, Pair.Side client, int connections, int requestsPerRound) throws IOException {
        Gates gates = new Gates(client.testHost());
        return new Crowd(
                Pair.start(
                        server,
                        client,
                        SelectorPingPong.class,
                        "connections=" + connections,
                        "rounds=" + requestsPerRound,
                        gates.argument()),
                gates);
    }

    private long rounds() throws IOException {
        return pair.client()
                .out()
                .lines()
                .filter(line -> line.startsWith("progress "))
                .count();
    }

    /** Waits until every connection has had answers to a whole round of requests. */
    void goesOn() throws IOException {
        long before = rounds();
        pair.client().awaitThat("went on", () -> rounds() >= before + 2);
    }

    /** Goes on, and returns how many sockets of the client's host sent a request's worth on TCP meanwhile. */
    long goesOnAndCountsSocketsOnTcp() throws IOException {
        Map<String, Long> before = tcpBytesBySocket();
        goesOn();
        Map<String, Long> after = tcpBytesBySocket();
        assertThat(after).as("the sockets that ss lists").isNotEmpty();
        return after.entrySet().stream()
                .filter(socket -> socket.getValue() - before.getOrDefault(socket.getKey(), 0L) >= REQUEST_BYTES)
                .count();
    }

    /** The kernel's counts of payload. Counts of packets would not tell a request from a single byte of the agent's. */
    private Map<String, Long> tcpBytesBySocket() throws IOException {
        return SOCKET.matcher(pair.client().testHost().shell("ss -HtinO state established"))
                .results()
                .collect(Collectors.toMap(
                        line -> line.group(1) + line.group(2), line -> Long.valueOf(line.group(3)), Long::max));
    }

    void ends() throws IOException {
        gates.open("end");
        pair.succeed();
    }
}
