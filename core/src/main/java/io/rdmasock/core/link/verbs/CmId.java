package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_OPTION_ID;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_OPTION_ID_ACK_TIMEOUT;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_OPTION_ID_AFONLY;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_OPTION_ID_TOS;
import static java.util.Objects.requireNonNull;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.Sockaddr;
import io.rdmasock.bindings.verbs.LibRdmacm;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvSaPathRec;
import io.rdmasock.bindings.verbs.VerbsStructs.RdmaCmId;
import io.rdmasock.bindings.verbs.VerbsStructs.RdmaConnParam;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.wire.LinkRefusedException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.function.LongToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * An {@code rdma_cm_id}: a listener, or one end of a connection. Owned by the reactor, which lends it to
 * set-up threads with {@link #inBackground}.
 */
final class CmId {
    private static final int BACKLOG = 1024;
    private static final int RESOLVE_MILLIS = 2000;
    private static final byte MAX_RETRIES = 7;

    final Verbs verbs;
    final long pointer;

    /** Whether the id came with a connect request. */
    final boolean isRequest;

    private final CmChannel channel;
    private final LibRdmacm cm;
    private final ByteBuffer fields;
    private @Nullable Consumer<CmEvent> handler;
    private @Nullable RdmaDevice device;

    /** Written by the set-up thread that makes them. */
    private volatile @Nullable QueuePairResources queues;

    /** Also read by set-up threads. */
    private volatile boolean isDestroyed;

    /** While other threads use the id, destroying it has to wait. */
    private int callsUnderWay;

    /** A step of a set-up. */
    interface Call {
        void make() throws NativeException, LinkRefusedException;
    }

    CmId(CmChannel channel, long pointer, boolean isRequest) {
        this.isRequest = isRequest;
        this.channel = channel;
        this.pointer = pointer;
        verbs = channel.verbs;
        cm = verbs.cm();
        fields = Memory.view(pointer, RdmaCmId.SIZE);
    }

    /** Sets what is told of this id's events. The event that it is given is valid only during the call. */
    void onEvent(@Nullable Consumer<CmEvent> handler) {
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

    /** librdmacm changes an id's queue pair as it delivers events, with no lock. So this has to come before destroying that. */
    void detachQueuePair() {
        fields.putLong(RdmaCmId.QP, 0);
    }

    InetAddress peerAddress() throws UnknownHostException {
        return Sockaddr.addressAt(pointer + RdmaCmId.ROUTE__ADDR__DST_ADDR);
    }

    InetAddress localAddress() throws UnknownHostException {
        return Sockaddr.addressAt(pointer + RdmaCmId.ROUTE__ADDR__SRC_ADDR);
    }

    /** An id has a device once it is bound or its address is resolved, or if it came with a connect request. */
    boolean hasDevice() {
        return fields.getLong(RdmaCmId.VERBS) != 0;
    }

    RdmaDevice device() throws NativeException, LinkRefusedException {
        if (device == null) {
            if (!hasDevice()) {
                throw CmStage.ADDRESS.refusal("it belongs to no RDMA device", false);
            }
            device = channel.retainDevice(fields.getLong(RdmaCmId.VERBS));
        }
        return device;
    }

    boolean isOnIwarp() {
        return !isDestroyed && hasDevice() && RdmaDevice.isIwarp(fields.getLong(RdmaCmId.VERBS));
    }

    /** Many drivers wait in this call for the lock of all the host's network interfaces. */
    PortState portState() throws NativeException, LinkRefusedException {
        return PortState.of(verbs.ibv(), device().context, port().port());
    }

    /** In bytes, or 0 if there is no path record, as on iWARP. */
    int pathMtu() {
        long record = fields.getLong(RdmaCmId.ROUTE__PATH_REC);
        return record == 0
                ? 0
                : PortState.mtuBytes(Memory.view(record, IbvSaPathRec.SIZE).get(IbvSaPathRec.MTU));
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

    /** Before the route is resolved, or the id listens. */
    void setTos(int tos) throws NativeException {
        if (tos != RdmaOptions.NO_TOS) {
            Errno.check("rdma_set_option", setOption(RDMA_OPTION_ID_TOS, new byte[] {(byte) tos}));
        }
    }

    /** Before the route is resolved, or the request accepted. iWARP and kernels before 5.1 keep their own time-out. */
    void setAckTimeout() throws NativeException, LinkRefusedException {
        // A software device answers late on a busy host, and Soft-RoCE mishandles the needless retries.
        if (!device().isSoftware || verbs.settings().text(Setting.ACK_TIMEOUT) != null) {
            setOption(RDMA_OPTION_ID_ACK_TIMEOUT, new byte[] {verbs.ackTimeoutCode()});
        }
    }

    private int setOption(int name, byte[] value) {
        try (NativeBuffer buffer = NativeBuffer.of(value)) {
            return cm.rdma_set_option(pointer, RDMA_OPTION_ID, name, buffer.address(), value.length);
        }
    }

    void bind(InetAddress address, int port) throws NativeException {
        if (address.isAnyLocalAddress() && address instanceof Inet6Address) {
            // Java's wildcard listener takes IPv4 too, whatever net.ipv6.bindv6only says.
            setOption(RDMA_OPTION_ID_AFONLY, new byte[Integer.BYTES]);
        }
        try (NativeBuffer local = Sockaddr.of(address, port)) {
            Errno.check("rdma_bind_addr", cm.rdma_bind_addr(pointer, local.address()));
        }
    }

    void listen() throws NativeException {
        Errno.check("rdma_listen", cm.rdma_listen(pointer, BACKLOG));
    }

    /** @param source null to let the kernel's routes choose */
    void resolveAddress(@Nullable InetAddress source, int sourcePort, InetSocketAddress listener)
            throws NativeException, UnknownHostException {
        InetAddress wildcard =
                InetAddress.getByAddress(new byte[listener.getAddress().getAddress().length]);
        try (NativeBuffer from = Sockaddr.of(source == null ? wildcard : source, sourcePort);
                NativeBuffer to = Sockaddr.of(listener.getAddress(), listener.getPort())) {
            Errno.check(
                    "rdma_resolve_addr", cm.rdma_resolve_addr(pointer, from.address(), to.address(), RESOLVE_MILLIS));
        }
    }

    /** librdmacm first waits for the ibacm daemon, with no time-out, and under one lock for the whole process. */
    void resolveRoute() throws NativeException {
        Errno.check("rdma_resolve_route", cm.rdma_resolve_route(pointer, RESOLVE_MILLIS));
    }

    /**
     * Makes a call that can block on a set-up thread. The id's events go on meanwhile, and may overtake the outcome.
     *
     * @param outcome gets what the call threw, or null, on the reactor; unless the id has been destroyed by then
     */
    void inBackground(Call call, Consumer<@Nullable Throwable> outcome) {
        verbs.setUpThreads().execute(new BackgroundCall(call, outcome));
        callsUnderWay++;
    }

    private final class BackgroundCall implements Runnable {
        private final Call call;
        private final Consumer<@Nullable Throwable> outcome;
        private final Timer timer = new Timer(this::returned);
        private volatile @Nullable Throwable failure;
        private boolean hasReturned;

        BackgroundCall(Call call, Consumer<@Nullable Throwable> outcome) {
            this.call = call;
            this.outcome = outcome;
        }

        @Override
        public void run() {
            try {
                if (!isDestroyed) {
                    call.make();
                }
            } catch (Throwable error) {
                failure = error;
            }
            verbs.reactor().schedule(timer, 0);
        }

        private void returned() {
            if (hasReturned) {
                return;
            }
            hasReturned = true;
            callsUnderWay--;
            if (isDestroyed) {
                releaseIfUnused();
            } else {
                outcome.accept(failure);
            }
        }
    }

    /** On iWARP this waits for the iwpmd daemon, and software iWARP also makes its TCP connection within the call. */
    void connect(byte[] privateData) throws NativeException {
        withParameters("rdma_connect", privateData, parameters -> cm.rdma_connect(pointer, parameters));
    }

    void accept(byte[] privateData) throws NativeException {
        withParameters("rdma_accept", privateData, parameters -> cm.rdma_accept(pointer, parameters));
    }

    /** The parameters allow no RDMA reads either way. */
    private void withParameters(String name, byte[] privateData, LongToIntFunction function) throws NativeException {
        try (NativeBuffer data = NativeBuffer.of(privateData);
                NativeBuffer parameters = new NativeBuffer(RdmaConnParam.SIZE)) {
            parameters
                    .bytes()
                    .putLong(RdmaConnParam.PRIVATE_DATA, data.address())
                    .put(RdmaConnParam.PRIVATE_DATA_LEN, (byte) privateData.length)
                    .put(RdmaConnParam.RETRY_COUNT, MAX_RETRIES)
                    .put(RdmaConnParam.RNR_RETRY_COUNT, MAX_RETRIES);
            Errno.check(name, function.applyAsInt(parameters.address()));
        }
    }

    void reject(byte[] privateData) {
        try (NativeBuffer data = NativeBuffer.of(privateData)) {
            cm.rdma_reject(pointer, data.address(), (byte) privateData.length);
        }
    }

    /** Has these queues destroyed together with the id. */
    void destroyWithId(QueuePairResources made) {
        queues = made;
    }

    /** Only after {@link #destroyWithId}. */
    QueuePairResources queues() {
        return requireNonNull(queues);
    }

    /** A second call does nothing. */
    void destroy() {
        if (isDestroyed) {
            return;
        }
        isDestroyed = true;
        handler = null;
        releaseIfUnused();
    }

    private void releaseIfUnused() {
        if (callsUnderWay > 0) {
            return;
        }
        try {
            detachQueuePair();
            if (device != null) {
                channel.releaseDevice(device);
            }
        } finally {
            channel.destroyInBackground(pointer, queues);
        }
    }
}
