package io.rdmasock.agent.cli;

import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import io.rdmasock.core.wire.AddressPair;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.TimeUnit;

/**
 * Proves from the agent's counts that a link carries one connection's bytes, since everything also passes on TCP. Owned
 * by the thread that uses the connection.
 */
final class LinkProof {
    /** Long enough for a pause between offers, and for the work on TCP that earns a new offer under emulation. */
    private static final long MOVE_NANOS = TimeUnit.SECONDS.toNanos(45);

    private final Engine engine;
    private final String local;
    private final String remotePort;
    private long tcpBytesAtMove = -1;

    /** Sends bytes and receives the answer to them. */
    interface RoundTrip {
        void run() throws IOException;
    }

    LinkProof(Engine engine, SocketAddress local, SocketAddress remote) {
        this.engine = engine;
        this.local = AddressPair.text((InetSocketAddress) local);
        remotePort = ":" + ((InetSocketAddress) remote).getPort();
    }

    /** The agent's current metrics for the connection. */
    ConnectionSnapshot snapshot() throws IOException {
        return engine.snapshots().stream()
                .filter(each -> each.local().equals(local) && each.remote().endsWith(remotePort))
                .findFirst()
                .orElseThrow(() -> new IOException("the agent did not take the connection"));
    }

    /** Each direction moves separately, so this makes round trips until TCP carries none of their bytes. */
    ConnectionSnapshot awaitMove(RoundTrip roundTrip) throws IOException {
        long deadline = System.nanoTime() + MOVE_NANOS;
        while (true) {
            long before = tcpBytes(snapshot());
            roundTrip.run();
            ConnectionSnapshot now = snapshot();
            if (now.link() != null
                    && now.onLinks().sent() > 0
                    && now.onLinks().received() > 0
                    && tcpBytes(now) == before) {
                tcpBytesAtMove = before;
                return now;
            }
            if (System.nanoTime() > deadline) {
                throw new IOException(
                        "the connection stays on TCP: " + now.whyOnTcp().describe());
            }
        }
    }

    /** Throws if TCP has carried a byte in either direction since {@link #awaitMove}. */
    ConnectionSnapshot requireNoTcp() throws IOException {
        ConnectionSnapshot now = snapshot();
        if (tcpBytes(now) != tcpBytesAtMove) {
            throw new IOException("the bytes went by TCP: " + now.whyOnTcp().describe());
        }
        return now;
    }

    private static long tcpBytes(ConnectionSnapshot snapshot) {
        return snapshot.tcpSent() + snapshot.tcpReceived();
    }

    /** The agent's reason for a failed connect, without the words about a rule that the user never wrote. */
    static String whyNoLink(IOException failedConnect) {
        return String.valueOf(failedConnect.getMessage())
                .replace("rdma-sock: ", "")
                .replace(", and its rule has mode=require", "");
    }
}
