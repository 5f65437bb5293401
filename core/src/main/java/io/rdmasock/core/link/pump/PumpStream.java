package io.rdmasock.core.link.pump;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;

import io.rdmasock.core.common.CheckedCopy;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.common.StackRoom;
import io.rdmasock.core.link.ByteQueue;
import io.rdmasock.core.link.FileSource;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Sink;
import io.rdmasock.core.link.Source;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Resume;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A stream on a queue pair. Its pipes are the frames that it has under way, with a private queue before and behind
 * them. Any thread that polls the link changes it, so the {@link Pump}'s monitor guards it too.
 */
final class PumpStream extends LinkStream {
    private static final int REPORT_BYTES = MIN_WINDOW_BYTES / 2;

    /** Among more busy streams than the link has slots, nearly every message waits in a queue. */
    private static final int HOME_BYTES = 256;

    /** Bulk writes have gone in frames at this many reviews in a row. The peer has had a second try at a grant. */
    private static final int REVIEWS_WITHOUT_BUFFER = 3;

    private static final FallbackCause TOO_MANY_CONTROLS =
            new FallbackCause(Reason.PROTOCOL_ERROR, "it takes no control frames");

    final Traffic traffic = new Traffic();
    final ControlQueue controlsToSend = new ControlQueue();
    final ControlQueue controlsToTake = new ControlQueue();

    /** What has been written, and waits for room on the link. */
    final ByteQueue pending;

    /** What has arrived and left its slots. It is read before the bytes that are still in slots. */
    final ByteQueue spilled;

    private final Pump pump;

    boolean mayWrite;

    /** The first so many pending bytes are those of small writes, which need not wait for a grant. */
    long pendingEagerBytes;

    long sent;
    long acknowledged;
    long consumedByPeer;
    boolean lacksBuffer;

    // For a write without a copy.
    boolean hasOfferedBuffer;
    boolean holdsWriteBack;
    long copyAt = Clock.NEVER;

    boolean expectsPayload;
    int heldRecords;
    int firstEntry;
    int lastEntry;
    boolean lacksQueueRoom;

    boolean hasSentClose;
    boolean isClosedByPeer;

    /** Also read without the monitor. Whoever waits for it reads a volatile field each time, or arms the stream. */
    int unread;

    // Written under the monitor, and also read without it.
    volatile boolean hasControlNews;
    volatile boolean hasRoomNews;

    /** The events for which waiters are to be woken. */
    int armedEvents;

    /** Set while a step copies this stream's bytes. If that throws, nobody knows how far it came. */
    private boolean isTorn;

    private long window = Resume.MAX_REPLAY_BYTES;
    private long written;
    private long consumed;
    private long consumedReported;
    private boolean hasLostControl;
    private int reviewsWithoutBuffer;

    PumpStream(Pump pump, int number) {
        super(pump, number);
        this.pump = pump;
        pending = new ByteQueue(pump.terms.environment(), HOME_BYTES);
        spilled = new ByteQueue(pump.terms.environment(), HOME_BYTES);
        quickWriteBytes = pump.frames.layout.chunkBytes();
    }

    boolean hasLargePending() {
        return pending.remaining() > pendingEagerBytes;
    }

    /** To be called before the bytes are added. Behind those of a large write, they go as a part of that. */
    void queuesSmallWrite(long bytes) {
        pendingEagerBytes += hasLargePending() ? 0 : bytes;
    }

    /** A thread that changes another's stream asks for {@link StackRoom} first. */
    void beginChange() {
        isTorn = true;
    }

    void endChange() {
        isTorn = false;
    }

    private void requireWhole() {
        if (isTorn) {
            throw new IllegalStateException("an error interrupted a copy of this stream's bytes");
        }
    }

    private long windowRoom() {
        return Math.max(0, window - (written - consumedByPeer));
    }

    @Override
    @NotInlined
    public long write(Source source) {
        long taken;
        synchronized (pump) {
            pump.beginStep();
            requireWhole();
            taken = pump.sender.write(this, source, Math.min(source.remaining(), windowRoom()));
            written += taken;
            pump.endStep();
        }
        pump.notifyOthers();
        return taken;
    }

    @Override
    @NotInlined
    public int write(FileSource file) {
        int taken;
        synchronized (pump) {
            pump.beginStep();
            taken = pump.sender.write(this, file, Math.min(file.remaining(), windowRoom()));
            written += taken;
            pump.endStep();
        }
        pump.notifyOthers();
        return taken;
    }

    @Override
    public boolean tryWrite(byte[] bytes, int offset, int length) {
        int index;
        synchronized (pump) {
            index = reserve(length);
            if (index != PumpSender.NO_ROOM) {
                pump.sender.bufferFor(length).put(index, bytes, offset, length);
                commit(index, length);
            }
        }
        pump.notifyOthers();
        return index != PumpSender.NO_ROOM;
    }

