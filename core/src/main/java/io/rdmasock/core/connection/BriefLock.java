package io.rdmasock.core.connection;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A reentrant lock for holders that copy or make one system call. Unlike the JDK's it has no queue, whose head could be
 * a virtual thread that waits for a pinned thread's carrier; and so releasing it needs no fence.
 */
final class BriefLock {
    private static final int SPINS = 200;
    private static final long FIRST_PAUSE_NANOS = 10_000;
    private static final long LONGEST_PAUSE_NANOS = 1_000_000;

    /** 1 or 0. An AtomicBoolean is far slower until it has been compiled. */
    private final AtomicInteger held = new AtomicInteger();
    // Written by the holder. Another thread may see a stale owner, but never itself.
    private @Nullable Thread owner;
    private int reentries;

    @SuppressWarnings("ReferenceEquality")
    void lock() {
        Thread self = Thread.currentThread();
        if (!held.compareAndSet(0, 1)) {
            if (owner == self) {
                reentries++;
                return;
            }
            await();
        }
        owner = self;
    }

    /** For a thread that does not hold the lock, and will not take it again inside. It saves noting the owner. */
    void lockOnce() {
        if (!held.compareAndSet(0, 1)) {
            await();
        }
    }

    void unlockOnce() {
        held.lazySet(0);
    }

    private void await() {
        boolean interrupted = false;
        for (long pause = FIRST_PAUSE_NANOS; !spin(); pause = Math.min(2 * pause, LONGEST_PAUSE_NANOS)) {
            interrupted |= Thread.interrupted();
            LockSupport.parkNanos(pause);
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean spin() {
        for (int i = 0; i < SPINS; i++) {
            if (held.get() == 0 && held.compareAndSet(0, 1)) {
                return true;
            }
            Thread.onSpinWait();
        }
        return false;
    }

    void unlock() {
        if (reentries > 0) {
            reentries--;
        } else {
            owner = null;
            unlockOnce();
        }
    }
}
