package io.rdmasock.core.link.verbs;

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
        return status == 0 ? name : name + ": " + (status < 0 ? Errno.text(-status) : "status " + status);
    }
}
