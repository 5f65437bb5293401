package io.rdmasock.core.connection;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.common.Step;
import io.rdmasock.core.protocol.StreamFlags;
import io.rdmasock.core.protocol.StreamProtocol;
import java.io.IOException;

/**
 * Makes the application's calls that may block in the kernel, and so run without the connection's lock. It takes the
 * lock before each call to register it with the {@link SocketTakeover}, and afterwards to count its bytes.
 */
final class KernelCalls {
    /** The call was not made, because it has to go through the stream. */
    static final long NOT_MADE = Long.MIN_VALUE;

    /** Stands for the result of a call that threw. */
    private static final long UNKNOWN = Long.MIN_VALUE + 1;

    private static final Step<KernelCalls, SocketTakeover.Call> BEGIN =
            (self, call, bytesToSend) -> self.begin(call, bytesToSend) ? 1 : 0;
    private static final Step<KernelCalls, SocketTakeover.Call> END = (self, call, result) -> self.end(call, result);

    private final Connection connection;
    private final PlainSocket socket;
    private final ConnectionListener listener;

    KernelCalls(Connection connection, PlainSocket socket, ConnectionListener listener) {
        this.connection = connection;
        this.socket = socket;
        this.listener = listener;
    }

    long read(ReadTarget into) throws IOException {
        return connection.takeover.isTakenOver() ? NOT_MADE : make(SocketTakeover.Call.READ, into, 0);
    }

    long write(WriteSource from) throws IOException {
        return connection.takeover.isTakenOver() ? NOT_MADE : make(SocketTakeover.Call.WRITE, from, from.remaining());
    }

    long sendFile(long length, SocketOperations.KernelCall sendfile) throws IOException {
        return connection.takeover.isTakenOver() ? NOT_MADE : make(SocketTakeover.Call.SEND_FILE, sendfile, length);
    }

    boolean beginSendFile(long length) throws IOException {
        return !connection.takeover.isTakenOver()
                && connection.run(BEGIN, this, SocketTakeover.Call.SEND_FILE, length) != 0;
    }

    void endSendFile(long sent) throws IOException {
        connection.run(END, this, SocketTakeover.Call.SEND_FILE, sent);
    }

    /** Waits on the TCP socket. Returns false, without waiting, unless the event is the kernel's to report. */
    boolean poll(int event, long timeoutMillis) throws IOException {
        if (!isKernels(event)) {
            return false;
        }
        SocketTakeover.Call call =
                event == StreamFlags.READABLE ? SocketTakeover.Call.POLL_READ : SocketTakeover.Call.POLL_WRITE;
        return make(call, socket, timeoutMillis) != NOT_MADE;
    }

    private boolean isKernels(int event) {
        return StreamFlags.isKernels(connection.flags(), event);
    }

    /** @param number the bytes to send, or the time-out of a poll */
    @SuppressWarnings("Finally")
    @NotInlined
    private long make(SocketTakeover.Call call, Object subject, long number) throws IOException {
        if (connection.run(BEGIN, this, call, number) == 0) {
            return NOT_MADE;
        }
        long result = UNKNOWN;
        try {
            result = invoke(call, subject, number);
            return result;
        } finally {
            try {
                connection.run(END, this, call, result);
            } catch (RuntimeException | Error error) {
                // The application will not learn what the call transferred, so the stream can't go on.
                connection.failure = error;
                throw error;
            }
        }
    }

    private long invoke(SocketTakeover.Call call, Object subject, long timeoutMillis) throws IOException {
        if (call == SocketTakeover.Call.READ) {
            return ((ReadTarget) subject).readPlain();
        }
        if (call == SocketTakeover.Call.WRITE) {
            return ((WriteSource) subject).writePlain();
        }
        if (call == SocketTakeover.Call.SEND_FILE) {
            return ((SocketOperations.KernelCall) subject).make();
        }
        socket.poll(call.pollEvent, timeoutMillis);
        return 0;
    }

    @NotInlined
    private boolean begin(SocketTakeover.Call call, long bytesToSend) {
        if (!connection.isOpen() || !connection.gate.isOpen()) {
            return false;
        }
        if (call.pollEvent == 0) {
            boolean began = connection.takeover.beginTransfer(call);
            if (began) {
                listener.willSend(bytesToSend);
            }
            return began;
        }
        if (!isKernels(call.pollEvent)) {
            return false;
        }
        connection.takeover.beginPoll(call);
        connection.stream.waitingInKernel(call.pollEvent, true);
        return true;
    }

    @NotInlined
    private long end(SocketTakeover.Call call, long result) throws IOException {
        connection.takeover.end(call);
        // A reset wakes a blocked read with what may look like the end of the stream.
        connection.throwIfReset();
        if (!connection.hasStream()) {

            return 0;
        }
        StreamProtocol stream = connection.stream;
        if (call.pollEvent != 0) {
            stream.waitingInKernel(call.pollEvent, false);
            stream.poll();
        } else if (result == UNKNOWN) {
            // An interrupted sendfile can throw after it has sent bytes, and a move from a wrong offset would lose
            // some.
            stream.stayOnTcp(Reason.CLOSED);
        } else if (result > 0) {
            if (call == SocketTakeover.Call.READ) {
                stream.readPlain(result);
            } else {
                stream.wrotePlain(result);
            }
            listener.carried(result);
        }
        connection.attachIfNoCallIsInKernel();
        return 0;
    }
}
