package io.rdmasock.core.wait;

import io.rdmasock.bindings.libc.LibC;
import java.util.concurrent.TimeUnit;

/**
 * What a process's waiting threads have learnt of each core. A yield is the only way to ask whether another thread wants
 * a core, and a busy thread answers by keeping it for a whole time slice. So the answer is kept for all who wait there.
 *
 * <p>Safe for any thread. A core's words have cache lines of their own, and are written by threads that run on it. A race
 * only changes the length of one pause.
 */
final class Cores {
    /** Finding out that there is no room to spin may take one part in this many of the time. */
    static final int PAUSE_PER_LOSS = 64;

    /** A thread that keeps the core for this long is not one that polls. */
    private static final long BUSY_NANOS = TimeUnit.MICROSECONDS.toNanos(500);

    /** About one time slice. A longer absence may be a pause of the whole process, which says nothing of the core. */
    private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(4);

    /** Cores beyond these share their words with others. */
    static final int COUNT = 256;

    // A core's words, in 128 bytes.
    private static final int WORDS = 16;
    private static final int PAID_OFF_AT = 0;
    private static final int LAST_WAIT_AT = 1;

    private final long[] words = new long[COUNT * WORDS];

    /** The calling thread's core. */
    static int current() {
        return LibC.C.sched_getcpu() & (COUNT - 1);
    }

    /** One lost slice may be a chance, so it takes a second to say no. */
    boolean isSpare(int core, long now) {
        return words[core * WORDS + PAID_OFF_AT] - now <= PAUSE_PER_LOSS * SLICE_NANOS;
    }

    /** A waiting thread is about to give the core up, by a yield or a sleep. */
    void leave(int core, long now) {
        words[core * WORDS + LAST_WAIT_AT] = now;
    }

    /** A thread is back from a yield. However long that took, the core was lost only while nobody who waits had it. */
    void comeBack(int core, long now) {
        int at = core * WORDS;
        long lost = now - words[at + LAST_WAIT_AT];
        leave(core, now);
        if (lost >= BUSY_NANOS) {
            long pause = PAUSE_PER_LOSS * Math.min(SLICE_NANOS, lost);
            words[at + PAID_OFF_AT] = Math.max(now, words[at + PAID_OFF_AT]) + pause;
        }
    }
}
