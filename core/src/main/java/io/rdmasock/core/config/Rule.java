package io.rdmasock.core.config;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * One line that selects connections.
 *
 * @param text the line as it was written, without its comment
 * @param clients the peers to which a bind rule applies
 */
public record Rule(int line, String text, Side side, Hosts hosts, Ports ports, Hosts clients, Policy policy) {
    /** Both kinds of rule match the server's address and port. */
    public enum Side {
        CONNECT,
        BIND
    }

    /** A null client is unknown, and matches only a rule that takes all clients. */
    boolean matches(InetSocketAddress server, @Nullable InetAddress client) {
        return ports.contains(server.getPort())
                && hosts.contains(server.getAddress().getAddress())
                && (client == null ? takesAllClients() : clients.contains(client.getAddress()));
    }

    public boolean takesAllClients() {
        return clients instanceof Hosts.All;
    }

    /** Looks up the rule's host names on the calling thread, and logs a warning for each that does not resolve. */
    public void resolve() {
        hosts.resolveNames();
        clients.resolveNames();
    }
}
