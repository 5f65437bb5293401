package io.rdmasock.core.connection;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * How far a connection has come towards its end. Changed under the connection's lock, and read without it as a hint.
 */
final class Lifecycle {
    private enum Phase {
        OPEN,
        /** The application has closed. The agent may still be delivering the last bytes. */
        CLOSED,
        /** The agent is done with the socket. */
        RELEASED
    }

    private Phase phase = Phase.OPEN;
    private @Nullable Throwable resetBy;

    void close() {
        phase = Phase.CLOSED;
    }

    void release() {
        phase = Phase.RELEASED;
    }

    void reset(Throwable cause) {
        resetBy = cause;
    }

    boolean isClosed() {
        return phase != Phase.OPEN;
    }

    boolean isReleased() {
        return phase == Phase.RELEASED;
    }

    boolean isReset() {
        return resetBy != null;
    }

    /** Whether the application can use the stream. */
    boolean isOpen() {
        return phase == Phase.OPEN && resetBy == null;
    }

    /** Whether the stream may be called. After a reset its state can't be trusted. */
    boolean hasStream() {
        return phase != Phase.RELEASED && resetBy == null;
    }

    void throwIfReset() throws IOException {
        if (resetBy != null) {
            throw new IOException("Connection reset by rdma-sock after an internal error: " + resetBy, resetBy);
        }
    }
}
