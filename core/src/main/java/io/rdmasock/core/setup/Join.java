package io.rdmasock.core.setup;

import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.wire.Offer;

/** One connection's wish for a sublink. Owned by the reactor. */
final class Join {
    final Offer offer;
    final LinkCallback outcome;

    /** Whether it has been sent on a shared link that ended before the answer came. */
    boolean isRepeated;

    Join(Offer offer, LinkCallback outcome) {
        this.offer = offer;
        this.outcome = outcome;
    }
}
