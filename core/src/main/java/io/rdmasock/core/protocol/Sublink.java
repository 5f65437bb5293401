package io.rdmasock.core.protocol;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.Notifier;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.link.SharedNotifier;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One connection's part of a shared link. To its stream it is a link like any other, with slots and credits of its own.
 * The {@link Multiplexer} copies frames between those slots and the shared link, so a reader that stops keeps only its
 * own slots full.
 *
 * <p>The slots lie in one chunk of private memory. Each frame takes the lowest free block of its direction, and the two
 * directions' blocks alternate. So a connection with one request under way uses one page.
 */
public final class Sublink implements Link, FrameQueue, Notifier {
    static final int SLOTS = 16;
    private static final int SEND = 0;
    private static final int RECEIVE = 1;

    private static final FallbackCause CLOSED_BY_PEER = FallbackCause.of(Reason.LINK_FAILED);

    final int number;
    private final Multiplexer multiplexer;
    private final LinkLayout layout;
    private final ByteBuffer memory;

    private final int blockBytes;

    // Four bits for each slot: the block of its frame. The bits of a frame that is under way do not change.
    private long sendBlocks;
    private long receiveBlocks;

    // Guarded by the connection's lock. The counts are of frames, and wrap.
    private int sent;
    private int credited;

    /** Also read without the lock. A stale value only costs a needless poll. */
    private int taken;

    private int released;
    private int usedSendBlocks;
    private int sendSlotsWithBlocks;
    private boolean isInBatch;
    private int framesAtReview = -1;
    private boolean isTrimmed;

    // Guarded by the multiplexer.
    private @Nullable Chunk chunk;
    private int submitted;
    private int forwarded;
    private int reclaimed;
    private int usedReceiveBlocks;
    private int touchedBlocks;
    boolean isClosed;
    boolean hasSentClose;

    // Written under the multiplexer's monitor, and read without it.
    private volatile int arrived;
    volatile boolean isClosedByPeer;

    /** Set under the connection's lock, and cleared under the multiplexer's monitor. */
    volatile boolean isArmed;

    volatile @Nullable Runnable onFrames;
    private volatile @Nullable Runnable onFailure;

    Sublink(Multiplexer multiplexer, int number, Chunk chunk) {
        this.multiplexer = multiplexer;
        this.number = number;
        this.chunk = chunk;
        blockBytes = chunk.length / (2 * SLOTS);
        layout = LinkLayout.ofFramesOnly(SLOTS, blockBytes);
        memory = chunk.memory.slice(chunk.start, chunk.length).order(ByteOrder.LITTLE_ENDIAN);
    }

    public int number() {
        return number;
    }

    /** See {@link CountSender#MAX_CUTS_UNDER_WAY}. */
    AtomicInteger cutsUnderWay() {
        return multiplexer.cutsUnderWay;
    }

    private int indexOf(int block, int direction) {
        return (2 * block + direction) * blockBytes + LinkLayout.SLOT_LEAD;
    }

    private static int shiftOf(int frame) {
        return 4 * (frame & (SLOTS - 1));
    }

    private static int blockOf(long blocks, int frame) {
        return (int) (blocks >>> shiftOf(frame)) & (SLOTS - 1);
    }

    private static long withBlock(long blocks, int frame, int block) {
        int shift = shiftOf(frame);
        return (blocks & ~((SLOTS - 1L) << shift)) | (long) block << shift;
    }

    /** A frame's length lies just before it. */
    private int lengthAt(int index) {
        return memory.getInt(index - LinkLayout.SLOT_LEAD);
    }

    private static int lowestFree(int usedBlocks) {
        return Integer.numberOfTrailingZeros(~usedBlocks);
    }

    @Override
    public LinkLayout layout() {
        return layout;
    }

    @Override
    public ByteBuffer sendSlots() {
        return memory;
    }

    @Override
    public ByteBuffer receiveSlots() {
        return memory;
    }

    @Override
    public int sendIndex(int slot) {
        if ((sendSlotsWithBlocks & 1 << slot) == 0) {
            int block = lowestFree(usedSendBlocks);
            if (block >= touchedBlocks) {
                touchSendBlock(block);
            }
            sendBlocks = withBlock(sendBlocks, slot, block);
            usedSendBlocks |= 1 << block;
            sendSlotsWithBlocks |= 1 << slot;
        }
        return indexOf(blockOf(sendBlocks, slot), SEND);
    }

    private void touchSendBlock(int block) {
        synchronized (multiplexer) {
            touch(block);
        }
    }

    /** Counts a pair of blocks as dirty, before anything is copied there. */
    private void touch(int block) {
        if (chunk != null && block >= touchedBlocks) {
            touchedBlocks = block + 1;
            chunk.dirtyBytes = 2 * touchedBlocks * blockBytes;
        }
    }

    @Override
    public int receiveIndex(int slot) {
        return indexOf(blockOf(receiveBlocks, slot), RECEIVE);
    }

    @Override
    public void credited(int frames) {
        for (int i = 0; i < frames; i++) {
            int slot = credited++ & (SLOTS - 1);
            usedSendBlocks &= ~(1 << blockOf(sendBlocks, slot));
            sendSlotsWithBlocks &= ~(1 << slot);
        }
    }

    /** A frame for which the shared link has no credit waits in its slot. */
    @Override
    public boolean canSend() {
        return true;
    }

