package io.rdmasock.core.link.pipe;

import io.rdmasock.bindings.libc.NonTemporalCopy;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.link.Channel;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.LinkTerms;
import io.rdmasock.core.link.LinkWaits;
import io.rdmasock.core.link.Sleeper;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * A link whose streams are pipes in shared memory. They share no lock, except the pool's when a pipe takes a block. The
 * link fails only when the peer's process has let go of it, so a failure never cuts a writer off.
 */
public final class PipeLink extends Link {
    /** Every write is copied once on each side. Those up to this size are counted as eager. */
    static final int EAGER_BYTES = 1024;

    /** The system calls of a link. They allocate nothing. */
    public interface Kernel {
        /** Wakes the thread that sleeps on this word of the memory. */
        void wakeSleeper(int index);

        /** Rings one of the peer's bells; see {@link ReadyMap#beginSleep}. */
        void ring(int bell, int token);

        /** Gives back the pages of a part of the memory. */
        void discard(int index, int length);
    }

    final ByteBuffer memory;
    final PipeLayout layout;
    final Kernel kernel;
    final BlockPool pool;
    final @Nullable NonTemporalCopy nonTemporal;

    // Guarded by this.
    /** The streams that only this end has closed. The peer may still be reading their blocks. */
    private final BitSet closing;

    /** The numbers that the peer has marked, and that may have a new stream. */
    private final BitSet joining;

    private int streamsSoFar;

    /**
     * @param memory little-endian, direct, and zeroed at first
     * @param quota the bytes of blocks that this process may fill
     */
    public PipeLink(
            Channel channel,
            LinkTerms terms,
            LinkWaits waits,
            PipeLayout layout,
            ByteBuffer memory,
            Kernel kernel,
            Quota quota,
            @Nullable NonTemporalCopy nonTemporal) {
        super(channel, terms, waits, layout.streams());
        this.layout = layout;
        this.memory = memory;
        this.kernel = kernel;
        this.nonTemporal = nonTemporal;
        pool = new BlockPool(this, quota, capacity);
        closing = new BitSet(capacity);
        joining = new BitSet(capacity);
    }

    /** Links the atomic operations, on a word of other memory. */
    public static void warmUp(ByteBuffer scratch) {
        SharedWords.setBits(scratch, 0, SharedWords.take(scratch, 0));
    }

    @Override
    protected LinkStream newStream(int number) {
        // A thread that is late to sleep on an earlier stream's wish must not find the same word here.
        PipeStream stream = new PipeStream(this, number, ++streamsSoFar * 7919 * PipeStream.WISH_STEP);
        if (terms.isConnector()) {
            clearSlot(layout.slot(true, number));
            VarHandle.releaseFence();
            clearSlot(layout.slot(false, number));
        }
        return stream;
    }

    private void clearSlot(int slot) {
        memory.putLong(slot + PipeLayout.CONSUMED, 0).putInt(slot + PipeLayout.CONTROLS_TAKEN, 0);
        for (int index = PipeLayout.WRITTEN; index < PipeLayout.HOME_BLOCK; index += Long.BYTES) {
            memory.putLong(slot + index, 0);
        }
    }

    @NotInlined
    void ring(int bell, int stream, boolean isUrgent) {
        int token = ReadyMap.mark(memory, layout.readyMap(!terms.isConnector(), bell), stream, isUrgent);
        if (token != 0) {
            kernel.ring(bell, token);
        }
    }

    /** The peer has marked a stream in one of this end's maps. */
    void marked(int number, boolean forReactor) {
        PipeStream stream = (PipeStream) stream(number);
        if (stream != null && !forReactor) {
            stream.wakeWaiters();
        } else if (stream != null && stream.mayNeedReactor()) {
            stream.notifyOwner();
        }
        // A stream that looks open may have shown its close already, and the connector may have used its number again.
        if (forReactor && !terms.isConnector() && number < capacity) {
            synchronized (this) {
                joining.set(number);
            }
        }
    }

    @Override
    public synchronized @Nullable LinkStream accept() {
        while (failure() == null && !joining.isEmpty()) {
            int number = joining.nextSetBit(0);
            if (closing.get(number)) {
                reap(number);
            }
            LinkStream stream = stream(number) == null && isNew(number) ? add(number) : null;
            joining.clear(number);
            if (stream != null) {
                return stream;
            }
        }
        return null;
    }

    /** For the listener: whether the connector has cleared both slots, and then sent a frame or closed. */
    private boolean isNew(int number) {
        // The connector clears its own slot first, so what is found there afterwards is the new stream's.
        return !hasOwnCloseMark(number)
                && SharedWords.load(memory, layout.slot(true, number) + PipeLayout.CONTROLS_SENT) != 0;
    }

    private boolean hasOwnCloseMark(int number) {
        return SharedWords.load(memory, layout.slot(terms.isConnector(), number) + PipeLayout.CONTROLS_SENT) < 0;
    }

    void close(PipeStream stream) {
        synchronized (this) {
            if (!stream.isClosed()) {
                stream.markClosed();
                closing.set(stream.number);
                closed(stream);
                reap(stream.number);
            }
        }
        if (openStreams() == 0) {
            waits.lastStreamClosed();
        }
    }

    @Override
    protected void reap() {
        for (int number = closing.nextSetBit(0); number >= 0; number = closing.nextSetBit(number + 1)) {
            reap(number);
        }
    }

    /** The listener may find that the connector has seen both closes first, and has cleared the slots. */
    private void reap(int number) {
        if (stream(number) instanceof PipeStream stream && (stream.isClosedByPeer() || !hasOwnCloseMark(number))) {
            stream.freeBlocks();
            free(number);
            closing.clear(number);
        }
    }

    @Override
    public void review(long reviewsUntilStall) {
        synchronized (this) {
            reap();
        }
        pool.trim();
    }

    @Override
    public void fail(FallbackCause why) {
        synchronized (this) {
            setFailure(why);
        }
        waits.needsService();
    }

    /** Gives back the link's share of the quota. No stream may be open. */
    public synchronized void release() {
        closing.clear();
        pool.close();
    }

    /** Where a sleeper's word lies in the memory. */
    public static int wishIndex(Sleeper sleeper, LinkStream stream) {
        return ((PipeStream) stream).wishIndex(sleeper.event);
    }

    /** False if the peer has taken the sleeper's wish already. */
    public static boolean maySleep(Sleeper sleeper) {
        return (sleeper.token & PipeStream.SLEEPER) != 0;
    }

    /** Changes the sleeper's word but not its meaning, so that a thread on its way to sleep does not. */
    public void disturb(Sleeper sleeper, LinkStream stream) {
        SharedWords.replace(memory, wishIndex(sleeper, stream), sleeper.token, sleeper.token ^ Integer.MIN_VALUE);
    }
}
