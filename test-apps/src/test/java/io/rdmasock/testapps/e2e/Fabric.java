package io.rdmasock.testapps.e2e;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.TestHost;
import io.rdmasock.testapps.harness.Wire;
import java.io.IOException;
import java.util.List;

/**
 * A server's host and a client's host, with an RDMA device on each of the cables between them. TCP takes cable 0. A
 * check that is written against this runs on the software device and on the kernel's drivers.
 */
interface Fabric {
    TestHost serverHost();

    TestHost clientHost();

    /** A JVM in which these rules lead to RDMA, with enough locked memory. */
    Jvm jvm(Jdk jdk, String rules);

    String subnet(int cable);

    /** Only the difference of two readings means anything. */
    Wire sentBy(Child end, int cable) throws IOException;

    /** The same for the RDMA packets on cable 0. Unlike counting bytes, this does not slow a guest down. */
    long rdmaPackets(Child end) throws IOException;

    long connectedQueuePairs(Child end, int cable) throws IOException;

    /** The lengths of the regions that are registered now. */
    List<Long> regionLengths(Child end) throws IOException;

    /** Starts the count for {@link #bytesWithTos}. */
    void countTos(int cable, int tos) throws IOException;

    long bytesWithTos(Child end, int cable, int tos) throws IOException;

    void setSpeed(int cable, int gigabits) throws IOException;

    /** Loses at least the RDMA traffic that this host sends. No event says so, and TCP goes on. */
    void cut(TestHost sender, int cable) throws IOException;

    void mend(TestHost sender, int cable) throws IOException;

    /** Takes the server's port down or up. */
    void plug(int cable, boolean in) throws IOException;

    /** Starts to remove the client's device on cable 0. The kernel ends that only when no program uses the device. */
    Child removeDevice() throws IOException;

    default Pair start(Jvm both, Class<?> main, String... arguments) throws IOException {
        return Pair.start(new Pair.Side(serverHost(), both), new Pair.Side(clientHost(), both), main, arguments);
    }

    default Flow startFlow(Jvm both, String... arguments) throws IOException {
        return Flow.start(new Pair.Side(serverHost(), both), new Pair.Side(clientHost(), both), arguments);
    }

    /** The server's and the client's readings. */
    default List<Wire> sentBy(Pair pair, int cable) throws IOException {
        return List.of(sentBy(pair.server(), cable), sentBy(pair.client(), cable));
    }
}
