package io.rdmasock.core.link;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.wire.Answer;

/** Is told how the set-up of a link ended. Its methods run on the reactor, and never throw. */
public interface LinkCallback {
    /** The channel is the callee's to close from now on. */
    void linked(Channel channel, Answer answer);

    void failed(FallbackCause why);
}
