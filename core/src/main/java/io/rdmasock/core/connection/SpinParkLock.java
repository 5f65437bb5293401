package io.rdmasock.core.connection;

import io.rdmasock.bindings.libc.Pause;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/**
 * A lock for holders that copy bytes or make a system call that does not block. It is not reentrant.
 *
 * <p>A waiting thread spins, and then sleeps for short times. Unlike the JDK's locks it has no queue. So waiting
 * allocates nothing, releasing needs no fence, and a pinned virtual thread never waits behind one that needs its
 * carrier. A thread that has waited long makes newcomers stand back, so that a busy writer can't starve the reactor.
 */
class SpinParkLock {
    private static final AtomicIntegerFieldUpdater<SpinParkLock> HELD =
            AtomicIntegerFieldUpdater.newUpdater(SpinParkLock.class, "held");

    private static final int SPINS = 4000;
    private static final int YIELDS = 2;

    private static final int PAUSES_UNTIL_STARVED = 10;

    /**
     * 1 or 0. A holder that has caught a throwable releases the lock by writing 0 here, because a call to
     * {@link #unlock} could overflow the stack again.
     */
    volatile int held;

    private volatile boolean hasStarvedWaiter;

    /** If this throws, the lock was not taken. */
    final void lock() {
        if (hasStarvedWaiter || !HELD.compareAndSet(this, 0, 1)) {
            await();
        }
    }

    /** If this throws, the lock is still held. */
    final void unlock() {
        HELD.lazySet(this, 0);
    }

    private void await() {
        for (int pauses = 0; pauses < PAUSES_UNTIL_STARVED; pauses++) {
            if (!hasStarvedWaiter && spin()) {
                return;
            }
            // The holder has often lost this core to the very thread that it woke.
            if (pauses < YIELDS) {
                Pause.yieldCore();
            } else {
                Pause.briefly();
            }
        }
        for (hasStarvedWaiter = true; !spin(); hasStarvedWaiter = true) {
            Pause.briefly();
        }
        hasStarvedWaiter = false;
    }

    private boolean spin() {
        for (int i = 0; i < SPINS; i++) {
            if (held == 0 && HELD.compareAndSet(this, 0, 1)) {
                return true;
            }
        }
        return false;
    }
}
