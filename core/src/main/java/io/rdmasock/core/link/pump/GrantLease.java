package io.rdmasock.core.link.pump;

import io.rdmasock.core.link.ProtocolViolation;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A link's hold on the peer's rendezvous buffer, which all its streams share. Locked memory is scarce, so a link asks
 * for the buffer at its first large write, and gives it back when it rests. Registering it again is slow, so a short
 * rest counts only while either end is short of memory. Guarded by the {@link Pump}.
 *
 * <pre>
 * NONE --ASK--> ASKED --GRANT--> HELD --review, and all acknowledged: RELEASE--> NONE
 *                 '--an empty GRANT--> REFUSED --review--> NONE
 * </pre>
 */
final class GrantLease {
    private static final int REVIEWS_OF_SHORT_REST = 8;
    private static final int REVIEWS_OF_LONG_REST = 240;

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

    /** Whether the peer is short of memory. */
    boolean isRecalled;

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

    /** Whether a large write can do without {@link #want}. */
    boolean isSettled() {
        return isUsable() && !isWorthTrading();
    }

    /** Whether a large write would have to wait. */
    boolean isFull() {
        return state == State.ASKED || (isUsable() && !ring.hasRoom());
    }

    void wrote(int length) {
        unusedReviews = 0;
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
            isRecalled = false;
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
        } else if (state == State.HELD && hasRested() && ring.isEmpty()) {
            release();
        }
    }

    private boolean hasRested() {
        return unusedReviews > (isRecalled || writer.isMemoryShort() ? REVIEWS_OF_SHORT_REST : REVIEWS_OF_LONG_REST);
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
