package io.rdmasock.core.stream;

import io.rdmasock.core.handshake.Answer;

/**
 * How a link came about.
 *
 * @param connector whether this end made the offer
 * @param answer what the listener said to it
 * @param required whether the connector's rule has {@code mode=require}
 */
public record Terms(boolean connector, Answer answer, boolean required) {}