    @Override
    public boolean tryWrite(ByteBuffer buffer, int position, int length) {
        int index;
        synchronized (pump) {
            index = reserve(length);
            if (index != PumpSender.NO_ROOM) {
                CheckedCopy.copy(pump.sender.bufferFor(length), index, buffer, position, length);
                commit(index, length);
            }
        }
        pump.notifyOthers();
        return index != PumpSender.NO_ROOM;
    }

    @Override
    public boolean tryWrite(Source source, int length) {
        int index;
        synchronized (pump) {
            index = reserve(length);
            if (index != PumpSender.NO_ROOM) {
                source.moveTo(pump.sender.bufferFor(length), index, length);
                commit(index, length);
            }
        }
        pump.notifyOthers();
        return index != PumpSender.NO_ROOM;
    }

    /** The copy that follows is no part of a step, so a fault in the application's memory harms no other stream. */
    private int reserve(int length) {
        boolean mayTry = !hasControlNews
                && pump.isSound()
                && !isTorn
                && windowRoom() - length >= MIN_ROOM_BYTES
                && !equals(pump.sender.zeroCopy.owner);
        return mayTry ? pump.sender.reserve(this, length) : PumpSender.NO_ROOM;
    }

    private void commit(int index, int length) {
        pump.beginStep();
        pump.sender.commit(this, index, length);
        written += length;
        pump.endStep();
        if (pump.frames.heldBytes == 0) {
            pump.pollForCredits();
        }
    }

    @Override
    @NotInlined
    public boolean hasRoom() {
        synchronized (pump) {
            hasRoomNews = false;
            return holdsWriteBack ? isBufferFree(false) : windowRoom() >= MIN_ROOM_BYTES && pump.sender.hasRoom(this);
        }
    }

    @Override
    public void allowWrites() {
        synchronized (pump) {
            pump.beginStep();
            mayWrite = true;
            pump.sender.bytesAreDue(this);
            pump.sender.flush();
            pump.endStep();
        }
        pump.notifyOthers();
    }

    @Override
    public void limitWindow(long bytes) {
        window = bytes;
    }

    @Override
    public long written() {
        return written;
    }

    @Override
    public long consumedByPeer() {
        synchronized (pump) {
            return consumedByPeer;
        }
    }

    @Override
    public long takeBack(@Nullable ByteQueue replay) {
        long from;
        synchronized (pump) {
            mayWrite = false;
            requireWhole();
            pump.postHeld();
            from = replay == null ? acknowledged : copyUndelivered(replay);
            clearPending();
        }
        pump.notifyOthers();
        return from;
    }

    private void clearPending() {
        pendingEagerBytes = 0;
        pending.clear();
    }

    /** A short replay needs no trust in the device, and a long one would be more than the kernel takes at once. */
    private long copyUndelivered(ByteQueue replay) {
        RetransmitQueue unacknowledged = pump.sender.unacknowledged;
        boolean isLong = sent - acknowledged > FrameChannel.UNSIGNALLED_BYTES;
        int first = isLong && !isClosedByPeer && pump.awaitDevice() ? pump.frames.delivered() : unacknowledged.oldest();
        long from = sent - unacknowledged.bytesFrom(first, this);
        unacknowledged.copyFrom(first, this, replay, pump.sender.zeroCopy.memory);
        replay.add(pending, pending.remaining());
        return from;
    }

    @Override
    public boolean isAcknowledged() {
        synchronized (pump) {
            return acknowledged == written;
        }
    }

    @Override
    public boolean outlivesWriter() {
        return false;
    }

    private boolean isBufferFree(boolean isUrgent) {
        if (pump.failure() != null) {
            return true;
        }
        pump.beginStep();
        boolean isFree = pump.sender.zeroCopy.end(this, pump.terms.environment().now(), isUrgent);
        pump.endStep();
        return isFree;
    }

    @Override
    public boolean endZeroCopy(boolean isUrgent) {
        boolean isFree = true;
        synchronized (pump) {
            hasOfferedBuffer = false;
            if (equals(pump.sender.zeroCopy.owner)) {
                isFree = isBufferFree(isUrgent) || (isUrgent && pump.awaitDevice() && isBufferFree(true));
                if (!isFree && isUrgent) {
                    // Only a queue pair that is stopped reads the buffer no more.
                    pump.stop(FallbackCause.of(Reason.CLOSED));
                }
                if (isFree || isUrgent) {
                    pump.sender.zeroCopy.release(this);
                }
            }
        }
        pump.notifyOthers();
        return isFree || isUrgent;
    }

