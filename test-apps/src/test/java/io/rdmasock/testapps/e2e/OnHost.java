package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.LocalHost;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test its own {@link LocalHost}. An internal error in any agent fails the test when that host closes. */
abstract class OnHost {
    static final Jvm PLAIN = Jvm.plain(Jdk.CURRENT);
    static final Jvm AGENT = Jvm.withAgent(Jdk.CURRENT, Jvm.EVERYTHING);

    /** A shutdown may replay 4 MiB over TCP. That leaves the link over nine tenths of an exchange of this size. */
    static final String LONG_EXCHANGE = "bytes=100000000";

    /** Without namespaces the tests share one loopback, and have to run one at a time. */
    private static final Semaphore LOOPBACK = new Semaphore(1);

    LocalHost host;

    @BeforeEach
    void openHost() throws IOException {
        host = new LocalHost();
        if (!host.isIsolated()) {
            LOOPBACK.acquireUninterruptibly();
        }
    }

    @AfterEach
    void closeHost() throws IOException {
        try {
            host.close();
        } finally {
            if (!host.isIsolated()) {
                LOOPBACK.release();
            }
        }
    }

    Pair start(Jvm server, Jvm client, Class<?> main, String... arguments) throws IOException {
        return Pair.start(new Pair.Side(host, server), new Pair.Side(host, client), main, arguments);
    }

    /** Asserts that standard error holds only the agent's start-up line. */
    static void assertQuiet(Child child) throws IOException {
        assertThat(child.err().lines()).singleElement().asString().startsWith("rdma-sock: version ");
    }
}
