package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.LibcConstants.POLLIN;
import static io.rdmasock.bindings.VerbsConstants.RDMA_CM_EVENT_CONNECT_REQUEST;
import static io.rdmasock.bindings.VerbsConstants.RDMA_PS_TCP;

import io.rdmasock.bindings.Errno;
import io.rdmasock.bindings.Memory;
import io.rdmasock.bindings.NativeException;
import io.rdmasock.bindings.Scratch;
import io.rdmasock.bindings.VerbsStructs.RdmaEventChannel;
import java.util.HashMap;
import java.util.Map;

/** The process's one channel to the RDMA connection manager. For the agent's thread. */
final class CmChannel {
    final Verbs verbs;

    private final long channel;
    private final Scratch pointerOut = new Scratch(Long.BYTES);
    private final Map<Long, CmId> ids = new HashMap<>();

    CmChannel(Verbs verbs) throws NativeException {
        this.verbs = verbs;
        channel = Errno.checkPointer("rdma_create_event_channel", verbs.cm().rdma_create_event_channel());
        int fd = Memory.view(channel, RdmaEventChannel.SIZE).getInt(RdmaEventChannel.FD);
        Verbs.makeNonBlocking(fd);
        verbs.reactor().watch(fd, POLLIN, this::dispatchOne);
    }

    CmId createId() throws NativeException {
        Errno.check("rdma_create_id", verbs.cm().rdma_create_id(channel, pointerOut.address(), 0, RDMA_PS_TCP));
        return adopt(pointerOut.bytes().getLong(0));
    }

    /** Takes charge of the id that came with a connect request. */
    CmId adopt(long pointer) {
        CmId id = new CmId(this, pointer);
        ids.put(pointer, id);
        return id;
    }

    void forget(long pointer) {
        ids.remove(pointer);
    }

    private void dispatchOne() {
        if (verbs.cm().rdma_get_cm_event(channel, pointerOut.address()) != 0) {
            return;
        }
        long pointer = pointerOut.bytes().getLong(0);
        CmEvent event = CmEvent.copyOf(pointer);
        verbs.cm().rdma_ack_cm_event(pointer);
        CmId id = ids.get(event.type() == RDMA_CM_EVENT_CONNECT_REQUEST ? event.listenId() : event.id());
        if (id != null) {
            id.handler.accept(event);
        }
    }
}
