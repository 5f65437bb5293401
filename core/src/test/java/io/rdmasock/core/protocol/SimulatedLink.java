package io.rdmasock.core.protocol;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.Grant;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.Notifier;
import io.rdmasock.core.link.Payload;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.link.ZeroCopyWriter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/**
 * One end of a link that behaves as verbs do: memory is read only when a request travels, which happens only when
 * told to, and a frame for which no receive is posted fails the test.
 */
final class SimulatedLink implements Link, FrameQueue, RendezvousWriter, Notifier {
    static final LinkLayout TINY = new LinkLayout(32, 48, 2048, 256, 64);

    private final LinkLayout layout;
    private final ByteBuffer sendSlots;
    private final ByteBuffer receiveSlots;
    private final ByteBuffer staging;
    private final ByteBuffer granted;
    private final ArrayDeque<Runnable> inFlight = new ArrayDeque<>();
    private final ArrayDeque<Integer> arrived = new ArrayDeque<>();

    private final Device device = new Device();

    SimulatedLink peer;
    boolean hasRendezvousMemory = true;
    boolean prefersSmallGrants;

    /** The size of the buffer that the peer may write into. */
    int grantedBytes;

    boolean isTamperedWith;
    boolean cut;
    boolean closed;
    boolean woken;
    int framesSent;
    int registrations;
    /** Hears the length of each request as it is posted. */
    IntConsumer posted = length -> {};

    /** Sees each frame as it arrives here, and may change it. */
    Consumer<ByteBuffer> tap = frame -> {};

    /** Whether a request arrives in the middle of a call of the stream's. */
    BooleanSupplier arrivesMeanwhile = () -> false;

    /** Runs before each call that sends or registers, and may throw. */
    Runnable faultPoint = () -> {};

    /** Runs when a poll has taken a frame. */
    Runnable afterPoll = () -> {};

    private int slotsInUse;
    private boolean armed;
    private FallbackCause failure;

    private SimulatedLink(LinkLayout layout) {
        this.layout = layout;
        sendSlots = buffer(layout.slotAreaBytes());
        receiveSlots = buffer(layout.slotAreaBytes());
        staging = buffer(layout.rendezvousBytes());
        granted = buffer(layout.rendezvousBytes());
    }

    static SimulatedLink pair() {
        return pair(TINY);
    }

    static SimulatedLink pair(LinkLayout layout) {
        SimulatedLink one = new SimulatedLink(layout);
        one.peer = new SimulatedLink(layout);
        one.peer.peer = one;
        return one;
    }

    private static ByteBuffer buffer(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Carries one request to the peer, and returns whether there was one. */
    boolean deliver() {
        if ((cut || peer.closed) && !inFlight.isEmpty()) {
            inFlight.clear();
        }
        if (!inFlight.isEmpty()) {
            inFlight.removeFirst().run();
            return true;
        }
        if (closed && !cut && peer.failure == null) {
            peer.fail();
            return true;
        }
        return false;
    }

    void fail() {
        failure = FallbackCause.of(Reason.LINK_FAILED);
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
        return new LinkInfo("", 0);
    }

    @Override
    public LinkKind kind() {
        return LinkKind.RDMA;
    }

    @Override
    public LinkLayout layout() {
        return layout;
    }

    @Override
    public ByteBuffer sendSlots() {
        return sendSlots;
    }

    @Override
    public ByteBuffer receiveSlots() {
        return receiveSlots;
    }

    @Override
    public boolean canSend() {
        Simulation.forbid(closed, "use after close");
        return failure == null;
    }

    @Override
    public void send(int slot, int frameBytes) {
        faultPoint.run();
        framesSent++;
        posted.accept(frameBytes);
        int at = layout.frameIndex(slot);
        inFlight.addLast(() -> {
            Simulation.forbid(++peer.slotsInUse > layout.slots(), "receiver not ready");
            peer.receiveSlots.put(at, sendSlots, at, frameBytes);
            peer.tap.accept(peer.receiveSlots.slice(at, frameBytes).order(ByteOrder.LITTLE_ENDIAN));
            peer.arrived.addLast(frameBytes);
            peer.woken |= peer.armed;
            peer.armed = false;
        });
    }

    @Override
    public int poll() {
        Simulation.forbid(closed, "use after close");
        if (arrivesMeanwhile.getAsBoolean() && !peer.inFlight.isEmpty()) {
            peer.deliver();
        }
        if (arrived.isEmpty()) {
            return NO_FRAME;
        }
        int frameBytes = arrived.removeFirst();
        afterPoll.run();
        return frameBytes;
    }

    @Override
    public void release(int slot) {
        slotsInUse--;
        // Whoever reads a slot after releasing it must not get away with it.
        receiveSlots.put(layout.frameIndex(slot), new byte[layout.maxFrameBytes()]);
    }

    @Override
    public Grant grant() {
        faultPoint.run();
        Simulation.forbid(grantedBytes > 0, "a second grant");
        registrations++;
        if (!hasRendezvousMemory) {
            return null;
        }
        grantedBytes = prefersSmallGrants ? layout.smallRendezvousBytes() : layout.rendezvousBytes();
        return new Grant(granted.slice(0, grantedBytes), 0x1000, 7);
    }

    @Override
    public void revokeGrant() {
        grantedBytes = 0;
        granted.put(0, new byte[granted.capacity()]);
    }

    @Override
    public ByteBuffer useGrant(long address, int key, int bytes) {
        faultPoint.run();
        registrations++;
        return hasRendezvousMemory ? staging.slice(0, bytes) : null;
    }

    @Override
    public void dropGrant() {
        staging.put(0, new byte[staging.capacity()]);
    }

    @Override
    public void copy(int offset, int length, Payload payload) {
        payload.moveTo(staging, offset, length);
    }

    @Override
    public void post(int offset, int length) {
        posted.accept(length);
        inFlight.addLast(() -> {
            Simulation.forbid(offset + length > peer.grantedBytes && !isTamperedWith, "a write outside the grant");
            peer.granted.put(offset, staging, offset, length);
        });
    }

    @Override
    public ZeroCopyWriter zeroCopy() {
        return device;
    }

    /** Reads the application's memory when a request travels, and completes it one step later. */
    private final class Device implements ZeroCopyWriter {
        private ByteBuffer selected;
        private int uncompleted;

        @Override
        public ByteBuffer select(ByteBuffer owner) {
            selected = owner.duplicate().clear();
            return selected;
        }

        @Override
        public void post(int offset, int length, int from) {
            ByteBuffer memory = selected;
            uncompleted++;
            inFlight.addLast(() -> {
                // Without its registration the request fails, and so does the queue pair.
                cut |= closed;
                if (cut) {
                    peer.fail();
                    return;
                }
                peer.granted.put(offset, memory, from, length);
                inFlight.addLast(() -> {
                    uncompleted--;
                    woken |= armed;
                    armed = false;
                });
            });
        }

        @Override
        public boolean isDeviceDone() {
            return uncompleted == 0;
        }

        @Override
        public void deselect() {
            selected = null;
        }

        @Override
        public long registrations() {
            return 0;
        }
    }

    @Override
    public boolean mayHaveFrames() {
        return !arrived.isEmpty();
    }

    @Override
    public int fd() {
        return -1;
    }

    @Override
    public void arm() {
        armed = true;
    }

    @Override
    public void clear() {
        woken = false;
    }

    @Override
    public FallbackCause failure() {
        return failure;
    }

    @Override
    public void onFailure(Runnable action) {}

    @Override
    public void close() {
        closed = true;
    }
}
