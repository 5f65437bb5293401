package io.rdmasock.bindings.libc;

/** Sleeps on a word of memory that another process may share, and wakes those who do. Allocates nothing. */
public final class Futex {
    private static final int FUTEX_WAIT = 0;
    private static final int FUTEX_WAKE = 1;
    private static final int TIMESPEC_BYTES = 2 * Long.BYTES;

    /** A timespec for each power of two of milliseconds, so that no thread needs memory of its own. */
    private static final NativeBuffer TIMEOUTS = new NativeBuffer(Integer.SIZE * TIMESPEC_BYTES);

    static {
        for (int power = 0; power < Integer.SIZE; power++) {
            long millis = 1L << power;
            TIMEOUTS.bytes()
                    .putLong(power * TIMESPEC_BYTES, millis / 1000)
                    .putLong(power * TIMESPEC_BYTES + Long.BYTES, millis % 1000 * 1_000_000);
        }
    }

    private Futex() {}

    /** Sleeps if the word has this value, for the time-out or as little as half of it. A negative one means none. */
    public static void await(long address, int value, long timeoutMillis) {
        if (timeoutMillis != 0) {
            int power = Math.min(Integer.SIZE, Long.SIZE - Long.numberOfLeadingZeros(timeoutMillis)) - 1;
            long timeout = timeoutMillis < 0 ? 0 : TIMEOUTS.address() + (long) power * TIMESPEC_BYTES;
            LibC.C.syscall(SystemCalls.FUTEX, address, FUTEX_WAIT, value, timeout);
        }
    }

    public static void wake(long address) {
        LibC.C.syscall(SystemCalls.FUTEX, address, FUTEX_WAKE, Integer.MAX_VALUE, 0);
    }
}
