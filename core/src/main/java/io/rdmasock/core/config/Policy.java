package io.rdmasock.core.config;

import org.jspecify.annotations.Nullable;

/**
 * What a rule says of the connections that it matches.
 *
 * @param required whether a connect is to fail if no link can be had
 */
public record Policy(Via via, @Nullable Device device, boolean required) {
    public static final Policy PLAIN_TCP = new Policy(Via.TCP, null, false);
}
