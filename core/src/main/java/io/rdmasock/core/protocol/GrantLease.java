package io.rdmasock.core.protocol;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The sender's hold on the peer's rendezvous buffer. Buffers are scarce, so a link asks for one only once it has sent
 * some bytes, and gives it back when it rests.
 *
 * <pre>
 * NONE --ASK--> ASKED --GRANT--> HELD --review--> RETURNING --all acknowledged, RELEASE--> NONE
 * </pre>
 */
final class GrantLease {
    /** A link asks once its traffic comes to this part of a chunk. */
    private static final int ASK_AFTER_PART = 4;

    private static final long REST_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** A small buffer that has been filled this often is traded in, since the peer may have a whole one by now. */
    private static final int FILLS_UNTIL_TRADE = 1024;

    private enum State {
        NONE,
        ASKED,
        HELD,
        RETURNING
    }

    final RendezvousRing ring;

    private final FrameChannel frames;
    private final @Nullable RendezvousWriter writer;
    private final Traffic traffic;

    private State state = State.NONE;
    private long address;
    private int key;

    /** Null without a grant, and while this end has no memory to write it from. */
    private @Nullable ByteBuffer buffer;

    /** What the link had sent when the state last became NONE or HELD. */
    private long sentBefore;

    private boolean wasWanted;
    private long wantedAt;

    GrantLease(FrameChannel frames, @Nullable RendezvousWriter writer, Traffic traffic) {
        this.frames = frames;
        this.writer = writer;
        this.traffic = traffic;
        ring = new RendezvousRing(frames.layout);
    }

    @Nullable
    ByteBuffer buffer() {
        return buffer;
    }

    boolean isUsable() {
        return state == State.HELD && buffer != null;
    }

    /** Notes a large write, and returns whether it can use the buffer. It does not wait for the answer to ASK. */
    boolean want(long length) {
        wasWanted = true;
        if (state != State.HELD) {
            releaseIfDrained();
            askIfDue(length);
        }
        return isUsable();
    }

    private void askIfDue(long length) {
        if (state == State.NONE
                && writer != null
                && traffic.sent() - sentBefore + length >= frames.layout.chunkBytes() / ASK_AFTER_PART) {
            state = State.ASKED;
            frames.sendControl(FrameType.ASK);
        }
    }

    void granted(ControlFrame grant) throws ProtocolViolation {
        long bytes = grant.third();
        boolean fits = bytes == frames.layout.rendezvousBytes() || bytes == frames.layout.smallRendezvousBytes();
        if (state != State.ASKED || !fits) {
            throw new ProtocolViolation("it sent a grant that does not fit");
        }
        state = State.HELD;
        sentBefore = traffic.sent();
        wasWanted = true;
        address = grant.first();
        key = (int) grant.second();
        ring.resize((int) bytes);
        buffer = requireNonNull(writer).useGrant(address, key, ring.size());
    }

    /** To be called a few times a second. */
    void review(long now) {
        if (wasWanted) {
            wasWanted = false;
            wantedAt = now;
            if (state == State.HELD && buffer == null) {
                buffer = requireNonNull(writer).useGrant(address, key, ring.size());
            }
        }
        if (state == State.HELD && (now - wantedAt >= REST_NANOS || isWorthTrading())) {
            state = State.RETURNING;
        }
        releaseIfDrained();
    }

    private boolean isWorthTrading() {
        return ring.size() < frames.layout.rendezvousBytes()
                && traffic.sent() - sentBefore >= (long) FILLS_UNTIL_TRADE * ring.size();
    }

    private void releaseIfDrained() {
        if (state == State.RETURNING && ring.isEmpty()) {
            state = State.NONE;
            sentBefore = traffic.sent();
            buffer = null;
            requireNonNull(writer).dropGrant();
            frames.sendControl(FrameType.RELEASE);
        }
    }
}
