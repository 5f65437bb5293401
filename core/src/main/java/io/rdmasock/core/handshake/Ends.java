package io.rdmasock.core.handshake;

import java.net.Inet6Address;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** What identifies a TCP connection. Java has turned IPv4-mapped addresses into plain IPv4 ones. */
public record Ends(InetSocketAddress client, InetSocketAddress server) {
    // Written out because a record's own versions take tens of milliseconds to link, inside the first accept.
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Ends ends && client.equals(ends.client) && server.equals(ends.server);
    }

    @Override
    public int hashCode() {
        return 31 * client.hashCode() + server.hashCode();
    }

    public static String text(InetSocketAddress end) {
        String host = end.getAddress().getHostAddress();
        return (end.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + end.getPort();
    }

    /** The kernel gives a connection to one of the host's own addresses that same address as its source. */
    public boolean onOneHost() {
        return server.getAddress().isLoopbackAddress()
                || client.getAddress().isLoopbackAddress()
                || server.getAddress().equals(client.getAddress());
    }
}
