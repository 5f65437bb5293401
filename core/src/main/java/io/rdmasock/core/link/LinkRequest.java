package io.rdmasock.core.link;

import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;

/** An offer whose sender may be the connection's other end. It has to be accepted or refused at once. */
public interface LinkRequest {
    Offer offer();

    /** False if the offer comes neither from the client's address nor over a network that the rule allows. */
    default boolean mayComeFromClient(RdmaOptions options) {
        return true;
    }

    /** Calls {@code callback} exactly once, unless it throws a refusal. The caller then has to call {@link #refuse}. */
    void accept(Answer answer, RdmaOptions options, LinkCallback callback) throws LinkRefusedException;

    /** Does nothing if the request has been accepted or refused already. */
    void refuse(Reason reason);
}
