package io.rdmasock.core.loop;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static java.util.Objects.requireNonNull;

import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.wire.LinkRefusedException;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A Unix connection that waits for the peer's one message. Owned by the reactor. */
public final class PendingHandshake {
    /** What is done with the peer's message, or without one. */
    public interface Step {
        /** Takes over the connection, unless it throws. The message's descriptor is closed afterwards. */
        void received(UnixConnection.Message message) throws IOException, LinkRefusedException;

        /** The connection is closed afterwards. */
        void failed(FallbackCause why);
    }

    /** Longer than any message of this version, so that a later version's longer one is taken whole. */
    private static final int MAX_MESSAGE_BYTES = 256;

    private final Reactor reactor;
    private final UnixConnection connection;

    private final Timer timeout = new Timer(this::giveUp);

    /** Null once the wait is over. */
    private @Nullable Step step;

    private PendingHandshake(Reactor reactor, UnixConnection connection, Step step) {
        this.reactor = reactor;
        this.connection = connection;
        this.step = step;
    }

    /** If this throws, the connection is still the caller's to close. */
    public static PendingHandshake await(Reactor reactor, UnixConnection connection, Step step) {
        PendingHandshake handshake = new PendingHandshake(reactor, connection, step);
        reactor.watch(connection.fd(), POLLIN, handshake::receive);
        reactor.schedule(handshake.timeout, Clock.now() + Transport.TIMEOUT_NANOS);
        return handshake;
    }

    boolean isOver() {
        return step == null;
    }

    void giveUp() {
        if (step != null) {
            fail(end(), FallbackCause.of(Reason.NO_ANSWER));
        }
    }

    void receive() {
        if (step == null) {
            return;
        }
        UnixConnection.Message message;
        try {
            message = connection.receive(MAX_MESSAGE_BYTES);
        } catch (NativeException e) {
            fail(end(), Reason.NO_AGENT, e);
            return;
        } catch (Throwable error) {
            fail(end(), Reason.INTERNAL_ERROR, error);
            return;
        }
        if (message != null) {
            deliver(end(), message);
        }
    }

    private void deliver(Step next, UnixConnection.Message message) {
        try {
            if (message.bytes().length == 0) {
                throw new LinkRefusedException(Reason.NO_AGENT, "it hung up");
            }
            next.received(message);
        } catch (LinkRefusedException refusal) {
            fail(next, refusal.why());
        } catch (IOException e) {
            fail(next, Reason.SETUP_FAILED, e);
        } catch (Throwable error) {
            fail(next, Reason.INTERNAL_ERROR, error);
        } finally {
            if (message.passedFd() != UnixConnection.NO_FD) {
                LibC.C.close(message.passedFd());
            }
        }
    }

    private Step end() {
        Step last = requireNonNull(step);
        step = null;
        reactor.unwatch(connection.fd());
        reactor.cancel(timeout);
        return last;
    }

    private void fail(Step last, Reason reason, Throwable thrown) {
        FallbackCause why = FallbackCause.of(reason);
        try {
            if (reason == Reason.INTERNAL_ERROR) {
                InternalErrors.record(thrown);
            } else {
                why = FallbackCause.of(reason, thrown);
            }
        } finally {
            fail(last, why);
        }
    }

    private void fail(Step last, FallbackCause why) {
        try {
            last.failed(why);
        } finally {
            connection.close();
        }
    }
}
