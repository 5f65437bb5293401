package io.rdmasock.core.stream;

import io.rdmasock.core.link.Geometry;
import io.rdmasock.core.link.Grant;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.LinkKind;
import io.rdmasock.core.stats.Reason;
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
final class SimulatedLink implements Link {
    static final Geometry TINY = new Geometry(32, 48, 2048, 256, 64);

    private final Geometry geometry;
    private final ByteBuffer sendSlots;
    private final ByteBuffer receiveSlots;
    private final ByteBuffer staging;
    private final ByteBuffer granted;
    private final ArrayDeque<Runnable> inFlight = new ArrayDeque<>();
    private final ArrayDeque<Integer> arrived = new ArrayDeque<>();

    SimulatedLink peer;
    boolean hasBulkMemory = true;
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

    private int slotsInUse;
    private boolean armed;
    private Cause failure;

    private SimulatedLink(Geometry geometry) {
        this.geometry = geometry;
        sendSlots = buffer(geometry.slotAreaBytes());
        receiveSlots = buffer(geometry.slotAreaBytes());
        staging = buffer(geometry.bulkBytes());
        granted = buffer(geometry.bulkBytes());
    }

    static SimulatedLink pair() {
        return pair(TINY);
    }

    static SimulatedLink pair(Geometry geometry) {
        SimulatedLink one = new SimulatedLink(geometry);
        one.peer = new SimulatedLink(geometry);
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
        failure = Cause.of(Reason.LINK_FAILED);
    }

    @Override
    public LinkKind kind() {
        return LinkKind.RDMA;
    }

    @Override
    public Geometry geometry() {
        return geometry;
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
        framesSent++;
        posted.accept(frameBytes);
        int at = geometry.frameIndex(slot);
        inFlight.addLast(() -> {
            Simulation.forbid(++peer.slotsInUse > geometry.slots(), "receiver not ready");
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
        return arrived.isEmpty() ? NO_FRAME : arrived.removeFirst();
    }

    @Override
    public void release(int slot) {
        slotsInUse--;
        // Whoever reads a slot after releasing it must not get away with it.
        receiveSlots.put(geometry.frameIndex(slot), new byte[geometry.maxFrameBytes()]);
    }

    @Override
    public Grant grant() {
        registrations++;
        return hasBulkMemory ? new Grant(granted, 0x1000, 7) : null;
    }

    @Override
    public ByteBuffer useGrant(long address, int key) {
        registrations++;
        return hasBulkMemory ? staging : null;
    }

    @Override
    public void write(int offset, int length) {
        posted.accept(length);
        inFlight.addLast(() -> peer.granted.put(offset, staging, offset, length));
    }

    @Override
    public boolean mayHaveFrames() {
        return !arrived.isEmpty();
    }

    @Override
    public int wakeFd() {
        return -1;
    }

    @Override
    public void arm() {
        armed = true;
    }

    @Override
    public void clearWake() {
        woken = false;
    }

    @Override
    public Cause failure() {
        return failure;
    }

    @Override
    public void onFailure(Runnable action) {}

    @Override
    public void close() {
        closed = true;
    }
}
