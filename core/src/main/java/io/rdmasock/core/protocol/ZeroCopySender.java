package io.rdmasock.core.protocol;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.link.ZeroCopyWriter;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Tracks a write whose bytes the device reads from the application's buffer. That buffer is also the only copy for a
 * replay, so the write may end only when the device is done with it, and the bytes are acknowledged or copied.
 *
 * <pre>
 * IDLE --first chunk--> SENDING --end--> ENDING --device done, and acknowledged or copied--> IDLE
 * </pre>
 */
final class ZeroCopySender {
    /** A reader that acknowledges nothing for this long may be waiting for the write to return. */
    static final long READER_TIMEOUT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final FrameChannel frames;
    private final ZeroCopyWriter writer;
    private final RetransmitQueue unacknowledged;
    private final GrantLease lease;
    private final Traffic traffic;

    /** The application's memory; null while idle. */
    private @Nullable ByteBuffer memory;

    /** Whether the write under way has been offered to the link. It is offered once, however many calls it takes. */
    private boolean wasOffered;

    private boolean isEnding;

    /** From when the buffer is free until the writer learns of it. */
    private boolean mayReturn;

    private long acknowledgedAtRestart;
    private long copyAt = StreamProtocol.NEVER;

    ZeroCopySender(
            FrameChannel frames,
            ZeroCopyWriter writer,
            RetransmitQueue unacknowledged,
            GrantLease lease,
            Traffic traffic) {
        this.frames = frames;
        this.writer = writer;
        this.unacknowledged = unacknowledged;
        this.lease = lease;
        this.traffic = traffic;
    }

    @Nullable
    ByteBuffer memory() {
        return memory;
    }

    boolean isEnding() {
        return isEnding;
    }

    boolean mayReturn() {
        return mayReturn;
    }

    /** Returns whether the write is over. If so, its writer now knows. */
    boolean tryReturn() {
        mayReturn = false;
        return !isEnding;
    }

    /** Returns whether the source's bytes can be posted. */
    boolean begin(DirectSource source) {
        if (!wasOffered) {
            wasOffered = true;
            memory = writer.select(source.owner());
            traffic.zeroCopyRegistrations = writer.registrations();
        }
        return memory != null;
    }

    /** Returns where the chunk lies in the application's memory. */
    int post(int offset, int length, DirectSource source) {
        int index = source.indexInOwner();
        writer.post(offset, length, index);
        source.skip(length);
        return index;
    }

    /** The write has no more bytes to send. */
    void end(long now) {
        wasOffered = false;
        if (memory != null && !isEnding) {
            isEnding = true;
            restartTimeout(now);
            frames.sendControl(FrameType.ACK_WHEN_READ);
        }
    }

    private void restartTimeout(long now) {
        acknowledgedAtRestart = unacknowledged.acknowledgedBytes();
        copyAt = now + READER_TIMEOUT_NANOS;
    }

    long deadline() {
        return copyAt;
    }

    /** @param isUrgent whether the write can't wait for the reader */
    void advance(long now, boolean isUrgent) {
        if (!isEnding) {
            return;
        }
        if (unacknowledged.acknowledgedBytes() != acknowledgedAtRestart) {
            restartTimeout(now);
        } else if (now >= copyAt) {
            // From here on only the device is waited for, and its completion is an event of the link.
            copyAt = StreamProtocol.NEVER;
        }
        boolean waitsForReader = !isUrgent && copyAt != StreamProtocol.NEVER && unacknowledged.hasUncopiedBytes();
        if (!waitsForReader && writer.isDeviceDone()) {
            if (unacknowledged.hasUncopiedBytes()) {
                unacknowledged.copyFromApplication(requireNonNull(memory), requireNonNull(lease.buffer()));
            }
            memory = null;
            isEnding = false;
            mayReturn = true;
            copyAt = StreamProtocol.NEVER;
            writer.deselect();
        }
    }
}
