package io.rdmasock.core.link.verbs;

import io.rdmasock.bindings.Errno;
import io.rdmasock.bindings.LibRdmacm;
import io.rdmasock.bindings.Memory;
import io.rdmasock.bindings.NativeException;
import io.rdmasock.bindings.Scratch;
import io.rdmasock.bindings.Sockaddr;
import io.rdmasock.bindings.VerbsStructs.IbvContext;
import io.rdmasock.bindings.VerbsStructs.RdmaCmId;
import io.rdmasock.bindings.VerbsStructs.RdmaConnParam;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.handshake.Ends;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.stats.Reason;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/** An {@code rdma_cm_id}: a listener, or one end of a connection. For the agent's thread. */
final class CmId {
    private static final int BACKLOG = 1024;
    private static final int RESOLVE_MILLIS = 2000;
    private static final byte MOST_RETRIES = 7;

    final Verbs verbs;
    final long pointer;
    Consumer<CmEvent> handler = event -> {};

    private final CmChannel channel;
    private final LibRdmacm cm;
    private final ByteBuffer fields;

    CmId(CmChannel channel, long pointer) {
        this.channel = channel;
        this.pointer = pointer;
        verbs = channel.verbs;
        cm = verbs.cm();
        fields = Memory.view(pointer, RdmaCmId.SIZE);
    }

    /** The device's {@code ibv_context}; there is one once an address is resolved or a request has come. */
    long context() {
        return fields.getLong(RdmaCmId.VERBS);
    }

    long queuePair() {
        return fields.getLong(RdmaCmId.QP);
    }

    InetAddress peerAddress() throws UnknownHostException {
        return Sockaddr.addressAt(pointer + RdmaCmId.ROUTE__ADDR__DST_ADDR);
    }

    /** The connection manager picks the device by address, so a rule's {@code device} can only confirm its choice. */
    void checkDevice(@Nullable Device wanted) throws Refusal {
        if (context() == 0) {
            throw Stage.ADDRESS.refusal("it belongs to no RDMA device");
        }
        if (wanted != null && !wanted.covers(device())) {
            throw new Refusal(Reason.WRONG_DEVICE, "it is on " + device() + ", not " + wanted);
        }
    }

    Device device() {
        long device = Memory.view(context(), IbvContext.SIZE).getLong(IbvContext.DEVICE);
        return new Device(verbs.ibv().ibv_get_device_name(device), Byte.toUnsignedInt(fields.get(RdmaCmId.PORT_NUM)));
    }

    void listen(InetAddress address, int port) throws NativeException {
        try (Scratch local = Sockaddr.of(address, port)) {
            Errno.check("rdma_bind_addr", cm.rdma_bind_addr(pointer, local.address()));
        }
        Errno.check("rdma_listen", cm.rdma_listen(pointer, BACKLOG));
    }

    void resolveAddress(Ends ends) throws NativeException {
        try (Scratch from = Sockaddr.of(ends.client().getAddress(), 0);
                Scratch to =
                        Sockaddr.of(ends.server().getAddress(), ends.server().getPort())) {
            Errno.check(
                    "rdma_resolve_addr", cm.rdma_resolve_addr(pointer, from.address(), to.address(), RESOLVE_MILLIS));
        }
    }

    void resolveRoute() throws NativeException {
        Errno.check("rdma_resolve_route", cm.rdma_resolve_route(pointer, RESOLVE_MILLIS));
    }

    void connect(byte[] privateData) throws NativeException {
        withParameters("rdma_connect", privateData, cm::rdma_connect);
    }

    void accept(byte[] privateData) throws NativeException {
        withParameters("rdma_accept", privateData, cm::rdma_accept);
    }

    /** The parameters allow no RDMA reads either way. */
    private void withParameters(String name, byte[] privateData, LongBinaryOperator function) throws NativeException {
        try (Scratch data = Scratch.of(privateData);
                Scratch parameters = new Scratch(RdmaConnParam.SIZE)) {
            parameters
                    .bytes()
                    .putLong(RdmaConnParam.PRIVATE_DATA, data.address())
                    .put(RdmaConnParam.PRIVATE_DATA_LEN, (byte) privateData.length)
                    .put(RdmaConnParam.RETRY_COUNT, MOST_RETRIES)
                    .put(RdmaConnParam.RNR_RETRY_COUNT, MOST_RETRIES);
            Errno.check(name, function.applyAsLong(pointer, parameters.address()));
        }
    }

    void reject(byte[] privateData) {
        try (Scratch data = Scratch.of(privateData)) {
            cm.rdma_reject(pointer, data.address(), (byte) privateData.length);
        }
    }

    /** Its queue pair has to be gone. */
    void destroy() {
        channel.forget(pointer);
        cm.rdma_destroy_id(pointer);
    }
}
