package io.rdmasock.core.link.driver;

import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.core.link.Sleeper;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Parks the threads that wait on queue pairs, and keeps the kernel's table of sleeping threads large enough for them. Since
 * Linux 6.17 a process has a table of its own, sized by the number of cores. Each wake-up searches one of its buckets,
 * which holds hundreds of threads if thousands sleep.
 */
final class FutexTable {
    // Debian 12's headers lack these, so they are not among the constants that LayoutsTest checks.
    private static final int PR_FUTEX_HASH = 78;
    private static final int SET_SLOTS = 1;
    private static final int GET_SLOTS = 2;

    /** With fewer, even the smallest table is searched quickly. */
    private static final int MANY_THREADS = 256;

    private static final AtomicInteger PARKED = new AtomicInteger();

    /** Owned by the reactor. */
    private static int sizedFor;

    private FutexTable() {}

    /** A negative time-out means none. It can return early. */
    static void park(Sleeper sleeper, long timeoutMillis) {
        PARKED.incrementAndGet();
        try {
            sleeper.park(timeoutMillis);
        } finally {
            PARKED.decrementAndGet();
        }
    }

    /** For the reactor. A bucket takes 64 bytes of the kernel's memory. If the kernel refuses, wake-ups stay slower. */
    static void growIfCrowded() {
        int threads = Integer.highestOneBit(PARKED.get());
        if (threads >= MANY_THREADS && threads > sizedFor) {
            sizedFor = threads;
            int buckets = buckets();
            if (buckets > 0 && buckets < threads) {
                LibC.C.prctl(PR_FUTEX_HASH, SET_SLOTS, threads);
            }
        }
    }

    /** Returns 0 or less if the process uses the kernel's common table. */
    static int buckets() {
        return LibC.C.prctl(PR_FUTEX_HASH, GET_SLOTS, 0);
    }
}