    @Override
    public void send(int slot, int frameBytes) {
        memory.putInt(sendIndex(slot) - LinkLayout.SLOT_LEAD, frameBytes);
        sent++;
        if (!isInBatch) {
            multiplexer.submit(this);
        }
    }

    @Override
    public void beginBatch() {
        isInBatch = true;
    }

    @Override
    public void endBatch() {
        isInBatch = false;
        multiplexer.submit(this);
    }

    @Override
    public int poll() {
        if (taken == arrived) {
            multiplexer.poll(this);
        }
        return taken == arrived ? NO_FRAME : lengthAt(receiveIndex(taken++));
    }

    @Override
    public boolean mayHaveFrames() {
        return taken != arrived || multiplexer.mayHaveFrames();
    }

    @Override
    public void awaitOtherPollers() {
        multiplexer.takeFrames(this);
    }

    @Override
    public void release(int slot) {
        released++;
    }

    /** Gives back the pages that a burst has touched, once the connection rests. */
    @Override
    public void review() {
        int frames = sent + taken;
        isTrimmed &= frames == framesAtReview;
        if (frames == framesAtReview && !isTrimmed) {
            synchronized (multiplexer) {
                reclaim();
                int usedBlocks = Integer.SIZE - Integer.numberOfLeadingZeros(usedSendBlocks | usedReceiveBlocks);
                if (chunk != null) {
                    touchedBlocks = usedBlocks;
                    multiplexer.environment.trimChunk(chunk, 2 * usedBlocks * blockBytes);
                }
            }
            isTrimmed = true;
        }
        framesAtReview = frames;
    }

    // The multiplexer calls the following methods under its monitor.

    /** Needs the connection's lock too. The peer learns of a freed slot only from a frame that is submitted later. */
    void takeSubmission() {
        submitted = sent;
        reclaim();
    }

    private void reclaim() {
        while (reclaimed != released) {
            usedReceiveBlocks &= ~(1 << blockOf(receiveBlocks, reclaimed++));
        }
    }

    boolean hasFrameToForward() {
        return forwarded != submitted;
    }

    int lengthToForward() {
        return lengthAt(indexOf(blockOf(sendBlocks, forwarded), SEND));
    }

    void forwardTo(ByteBuffer target, int index, int length) {
        target.put(index, memory, indexOf(blockOf(sendBlocks, forwarded), SEND), length);
        forwarded++;
    }

    void deliver(ByteBuffer source, int index, int length) throws ProtocolViolation {
        int count = arrived;
        if (count - reclaimed >= SLOTS || length > blockBytes - LinkLayout.SLOT_LEAD) {
            throw new ProtocolViolation("it sent a frame for which a sublink has no room");
        }
        int block = lowestFree(usedReceiveBlocks);
        touch(block);
        int at = indexOf(block, RECEIVE);
        memory.putInt(at - LinkLayout.SLOT_LEAD, length).put(at, source, index, length);
        usedReceiveBlocks |= 1 << block;
        receiveBlocks = withBlock(receiveBlocks, count, block);
        arrived = count + 1;
    }

    /** Needs the connection's lock too. */
    boolean hasOneFrameToTake() {
        return arrived - taken == 1;
    }

    /** A second call does nothing. */
    void freeMemory() {
        Chunk last = chunk;
        chunk = null;
        if (last != null) {
            multiplexer.environment.returnChunk(last);
        }
    }

    /** For the reactor, with no lock held. */
    void reportFailure() {
        Runnable action = onFailure;
        if (action != null) {
            action.run();
        }
    }

    @Override
    public int fd() {
        return NO_FD;
    }

    @Override
    public void arm() {
        isArmed = true;
    }

    @Override
    public boolean armUnlessFramesWait() {
        isArmed = true;
        return taken == arrived && !isClosedByPeer;
    }

    @Override
    public void clear() {
        // There is no descriptor to read.
    }

    /** The frames that came before the end are taken first, since the last one may give its reason. */
    @Override
    public @Nullable FallbackCause failure() {
        FallbackCause failure = isClosedByPeer ? CLOSED_BY_PEER : multiplexer.failure();
        return failure == null || taken != arrived ? null : failure;
    }

    @Override
    public void onFailure(Runnable action) {
        onFailure = action;
    }

    @Override
    public void onFrames(Runnable action) {
        // Most calls repeat the last one, and a store is dearer than a load.
        if (!action.equals(onFrames)) {
            onFrames = action;
        }
    }

    @Override
    public LinkKind kind() {
        return multiplexer.link.kind();
    }

    @Override
    public FrameQueue frames() {
        return this;
    }

    @Override
    public @Nullable RendezvousWriter rendezvous() {
        return null;
    }

    @Override
    public Notifier notifier() {
        return this;
    }

    @Override
    public SharedNotifier sharedLink() {
        return multiplexer.holder;
    }

    /** The locked memory is the shared link's. */
    @Override
    public LinkInfo info() {
        return new LinkInfo(multiplexer.link.info().device(), 0);
    }

    @Override
    public String rail() {
        return multiplexer.link.rail();
    }

    @Override
    public boolean hasOtherRails() {
        return multiplexer.link.hasOtherRails();
    }

    @Override
    public void close() {
        multiplexer.close(this);
        multiplexer.holder.sublinkClosed();
    }
}