    @Override
    public long deadline() {
        return copyAt;
    }

    @Override
    public void expectPayload() {
        synchronized (pump) {
            expectsPayload = true;
            pump.receiver.isPeerProven = true;
        }
    }

    @Override
    public void poll() {
        pump.poll();
    }

    @Override
    public void tryPoll() {
        pump.tryPoll();
    }

    @Override
    public boolean hasBytes() {
        return unread > 0;
    }

    @Override
    public boolean mayHaveNews(int events) {
        return hasControlNews || ((events & POLLIN) != 0 && unread > 0) || ((events & POLLOUT) != 0 && hasRoomNews);
    }

    @Override
    public long unread() {
        return unread;
    }

    @Override
    public long consumed() {
        return consumed;
    }

    @Override
    public long read(Sink sink, long limit) {
        if (unread == 0) {
            return 0;
        }
        long total;
        synchronized (pump) {
            total = move(sink, limit);
        }
        pump.notifyOthers();
        return total;
    }

    @Override
    public int read(ByteBuffer buffer) {
        if (unread == 0) {
            return 0;
        }
        long total;
        synchronized (pump) {
            try {
                total = move(pump.bufferSink.of(buffer), buffer.remaining());
            } finally {
                pump.bufferSink.release();
            }
        }
        pump.notifyOthers();
        return (int) total;
    }

    @NotInlined
    private long move(Sink sink, long limit) {
        requireWhole();
        long total = spilled.isEmpty() ? 0 : spilled.drainTo(sink, limit);
        total += pump.receiver.moveTo(this, sink, limit - total);
        unread -= (int) total;
        consumed += total;
        pump.beginStep();
        pump.sender.run.read(number);
        pump.receiver.freeReadSlots();
        if (isReportDue()) {
            pump.sender.controlIsDue(this);
        }
        pump.frames.flush();
        pump.endStep();
        return total;
    }

    @Override
    public void readAhead(ByteQueue queue) {
        poll();
        read(queue, Long.MAX_VALUE);
    }

    boolean isReportDue() {
        return consumed - consumedReported >= REPORT_BYTES;
    }

    /** For the header of a frame that is about to be sent. */
    int reportConsumed() {
        consumedReported = consumed;
        return (int) consumed;
    }

    @Override
    public boolean needsAttention() {
        return hasControlNews || pump.failure() != null;
    }

    @Override
    public boolean takeControl(ControlFrame frame) {
        if (!hasControlNews) {
            return false;
        }
        synchronized (pump) {
            if (controlsToTake.isEmpty()) {
                hasControlNews = isClosedByPeer || lacksQueueRoom;
                return false;
            }
            controlsToTake.removeTo(frame);
            return true;
        }
    }

    @Override
    public void sendControl(FrameType type, long first, long second, long third) {
        synchronized (pump) {
            if (!isClosed()) {
                pump.beginStep();
                hasLostControl |= !controlsToSend.add(type, first, second, third);
                pump.sender.controlIsDue(this);
                pump.endStep();
            }
        }
        pump.notifyOthers();
    }

    @Override
    public @Nullable FallbackCause failure() {
        if (!needsAttention() && !hasLostControl) {
            return null;
        }
        synchronized (pump) {
            FallbackCause failure =
                    hasLostControl ? TOO_MANY_CONTROLS : isClosedByPeer ? CLOSED_BY_PEER : pump.failure();
            return controlsToTake.isEmpty() ? failure : null;
        }
    }

    @Override
    public boolean lacksQueueRoom() {
        return hasControlNews && lacksQueueRoom;
    }

    @Override
    public @Nullable Reason review() {
        synchronized (pump) {
            reviewsWithoutBuffer = lacksBuffer ? reviewsWithoutBuffer + 1 : 0;
            lacksBuffer = false;
            if (pump.isStarved() && !pending.isEmpty()) {
                return Reason.STALLED;
            }
            return reviewsWithoutBuffer >= REVIEWS_WITHOUT_BUFFER ? Reason.MAX_PINNED : null;
        }
    }

    @Override
    public boolean isInDoubt() {
        return pump.isInDoubt();
    }

    @Override
    public Traffic traffic() {
        return traffic;
    }

    @Override
    public void arm(int event, int bell, boolean hasSleeper) {
        synchronized (pump) {
            armedEvents |= event;
        }
    }

    @Override
    public void close() {
        endZeroCopy(true);
        pump.close(this);
    }

    /** Called under the monitor. */
    void dropBytes() {
        mayWrite = false;
        pump.receiver.moveTo(this, null, Long.MAX_VALUE);
        unread = 0;
        spilled.clear();
        clearPending();
    }
}
