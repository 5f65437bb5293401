package io.rdmasock.bindings.libc;

/** Hints to the kernel's scheduler. */
public final class Scheduling {
    // Of struct sched_attr, which Debian 12's libc does not declare.
    private static final int ATTR_BYTES = 48;
    private static final int POLICY = 4;
    private static final int RUNTIME = 24;

    private static final int SCHED_OTHER = 0;
    private static final long SHORTEST_SLICE_NANOS = 100_000;

    private Scheduling() {}

    /**
     * Since Linux 6.12, a thread that wakes up takes the core from a busy one at once only if its time slice is shorter.
     * This asks for the shortest for the calling thread. That needs no privilege, and gives it no larger share.
     */
    public static void preferShortSlices() {
        try (NativeBuffer attributes = new NativeBuffer(ATTR_BYTES)) {
            if (LibC.C.syscall(SystemCalls.SCHED_GETATTR, 0, attributes.address(), ATTR_BYTES, 0) == 0
                    && attributes.bytes().getInt(POLICY) == SCHED_OTHER) {
                attributes.bytes().putLong(RUNTIME, SHORTEST_SLICE_NANOS);
                LibC.C.syscall(SystemCalls.SCHED_SETATTR, 0, attributes.address(), 0, 0);
            }
        }
    }
}
