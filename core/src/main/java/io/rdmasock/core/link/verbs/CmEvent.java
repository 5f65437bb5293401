package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_REJECTED;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.bindings.verbs.LibRdmacm;
import io.rdmasock.bindings.verbs.VerbsStructs.RdmaCmEvent;
import java.nio.ByteBuffer;

/**
 * The latest event of the RDMA connection manager. It is copied here so that it can be acknowledged before it is acted
 * on: destroying an id blocks until the id's events are acknowledged. Owned by the reactor.
 *
 * <pre>
 * | rdma_cm_event | private data |
 * </pre>
 */
final class CmEvent {
    /** The length of private data is one byte. */
    private static final int MAX_PRIVATE_BYTES = 255;

    private final LibRdmacm cm;
    private final NativeBuffer copy = new NativeBuffer(RdmaCmEvent.SIZE + MAX_PRIVATE_BYTES);
    private final ByteBuffer fields = copy.bytes();
    private final ByteBuffer privateData = fields.slice(RdmaCmEvent.SIZE, MAX_PRIVATE_BYTES);
    private int privateBytes;

    CmEvent(LibRdmacm cm) {
        this.cm = cm;
    }

    /** Takes, copies and acknowledges the channel's next event. Returns false if there is none. Allocates nothing. */
    boolean takeFrom(long channel) {
        if (cm.rdma_get_cm_event(channel, copy.address()) != 0) {
            return false;
        }
        long event = fields.getLong(0);
        try {
            Memory.copyFrom(event, RdmaCmEvent.SIZE, fields);
            long data = fields.getLong(RdmaCmEvent.PARAM__CONN__PRIVATE_DATA);
            privateBytes = data == 0 ? 0 : fields.get(RdmaCmEvent.PARAM__CONN__PRIVATE_DATA_LEN) & 0xFF;
            if (privateBytes > 0) {
                Memory.copyFrom(data, privateBytes, privateData);
            }
        } finally {
            cm.rdma_ack_cm_event(event);
        }
        return true;
    }

    long id() {
        return fields.getLong(RdmaCmEvent.ID);
    }

    long listenId() {
        return fields.getLong(RdmaCmEvent.LISTEN_ID);
    }

    int type() {
        return fields.getInt(RdmaCmEvent.EVENT);
    }

    int status() {
        return fields.getInt(RdmaCmEvent.STATUS);
    }

    byte[] privateData() {
        byte[] bytes = new byte[privateBytes];
        privateData.get(0, bytes);
        return bytes;
    }

    String describe() {
        String name = cm.rdma_event_str(type());
        int status = status();
        if (status > 0 && type() == RDMA_CM_EVENT_REJECTED) {
            return name + ": " + rejection(status);
        }
        return status == 0 ? name : name + ": " + (status < 0 ? Errno.describe(-status) : "status " + status);
    }

    /** InfiniBand's reject reasons, which RoCE shares. */
    private static String rejection(int status) {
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

    void close() {
        copy.close();
    }
}
