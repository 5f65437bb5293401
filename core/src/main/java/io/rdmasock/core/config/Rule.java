package io.rdmasock.core.config;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * One line that selects connections.
 *
 * @param text the line as it was written, without its comment
 * @param clients the peers for which a bind rule holds
 */
public record Rule(int line, String text, Side side, Hosts hosts, Ports ports, Hosts clients, Policy policy) {
    /** Both kinds of rule match the server's address and port. */
    public enum Side {
        CONNECT,
        BIND
    }

    /** An unknown client matches only a rule that takes all. */
    boolean matches(InetSocketAddress server, @Nullable InetAddress client) {
        return ports.contains(server.getPort())
                && hosts.contains(server.getAddress().getAddress())
                && (client == null ? takesAllClients() : clients.contains(client.getAddress()));
    }

    public boolean takesAllClients() {
        return clients instanceof Hosts.All;
    }

    /** Looks its names up now, which warns of those that do not resolve. */
    public void resolve() {
        hosts.contains(new byte[0]);
        clients.contains(new byte[0]);
    }
}
