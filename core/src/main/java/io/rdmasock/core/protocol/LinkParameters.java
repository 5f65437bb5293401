package io.rdmasock.core.protocol;

import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.Features;

/**
 * What the two ends agreed on when they opened a link.
 *
 * @param connector whether this end made the offer
 * @param answer the listener's answer, which names the link's features
 * @param required whether the connector's rule has {@code mode=require}
 */
public record LinkParameters(boolean connector, Answer answer, boolean required) {
    boolean hasAckWhenRead() {
        return answer.features().containsAll(Features.ACK_WHEN_READ);
    }

    boolean hasFlexibleBuffers() {
        return answer.features().containsAll(Features.FLEXIBLE_BUFFERS);
    }
}
