package io.rdmasock.core.protocol;

import io.rdmasock.core.common.CheckedCopy;
import java.nio.ByteBuffer;

/**
 * Reads and writes for a stream that has the flag {@link StreamFlags#FAST_PATH}: both directions are on the link, and
 * nothing is queued or under way. Most reads and writes end here, which keeps the compiled code of the busy path small.
 *
 * <p>After a result other than {@link #SLOW_PATH}, the only flag that can have changed is {@link StreamFlags#READABLE}.
 * After {@link #SLOW_PATH}, the holder makes the same call on the {@link StreamProtocol}.
 */
public final class FastPath {
    public static final int SLOW_PATH = -20;

    private final LinkProtocol linkProtocol;
    private final FrameChannel frames;
    private final LinkSender sender;
    private final LinkReceiver receiver;
    private final Heartbeat heartbeat;
    private final long oneFrameLimit;

    FastPath(LinkProtocol linkProtocol) {
        this.linkProtocol = linkProtocol;
        frames = linkProtocol.frames;
        sender = linkProtocol.sender;
        receiver = linkProtocol.receiver;
        heartbeat = linkProtocol.heartbeat;
        oneFrameLimit = sender.oneFrameLimit;
    }

    /** Returns 0 or {@link #SLOW_PATH}. */
    public int poll() {
        if (!linkProtocol.pollUpToControl()) {
            return SLOW_PATH;
        }
        frames.acknowledgeIfDue();
        return 0;
    }

    public boolean isReadable() {
        return receiver.heldBytes() > 0;
    }

    /** Needs no lock. */
    public boolean fitsOneFrame(long length) {
        return length <= oneFrameLimit;
    }

    /** Takes a write whole if it fits a frame and leaves room for another. Returns its length or {@link #SLOW_PATH}. */
    public long write(Source source) {
        long length = source.remaining();
        return makeRoom(length) ? sender.sendEager(source, length) : SLOW_PATH;
    }

    /** Does the same without a {@link Source}, as does the overload for a buffer. Returns whether it took the write. */
    public boolean write(byte[] bytes, int offset, int length) {
        if (!makeRoom(length)) {
            return false;
        }
        frames.outgoing.put(frames.nextBodyIndex(), bytes, offset, length);
        sender.sendCopied(length);
        return true;
    }

    public boolean write(ByteBuffer buffer) {
        int position = buffer.position();
        int length = buffer.limit() - position;
        if (length <= 0 || !makeRoom(length)) {
            return false;
        }
        CheckedCopy.copy(frames.outgoing, frames.nextBodyIndex(), buffer, position, length);
        sender.sendCopied(length);
        buffer.position(position + length);
        return true;
    }

    private boolean makeRoom(long length) {
        boolean hasPendingEvents = frames.queue.mayHaveFrames() || !linkProtocol.allowsFastPath();
        if (heartbeat.isDue() || (hasPendingEvents && poll() == SLOW_PATH) || !sender.hasAmpleRoomForFrame(length)) {
            return false;
        }
        frames.prefetchSlots();
        linkProtocol.traffic.calls++;
        return true;
    }

    /** Returns a count of bytes, {@link StreamProtocol#WOULD_BLOCK} or {@link #SLOW_PATH}. */
    public long read(Sink sink) {
        long room = sink.remaining();
        return gather(room) ? finishRead(receiver.moveTo(sink, room)) : SLOW_PATH;
    }

    /** Does the same without a {@link Sink}. The buffer's memory must not be able to go away. */
    public long read(ByteBuffer buffer) {
        return gather(buffer.remaining()) ? finishRead(receiver.moveTo(buffer)) : SLOW_PATH;
    }

    /** With enough at hand, a look at the link would only pull away the cache line that the peer is writing. */
    private boolean gather(long room) {
        return receiver.heldBytes() >= room || linkProtocol.pollUpToControl();
    }

    private long finishRead(long count) {
        frames.setConsumed(receiver.receivedBytes() - receiver.heldBytes());
        frames.acknowledgeIfDue();
        return count > 0 ? count : StreamProtocol.WOULD_BLOCK;
    }
}
