package io.rdmasock.core.link.shm;

import static io.rdmasock.bindings.LibcConstants.POLLIN;
import static java.util.Objects.requireNonNull;

import io.rdmasock.bindings.LibC;
import io.rdmasock.bindings.NativeException;
import io.rdmasock.bindings.UnixConnection;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A Unix connection that waits for the peer's one message. For the agent's thread. */
public final class Meeting {
    /** What is done with the peer's message, or without one. */
    public interface Step {
        /** Takes over the connection, unless it throws. The message's descriptor is closed afterwards. */
        void received(UnixConnection.Message message) throws IOException, Refusal;

        /** The connection is closed afterwards. */
        void failed(Cause why);
    }

    /** Longer than any message of this version, so that a later version's longer one is taken whole. */
    private static final int MAX_MESSAGE_BYTES = 256;

    private final Reactor reactor;
    private final UnixConnection connection;

    /** Null once the wait is over, so that the timer keeps nothing alive. */
    private @Nullable Step step;

    private Meeting(Reactor reactor, UnixConnection connection, Step step) {
        this.reactor = reactor;
        this.connection = connection;
        this.step = step;
    }

    static Meeting await(Reactor reactor, UnixConnection connection, Step step) {
        Meeting meeting = new Meeting(reactor, connection, step);
        reactor.watch(connection.fd(), POLLIN, meeting::receive);
        reactor.after(Transport.PATIENCE_NANOS, meeting::giveUp);
        return meeting;
    }

    boolean isOver() {
        return step == null;
    }

    void giveUp() {
        if (step != null) {
            fail(end(), Cause.of(Reason.NO_ANSWER));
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
            fail(end(), Cause.of(Reason.NO_AGENT, e));
            return;
        }
        if (message != null) {
            deliver(end(), message);
        }
    }

    private void deliver(Step next, UnixConnection.Message message) {
        try {
            if (message.bytes().length == 0) {
                throw new Refusal(Reason.NO_AGENT, "it hung up");
            }
            next.received(message);
        } catch (Refusal refusal) {
            fail(next, refusal.why());
        } catch (IOException e) {
            fail(next, Cause.of(Reason.SETUP_FAILED, e));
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
        return last;
    }

    private void fail(Step last, Cause why) {
        last.failed(why);
        connection.close();
    }
}
