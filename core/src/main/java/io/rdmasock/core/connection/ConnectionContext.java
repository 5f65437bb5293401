package io.rdmasock.core.connection;

import io.rdmasock.core.link.Environment;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.metrics.Totals;
import io.rdmasock.core.protocol.StreamConfig;
import io.rdmasock.core.wait.SpinRoom;
import java.util.Set;

/**
 * What all connections of a process share.
 *
 * @param live the connections whose sockets the agent still uses; each removes itself
 */
public record ConnectionContext(
        Environment environment,
        StreamConfig config,
        SpinRoom spins,
        Reactor reactor,
        Totals totals,
        Set<Connection> live) {}
