package io.rdmasock.core.config;

import org.jspecify.annotations.Nullable;

/**
 * How a rule treats the connections that it matches.
 *
 * @param required whether a connect fails if it gets no link
 */
public record Policy(Via via, boolean required, RdmaOptions rdma) {
    public static final Policy PLAIN_TCP = new Policy(Via.TCP, false, RdmaOptions.NONE);

    public @Nullable Device device() {
        return rdma.device();
    }
}
