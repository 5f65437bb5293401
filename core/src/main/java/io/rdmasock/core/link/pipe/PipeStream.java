package io.rdmasock.core.link.pipe;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;

import io.rdmasock.core.common.CheckedCopy;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.ByteQueue;
import io.rdmasock.core.link.FileSource;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Sink;
import io.rdmasock.core.link.Source;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Resume;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A stream whose two pipes lie in shared memory. A write that has returned is there for the reader, however the writer
 * ends.
 *
 * <p>A waiter stores its wish, and then looks at the pipe again. The peer changes the pipe, and then looks for a wish.
 * Neither load can overtake the store before it, so one of them sees the other. The peer takes the wish, and wakes the
 * waiter itself.
 *
 * <pre>
 * wish:  | bell + 1, 8 bits | a thread sleeps on this word, 1 bit | a count that makes each wish differ, 23 bits |
 * </pre>
 */
final class PipeStream extends LinkStream {
    private static final int BELL_BITS = 0xFF;
    static final int SLEEPER = 1 << 8;
    static final int WISH_STEP = 1 << 9;

    private static final int UNPROVEN_WINDOW_BYTES = 64 << 10;

    private static final FallbackCause BROKEN = new FallbackCause(Reason.PROTOCOL_ERROR, "its pipe makes no sense");

    private final ByteBuffer memory;
    private final int slot;
    private final int peersSlot;
    private final PipeReader reader;
    private final PipeWriter writer;
    private final PipeLink pipes;
    private final long eagerLimit;

    private final RendezvousCopier copier;
    private final Traffic traffic = new Traffic();

    /** Also read without the lock. A stale value only costs a needless poll. */
    private int controlsTaken;

    private int controlsSent;
    private int wishes;
    private boolean isProven;
    private boolean hasSaidBye;
    private volatile boolean hasNamedReactor;
    private long writtenAtReview;

    PipeStream(PipeLink pipes, int number, int firstWish) {
        super(pipes, number);
        this.pipes = pipes;
        memory = pipes.memory;
        slot = pipes.layout.slot(pipes.terms.isConnector(), number);
        peersSlot = pipes.layout.slot(!pipes.terms.isConnector(), number);
        reader = new PipeReader(pipes, slot, peersSlot);
        writer = new PipeWriter(pipes, slot, peersSlot);
        writer.window = UNPROVEN_WINDOW_BYTES;
        copier = new RendezvousCopier(pipes.nonTemporal, pipes.terms.environment());
        eagerLimit = pipes.terms.eagerLimitOr(PipeLink.EAGER_BYTES);
        quickWriteBytes = RendezvousCopier.MIN_NON_TEMPORAL_BYTES - 1;
        wishes = firstWish;
    }

    @Override
    @NotInlined
    public long write(Source source) {
        long before = writer.written;
        long published = before;
        boolean isRendezvous = source.remaining() > eagerLimit;
        while (source.remaining() > 0) {
            int step = writer.makeRoom(source.remaining());
            if (step == 0) {
                break;
            }
            copier.copy(memory, writer.at, step, source);
            writer.advance(step, isRendezvous);
            // The reader's copy overlaps the rest of a long write.
            if (writer.written - published >= pipes.layout.blockBytes()) {
                publish();
                published = writer.written;
            }
        }
        if (writer.written != published) {
            publish();
        }
        return writer.written - before;
    }

    @Override
    public int write(FileSource file) {
        int room = file.remaining() <= eagerLimit ? 0 : writer.makeRoom(file.remaining());
        int length = room == 0 ? 0 : file.readInto(memory, writer.at, room);
        if (length > 0) {
            wrote(length, true);
        }
        return length;
    }

    @Override
    public boolean tryWrite(byte[] bytes, int offset, int length) {
        if (!makeRoomForWhole(length)) {
            return false;
        }
        memory.put(writer.at, bytes, offset, length);
        wrote(length, length > eagerLimit);
        return true;
    }

    @Override
    public boolean tryWrite(ByteBuffer buffer, int position, int length) {
        if (!makeRoomForWhole(length)) {
            return false;
        }
        CheckedCopy.copy(memory, writer.at, buffer, position, length);
        wrote(length, length > eagerLimit);
        return true;
    }

