package io.rdmasock.core.connection;

import io.rdmasock.core.link.Environment;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.metrics.Totals;
import io.rdmasock.core.protocol.StreamConfig;
import io.rdmasock.core.wait.Carriers;
import io.rdmasock.core.wait.WarmUpYield;
import java.util.Set;

/**
 * What all connections of a process share.
 *
 * @param spinNanos the longest that a waiting thread spins
 * @param live the connections whose sockets the agent still uses; each removes itself
 */
public record ConnectionContext(
        Environment environment,
        StreamConfig config,
        long spinNanos,
        Reactor reactor,
        Totals totals,
        Set<Connection> live,
        WarmUpYield warmUp,
        Carriers carriers) {}
