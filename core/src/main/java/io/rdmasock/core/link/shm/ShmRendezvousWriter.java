package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NonTemporalCopy;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.link.Grant;
import io.rdmasock.core.link.Payload;
import io.rdmasock.core.link.RendezvousWriter;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Large writes in shared memory. Both rendezvous buffers are always mapped, but take no memory until they are written.
 * So a grant only charges the quota. Guarded by the connection's lock.
 */
final class ShmRendezvousWriter implements RendezvousWriter {
    /** Whole buffers may take this part of the quota. The rest is for small ones, so that every link can have one. */
    private static final int WHOLE_BUFFERS_PART = 4;

    private final Grant whole;
    private final Grant small;
    private final ByteBuffer peerBuffer;
    private final Quota quota;
    private final RendezvousCopier copier;
    private int chargedBytes;

    ShmRendezvousWriter(ByteBuffer ownBuffer, ByteBuffer peerBuffer, Quota quota) {
        whole = new Grant(ownBuffer, 0, 0);
        small = new Grant(ownBuffer.slice(0, Segment.LAYOUT.smallRendezvousBytes()), 0, 0);
        this.peerBuffer = peerBuffer;
        this.quota = quota;
        copier = new RendezvousCopier(NonTemporalCopy.INSTANCE);
    }

    @Override
    public @Nullable Grant grant() {
        boolean isPlentiful = quota.used() < quota.limit() / WHOLE_BUFFERS_PART;
        if (isPlentiful && tryCharge(whole)) {
            return whole;
        }
        return tryCharge(small) ? small : null;
    }

    private boolean tryCharge(Grant grant) {
        int bytes = grant.memory().capacity();
        chargedBytes = quota.tryTake(bytes) ? bytes : 0;
        return chargedBytes > 0;
    }

    @Override
    public void revokeGrant() {
        Memory.removeSharedPages(whole.memory());
        refund();
    }

    private void refund() {
        int bytes = chargedBytes;
        chargedBytes = 0;
        quota.giveBack(bytes);
    }

    @Override
    public ByteBuffer useGrant(long address, int key, int bytes) {
        return peerBuffer;
    }

    @Override
    public void dropGrant() {
        // The pages are the peer's to free.
    }

    @Override
    public void copy(int offset, int length, Payload payload) {
        copier.copy(peerBuffer, offset, length, payload);
    }

    @Override
    public void post(int offset, int length) {
        // The copy went straight to the peer's buffer.
    }

    /** A second call does nothing. */
    void close() {
        copier.close();
        refund();
    }
}