    @Override
    public boolean tryWrite(Source source, int length) {
        if (!makeRoomForWhole(length)) {
            return false;
        }
        source.moveTo(memory, writer.at, length);
        wrote(length, length > eagerLimit);
        return true;
    }

    private boolean makeRoomForWhole(int length) {
        return !hasControlNews() && writer.makeRoomForWhole(length, MIN_ROOM_BYTES);
    }

    private void wrote(int length, boolean isRendezvous) {
        writer.advance(length, isRendezvous);
        publish();
    }

    private void publish() {
        writer.publish(reader.consumed);
        grantWish(PipeLayout.WANTS_BYTES);
    }

    private void grantWish(int word) {
        if (memory.getInt(peersSlot + word) != 0) {
            wakePeer(peersSlot + word);
        }
    }

    @NotInlined
    private void wakePeer(int index) {
        int wish = SharedWords.take(memory, index);
        if ((wish & SLEEPER) != 0) {
            pipes.kernel.wakeSleeper(index);
        }
        int bell = (wish & BELL_BITS) - 1;
        if (bell >= 0 && bell < ReadyMap.BELLS) {
            pipes.ring(bell, number, true);
        }
    }

    @Override
    public boolean hasRoom() {
        return writer.hasRoom(MIN_ROOM_BYTES);
    }

    @Override
    public void allowWrites() {
        isProven = true;
    }

    @Override
    public void limitWindow(long bytes) {
        writer.window = bytes;
    }

    @Override
    public long written() {
        return writer.written;
    }

    @Override
    public long consumedByPeer() {
        return writer.consumed();
    }

    @Override
    public long takeBack(@Nullable ByteQueue replay) {
        long from = isPeerStillReading() ? writer.written : writer.consumed();
        if (replay != null) {
            writer.copyFrom(from, replay);
        }
        return from;
    }

    /** A peer that has sent GO keeps the stream until it has heard of the last byte, or its application has closed. */
    private boolean isPeerStillReading() {
        return isProven && !isClosedByPeer() && pipes.failure() == null;
    }

    @Override
    public boolean isAcknowledged() {
        return isPeerStillReading() || writer.consumed() == writer.written;
    }

    @Override
    public boolean outlivesWriter() {
        return !reader.isBroken;
    }

    @Override
    public void poll() {
        reader.poll();
    }

    @Override
    public boolean hasBytes() {
        return reader.mayHaveBytes();
    }

    @Override
    public boolean mayHaveNews(int events) {
        return hasControlNews()
                || ((events & POLLIN) != 0 && reader.mayHaveBytes())
                || ((events & POLLOUT) != 0 && writer.hasReaderMoved());
    }

    @Override
    public long unread() {
        return reader.written - reader.consumed;
    }

    @Override
    public long consumed() {
        return reader.consumed;
    }

    @Override
    public long read(Sink sink, long limit) {
        long total = Math.min(limit, unread());
        for (long left = total, step; left > 0; left -= step) {
            step = reader.extent(left);
            sink.takeFrom(memory, reader.at, (int) step);
            advance((int) step);
        }
        return total;
    }

    @Override
    public int read(ByteBuffer buffer) {
        int total = (int) Math.min(buffer.remaining(), unread());
        int position = buffer.position();
        for (int done = 0, step; done < total; done += step) {
            step = reader.extent(total - done);
            buffer.put(position + done, memory, reader.at, step);
            advance(step);
        }
        buffer.position(position + total);
        return total;
    }

    private void advance(int length) {
        if (reader.advance(length)) {
            VarHandle.fullFence();
            grantWish(PipeLayout.WANTS_ROOM);
        }
    }

    @Override
    public void readAhead(ByteQueue queue) {
        reader.poll();
        read(queue, Long.MAX_VALUE);
    }

    private int peersControls() {
        return SharedWords.load(memory, peersSlot + PipeLayout.CONTROLS_SENT);
    }

    private boolean hasControlNews() {
        return peersControls() != controlsTaken;
    }

    /** False if the application's threads have taken the control frames. Needs no lock. */
    boolean mayNeedReactor() {
        return hasControlNews() || hasNamedReactor;
    }

    boolean isClosedByPeer() {
        return peersControls() < 0;
    }

