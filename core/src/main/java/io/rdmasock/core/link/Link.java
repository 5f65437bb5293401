package io.rdmasock.core.link;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.LinkRefusedException;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A reliable, ordered channel to the peer's agent. It carries frames and rendezvous writes, and knows nothing of what
 * they mean.
 *
 * <p>No method of a link or of its parts blocks. None needs the heap, except {@link #info}: where an RDMA link
 * registers memory or describes a failure, it goes without if the heap is full. A link that breaks does nothing from
 * then on, and says why in {@link Notifier#failure}. Its buffers stay valid until {@link #close}.
 *
 * <p>The lock of the connection that holds the link guards the link and its parts.
 */
public interface Link {
    LinkKind kind();

    FrameQueue frames();

    /** Null if the link carries only frames. */
    @Nullable
    RendezvousWriter rendezvous();

    Notifier notifier();

    LinkInfo info();

    /** Null unless this is a sublink. Needs no lock. */
    default @Nullable SharedNotifier sharedLink() {
        return null;
    }

    /** For a shared link: throws unless its peer may speak for the other end of this connection. For the reactor. */
    default void checkJoin(AddressPair addresses) throws IOException, LinkRefusedException {}

    /** Is called a few times a second, so that the link can give back memory that it does not use. */
    default void review() {}

    /** The rail as the rule names it, or an empty string. */
    default String rail() {
        return "";
    }

    /** Whether there is another rail that is worth trying, so that a stream should not wait long for this link. */
    default boolean hasOtherRails() {
        return false;
    }

    /** Says why the link is about to be closed. */
    default void ending(Reason why) {}

    /** Can be called again, also after a call that threw. Nothing is ever released twice. */
    void close();
}
