package io.rdmasock.core.link;

import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.wire.AddressPair;
import org.jspecify.annotations.Nullable;

/** A TCP listener, as a {@link Transport} sees it. Its methods run on the reactor. */
public interface OfferTaker {
    void answer(LinkRequest request);

    /**
     * The options of the rule that allows this connection an RDMA link. Null if there is none, or if the client's host has no
     * connection to that address and port of this listener's.
     */
    @Nullable
    RdmaOptions optionsOf(AddressPair connection);
}
