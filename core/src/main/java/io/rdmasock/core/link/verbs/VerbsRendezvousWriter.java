package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_ACCESS_LOCAL_WRITE;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_ACCESS_REMOTE_WRITE;
import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.Grant;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.link.ZeroCopyWriter;
import io.rdmasock.core.wire.LinkRefusedException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Large writes on a queue pair: each is one RDMA_WRITE. A direction's buffer is leased while that direction needs it. Guarded by the link's monitor.
 */
final class VerbsRendezvousWriter implements RendezvousWriter, RegistrationCache.Target {

    // Whole buffers leave the larger of these to new links and their small buffers, but at most half of the limit.
    private static final long RESERVE_BYTES = 4 << 20;
    private static final int RESERVED_PART = 8;

    final RegistrationCache registrations;

    private final Quota pinned;

    private final BufferPool pool;
    private final ClosingLinks closingLinks;
    private final FrameQueue frames;
    private final WorkRequests requests;

    /** Software iWARP completes a request once TCP holds its pages, and TCP may read them again after that. */
    private final boolean allowsZeroCopy;

    private @Nullable RegisteredBuffer granted;

    /** This end's copy of the peer's rendezvous buffer, from which the device reads. */
    private @Nullable RegisteredBuffer source;

    private long peerAddress;
    private int peerKey;

    VerbsRendezvousWriter(QueuePairResources queues, FrameQueue frames, WorkRequests requests) {
        pool = queues.pool;
        pinned = queues.verbs.pinned();
        closingLinks = queues.verbs.closingLinks();
        allowsZeroCopy = !queues.device.isSiw && queues.verbs.survivesFork();
        if (!queues.verbs.survivesFork() && queues.verbs.settings().number(Setting.ZERO_COPY) != Long.MAX_VALUE) {
            Log.once("zero-copy", "zero-copy is off, since it needs Linux 5.13 and rdma-core 35 to be safe at a fork");
        }
        this.frames = frames;
        this.requests = requests;
        registrations = new RegistrationCache(pool, pinned, requests, this);
    }

    @Override
    public boolean affordsWholeBuffer() {
        while (isMemoryShort()) {
            if (!closingLinks.freeOldestBuffers()) {
                return false;
            }
        }
        return true;
    }

    @Override
    public boolean isMemoryShort() {
        long limit = pinned.limit();
        long reserve = Math.max(Math.min(limit / 2, RESERVE_BYTES), limit / RESERVED_PART);
        return pinned.used() + frames.layout().rendezvousBytes() > limit - reserve;
    }

    @Override
    public @Nullable Grant grant(boolean isWhole) {
        int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
        granted = isWhole ? tryLease(frames.layout().rendezvousBytes(), access) : null;
        if (granted == null) {
            granted = tryLease(frames.layout().smallRendezvousBytes(), access);
        }
        try {
            return granted == null ? null : new Grant(granted.memory(), granted.address(), granted.remoteKey());
        } catch (OutOfMemoryError heapFull) {
            revokeGrant();
            return null;
        }
    }

    @Override
    public void revokeGrant() {
        pool.giveBack(requireNonNull(granted));
        granted = null;
    }

    @Override
    public @Nullable ByteBuffer useGrant(long address, int key, int bytes) {
        source = tryLease(bytes, 0);
        peerAddress = address;
        peerKey = key;
        return source == null ? null : source.memory();
    }

    @Override
    public void dropGrant() {
        if (source != null) {
            pool.giveBack(source);
            source = null;
        }
    }

    @Override
    public void post(int offset, int length) {
        prepareWrite(requireNonNull(source).address() + offset, source.localKey(), offset, length);
    }

    @Override
    public void prepareWrite(long address, int localKey, int offset, int length) {
        requests.prepareWrite(address, localKey, length, peerAddress + offset, peerKey);
    }

    @Override
    public @Nullable ZeroCopyWriter zeroCopy() {
        return allowsZeroCopy ? registrations : null;
    }

    /** Returns null if pinned memory or the heap has no room. Large writes then go in frames. */
    private @Nullable RegisteredBuffer tryLease(int bytes, int access) {
        try {
            return leaseOrWarn(bytes, access);
        } catch (OutOfMemoryError heapFull) {
            return null;
        }
    }

    private @Nullable RegisteredBuffer leaseOrWarn(int bytes, int access) {
        // The last try comes after the closing links have run out, since the reactor may just have destroyed one.
        for (boolean mayFreeMore = true; ; mayFreeMore = closingLinks.freeOldestBuffers()) {
            try {
                return pool.lease(bytes, access);
            } catch (LinkRefusedException refusal) {
                Reason reason = refusal.why().reason();
                if (reason != Reason.MAX_PINNED || !mayFreeMore) {
                    Log.once(reason.code(), "large writes on a link go in small pieces: " + refusal.getMessage());
                    return null;
                }
            }
        }
    }
}
