package io.rdmasock.core.common;

/** The agent's time. It starts near zero, so that times can be compared directly. */
public final class Clock {
    public static final long NEVER = Long.MAX_VALUE;

    private static final long ORIGIN = System.nanoTime();

    private Clock() {}

    /** Monotonic nanoseconds, never negative. */
    public static long now() {
        return System.nanoTime() - ORIGIN;
    }

    /** A time-out for poll or epoll_wait that is no shorter than {@code nanos}; negative means none. */
    public static int millisFor(long nanos) {
        return nanos < 0 ? -1 : (int) Math.min(Integer.MAX_VALUE, (nanos + 999_999) / 1_000_000);
    }
}
