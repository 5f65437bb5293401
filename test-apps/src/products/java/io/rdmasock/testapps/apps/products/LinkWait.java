package io.rdmasock.testapps.apps.products;

import io.netty.channel.Channel;
import io.rdmasock.testapps.apps.faults.AgentState;
import java.net.SocketAddress;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Keeps a new connection from the test that made it, until both of its ends are on a link. It goes by the agent's
 * totals, so it has to see every connection since the JVM started. Safe for any thread.
 */
final class LinkWait {
    private final Set<Set<SocketAddress>> connections = ConcurrentHashMap.newKeySet();

    /** Blocks the channel's event loop. If no link comes, it returns in the end, and {@link #allAreLinked} tells. */
    void await(Channel channel) throws InterruptedException {
        connections.add(Set.of(channel.localAddress(), channel.remoteAddress()));
        long start = System.nanoTime();
        while (!allAreLinked() && System.nanoTime() - start < AgentState.HANG.toNanos()) {
            Thread.sleep(1);
        }
    }

    boolean allAreLinked() throws InterruptedException {
        return AgentState.count("ShmConnections") >= 2L * connections.size();
    }
}
