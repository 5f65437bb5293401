package io.rdmasock.core.protocol;

/**
 * What the two ends agreed on when they opened a link.
 *
 * @param connector whether this end made the offer
 * @param accepted whether this end knows that the listener's application has accepted the connection
 * @param required whether the connector's rule has {@code mode=require}
 */
public record LinkParameters(boolean connector, boolean accepted, boolean required) {}
