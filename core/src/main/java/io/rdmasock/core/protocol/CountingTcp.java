package io.rdmasock.core.protocol;

import io.rdmasock.core.link.ByteQueue;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Counts every byte on the TCP socket, and keeps an error that the agent took from it for the application. */
final class CountingTcp implements ByteQueue.Io {
    final Tcp socket;

    long bytesRead;
    long bytesWritten;

    // Among those bytes.
    long heartbeatsRead;
    long heartbeatsWritten;

    // Each gets the bytes that pass through here, while it is set.
    @Nullable
    Tail readTail;

    @Nullable
    Tail writtenTail;

    /** The kernel reports an error once. If that was to the agent, the application's next call has to get it. */
    private int unreported;

    private boolean hasReportedAbort;

    /** Whether this end sent its FIN before any reset. The peer's FIN then makes the socket look broken too. */
    boolean hasSentFin;

    CountingTcp(Tcp socket) {
        this.socket = socket;
    }

    @Override
    public int read(ByteBuffer target, int index, int length) {
        int result = noted(socket.read(target, index, length));
        if (readTail != null && result > 0) {
            readTail.add(bytesRead, target, index, result);
        }
        bytesRead += Math.max(result, 0);
        return result;
    }

    @Override
    public int write(ByteBuffer source, int index, int length) {
        int result = noted(socket.write(source, index, length));
        if (writtenTail != null && result > 0) {
            writtenTail.add(bytesWritten, source, index, result);
        }
        bytesWritten += Math.max(result, 0);
        return result;
    }

    void shutdownOutput() {
        hasSentFin = !socket.isBroken();
        socket.shutdownOutput();
    }

    /** For a read that has found the end. It finds no error behind a reset if a write has taken that. */
    boolean wasReset() {
        return hasError() || (!hasSentFin && socket.isBroken());
    }

    private int noted(int result) {
        if (result < 0 && result != Tcp.WOULD_BLOCK && result != Tcp.BROKEN_PIPE) {
            unreported = result;
        }
        return result;
    }

    boolean hasError() {
        return unreported != 0;
    }

    /** Returns a negated errno, or 0. */
    int takeError() {
        int error = unreported;
        unreported = 0;
        hasReportedAbort |= error != 0 && error != Tcp.RESET;
        return error;
    }

    /**
     * Whether the application has been told of an error other than a reset, such as a time-out. Its reads then find the
     * end of the stream, as on TCP. A reset in its place would blame the peer.
     */
    boolean hasReportedAbort() {
        return hasReportedAbort;
    }
}
