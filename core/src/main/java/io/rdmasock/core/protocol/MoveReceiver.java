package io.rdmasock.core.protocol;

import io.rdmasock.core.link.Environment;
import io.rdmasock.core.wire.Commit;
import io.rdmasock.core.wire.Nonce;
import java.nio.ByteBuffer;

/**
 * The receiving side of one move. It looks for {@link Commit} at the TCP offset that MARK named. Once the sender may
 * have its nonce, it outlives its link and has no time-out, because a missed COMMIT would reach the application as
 * payload. An instance is used again for later moves.
 */
final class MoveReceiver {
    enum Finding {
        PAYLOAD,
        UNDECIDED,
        COMMIT
    }

    final Nonce nonce = new Nonce();

    long move;
    long offset;

    /** Whether ARMED has been sent. Until then no COMMIT can come. */
    boolean isAnnounced;

    void expect(long markedMove, long markedOffset, Environment environment) {
        environment.randomize(nonce);
        move = markedMove;
        offset = markedOffset;
        isAnnounced = false;
    }

    /** Judges the first {@code length} bytes that have arrived at the offset. */
    Finding examine(ByteBuffer seen, int length) {
        for (int i = 0; i < Math.min(length, Nonce.BYTES); i++) {
            if (seen.get(Commit.RECEIVERS_NONCE + i) != nonce.byteAt(i)) {
                return Finding.PAYLOAD;
            }
        }
        return length < Commit.BYTES ? Finding.UNDECIDED : Finding.COMMIT;
    }
}
