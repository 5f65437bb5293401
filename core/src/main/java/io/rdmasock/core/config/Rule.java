package io.rdmasock.core.config;

import java.net.InetSocketAddress;

/** One {@code connect} or {@code bind} line. */
record Rule(Hosts hosts, Ports ports, Policy policy) {
    boolean matches(InetSocketAddress end) {
        return ports.contains(end.getPort()) && hosts.contains(end.getAddress().getAddress());
    }
}
