package io.rdmasock.core.link.pump;

import io.rdmasock.core.link.ProtocolViolation;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A link's hold on the peer's rendezvous buffer, which all its streams share. Locked memory is scarce, so a link asks
 * for the buffer at its first large write, and gives it back when it rests. Guarded by the {@link Pump}.
 *
 * <pre>
 * NONE --ASK--> ASKED --GRANT--> HELD --review, and all acknowledged: RELEASE--> NONE
 *                 '--an empty GRANT--> REFUSED --review--> NONE
 * </pre>
 */
final class GrantLease {
    private static final int REVIEWS_UNTIL_REST = 8;

    /** A small buffer that has been filled this often is traded in, since the peer may have a whole one by now. */
    private static final int FILLS_UNTIL_TRADE = 1024;

    private enum State {
        NONE,
        ASKED,
        REFUSED,
        HELD
    }

    final RendezvousRing ring;

    private final FrameChannel frames;
    private final RendezvousWriter writer;

    private State state = State.NONE;
    private long address;
    private int key;

    /** Null without a grant, and while this end has no memory to write it from. */
    private @Nullable ByteBuffer buffer;

    private long bytesWritten;
    private int unusedReviews;

    GrantLease(FrameChannel frames, RendezvousWriter writer) {
        this.frames = frames;
        this.writer = writer;
        ring = new RendezvousRing(frames.layout);
    }

    @Nullable
    ByteBuffer buffer() {
        return buffer;
    }

    boolean isUsable() {
        return buffer != null;
    }

    /** Notes a large write, and returns whether it goes by rendezvous. It may have to wait for the peer's answer. */
    boolean want() {
        unusedReviews = 0;
        if (state == State.HELD && isWorthTrading() && ring.isEmpty()) {
            release();
        }
        if (state == State.NONE) {
            state = State.ASKED;
            // This end needs a buffer of the same size to write from.
            frames.sendControl(FrameType.ASK, writer.affordsWholeBuffer() ? 0 : 1, 0, 0);
        }
        return isUsable() || state == State.ASKED;
    }

    /** Whether a large write would have to wait. */
    boolean isFull() {
        return state == State.ASKED || (isUsable() && !ring.hasRoom());
    }

    void take(int start, int length) {
        ring.take(start, length);
        bytesWritten += length;
    }

    void granted(ControlFrame grant) throws ProtocolViolation {
        long bytes = grant.third();
        boolean fits = bytes == frames.layout.rendezvousBytes() || bytes == frames.layout.smallRendezvousBytes();
        if (state != State.ASKED || (!fits && bytes != 0)) {
            throw new ProtocolViolation("it sent a grant that does not fit");
        }
        state = fits ? State.HELD : State.REFUSED;
        if (fits) {
            bytesWritten = 0;
            address = grant.first();
            key = (int) grant.second();
            ring.resize((int) bytes);
            buffer = writer.useGrant(address, key, ring.size());
        }
    }

    /** To be called four times a second. */
    void review() {
        if (state == State.REFUSED) {
            state = State.NONE;
        } else if (state == State.HELD && unusedReviews++ == 0 && buffer == null) {
            buffer = writer.useGrant(address, key, ring.size());
        } else if (state == State.HELD && unusedReviews > REVIEWS_UNTIL_REST && ring.isEmpty()) {
            release();
        }
    }

    private boolean isWorthTrading() {
        return ring.size() < frames.layout.rendezvousBytes() && bytesWritten >= (long) FILLS_UNTIL_TRADE * ring.size();
    }

    private void release() {
        state = State.NONE;
        buffer = null;
        writer.dropGrant();
        frames.sendControl(FrameType.RELEASE);
    }
}
