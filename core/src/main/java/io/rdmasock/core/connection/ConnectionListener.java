package io.rdmasock.core.connection;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Rules;
import io.rdmasock.core.link.LinkStream;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Tells link set-up what happens on one connection. All methods but {@link #started} and {@link #applyRules} are called under the connection's
 * lock, and must not call back into it.
 */
public interface ConnectionListener {
    /** The socket's calls now come to the connection. */
    void started(Connection connection);

    /** A write of this length is about to go to the kernel, where it may block for long. */
    default void willSend(long bytes) {}

    /** A read or a write has carried this many bytes on TCP. The end of a connect that did not block counts as 0. */
    default void carried(long bytes) {}

    /** Whether this end wants a link, and waits for the code to load or for the peer's answer. */
    default boolean isOffering() {
        return false;
    }

    /** The connection is about to take a link. If this throws, it does not. */
    void willTakeLink(LinkStream link, boolean isRequired);

    /**
     * The connection is done with a link that it took, and the listener has to close it. Can come twice after an error.
     */
    void linkEnded(LinkStream link, FallbackCause why);

    /**
     * Takes new rules over, and returns why the present link has to end, if so. It may block in a name's look-up.
     *
     * @param present gives the kind of the connection's link, or null. A link can come during the look-up.
     */
    default @Nullable Reason applyRules(Rules rules, Supplier<@Nullable LinkKind> present) {
        return null;
    }

    /** The agent is done with the socket. Can come twice after an error. */
    default void closed() {}
}
