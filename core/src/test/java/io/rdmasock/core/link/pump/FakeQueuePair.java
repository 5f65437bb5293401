package io.rdmasock.core.link.pump;

import io.rdmasock.bindings.libc.EventFd;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.Grant;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.Notifier;
import io.rdmasock.core.link.QueuePair;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.wire.FrameLayout;
import io.rdmasock.core.wire.FrameType;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;

/**
 * One end of a small queue pair on the heap, which grants no buffer. It gives what {@link Notifier} promises and no more:
 * a frame causes a wake-up only if the end was armed before it came. The two ends may be used by different threads.
 */
public final class FakeQueuePair implements QueuePair, FrameQueue, RendezvousWriter, Notifier {
    private static final LinkLayout LAYOUT = new LinkLayout(32, 48, 4096, 1024, 64);

    public final FakeQueuePair peer;

    /** Null for a test that polls by itself. */
    private final EventFd wakeUp;

    private final ByteBuffer slots = ByteBuffer.allocate(LAYOUT.slotAreaBytes()).order(ByteOrder.LITTLE_ENDIAN);
    private final AtomicInteger arrived = new AtomicInteger();
    private final AtomicInteger joinsSent = new AtomicInteger();
    private final AtomicBoolean isArmed = new AtomicBoolean();
    private int polled;
    private volatile boolean isClosed;
    private volatile FallbackCause failure;

    /** Neither end has a descriptor. */
    FakeQueuePair() {
        this(null, own -> new FakeQueuePair(null, unused -> own));
    }

    private FakeQueuePair(EventFd wakeUp, UnaryOperator<FakeQueuePair> peerOf) {
        this.wakeUp = wakeUp;
        peer = peerOf.apply(this);
    }

    /** Returns an end that has a descriptor, for a driver. Its peer has none. */
    public static FakeQueuePair withDescriptor() {
        try {
            return new FakeQueuePair(new EventFd(), own -> new FakeQueuePair(null, unused -> own));
        } catch (NativeException e) {
            throw new UncheckedIOException(e);
        }
    }

    public int joinsSent() {
        return joinsSent.get();
    }

    /** Fails this end, and shows that on its descriptor. */
    public void fail() {
        failure = FallbackCause.of(Reason.LINK_FAILED);
        signal();
    }

    public boolean isClosed() {
        return isClosed;
    }

    @Override
    public void send(int slot, int frameBytes, boolean isSignalled) {
        if (peer.slots.get(LAYOUT.frameIndex(slot) + FrameLayout.TYPE) == FrameType.JOIN.code) {
            joinsSent.incrementAndGet();
        }
        peer.arrived.incrementAndGet();
        if (peer.isArmed.getAndSet(false)) {
            peer.signal();
        }
    }

    private synchronized void signal() {
        if (!isClosed) {
            wakeUp.signal();
        }
    }

    @Override
    public int poll() {
        if (polled == arrived.get()) {
            return NO_FRAME;
        }
        polled++;
        return LAYOUT.maxFrameBytes();
    }

    @Override
    public synchronized void close() {
        isClosed = true;
        wakeUp.close();
    }

    @Override
    public void arm() {
        isArmed.set(true);
    }

    @Override
    public void clear() {
        wakeUp.clear();
    }

    @Override
    public int fd() {
        return wakeUp.fd();
    }

    @Override
    public FallbackCause failure() {
        return failure;
    }

    @Override
    public void onFailure(Runnable action) {}

    @Override
    public LinkKind kind() {
        return LinkKind.RDMA;
    }

    @Override
    public LinkInfo info() {
        return new LinkInfo("fake", 0);
    }

    @Override
    public FrameQueue frames() {
        return this;
    }

    @Override
    public RendezvousWriter rendezvous() {
        return this;
    }

    @Override
    public Notifier notifier() {
        return this;
    }

    @Override
    public LinkLayout layout() {
        return LAYOUT;
    }

    @Override
    public ByteBuffer sendSlots() {
        return peer.slots;
    }

    @Override
    public ByteBuffer receiveSlots() {
        return slots;
    }

    @Override
    public boolean canSend() {
        return true;
    }

    @Override
    public boolean completesOnArrival() {
        return false;
    }

    @Override
    public int completedFrames() {
        return 0;
    }

    @Override
    public void release(int slot) {}

    @Override
    public void stop() {}

    @Override
    public Grant grant() {
        return null;
    }

    @Override
    public void revokeGrant() {}

    @Override
    public ByteBuffer useGrant(long address, int key, int bytes) {
        return null;
    }

    @Override
    public void dropGrant() {}

    @Override
    public void post(int offset, int length) {}
}
