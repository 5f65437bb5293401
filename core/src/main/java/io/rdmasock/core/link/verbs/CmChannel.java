package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_CONNECT_REQUEST;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_PS_TCP;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.verbs.VerbsStructs.RdmaEventChannel;
import io.rdmasock.core.common.InternalErrors;
import org.jspecify.annotations.Nullable;

/**
 * The process's one channel to the RDMA connection manager, with the ids on it and their devices. An event reaches its
 * id's handler without allocating. Owned by the reactor.
 */
final class CmChannel {
    final Verbs verbs;

    private final PointerMap<CmId> ids = new PointerMap<>();
    private final PointerMap<RdmaDevice> devices = new PointerMap<>();
    private final CmEvent event;
    private final long channel;

    CmChannel(Verbs verbs) throws NativeException {
        this.verbs = verbs;
        event = new CmEvent(verbs.cm());
        long created = 0;
        try {
            created = Errno.checkPointer("rdma_create_event_channel", verbs.cm().rdma_create_event_channel());
            channel = created;
            int fd = Memory.view(channel, RdmaEventChannel.SIZE).getInt(RdmaEventChannel.FD);
            Verbs.makeNonBlocking(fd);
            verbs.reactor().watch(fd, POLLIN, this::dispatchOne);
        } catch (Throwable error) {
            if (created != 0) {
                verbs.cm().rdma_destroy_event_channel(created);
            }
            event.close();
            throw error;
        }
    }

    CmId createId() throws NativeException {
        try (NativeBuffer idOut = new NativeBuffer(Long.BYTES)) {
            Errno.check("rdma_create_id", verbs.cm().rdma_create_id(channel, idOut.address(), 0, RDMA_PS_TCP));
            return adopt(idOut.bytes().getLong(0), false);
        }
    }

    /** Takes over a new {@code rdma_cm_id}, and destroys it if this throws. */
    CmId adopt(long pointer, boolean isRequest) {
        try {
            CmId id = new CmId(this, pointer, isRequest);
            ids.put(pointer, id);
            return id;
        } catch (Throwable error) {
            destroyId(pointer);
            throw error;
        }
    }

    /** The kernel rejects a connect request whose id is destroyed without an answer. */
    void destroyId(long pointer) {
        ids.remove(pointer);
        verbs.cm().rdma_destroy_id(pointer);
    }

    /** Ends the id's events now, and destroys it on another thread, after its queues if it has any. */
    void destroyInBackground(long pointer, @Nullable QueuePairResources queues) {
        ids.remove(pointer);
        try {
            verbs.closeThreads().execute(() -> destroyNow(pointer, queues));
        } catch (OutOfMemoryError noRoomForTask) {
            destroyNow(pointer, queues);
        }
    }

    /** For any thread. Throws nothing. */
    private void destroyNow(long pointer, @Nullable QueuePairResources queues) {
        try {
            if (queues != null) {
                queues.destroy();
            }
            verbs.cm().rdma_destroy_id(pointer);
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
    }

    /** Each call needs one {@link #releaseDevice}. */
    RdmaDevice retainDevice(long context) throws NativeException {
        RdmaDevice known = devices.get(context);
        if (known != null) {
            known.retain();
            return known;
        }
        RdmaDevice device = new RdmaDevice(verbs.ibv(), verbs.reactor(), context);
        device.retain();
        try {
            devices.put(context, device);
        } catch (Throwable error) {
            releaseDevice(device);
            throw error;
        }
        return device;
    }

    void releaseDevice(RdmaDevice device) {
        if (device.release()) {
            devices.remove(device.context);
        }
    }

    private void dispatchOne() {
        if (!event.takeFrom(channel)) {
            return;
        }
        boolean isRequest = event.type() == RDMA_CM_EVENT_CONNECT_REQUEST;
        CmId id = ids.get(isRequest ? event.listenId() : event.id());
        if (id != null) {
            id.dispatch(event);
        } else if (isRequest) {
            destroyId(event.id());
        }
    }
}
