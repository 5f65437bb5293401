package io.rdmasock.core.wire;

import java.nio.ByteBuffer;

/**
 * The bytes that a sender puts on TCP, at the offset that MARK named, to move a direction onto the link.
 *
 * <pre>
 * little-endian:  | the receiver's nonce, 16 bytes | the sender's nonce, 16 bytes |
 * </pre>
 */
public final class Commit {
    public static final int RECEIVERS_NONCE = 0;
    public static final int SENDERS_NONCE = RECEIVERS_NONCE + Nonce.BYTES;
    public static final int BYTES = SENDERS_NONCE + Nonce.BYTES;

    private Commit() {}

    /** Writes to the start of a little-endian buffer. */
    public static void write(ByteBuffer bytes, Nonce receivers, Nonce senders) {
        bytes.putLong(RECEIVERS_NONCE, receivers.low())
                .putLong(RECEIVERS_NONCE + Long.BYTES, receivers.high())
                .putLong(SENDERS_NONCE, senders.low())
                .putLong(SENDERS_NONCE + Long.BYTES, senders.high());
    }
}
