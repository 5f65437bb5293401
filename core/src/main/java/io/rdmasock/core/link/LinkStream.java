package io.rdmasock.core.link;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Nonce;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One connection's end on a {@link Link}: an elastic pipe of bytes in each direction, and control frames beside them. No
 * method blocks on the peer or allocates. Guarded by the connection's lock, unless a method says otherwise.
 *
 * <p>Counts of bytes start at zero with the stream. An <i>event</i> is POLLIN, for bytes, or POLLOUT, for room.
 */
public abstract class LinkStream {
    /** The bell of the reactor. Every epoll set that watches the link has another; see {@link LinkWaits.Watch}. */
    public static final int REACTOR = 0;

    public static final int NO_BELL = -1;

    /** A peer may have this many control frames outstanding, which is more than a right one ever has. */
    public static final int MAX_CONTROLS = 16;

    /** The least window. A reader reports its progress in steps of half of this. */
    public static final int MIN_WINDOW_BYTES = 128 << 10;

    /** A stream is writable with this much of its window free. */
    protected static final int MIN_ROOM_BYTES = 16 << 10;

    protected static final FallbackCause CLOSED_BY_PEER = FallbackCause.of(Reason.LINK_FAILED);

    public final Link link;
    public final int number;

    /** Whether the reader looks at the very cache lines that the peer's core writes. */
    public final boolean sharesMemory;

    /** The longest write for {@link #tryWrite}, or 0 to have every write take the slow path. Also read as a hint. */
    public int quickWriteBytes;

    /** If false, the peer's reactor may leave a control frame to the application's threads for a millisecond. */
    public boolean areControlsUrgent = true;

    /** Written under the link's monitor. */
    volatile boolean isClosed;

    private volatile @Nullable Runnable onWake;
    private volatile @Nullable Runnable onNews;

    protected LinkStream(Link link, int number) {
        this.link = link;
        this.number = number;
        sharesMemory = link.channel.kind() == LinkKind.SHM;
    }

    /** Takes what there is room for, and returns how much that was. */
    public abstract long write(Source source);

    /** Returns how many bytes went straight from the file into the link's memory, which may be none. */
    public abstract int write(FileSource file);

    /** Takes a short write whole, if it leaves room for more and no control frame waits. */
    public abstract boolean tryWrite(byte[] bytes, int offset, int length);

    /** Does the same, and leaves the buffer's position alone. */
    public abstract boolean tryWrite(ByteBuffer buffer, int position, int length);

    /** Does the same for all of a source. */
    public abstract boolean tryWrite(Source source, int length);

    /** Whether a write of any size would get some bytes out. */
    public abstract boolean hasRoom();

    /** The peer has proved itself. Until now the stream took only a little, which TCP would take back at once. */
    public abstract void allowWrites();

    /** Sets the most bytes that the peer's application may leave unread. */
    public abstract void limitWindow(long bytes);

    /** All that writes have taken. */
    public abstract long written();

    /** How much of that the peer's application is known to have read. */
    public abstract long consumedByPeer();

    /**
     * Ends the writes, and returns the offset up to which the peer has the bytes whatever becomes of this process.
     *
     * @param replay gets the later bytes; null drops them
     */
    public abstract long takeBack(@Nullable ByteQueue replay);

    /** Whether the peer's agent is sure to have, or to find, all that was written. */
    public abstract boolean isAcknowledged();

    /** Whether all that the peer's writes took can be read here, even if its process has died without a word. */
    public abstract boolean outlivesWriter();

    /** See {@code StreamProtocol.endZeroCopy}. Returns whether the application may have its buffer back. */
    public boolean endZeroCopy(boolean isUrgent) {
        return true;
    }

    /** When {@link #poll} is due at the latest. */
    public long deadline() {
        return Clock.NEVER;
    }

    /** The peer's COMMIT has come, so its payload may follow. */
    public void expectPayload() {}

    /** Looks for bytes, control frames and room. */
    public abstract void poll();

    /** Does the same, but may leave it to another thread that is looking just now. */
    public void tryPoll() {
        poll();
    }

    /** Whether a read would find bytes. Needs no lock, and is safe after close. */
    public abstract boolean hasBytes();

    /** False only if there is neither a control frame nor news of these events. Needs no lock, and is safe after close. */
    public abstract boolean mayHaveNews(int events);

    /** As of the last {@link #poll}, or later. */
    public abstract long unread();

    /** The bytes that have been read. */
    public abstract long consumed();

    /** Moves up to {@code limit} bytes, and returns how many. */
    public abstract long read(Sink sink, long limit);

    /** Fills the buffer as far as it can, and returns the count. */
    public abstract int read(ByteBuffer buffer);

    /** Reads into a queue, for an application that is going to read the bytes from there. */
    public abstract void readAhead(ByteQueue queue);

    /** Whether {@link #takeControl} or {@link #failure} has something to say. */
    public abstract boolean needsAttention();

    /** Fills in the oldest control frame, and returns false if there is none. */
    public abstract boolean takeControl(ControlFrame frame);

    /** The peer's reactor hears of it, if no other thread there does. */
    public abstract void sendControl(FrameType type, long first, long second, long third);

    public final void sendControl(FrameType type, long first) {
        sendControl(type, first, 0, 0);
    }

    public final void sendControl(FrameType type, long move, Nonce nonce) {
        sendControl(type, move, nonce.low(), nonce.high());
    }

    /** Why nothing more can arrive, if so. Control frames come first, since the last one may give the reason. */
    public abstract @Nullable FallbackCause failure();

    /** Whether unread bytes have been queued beyond the process's bound, so that the peer has to stop. */
    public boolean lacksQueueRoom() {
        return false;
    }

    /** Gives memory back that is not in use, and returns why TCP would serve the stream better, if it would. */
    public abstract @Nullable Reason review();

    /** Whether the link may have died, and has yet to find out. */
    public boolean isInDoubt() {
        return false;
    }

    /** What the stream has carried so far. */
    public abstract Traffic traffic();

    /**
     * Asks for one wake-up. It covers only what happens later, so poll once more afterwards.
     *
     * @param bell that of the epoll set that waits, {@link #REACTOR} for several, or {@link #NO_BELL}
     * @param hasSleeper whether a thread is going to block in {@link LinkWaits#sleep}
     */
    public abstract void arm(int event, int bell, boolean hasSleeper);

    /** What a sleep that follows {@link #arm} has to know; see {@link Sleeper#token}. */
    protected int sleepToken(int event) {
        return 0;
    }

    /** Can be called again, also after a call that threw. */
    public abstract void close();

    public final boolean isClosed() {
        return isClosed;
    }

    /** Tells the peer why this end does not take the stream, and closes it. */
    public final void reject(Reason reason) {
        try {
            sendControl(FrameType.BYE, reason.number());
        } finally {
            close();
        }
    }

    /** Sets what wakes the waiters. It runs on any thread, which may hold the lock of any connection. */
    public final void onWake(Runnable action) {
        // Most calls repeat the last one, and a store is dearer than a load.
        if (!action.equals(onWake)) {
            onWake = action;
        }
    }

    /** Sets what has the reactor look at the stream, for a control frame or a failure. It runs as the other does. */
    public final void onNews(Runnable action) {
        onNews = action;
    }

    /** Needs no lock. */
    public final void wakeWaiters() {
        run(onWake);
    }

    /** Needs no lock. */
    public final void notifyOwner() {
        run(isClosed ? null : onNews);
    }

    private static void run(@Nullable Runnable action) {
        if (action != null) {
            action.run();
        }
    }
}
