package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.StreamingCopy;
import io.rdmasock.bindings.UnixConnection;
import io.rdmasock.core.link.Geometry;
import io.rdmasock.core.link.Grant;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.Payload;
import io.rdmasock.core.link.Quota;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.LinkKind;
import io.rdmasock.core.stats.Reason;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * A link through shared memory. A frame has arrived when its slot's stamp holds its number, counted from 1. The Unix
 * socket on which the ends met is the doorbell, and its end tells of the peer's.
 */
final class ShmLink implements Link {
    private static final VarHandle WORD = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int SLOTS = Segment.GEOMETRY.slots();
    private static final int SLOT_BYTES = Segment.GEOMETRY.slotBytes();

    private final Segment segment;
    private final Segment.Half own;
    private final Segment.Half peers;
    private final UnixConnection doorbell;
    private final Quota bulkQuota;
    private final BulkWriter bulkWriter = new BulkWriter(StreamingCopy.INSTANCE);

    private int sent;

    /** Also read without the lock, by {@link #mayHaveFrames}; a stale value only costs a needless poll. */
    private int polled;

    private boolean granted;
    private @Nullable Cause failure;

    ShmLink(Segment segment, boolean connector, UnixConnection doorbell, Quota bulkQuota) {
        this.segment = segment;
        this.doorbell = doorbell;
        this.bulkQuota = bulkQuota;
        own = segment.half(connector);
        peers = segment.half(!connector);
    }

    @Override
    public LinkKind kind() {
        return LinkKind.SHM;
    }

    @Override
    public Geometry geometry() {
        return Segment.GEOMETRY;
    }

    @Override
    public ByteBuffer sendSlots() {
        return peers.slots();
    }

    @Override
    public ByteBuffer receiveSlots() {
        return own.slots();
    }

    @Override
    public boolean canSend() {
        return true;
    }

    @Override
    public void send(int slot, int frameBytes) {
        // A full fence: either the peer sees the stamp after arming, or this end sees that it has armed.
        WORD.setVolatile(peers.slots(), slot * SLOT_BYTES, ++sent);
        if ((int) WORD.getVolatile(peers.armed(), 0) != 0) {
            WORD.setVolatile(peers.armed(), 0, 0);
            doorbell.ring();
        }
    }

    @Override
    public int poll() {
        if (!mayHaveFrames()) {
            return NO_FRAME;
        }
        polled++;
        return Segment.GEOMETRY.maxFrameBytes();
    }

    @Override
    public boolean mayHaveFrames() {
        int next = polled;
        return (int) WORD.getVolatile(own.slots(), (next & (SLOTS - 1)) * SLOT_BYTES) == next + 1;
    }

    @Override
    public void release(int slot) {}

    @Override
    public @Nullable Grant grant() {
        granted = bulkQuota.tryTake(own.bulk().capacity());
        return granted ? new Grant(own.bulk(), 0, 0) : null;
    }

    @Override
    public ByteBuffer useGrant(long address, int key) {
        return peers.bulk();
    }

    @Override
    public void fill(ByteBuffer granted, int offset, int length, Payload payload) {
        bulkWriter.fill(granted, offset, length, payload);
    }

    @Override
    public void write(int offset, int length) {}

    @Override
    public int wakeFd() {
        return doorbell.fd();
    }

    @Override
    public void arm() {
        WORD.setVolatile(own.armed(), 0, 1);
    }

    @Override
    public void clearWake() {
        if (!doorbell.silence()) {
            failure = Cause.of(Reason.LINK_FAILED);
        }
    }

    @Override
    public @Nullable Cause failure() {
        return failure;
    }

    @Override
    public void onFailure(Runnable action) {}

    @Override
    public void close() {
        doorbell.close();
        bulkWriter.close();
        segment.close();
        if (granted) {
            bulkQuota.giveBack(own.bulk().capacity());
        }
    }
}
