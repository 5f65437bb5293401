package io.rdmasock.core.connection;

/**
 * Says whose the TCP socket is. Until a link comes it is the application's: it has the blocking mode that the JDK gave
 * it, and calls go to the kernel without the connection's lock, so they cost what they would with no agent.
 *
 * <p>Offsets can't be agreed while such a call may move bytes. So the agent seizes the socket, for good, by making it
 * non-blocking and cutting short the calls that are under way; and the link waits until they are back and counted.
 * Guarded by the connection's lock.
 */
final class Custody {
    /** The JDK allows one read and one write at a time, and sends files beside either. */
    enum Call {
        READ(0),
        WRITE(1),
        SEND_FILE(2);

        final int index;

        Call(int index) {
            this.index = index;
        }
    }

    private static final Call[] CALLS = Call.values();

    private final PlainSocket socket;
    private final long[] threads = new long[CALLS.length];
    /** A bit for each call that is under way. */
    private int underWay;

    private boolean seized;

    Custody(PlainSocket socket) {
        this.socket = socket;
    }

    boolean isSeized() {
        return seized;
    }

    /** Returns false if the call has to go through the stream. */
    boolean begin(Call call) {
        if (seized || isUnderWay(call)) {
            return false;
        }
        long thread = socket.currentThread();
        // The JDK makes a socket non-blocking for a virtual thread's reads and writes, but not for its sendfile.
        if (thread == PlainSocket.BEYOND_SIGNALS && call == Call.SEND_FILE) {
            return false;
        }
        threads[call.index] = thread;
        underWay |= 1 << call.index;
        return true;
    }

    void end(Call call) {
        underWay &= ~(1 << call.index);
    }

    private boolean isUnderWay(Call call) {
        return (underWay & 1 << call.index) != 0;
    }

    boolean hasCallsUnderWay() {
        return underWay != 0;
    }

    /** The socket must be open. */
    void seize() {
        if (seized) {
            return;
        }
        seized = true;
        // In this order, a thread that takes its signal before it reaches the kernel does not block there.
        socket.makeNonBlocking();
        for (Call call : CALLS) {
            if (isUnderWay(call) && threads[call.index] != PlainSocket.BEYOND_SIGNALS) {
                socket.cutShort(threads[call.index]);
            }
        }
    }
}
