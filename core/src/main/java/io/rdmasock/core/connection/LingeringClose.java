package io.rdmasock.core.connection;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.protocol.StreamProtocol;
import java.util.concurrent.TimeUnit;

/**
 * Keeps the socket open after {@code close()} until queued bytes are delivered. It does so on a duplicate of the
 * descriptor, so the application's close returns at once unless SO_LINGER is set. It also ends the stream when the
 * process exits. Guarded by the connection's lock.
 */
final class LingeringClose {
    /** About as long as the kernel tries for a closed socket whose peer takes nothing. */
    private static final long TIMEOUT_NANOS = TimeUnit.MINUTES.toNanos(2);

    private static final long MIN_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long MAX_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /**
     * Under SO_LINGER this many unread bytes count as delivered, as those in a TCP receive buffer do. It can't be less,
     * since a reader reports its progress only in steps of up to this size.
     */
    private static final long RECEIVE_BUFFER_BYTES = 256 << 10;

    /** At exit, the peer's kernel gets this long to take the last bytes. This host's delivers any others later. */
    private static final long EXIT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final long NO_LINGER = -1;

    private final StreamProtocol stream;
    private final KernelTcp tcp;

    /** When the application's SO_LINGER time ends. */
    private long lingerUntil = NO_LINGER;

    private long exitBy = Clock.NEVER;
    private boolean lacksOwnDescriptor;
    private long checkNanos = MIN_CHECK_NANOS;
    private long nextCheckAt = Clock.NEVER;
    private long leastUndelivered = Long.MAX_VALUE;
    private long giveUpAt = Clock.NEVER;

    LingeringClose(StreamProtocol stream, KernelTcp tcp) {
        this.stream = stream;
        this.tcp = tcp;
    }

    /**
     * Whether a close under SO_LINGER has to wait before the stream leaves its link. Afterwards it would be too late:
     * the peer's agent takes a whole replay at once, whether or not its application reads.
     */
    boolean waitsForReader() {
        if (stream.unconsumedBytes() <= RECEIVE_BUFFER_BYTES) {
            return false;
        }
        startLingerTime(tcp.lingerSeconds());
        stream.poll();
        return Clock.now() < lingerUntil && !stream.hasUnreadBytes();
    }

    private void startLingerTime(int seconds) {
        if (seconds > 0 && lingerUntil == NO_LINGER) {
            lingerUntil = Clock.now() + TimeUnit.SECONDS.toNanos(seconds);
        }
    }

    boolean hasStartedLingerTime() {
        return lingerUntil != NO_LINGER;
    }

    /** Closes the stream. Returns whether the socket can be released at once. */
    boolean begin() {
        int lingerSeconds = tcp.lingerSeconds();
        if (lingerSeconds > 0) {
            startLingerTime(lingerSeconds);
            // The closing thread waits in the agent instead. The kernel would wait a second time, perhaps on the
            // reactor.
            tcp.setLinger(KernelTcp.NO_LINGER);
        }
        return isDone(stream.close(lingerSeconds == 0));
    }

    /** For a socket that can't be released yet. The reactor must not be watching it. */
    void moveToOwnDescriptor(Reactor reactor) {
        lacksOwnDescriptor = !tcp.duplicate(reactor);
        nextCheckAt = Clock.now() + checkNanos;
    }

    /** To be called after the stream was served. Returns whether the socket can be released now. */
    boolean advance() {
        long now = Clock.now();
        long undelivered = undeliveredBytes();
        if (undelivered < leastUndelivered) {
            leastUndelivered = undelivered;
            giveUpAt = Math.max(now + TIMEOUT_NANOS, lingerUntil);
        }
        if (now >= nextCheckAt) {
            checkNanos = Math.min(2 * checkNanos, MAX_CHECK_NANOS);
            nextCheckAt = now + checkNanos;
        }
        return isDone(stream.ending()) || now >= giveUpAt;
    }

    private boolean isDone(StreamProtocol.Ending ending) {
        if (ending == StreamProtocol.Ending.RESET) {
            tcp.setLinger(0);
            return true;
        }
        return ending == StreamProtocol.Ending.CLOSE && (Clock.now() >= lingerUntil || tcp.isDelivered());
    }

    /** When to look again. No event tells when the peer's kernel has everything. */
    long deadline() {
        return nextCheckAt;
    }

    /** Whether the application's close has to wait while the socket is not released. */
    boolean holdsCaller() {
        return lacksOwnDescriptor || Clock.now() < lingerUntil;
    }

    /** The bytes that the peer's kernel does not have yet. */
    private long undeliveredBytes() {
        return stream.tcpSendQueueBytes() + tcp.undeliveredBytes();
    }

    void beginExit() {
        stream.exit();
        exitBy = Clock.now() + EXIT_NANOS;
    }

    /** Zero once the process may end without harm to the connection. */
    long undeliveredAtExit() {
        boolean isLeftToKernel = stream.tcpSendQueueBytes() == 0 && Clock.now() >= exitBy;
        return isLeftToKernel || stream.isSafeToClose() ? 0 : Math.max(1, undeliveredBytes());
    }

    void finishExit() {
        if (stream.finishExit() == StreamProtocol.Ending.RESET) {
            tcp.setLinger(0);
        }
    }
}
