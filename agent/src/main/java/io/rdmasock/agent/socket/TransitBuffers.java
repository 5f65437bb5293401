package io.rdmasock.agent.socket;

import io.rdmasock.core.connection.SocketOperations;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.LockSupport;
import sun.nio.ch.RdmaSockJdk;

/**
 * Lends direct buffers for bytes on their way to or from the kernel. Safe for any thread.
 *
 * <p>The buffers come from the JDK's cache for the thread. A thread that has used only a link has an empty cache, and
 * can't fill it while the heap is full. It then borrows a spare buffer that the whole process shares.
 */
final class TransitBuffers {
    private static final int SPARE_BYTES = 16 << 10;
    private static final long SPARE_TIMEOUT_NANOS = 10_000_000_000L;
    private static final long SPARE_PAUSE_NANOS = 50_000;

    /** Its spare is borrowed with a connection's lock held. */
    static final TransitBuffers FOR_SOCKETS = new TransitBuffers();
    /** Its spare is borrowed before a connection's lock is taken, so sharing one with sockets could deadlock. */
    static final TransitBuffers FOR_FILES = new TransitBuffers();

    private final ByteBuffer spare = allocateSpare();
    /** Guarded by this object's monitor. */
    private boolean spareIsLent;

    private TransitBuffers() {}

    /** Returns an empty buffer if the application has used up its direct memory, since this class has to load. */
    private static ByteBuffer allocateSpare() {
        try {
            return ByteBuffer.allocateDirect(SPARE_BYTES);
        } catch (OutOfMemoryError e) {
            return ByteBuffer.allocate(0);
        }
    }

    /** Returns a buffer with room for {@code wanted} bytes, or the spare with room for at least {@code needed}. */
    ByteBuffer borrow(int wanted, int needed, SocketOperations operations) {
        try {
            return RdmaSockJdk.borrowBuffer(wanted);
        } catch (OutOfMemoryError e) {
            // Until the takeover the thread's cache is what it would be with no agent, and a call may block for long.
            if (needed > spare.capacity() || !operations.isTakenOver()) {
                throw e;
            }
            return takeSpare(e).clear().limit(Math.min(wanted, SPARE_BYTES));
        }
    }

    /** Nobody blocks while holding the spare, so this wait is short unless a holder failed to give it back. */
    private ByteBuffer takeSpare(OutOfMemoryError cause) {
        long start = System.nanoTime();
        while (!tryTakeSpare()) {
            if (System.nanoTime() - start > SPARE_TIMEOUT_NANOS) {
                throw cause;
            }
            LockSupport.parkNanos(SPARE_PAUSE_NANOS);
        }
        return spare;
    }

    private synchronized boolean tryTakeSpare() {
        boolean wasFree = !spareIsLent;
        spareIsLent = true;
        return wasFree;
    }

    /** The holder of the spare must give it back before it waits. */
    @SuppressWarnings("ReferenceEquality")
    boolean isSpare(ByteBuffer borrowed) {
        return borrowed == spare;
    }

    void giveBack(ByteBuffer borrowed) {
        if (!isSpare(borrowed)) {
            RdmaSockJdk.returnBuffer(borrowed);
            return;
        }
        synchronized (this) {
            spareIsLent = false;
        }
    }
}
