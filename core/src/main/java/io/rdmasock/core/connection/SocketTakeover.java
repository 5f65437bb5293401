package io.rdmasock.core.connection;

import io.rdmasock.core.protocol.StreamFlags;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the application's calls that are in the kernel, and takes the TCP socket over when a link comes.
 *
 * <p>Until then the socket has the blocking mode that the JDK gave it. Its calls go to the kernel without the
 * connection's lock, and cost what they would with no agent. But offsets can't be agreed while such a call may transfer
 * bytes. So the agent makes the socket non-blocking for good, and interrupts the calls that are under way. The link
 * waits until they have returned and are counted. Guarded by the connection's lock.
 */
final class SocketTakeover {
    /** The JDK allows one read and one write at a time, and sends files beside either. */
    enum Call {
        READ(0, 0),
        WRITE(1, 0),
        SEND_FILE(2, 0),
        POLL_READ(3, StreamFlags.READABLE),
        POLL_WRITE(4, StreamFlags.WRITABLE);

        private final int index;

        /** What a poll waits for; 0 for a call that transfers bytes. */
        final int pollEvent;

        Call(int index, int pollEvent) {
            this.index = index;
            this.pollEvent = pollEvent;
        }
    }

    private static final Call[] CALLS = Call.values();

    private final PlainSocket socket;

    // The thread of each call that is under way, and its handle.
    private final @Nullable Thread[] threads = new Thread[CALLS.length];
    private final long[] handles = new long[CALLS.length];

    /** A bit for each transfer that is under way. */
    private int transfers;

    /** The events for which threads poll the TCP socket. */
    private int polledEvents;

    /** Also read without the lock. It never becomes false again. */
    private boolean isTakenOver;

    SocketTakeover(PlainSocket socket) {
        this.socket = socket;
    }

    boolean isTakenOver() {
        return isTakenOver;
    }

    /** Returns false if the call has to go through the stream. */
    boolean beginTransfer(Call call) {
        if (isTakenOver || isTransferring(call)) {
            return false;
        }
        long handle = socket.currentThread();
        // The JDK makes a socket non-blocking for a virtual thread's reads and writes, but not for its sendfile.
        if (handle == PlainSocket.NOT_INTERRUPTIBLE && call == Call.SEND_FILE) {
            return false;
        }
        noteThread(call, handle);
        transfers |= 1 << call.index;
        return true;
    }

    void beginPoll(Call call) {
        noteThread(call, socket.currentThread());
        polledEvents |= call.pollEvent;
    }

    private void noteThread(Call call, long handle) {
        threads[call.index] = handle == PlainSocket.NOT_INTERRUPTIBLE ? null : Thread.currentThread();
        handles[call.index] = handle;
    }

    void end(Call call) {
        threads[call.index] = null;
        transfers &= ~(1 << call.index);
        polledEvents &= ~call.pollEvent;
    }

    private boolean isTransferring(Call call) {
        return (transfers & 1 << call.index) != 0;
    }

    boolean hasTransfersUnderWay() {
        return transfers != 0;
    }

    /** The socket must be open. */
    void takeOver() {
        if (isTakenOver) {
            return;
        }
        // This comes first, so that a thread that takes its signal before it reaches the kernel does not block there.
        socket.makeNonBlocking();
        isTakenOver = true;
        for (Call call : CALLS) {
            if (isTransferring(call)) {
                interrupt(call);
            }
        }
    }

    /**
     * Interrupts the threads that poll the TCP socket for an event that only the agent knows to hold. Returns whether
     * there are any. A thread can take its signal just before it enters the poll, so the caller has to repeat this.
     */
    boolean interruptPollsFor(int readyEvents) {
        if ((polledEvents & readyEvents) == 0) {
            return false;
        }
        for (Call call : CALLS) {
            if ((call.pollEvent & polledEvents & readyEvents) != 0) {
                interrupt(call);
            }
        }
        return true;
    }

    private void interrupt(Call call) {
        Thread thread = threads[call.index];
        if (thread != null) {
            socket.interrupt(thread, handles[call.index]);
        }
    }
}
