package io.rdmasock.core.common;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Counts and logs the throwables that the agent did not expect. Safe for any thread, and with a full heap. */
@SuppressWarnings("StaticAssignmentOfThrowable")
public final class InternalErrors {
    private static final AtomicLong COUNT = new AtomicLong();

    /** The latest error for whose log line there was no memory or stack. */
    private static volatile @Nullable Throwable unlogged;

    private InternalErrors() {}

    /** Returns false for a denial by the host, which is no error of the agent's, and makes it {@link GiveUp}. */
    public static boolean record(Throwable error) {
        try {
            if (GiveUp.ifDenied(error)) {
                return false;
            }
        } catch (Throwable noRoom) {
            // The next denial will do.
        }
        COUNT.incrementAndGet();
        log(error);
        return true;
    }

    public static long count() {
        return COUNT.get();
    }

    public static boolean hasUnlogged() {
        return unlogged != null;
    }

    public static void retryLogging() {
        Throwable error = unlogged;
        if (error != null) {
            unlogged = null;
            log(error);
        }
    }

    private static void log(Throwable error) {
        try {
            // A JVM's first trace initialises a class. An overflow in that would break all of the application's traces.
            StackRoom.require();
            StackTraceElement[] trace = error.getStackTrace();
            String place = trace.length == 0 ? "" : " at " + trace[0];
            Log.once(Log.Level.ERROR, error.getClass().getName() + place, "internal error: " + error + place);
        } catch (Throwable noRoom) {
            unlogged = error;
        }
    }
}
