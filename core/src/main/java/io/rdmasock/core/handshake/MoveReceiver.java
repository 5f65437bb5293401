package io.rdmasock.core.handshake;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The receiving side of one move: it looks for COMMIT at the TCP offset that MARK named. It outlives its link and has
 * no timer, since a COMMIT that it missed would reach the application as payload.
 *
 * <pre>
 * COMMIT:  | the receiver's nonce, 16 bytes | the sender's nonce, 16 bytes |
 * </pre>
 */
public record MoveReceiver(long move, long offset, Nonce expected) {
    public static final int COMMIT_BYTES = 2 * Nonce.BYTES;

    public enum Finding {
        PAYLOAD,
        UNDECIDED,
        COMMIT
    }

    public static ByteBuffer commit(Nonce receivers, Nonce senders) {
        return ByteBuffer.allocate(COMMIT_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(receivers.low())
                .putLong(receivers.high())
                .putLong(senders.low())
                .putLong(senders.high());
    }

    /** Judges the first {@code length} bytes that have arrived at the offset. */
    public Finding examine(ByteBuffer seen, int length) {
        for (int i = 0; i < Math.min(length, Nonce.BYTES); i++) {
            if (seen.get(i) != expected.byteAt(i)) {
                return Finding.PAYLOAD;
            }
        }
        return length < COMMIT_BYTES ? Finding.UNDECIDED : Finding.COMMIT;
    }

    public static Nonce sendersNonce(ByteBuffer commit) {
        return Nonce.at(commit, Nonce.BYTES);
    }
}
