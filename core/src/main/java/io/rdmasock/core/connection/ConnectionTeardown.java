package io.rdmasock.core.connection;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.common.Step;
import io.rdmasock.core.protocol.StreamFlags;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Ends a connection, by the application's close or by a reset, and releases what the agent holds for it. */
final class ConnectionTeardown {
    private static final long RECHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** A constant, so that its class is initialised with this one and not during a close with a full heap. */
    private static final Step.None NONE = Step.None.NONE;

    // These return 1 while the closing thread has to wait.
    private static final Step<ConnectionTeardown, Step.None> LINGER_ON_LINK =
            (self, none, unused) -> self.lifecycle.isOpen() && self.closing.waitsForReader() ? 1 : 0;
    private static final Step<ConnectionTeardown, Step.None> CLOSE = (self, none, unused) -> self.closeStream() ? 1 : 0;

    private final Connection connection;
    private final Set<Connection> live;
    private final ConnectionListener listener;

    // Guarded by the connection's lock.
    private final Lifecycle lifecycle;
    private final LingeringClose closing;
    private boolean isResetComplete;

    ConnectionTeardown(Connection connection, Set<Connection> live, ConnectionListener listener) {
        this.connection = connection;
        this.live = live;
        this.listener = listener;
        lifecycle = connection.lifecycle;
        closing = connection.closing;
    }

    /** Called without the lock. */
    void lingerOnLink() {
        if ((connection.flags() & StreamFlags.LINKED) != 0) {
            repeatWhileWaiting(LINGER_ON_LINK);
        }
    }

    /** Called without the lock. */
    void close() {
        lingerOnLink();
        repeatWhileWaiting(CLOSE);
    }

    /** As in the kernel's lingering close, an interrupt does not end the wait. */
    private void repeatWhileWaiting(Step<ConnectionTeardown, Step.None> step) {
        boolean interrupted = false;
        while (connection.update(step, this, NONE, 0) != 0) {
            interrupted |= Thread.interrupted();
            LockSupport.parkNanos(RECHECK_NANOS);
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns whether the closing thread has to wait. */
    private boolean closeStream() {
        Readiness readiness = connection.readiness;
        if (!lifecycle.isClosed()) {
            lifecycle.close();
            readiness.publishEnd();
            connection.gate.wakeSleeper();
            boolean isLeftToKernel = lifecycle.isReset() || (readiness.isPlain() && !closing.hasStartedLingerTime());
            if (isLeftToKernel || closing.begin()) {
                release();
            }
            readiness.markStale();
        } else if (lifecycle.isReset()) {
            release();
        }
        return !lifecycle.isReleased() && closing.holdsCaller();
    }

    /**
     * Releases a closed connection once its last bytes are safe. Called under the lock, after the stream was served.
     */
    void advanceClose() {
        if (lifecycle.isClosed() && closing.advance()) {
            release();
        }
    }

    /**
     * Resets the connection, unless that has been done. Called under the lock. It allocates nothing before its last
     * call. If it throws, the next step runs it again from the start.
     */
    void reset(Throwable cause) {
        if (isResetComplete) {
            return;
        }
        FallbackCause why = FallbackCause.of(Reason.INTERNAL_ERROR);
        lifecycle.reset(cause);
        connection.tcp.reset();
        connection.gate.finish(why);
        connection.readiness.publishEnd();
        connection.background.stop();
        connection.stream.abort();
        connection.attachment.release(why);
        connection.metrics.note(why);
        if (lifecycle.isClosed()) {
            release();
        }
        isResetComplete = true;
        InternalErrors.record(cause);
    }

    /** The agent is done with the socket. */
    private void release() {
        connection.background.stop();
        connection.tcp.release();
        lifecycle.release();
        connection.stream.discard();
        connection.attachment.rejectWaitingLink(Reason.CLOSED);
        connection.metrics.end(connection.stream);
        live.remove(connection);
        listener.closed();
    }
}
