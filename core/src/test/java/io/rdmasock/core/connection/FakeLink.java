package io.rdmasock.core.connection;

import io.rdmasock.bindings.libc.EventFd;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.engine.SharedRuntime;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.Grant;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.Notifier;
import io.rdmasock.core.link.Payload;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.wire.FrameLayout;
import io.rdmasock.core.wire.FrameType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.EnumSet;
import java.util.Set;

/**
 * One end of a link in this process's heap, with an eventfd for wake-ups. A test can hold its frames back, fail it, or
 * make its methods throw. Safe for any thread. The methods that a connection calls allocate nothing.
 */
public final class FakeLink implements Link, FrameQueue, RendezvousWriter, Notifier {
    private static final LinkLayout LAYOUT = new LinkLayout(64, 128, 256 << 10, 32 << 10, 4096);

    /** The methods that can be made to throw. */
    enum Call {
        LAYOUT,
        ON_FAILURE,
        INFO,
        SEND,
        POLL,
        ARM,
        CLEAR,
        CLOSE
    }

    /** Shared by both ends. It guards all fields that change. */
    private final Object lock;

    private final ByteBuffer slots = buffer(LAYOUT.slotAreaBytes());
    private final Grant grant = new Grant(buffer(LAYOUT.rendezvousBytes()), 0, 0);
    private final EventFd wakeUp = new EventFd();
    private final Set<Call> throwing = EnumSet.noneOf(Call.class);
    private final Set<FrameType> sentTypes = EnumSet.noneOf(FrameType.class);

    private FakeLink peer;
    private int arrived;
    private int delivered;
    private int polled;
    private boolean isHolding;
    private Runnable beforeMark = () -> {};
    private boolean isArmed;
    private int wakeUps;
    private int closes;
    private boolean wasUsedAfterClose;
    private FallbackCause failure;
    private Runnable onFailure = () -> {};

    private FakeLink(Object lock) throws IOException {
        this.lock = lock;
    }

    /** Returns one of two connected ends. */
    public static FakeLink pair() throws IOException {
        FakeLink one = new FakeLink(new Object());
        one.peer = new FakeLink(one.lock);
        one.peer.peer = one;
        return one;
    }

    private static ByteBuffer buffer(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    FakeLink peer() {
        return peer;
    }

    /** Keeps this end from seeing the frames that arrive from now on, as if its process were paused. */
    void holdFrames() {
        synchronized (lock) {
            isHolding = true;
        }
    }

    /** The action runs when this end is about to send MARK, by which time the stream's check is all but over. */
    void beforeMark(Runnable action) {
        synchronized (lock) {
            beforeMark = action;
        }
    }

    void deliverFrames() {
        synchronized (lock) {
            isHolding = false;
            deliver();
        }
    }

    /** Fails this end, and has the reactor report it, as for an event of an RDMA device. */
    void fail() {
        synchronized (lock) {
            failure = FallbackCause.of(Reason.LINK_FAILED);
            SharedRuntime.REACTOR.execute(onFailure);
        }
    }

    /** Fails this end, and shows it only on the descriptor, as when an shm peer hangs up. */
    void hangUp() {
        synchronized (lock) {
            failure = FallbackCause.of(Reason.LINK_FAILED);
            wakeUp.signal();
        }
    }

    /** The next such call throws a {@link ScriptedError}, and has no other effect. */
    void throwOnce(Call call) {
        synchronized (lock) {
            throwing.add(call);
        }
    }

    boolean hasSent(FrameType type) {
        synchronized (lock) {
            return sentTypes.contains(type);
        }
    }

    boolean hasSentPayload() {
        return hasSent(FrameType.DATA) || hasSent(FrameType.WROTE);
    }

    boolean isArmed() {
        synchronized (lock) {
            return isArmed;
        }
    }

    void disarm() {
        synchronized (lock) {
            isArmed = false;
        }
    }

    int wakeUps() {
        synchronized (lock) {
            return wakeUps;
        }
    }

    int closes() {
        synchronized (lock) {
            return closes;
        }
    }

    boolean wasUsedAfterClose() {
        synchronized (lock) {
            return wasUsedAfterClose;
        }
    }

    private void enter(Call call) {
        synchronized (lock) {
            wasUsedAfterClose |= closes > 0;
            if (throwing.remove(call)) {
                throw new ScriptedError();
            }
        }
    }

    private void deliver() {
        if (isHolding || failure != null || closes > 0 || delivered == arrived) {
            return;
        }
        delivered = arrived;
        if (isArmed) {
            isArmed = false;
            wakeUps++;
            wakeUp.signal();
        }
    }

    @Override
    public LinkKind kind() {
        return LinkKind.RDMA;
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
    public LinkInfo info() {
        enter(Call.INFO);
        return new LinkInfo("fake", 0);
    }

    @Override
    public LinkLayout layout() {
        enter(Call.LAYOUT);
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
        return failure() == null;
    }

    @Override
    public void send(int slot, int frameBytes) {
        synchronized (lock) {
            enter(Call.SEND);
            FrameType type = FrameType.of(peer.slots.get(LAYOUT.frameIndex(slot) + FrameLayout.TYPE));
            if (type == FrameType.MARK && !sentTypes.contains(type)) {
                beforeMark.run();
            }
            sentTypes.add(type);
            peer.arrived++;
            peer.deliver();
        }
    }

    @Override
    public int poll() {
        synchronized (lock) {
            enter(Call.POLL);
            if (polled == delivered) {
                return NO_FRAME;
            }
            polled++;
            return LAYOUT.maxFrameBytes();
        }
    }

    @Override
    public boolean mayHaveFrames() {
        synchronized (lock) {
            return polled != delivered;
        }
    }

    @Override
    public void release(int slot) {}

    @Override
    public Grant grant() {
        return grant;
    }

    @Override
    public void revokeGrant() {}

    @Override
    public void dropGrant() {}

    @Override
    public void post(int offset, int length) {}

    @Override
    public ByteBuffer useGrant(long address, int key, int bytes) {
        return peer.grant.memory();
    }

    @Override
    public void copy(int offset, int length, Payload payload) {
        payload.moveTo(peer.grant.memory(), offset, length);
    }

    @Override
    public int fd() {
        return wakeUp.fd();
    }

    @Override
    public void arm() {
        synchronized (lock) {
            enter(Call.ARM);
            isArmed = true;
        }
    }

    @Override
    public void clear() {
        synchronized (lock) {
            enter(Call.CLEAR);
            if (closes == 0) {
                wakeUp.clear();
            }
        }
    }

    @Override
    public FallbackCause failure() {
        synchronized (lock) {
            return failure;
        }
    }

    @Override
    public void onFailure(Runnable action) {
        synchronized (lock) {
            enter(Call.ON_FAILURE);
            onFailure = action;
        }
    }

    @Override
    public void close() {
        synchronized (lock) {
            enter(Call.CLOSE);
            if (closes++ == 0) {
                wakeUp.close();
            }
        }
    }
}