    private int waitingControls() {
        return (peersControls() - controlsTaken) & ~PipeLayout.CLOSED;
    }

    @Override
    public boolean needsAttention() {
        return hasControlNews() || reader.isBroken;
    }

    @Override
    public boolean takeControl(ControlFrame frame) {
        int waiting = waitingControls();
        if (waiting == 0 || reader.isBroken) {
            return false;
        }
        int index = peersSlot + indexOfControl(controlsTaken);
        FrameType type = FrameType.of(memory.get(index));
        if (waiting > MAX_CONTROLS || type == null) {
            reader.isBroken = true;
            return false;
        }
        frame.readFrom(type, memory, index + Long.BYTES);
        controlsTaken = (controlsTaken + 1) & ~PipeLayout.CLOSED;
        SharedWords.store(memory, slot + PipeLayout.CONTROLS_TAKEN, controlsTaken);
        return true;
    }

    private static int indexOfControl(int count) {
        return PipeLayout.CONTROLS + (count & (MAX_CONTROLS - 1)) * PipeLayout.CONTROL_BYTES;
    }

    @Override
    public void sendControl(FrameType type, long first, long second, long third) {
        if (isClosed()) {
            return;
        }
        int taken = controlsSent < MAX_CONTROLS ? 0 : SharedWords.load(memory, peersSlot + PipeLayout.CONTROLS_TAKEN);
        if (((controlsSent - taken) & ~PipeLayout.CLOSED) >= MAX_CONTROLS) {
            writer.isBroken = true;
            return;
        }
        int index = slot + indexOfControl(controlsSent);
        memory.putLong(index, type.code)
                .putLong(index + Long.BYTES, first)
                .putLong(index + 2 * Long.BYTES, second)
                .putLong(index + 3 * Long.BYTES, third);
        controlsSent = (controlsSent + 1) & ~PipeLayout.CLOSED;
        SharedWords.store(memory, slot + PipeLayout.CONTROLS_SENT, controlsSent);
        hasSaidBye |= type == FrameType.BYE;
        pipes.ring(REACTOR, number, areControlsUrgent || type == FrameType.PING || type == FrameType.PONG);
    }

    @Override
    public @Nullable FallbackCause failure() {
        if (reader.isBroken || writer.isBroken) {
            return BROKEN;
        }
        FallbackCause failure = isClosedByPeer() ? CLOSED_BY_PEER : pipes.failure();
        return waitingControls() > 0 ? null : failure;
    }

    @Override
    public @Nullable Reason review() {
        // A bulk stream would only take its blocks again.
        if (writer.written - writtenAtReview < Resume.MAX_REPLAY_BYTES) {
            writer.rest();
            copier.rest();
        }
        writtenAtReview = writer.written;
        return null;
    }

    @Override
    public Traffic traffic() {
        traffic.rendezvousSent = writer.rendezvousBytes;
        traffic.eagerSent = writer.written - writer.rendezvousBytes;
        traffic.rendezvousReceived = reader.rendezvousBytes;
        traffic.eagerReceived = reader.written - reader.rendezvousBytes;
        return traffic;
    }

    int wishIndex(int event) {
        return slot + (event == POLLIN ? PipeLayout.WANTS_BYTES : PipeLayout.WANTS_ROOM);
    }

    @Override
    public void arm(int event, int bell, boolean hasSleeper) {
        if (bell == REACTOR) {
            hasNamedReactor = true;
        }
        wishes += WISH_STEP;
        SharedWords.store(memory, wishIndex(event), wishes | (hasSleeper ? SLEEPER : 0) | (bell + 1));
    }

    @Override
    protected int sleepToken(int event) {
        return memory.getInt(wishIndex(event));
    }

    @Override
    public void close() {
        copier.rest();
        pipes.close(this);
    }

    /** This end's last store. Called under the link's monitor. */
    void markClosed() {
        SharedWords.store(memory, slot + PipeLayout.CONTROLS_SENT, controlsSent | PipeLayout.CLOSED);
        if (!hasSaidBye) {
            pipes.ring(REACTOR, number, true);
        }
    }

    /** Both ends have closed. Called under the link's monitor. */
    void freeBlocks() {
        writer.keepNewest(0);
    }
}
