package io.rdmasock.core.engine;

import io.rdmasock.core.loop.Reactor;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Waits for a state that another thread brings about. The time-out only detects a hang. */
public final class Await {
    public static final long HANG_MILLIS = TimeUnit.SECONDS.toMillis(Long.getLong("hangSeconds", 30));

    private static final long PAUSE_NANOS = 200_000;

    public interface Condition {
        boolean holds() throws IOException;
    }

    private Await() {}

    public static void until(String state, Condition condition) throws IOException {
        long start = System.nanoTime();
        while (!condition.holds()) {
            failIfHung(start, state);
            LockSupport.parkNanos(PAUSE_NANOS);
        }
    }

    /** Runs the action on the reactor's thread, after whatever that was doing, and returns its result. */
    public static <T> T on(Reactor reactor, Callable<T> action) throws Exception {
        FutureTask<T> task = new FutureTask<>(action);
        reactor.needSoon();
        reactor.execute(task);
        return task.get(HANG_MILLIS, TimeUnit.MILLISECONDS);
    }

    static void failIfHung(long startNanos, String state) {
        if (System.nanoTime() - startNanos >= TimeUnit.MILLISECONDS.toNanos(HANG_MILLIS)) {
            throw new AssertionError("timed out waiting until " + state);
        }
    }
}
