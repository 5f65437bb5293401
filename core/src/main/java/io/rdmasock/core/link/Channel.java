package io.rdmasock.core.link;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.LinkRefusedException;
import java.io.IOException;

/** What a transport opens between two agents, and a {@link Link} runs on: a queue pair, or a shared segment. */
public interface Channel {
    LinkKind kind();

    LinkInfo info();

    /** Throws unless the channel's peer may speak for the other end of this connection. For the reactor. */
    default void checkJoin(AddressPair addresses) throws IOException, LinkRefusedException {}

    /** The rail as the rule names it, or an empty string. */
    default String rail() {
        return "";
    }

    /** Whether there is another rail that is worth trying, so that a stream should not wait long for this one. */
    default boolean hasOtherRails() {
        return false;
    }

    /** Says why the channel is about to be closed. */
    default void ending(Reason why) {}

    /** Can be called again, also after a call that threw. Nothing is ever released twice. */
    void close();
}
