package io.rdmasock.core.protocol;

/**
 * What the two ends agreed on when they opened a link.
 *
 * @param connector whether this end made the offer
 * @param accepted whether the listener's application had accepted the connection by then
 * @param required whether the connector's rule has {@code mode=require}
 */
public record LinkParameters(boolean connector, boolean accepted, boolean required) {}
