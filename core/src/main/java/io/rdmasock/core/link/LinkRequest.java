package io.rdmasock.core.link;

import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import org.jspecify.annotations.Nullable;

/** An offer whose sender may be the connection's other end. It has to be accepted or refused at once. */
public interface LinkRequest {
    Offer offer();

    /** Calls {@code callback} exactly once, unless it throws a refusal. The caller then has to call {@link #refuse}. */
    void accept(Answer answer, @Nullable Device device, LinkCallback callback) throws LinkRefusedException;

    /** Does nothing if the request has been accepted or refused already. */
    void refuse(Reason reason);
}
