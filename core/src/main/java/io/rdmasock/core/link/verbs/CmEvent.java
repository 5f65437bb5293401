package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.VerbsConstants.RDMA_CM_EVENT_REJECTED;

import io.rdmasock.bindings.Errno;
import io.rdmasock.bindings.LibRdmacm;
import io.rdmasock.bindings.Memory;
import io.rdmasock.bindings.VerbsStructs.RdmaCmEvent;
import java.nio.ByteBuffer;

/** An event of the RDMA connection manager, copied so that it can be acknowledged before it is acted on. */
@SuppressWarnings("ArrayRecordComponent")
record CmEvent(long id, long listenId, int type, int status, byte[] privateData) {
    static CmEvent copyOf(long pointer) {
        ByteBuffer fields = Memory.view(pointer, RdmaCmEvent.SIZE);
        long data = fields.getLong(RdmaCmEvent.PARAM__CONN__PRIVATE_DATA);
        byte[] bytes =
                new byte[data == 0 ? 0 : Byte.toUnsignedInt(fields.get(RdmaCmEvent.PARAM__CONN__PRIVATE_DATA_LEN))];
        if (bytes.length > 0) {
            Memory.view(data, bytes.length).get(bytes);
        }
        return new CmEvent(
                fields.getLong(RdmaCmEvent.ID),
                fields.getLong(RdmaCmEvent.LISTEN_ID),
                fields.getInt(RdmaCmEvent.EVENT),
                fields.getInt(RdmaCmEvent.STATUS),
                bytes);
    }

    String describe(LibRdmacm cm) {
        String name = cm.rdma_event_str(type);
        if (status > 0 && type == RDMA_CM_EVENT_REJECTED) {
            return name + ": " + rejection();
        }
        return status == 0 ? name : name + ": " + (status < 0 ? Errno.describe(-status) : "status " + status);
    }

    /** InfiniBand's reject reasons, which RoCE shares. */
    private String rejection() {
        return switch (status) {
            case 1 -> "no queue pair available";
            case 3 -> "no resources";
            case 4 -> "timeout";
            case 8 -> "invalid service id";
            case 10 -> "stale connection";
            case 12 -> "invalid GID";
            case 26 -> "invalid path MTU";
            case 28 -> "consumer reject";
            default -> "reason " + status;
        };
    }
}
