package io.rdmasock.core.stress;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.Notifier;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameLayout;
import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One end of a small link on the heap. It gives what {@link Notifier} promises and no more: a frame causes a wake-up
 * only if the link was armed before it came. The two ends may be used by different threads.
 */
public final class StressLink implements Link, FrameQueue, Notifier {
    /** A test sends fewer frames than there are slots, so all of them can be inspected afterwards. */
    private static final LinkLayout LAYOUT = new LinkLayout(32, 48, 4096, 1024, 64);

    private final ByteBuffer receiveSlots =
            ByteBuffer.allocate(LAYOUT.slotAreaBytes()).order(ByteOrder.LITTLE_ENDIAN);
    private final AtomicInteger arrived = new AtomicInteger();
    private final AtomicInteger closes = new AtomicInteger();
    private final AtomicBoolean isArmed = new AtomicBoolean();
    private final StressLink peer;

    private volatile int polled;
    private volatile boolean isSignalled;

    public StressLink() {
        peer = new StressLink(this);
    }

    private StressLink(StressLink peer) {
        this.peer = peer;
    }

    StressLink peer() {
        return peer;
    }

    /** Whether the descriptor of a real link would be readable. */
    public boolean isSignalled() {
        return isSignalled;
    }

    /** What a frame without payload, such as an ACK, leaves behind once it has been polled. */
    public void signalWithoutFrame() {
        isArmed.set(false);
        isSignalled = true;
    }

    public int closes() {
        return closes.get();
    }

    /** Takes back what the handshake left, which would hide a sleeper that fails to arm the link. */
    void forgetWakeUps() {
        isArmed.set(false);
        isSignalled = false;
    }

    /** How many frames of this type this end has sent. */
    public int countSent(FrameType type) {
        int count = 0;
        for (int slot = peer.arrived.get() - 1; slot >= 0; slot--) {
            count += isSent(slot, type) ? 1 : 0;
        }
        return count;
    }

    /** The TCP offset in the first COUNT that this end sent, or -1. */
    public int firstCountedOffset() {
        for (int slot = 0; slot < peer.arrived.get(); slot++) {
            if (isSent(slot, FrameType.COUNT)) {
                int body = LAYOUT.frameIndex(slot) + FrameLayout.BODY;
                return (int) new ControlFrame()
                        .readFrom(FrameType.COUNT, sendSlots(), body)
                        .first();
            }
        }
        return -1;
    }

    private boolean isSent(int slot, FrameType type) {
        return sendSlots().get(LAYOUT.frameIndex(slot) + FrameLayout.TYPE) == type.code;
    }

    @Override
    public LinkKind kind() {
        return LinkKind.SHM;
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
    public LinkInfo info() {
        return new LinkInfo("", 0);
    }

    @Override
    public void close() {
        closes.incrementAndGet();
    }

    @Override
    public LinkLayout layout() {
        return LAYOUT;
    }

    @Override
    public ByteBuffer sendSlots() {
        return peer.receiveSlots;
    }

    @Override
    public ByteBuffer receiveSlots() {
        return receiveSlots;
    }

    @Override
    public boolean canSend() {
        return true;
    }

    @Override
    public void send(int slot, int frameBytes) {
        peer.arrived.incrementAndGet();
        if (peer.isArmed.getAndSet(false)) {
            peer.isSignalled = true;
        }
    }

    @Override
    public int poll() {
        int next = polled;
        if (next == arrived.get()) {
            return NO_FRAME;
        }
        polled = next + 1;
        return LAYOUT.maxFrameBytes();
    }

    @Override
    public boolean mayHaveFrames() {
        return polled != arrived.get();
    }

    @Override
    public void release(int slot) {}

    @Override
    public int fd() {
        return StressReactors.LINK_FD;
    }

    @Override
    public void arm() {
        isArmed.set(true);
    }

    @Override
    public void clear() {
        isSignalled = false;
    }

    @Override
    public @Nullable FallbackCause failure() {
        return null;
    }

    @Override
    public void onFailure(Runnable action) {}
}
