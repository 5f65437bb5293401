package io.rdmasock.core.connection;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Under {@code mode=require}, keeps the application's connect pending until there is a link. Guarded by the
 * connection's lock.
 */
final class ConnectGate {
    /**
     * Longer than loading native code and a set-up that times out. It only matters if the reactor never reports back.
     */
    private static final long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(45);

    private boolean isPending;
    private long deadline = Clock.NEVER;
    private @Nullable FallbackCause failure;
    private @Nullable Thread sleeper;

    ConnectGate(boolean linkIsRequired) {
        isPending = linkIsRequired;
    }

    boolean isPending() {
        return isPending;
    }

    /** Whether the connect has completed for the application. */
    boolean isOpen() {
        return !isPending && failure == null;
    }

    @Nullable
    FallbackCause failure() {
        return failure;
    }

    /** Lets a pending connect complete, or makes it fail if there is a cause. */
    void finish(@Nullable FallbackCause cause) {
        if (isPending) {
            failure = cause;
            isPending = false;
            deadline = Clock.NEVER;
            wakeSleeper();
        }
    }

    /** Has the calling thread unparked when the connect is over, or the socket is closed. */
    void addSleeper() {
        sleeper = Thread.currentThread();
    }

    void wakeSleeper() {
        LockSupport.unpark(sleeper);
        sleeper = null;
    }

    /** The time-out starts when TCP's own connect is over, since that has the kernel's time-out. */
    void tcpConnected() {
        if (isPending && deadline == Clock.NEVER) {
            deadline = Clock.now() + TIMEOUT_NANOS;
        }
    }

    long deadline() {
        return deadline;
    }

    void failIfOverdue(long now) {
        if (now >= deadline) {
            finish(FallbackCause.of(Reason.NO_ANSWER));
        }
    }
}
