package io.rdmasock.testapps.e2e;

import io.rdmasock.testapps.harness.DeviceHost;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/**
 * Gives each test its own {@link DeviceHost}. An internal error in any agent, or a mistake that the device caught, fails
 * the test when that host closes.
 */
abstract class OnDevice {
    /** The rules name the link, because two programs on one host would otherwise use shared memory. */
    static final String PREFER_RDMA = "connect * * via=rdma\nbind * * via=rdma\n";

    static final String REQUIRE_RDMA = "connect * * via=rdma mode=require\nbind * * via=rdma\n";

    static final Jvm PREFERRING = Jvm.withAgent(Jdk.CURRENT, PREFER_RDMA);
    static final Jvm REQUIRING = Jvm.withAgent(Jdk.CURRENT, REQUIRE_RDMA);

    DeviceHost host;

    /** Rules that require a link of this kind, which is {@code rdma} or {@code shm}. */
    static String requiring(String link) {
        return REQUIRE_RDMA.replace("rdma", link);
    }

    @BeforeEach
    void openHost() throws IOException {
        host = new DeviceHost();
    }

    @AfterEach
    void closeHost() throws IOException {
        host.close();
    }

    Pair start(Jvm server, Jvm client, Class<?> main, String... arguments) throws IOException {
        return Pair.start(new Pair.Side(host, server), new Pair.Side(host, client), main, arguments);
    }
}
