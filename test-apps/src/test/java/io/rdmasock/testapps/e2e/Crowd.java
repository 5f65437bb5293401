package io.rdmasock.testapps.e2e;

import io.rdmasock.testapps.apps.SelectorPingPong;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;

/** Many connections that make checked requests all the time. */
record Crowd(Pair pair, Gates gates) {
    static final int REQUEST_BYTES = 64;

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

    void ends() throws IOException {
        gates.open("end");
        pair.succeed();
    }
}
