package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.VerbsConstants.IBV_ACCESS_LOCAL_WRITE;
import static io.rdmasock.bindings.VerbsConstants.IBV_ACCESS_REMOTE_WRITE;
import static java.util.Objects.requireNonNull;

import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.link.Geometry;
import io.rdmasock.core.link.Grant;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.LinkKind;
import io.rdmasock.core.stats.Log;
import io.rdmasock.core.stats.Reason;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A link on a reliable-connected queue pair: a frame is a SEND, and a rendezvous write is an RDMA_WRITE. */
final class VerbsLink implements Link {
    /** Lets the last frames leave before the queue pair goes. They are hints, so nothing is lost if they don't. */
    private static final long CLOSE_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private static final Geometry GEOMETRY = Queues.GEOMETRY;

    private final CmId id;
    private final Queues queues;
    private final WorkRequests requests;
    private final ByteBuffer receiveSlots;
    private final ByteBuffer sendSlots;
    private final long receiveAddress;
    private final long sendAddress;
    private final int wakeFd;
    private final String device;

    /** This end's copy of the peer's rendezvous buffer, from which the device reads. */
    private @Nullable Region mirror;

    private long peersAddress;
    private int peersKey;

    // Written by the agent's thread.
    private volatile @Nullable Cause disconnected;
    private Runnable onFailure = () -> {};

    /** Posts every receive, as must happen before the connect or accept: data can overtake the handshake's end. */
    VerbsLink(CmId id) throws Refusal {
        this.id = id;
        device = id.device().toString();
        queues = Queues.create(id);
        requests = new WorkRequests(queues);
        Region slots = queues.slots();
        int area = GEOMETRY.slotAreaBytes();
        receiveSlots = slots.memory.slice(0, area).order(ByteOrder.LITTLE_ENDIAN);
        sendSlots = slots.memory.slice(area, area).order(ByteOrder.LITTLE_ENDIAN);
        receiveAddress = slots.address;
        sendAddress = slots.address + area;
        wakeFd = queues.channelFd();
        for (int slot = 0; slot < GEOMETRY.slots(); slot++) {
            release(slot);
        }
    }

    /** From here on the link owns its id, and any event on that means its end. */
    void established() {
        id.handler = event -> {
            disconnected = new Cause(Reason.LINK_FAILED, event.describe(id.verbs.cm()));
            onFailure.run();
        };
    }

    @Override
    public LinkKind kind() {
        return LinkKind.RDMA;
    }

    @Override
    public String device() {
        return device;
    }

    @Override
    public long pinnedBytes() {
        return queues.registeredBytes();
    }

    @Override
    public Geometry geometry() {
        return GEOMETRY;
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
        return requests.hasRoomForTwo();
    }

    @Override
    public void send(int slot, int frameBytes) {
        requests.postSend(sendAddress + GEOMETRY.frameIndex(slot), frameBytes);
    }

    @Override
    public int poll() {
        return requests.takeReceive();
    }

    @Override
    public void release(int slot) {
        requests.postReceive(receiveAddress + GEOMETRY.frameIndex(slot));
    }

    @Override
    public @Nullable Grant grant() {
        Region region = registerBulk(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
        return region == null ? null : new Grant(region.memory, region.address, region.remoteKey);
    }

    @Override
    public @Nullable ByteBuffer useGrant(long address, int key) {
        peersAddress = address;
        peersKey = key;
        mirror = registerBulk(0);
        return mirror == null ? null : mirror.memory;
    }

    private @Nullable Region registerBulk(int access) {
        try {
            return queues.register(GEOMETRY.bulkBytes(), access);
        } catch (Refusal refusal) {
            Log.once(
                    refusal.why().reason().code(),
                    "large writes on a link go in small pieces: " + refusal.getMessage());
            return null;
        }
    }

    @Override
    public void write(int offset, int length) {
        requests.prepareWrite(requireNonNull(mirror), offset, length, peersAddress, peersKey);
    }

    @Override
    public boolean mayHaveFrames() {
        return true;
    }

    @Override
    public int wakeFd() {
        return wakeFd;
    }

    @Override
    public void arm() {
        requests.requestNotification();
    }

    @Override
    public void clearWake() {
        requests.takeNotification();
    }

    @Override
    public @Nullable Cause failure() {
        String failure = requests.failure();
        return failure == null ? disconnected : new Cause(Reason.LINK_FAILED, failure);
    }

    @Override
    public void onFailure(Runnable action) {
        onFailure = action;
    }

    @Override
    public void close() {
        id.verbs.reactor().after(CLOSE_DELAY_NANOS, () -> {
            id.verbs.cm().rdma_disconnect(id.pointer);
            destroyQueues();
            id.destroy();
        });
    }

    void destroyQueues() {
        queues.destroy();
        requests.free();
    }
}
