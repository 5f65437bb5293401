package io.rdmasock.core.setup;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.wire.Offer;

/** One connection's wish for a stream on a link. It holds a share of {@code max-links}. Owned by the reactor. */
final class Join {
    /** Is told once how the join ended. Its methods run on the reactor, and never throw. */
    interface Outcome {
        /** The stream and the share are the callee's from now on. */
        void joined(LinkStream stream, boolean isAccepted);

        void failed(FallbackCause why);
    }

    final Offer offer;
    final Outcome outcome;

    /** Whether it has been sent on a link that could not answer it. */
    boolean isRepeated;

    Join(Offer offer, Outcome outcome) {
        this.offer = offer;
        this.outcome = outcome;
    }
}
