package io.rdmasock.core.connection;

import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.protocol.LinkParameters;
import io.rdmasock.core.protocol.LinkProtocol;
import org.jspecify.annotations.Nullable;

/** A new link on its way from set-up to a connection. Once it is taken, the connection's lock guards it. */
public final class LinkHandover {
    final LinkStream link;
    final LinkParameters parameters;

    @Nullable
    LinkProtocol protocol;

    boolean isTaken;
    Reason refusal = Reason.INTERNAL_ERROR;

    public LinkHandover(LinkStream link, LinkParameters parameters) {
        this.link = link;
        this.parameters = parameters;
    }

    /**
     * Why the link is still the caller's to close, or null if the connection has taken it. Valid also after an error.
     */
    public @Nullable Reason refusal() {
        return isTaken ? null : refusal;
    }
}
