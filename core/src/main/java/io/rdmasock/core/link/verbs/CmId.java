package io.rdmasock.core.link.verbs;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.Sockaddr;
import io.rdmasock.bindings.verbs.LibRdmacm;
import io.rdmasock.bindings.verbs.VerbsStructs.RdmaCmId;
import io.rdmasock.bindings.verbs.VerbsStructs.RdmaConnParam;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.LinkRefusedException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/** An {@code rdma_cm_id}: a listener, or one end of a connection. Owned by the reactor. */
final class CmId {
    private static final int BACKLOG = 1024;
    private static final int RESOLVE_MILLIS = 2000;
    private static final byte MAX_RETRIES = 7;

    final Verbs verbs;
    final long pointer;

    private final CmChannel channel;
    private final LibRdmacm cm;
    private final ByteBuffer fields;
    private @Nullable Consumer<CmEvent> handler;
    private @Nullable RdmaDevice device;
    private boolean isDestroyed;

    CmId(CmChannel channel, long pointer) {
        this.channel = channel;
        this.pointer = pointer;
        verbs = channel.verbs;
        cm = verbs.cm();
        fields = Memory.view(pointer, RdmaCmId.SIZE);
    }

    /** Sets what is told of this id's events. The event that it is given is valid only during the call. */
    void onEvent(Consumer<CmEvent> handler) {
        this.handler = handler;
    }

    void dispatch(CmEvent event) {
        if (handler != null) {
            handler.accept(event);
        }
    }

    long queuePair() {
        return fields.getLong(RdmaCmId.QP);
    }

    InetAddress peerAddress() throws UnknownHostException {
        return Sockaddr.addressAt(pointer + RdmaCmId.ROUTE__ADDR__DST_ADDR);
    }

    /** An id has a device once its address is resolved, or if it came with a connect request. */
    RdmaDevice device() throws NativeException, LinkRefusedException {
        if (device == null) {
            long context = fields.getLong(RdmaCmId.VERBS);
            if (context == 0) {
                throw CmStage.ADDRESS.refusal("it belongs to no RDMA device");
            }
            device = channel.retainDevice(context);
        }
        return device;
    }

    boolean isOnIwarp() {
        return device != null && device.isIwarp();
    }

    Device port() throws NativeException, LinkRefusedException {
        return new Device(device().name, Byte.toUnsignedInt(fields.get(RdmaCmId.PORT_NUM)));
    }

    /** The connection manager picks the device by address, so a rule's {@code device} can only confirm its choice. */
    void checkDevice(@Nullable Device wanted) throws NativeException, LinkRefusedException {
        Device actual = port();
        if (wanted != null && !wanted.covers(actual)) {
            throw new LinkRefusedException(Reason.WRONG_DEVICE, "it is on " + actual + ", not " + wanted);
        }
    }

    void listen(InetAddress address, int port) throws NativeException {
        try (NativeBuffer local = Sockaddr.of(address, port)) {
            Errno.check("rdma_bind_addr", cm.rdma_bind_addr(pointer, local.address()));
        }
        Errno.check("rdma_listen", cm.rdma_listen(pointer, BACKLOG));
    }

    void resolveAddress(AddressPair addresses) throws NativeException {
        try (NativeBuffer from = Sockaddr.of(addresses.client().getAddress(), 0);
                NativeBuffer to = Sockaddr.of(
                        addresses.server().getAddress(), addresses.server().getPort())) {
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
        try (NativeBuffer data = NativeBuffer.of(privateData);
                NativeBuffer parameters = new NativeBuffer(RdmaConnParam.SIZE)) {
            parameters
                    .bytes()
                    .putLong(RdmaConnParam.PRIVATE_DATA, data.address())
                    .put(RdmaConnParam.PRIVATE_DATA_LEN, (byte) privateData.length)
                    .put(RdmaConnParam.RETRY_COUNT, MAX_RETRIES)
                    .put(RdmaConnParam.RNR_RETRY_COUNT, MAX_RETRIES);
            Errno.check(name, function.applyAsLong(pointer, parameters.address()));
        }
    }

    void reject(byte[] privateData) {
        try (NativeBuffer data = NativeBuffer.of(privateData)) {
            cm.rdma_reject(pointer, data.address(), (byte) privateData.length);
        }
    }

    /** Its queue pair has to be destroyed first. A second call does nothing. */
    void destroy() {
        if (isDestroyed) {
            return;
        }
        isDestroyed = true;
        try {
            if (device != null) {
                channel.releaseDevice(device);
            }
        } finally {
            channel.destroyId(pointer);
        }
    }
}
