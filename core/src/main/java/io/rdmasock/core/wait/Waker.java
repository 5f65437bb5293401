package io.rdmasock.core.wait;

import io.rdmasock.bindings.libc.EventFd;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.PollSet;
import io.rdmasock.core.common.Clock;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** An eventfd and a poll set, with which a thread sleeps so that another can wake it. It borrows one for each sleep. */
public final class Waker {
    /** This many are kept even when no thread has needed them lately. */
    private static final int MIN_SPARES = 16;

    private static final int POLL_ENTRIES = 3;

    /** Each allocation that fails costs a full garbage collection, so the next attempt waits this long. */
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    // Guarded by the class's lock.
    private static @Nullable Waker firstSpare;
    private static int spares;
    private static int fewestSpares;
    private @Nullable Waker nextSpare;

    private static volatile long retryAt;

    final PollSet set;

    private final EventFd eventFd;

    /** Guarded by the {@link BlockingWaiter} that has borrowed it. */
    private boolean isSignalled;

    private Waker() throws NativeException {
        set = new PollSet(POLL_ENTRIES);
        try {
            eventFd = new EventFd();
        } catch (Throwable failure) {
            set.close();
            throw failure;
        }
    }

    /** Returns null if the process is out of descriptors or heap. */
    static @Nullable Waker take() {
        Waker spare = takeSpare();
        if (spare != null || Clock.now() < retryAt) {
            return spare;
        }
        try {
            return new Waker();
        } catch (NativeException | OutOfMemoryError exhausted) {
            retryAt = Clock.now() + RETRY_NANOS;
            return null;
        }
    }

    private static synchronized @Nullable Waker takeSpare() {
        Waker spare = firstSpare;
        if (spare != null) {
            firstSpare = spare.nextSpare;
            spares--;
            fewestSpares = Math.min(fewestSpares, spares);
        }
        return spare;
    }

    private static synchronized void keepAsSpare(Waker waker) {
        waker.nextSpare = firstSpare;
        firstSpare = waker;
        spares++;
    }

    /** Closes the spares that no thread has needed since the last call. Returns whether a later call may close more. */
    public static boolean trimSpares() {
        for (int unused = countUnused(); unused > 0; unused--) {
            Waker spare = takeSpare();
            if (spare != null) {
                spare.eventFd.close();
                spare.set.close();
            }
        }
        return startPeriod();
    }

    private static synchronized int countUnused() {
        return Math.min(fewestSpares, spares - MIN_SPARES);
    }

    private static synchronized boolean startPeriod() {
        fewestSpares = spares;
        return spares > MIN_SPARES;
    }

    int fd() {
        return eventFd.fd();
    }

    void signal() {
        if (!isSignalled) {
            eventFd.signal();
            isSignalled = true;
        }
    }

    void giveBack() {
        if (isSignalled) {
            isSignalled = false;
            eventFd.clear();
        }
        keepAsSpare(this);
    }
}
