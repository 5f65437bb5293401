package io.rdmasock.core.stream;

import java.nio.ByteBuffer;

/**
 * The short way through a stream that signals {@link Signals#CALM}: both directions are on the link, and nothing is
 * queued or under way. Most reads and writes end here, which keeps the compiled code of the busy path small.
 *
 * <p>After a result other than {@link #DETOUR}, the only signal that can have changed is {@link Signals#READABLE}.
 * After that one, the holder makes the same call on the {@link Stream}.
 */
public final class Cruise {
    public static final int DETOUR = -20;

    private final Session session;
    private final Frames frames;
    private final LinkSender sender;
    private final LinkReceiver receiver;
    private final long oneFrameLimit;

    Cruise(Session session) {
        this.session = session;
        frames = session.frames;
        sender = session.sender;
        receiver = session.receiver;
        oneFrameLimit = sender.oneFrameLimit;
    }

    /** Returns 0 or {@link #DETOUR}. */
    public int poll() {
        if (!session.pollCalmly()) {
            return DETOUR;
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

    /** Takes a write whole if it fits a frame and leaves room for another. Returns its length or {@link #DETOUR}. */
    public long write(Source source) {
        long length = source.remaining();
        return makeRoom(length) ? sender.sendEager(source, length) : DETOUR;
    }

    /** The same for the two commonest sources. These return whether they took the write. */
    public boolean write(byte[] bytes, int offset, int length) {
        if (!makeRoom(length)) {
            return false;
        }
        frames.outgoing.put(frames.bodyIndex(frames.sent()), bytes, offset, length);
        sender.sendCopied(length);
        return true;
    }

    public boolean write(ByteBuffer buffer) {
        int position = buffer.position();
        int length = buffer.limit() - position;
        if (length <= 0 || !makeRoom(length)) {
            return false;
        }
        frames.outgoing.put(frames.bodyIndex(frames.sent()), buffer, position, length);
        sender.sendCopied(length);
        buffer.position(position + length);
        return true;
    }

    private boolean makeRoom(long length) {
        boolean hasNews = frames.link.mayHaveFrames() || !session.isCalm();
        if ((hasNews && poll() == DETOUR) || !sender.hasAmpleRoomForFrame(length)) {
            return false;
        }
        frames.claimRun();
        return true;
    }

    /** Returns a count of bytes, {@link Stream#WOULD_BLOCK} or {@link #DETOUR}. */
    public long read(Sink sink) {
        long room = sink.remaining();
        // With enough at hand, a look at the link would only pull away the cache line that the peer is writing.
        if (receiver.heldBytes() < room && !session.pollCalmly()) {
            return DETOUR;
        }
        long count = receiver.moveTo(sink, room);
        frames.setConsumed(receiver.receivedBytes() - receiver.heldBytes());
        frames.acknowledgeIfDue();
        return count > 0 ? count : Stream.WOULD_BLOCK;
    }
}
