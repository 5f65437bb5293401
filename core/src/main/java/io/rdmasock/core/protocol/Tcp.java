package io.rdmasock.core.protocol;

import java.nio.ByteBuffer;

/** The TCP socket under a stream. No call blocks; a negative result is a negated Linux errno. */
public interface Tcp {
    int WOULD_BLOCK = -11;
    int BROKEN_PIPE = -32;
    int RESET = -104;

    long NO_STAMP = -1;

    /** Returns 0 at the end of the stream. */
    int read(ByteBuffer target, int index, int length);

    int write(ByteBuffer source, int index, int length);

    /** The size of the send buffer if the application has set one, else {@link Long#MAX_VALUE}. */
    long fixedSendBufferBytes();

    /** Whether the socket polls as writable, which promises room for a short write in one piece. */
    boolean hasRoom();

    /** Whether the connection is over, as after a reset. */
    boolean isBroken();

    void shutdownInput();

    void shutdownOutput();

    /** Resets the connection, which ends the calls that block on it. The socket stays open. */
    void reset();

    /** Whether the application set a linger time of zero. */
    boolean resetsOnClose();

    /** Resets the connection if the kernel holds unread bytes. The socket stays open. */
    void resetIfUnread();

    /** Sends a delayed acknowledgement now, so that Nagle's algorithm does not hold the peer's next bytes. */
    void acknowledgeNow();

    /** Whether the peer's kernel has everything that was written. */
    boolean isDelivered();

    /** The bytes that have arrived, and wait in the kernel. */
    int unreadBytes();

    /** The bytes that were written, and have not left the kernel even once. */
    int unsentBytes();

    /** Has the kernel keep later bytes that don't fill a segment. Returns false if the application does so itself. */
    boolean tryCork();

    void uncork();

    /** For a socket that the application has closed, since it would see the option. */
    void disableNagle();

    /**
     * The TCP timestamp in the connection's SYN, or {@link #NO_STAMP}. A listener has the one that arrived, and a
     * connector the one of the moment at which it called connect.
     */
    long synStamp();

    /** For a connector: whether its timestamps have a random offset that no other SYN to its server can have. */
    boolean hasOwnStampOffset();
}
