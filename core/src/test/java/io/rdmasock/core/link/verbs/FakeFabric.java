package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.EAGAIN;
import static io.rdmasock.bindings.libc.LibcConstants.EHOSTUNREACH;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_TRANSPORT_IWARP;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ADDR_RESOLVED;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_CONNECT_ERROR;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ESTABLISHED;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_REJECTED;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ROUTE_RESOLVED;

import com.kenai.jffi.LastError;
import com.kenai.jffi.Library;
import io.rdmasock.bindings.libc.EventFd;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.Sockaddr;
import io.rdmasock.bindings.verbs.LibIbverbs;
import io.rdmasock.bindings.verbs.LibRdmacm;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvCompChannel;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvContext;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvDevice;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvDeviceAttr;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvMr;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvPortAttr;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvQpInitAttr;
import io.rdmasock.bindings.verbs.VerbsStructs.RdmaCmEvent;
import io.rdmasock.bindings.verbs.VerbsStructs.RdmaCmId;
import io.rdmasock.bindings.verbs.VerbsStructs.RdmaConnParam;
import io.rdmasock.bindings.verbs.VerbsStructs.RdmaEventChannel;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import io.rdmasock.core.wire.Window;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Stands in for both libraries, a host's cards and the listeners that they reach. It behaves as the drivers' sources
 * say where Soft-RoCE does not. Addresses in 10.9.0.0/16 lead to an iWARP card, and all others to a RoCE card. Its
 * native memory and descriptors are few, and are never freed.
 */
final class FakeFabric {
    static final int VECTORS = 4;

    private static final int MELLANOX = 0x2C9;
    private static final int EBUSY = 16;
    private static final int EINVAL = 22;
    private static final int ADDR_ERROR = 1;
    private static final int CONSUMER_REJECT = 28;

    final LibIbverbs ibv = proxy(LibIbverbs.class);
    final LibRdmacm cm = proxy(LibRdmacm.class);

    /** The calls that tests look at, each with its telling arguments. */
    final List<String> calls = new CopyOnWriteArrayList<>();

    /** By "ADDRESS:PORT". */
    final Map<String, Long> listeners = new ConcurrentHashMap<>();

    final Set<String> unreachableHosts = ConcurrentHashMap.newKeySet();
    final List<Integer> channelFds = new CopyOnWriteArrayList<>();

    volatile int vendor = MELLANOX;
    volatile int maxInlineBytes = 1000;
    volatile int destroyErrno;
    volatile byte laneSpeed = 1;
    volatile boolean peerIsShortOfMemory;

    /** rdma_resolve_route waits for this, as it does for ibacm. */
    volatile CountDownLatch ibacm = new CountDownLatch(0);

    /** rdma_destroy_qp waits for this, as Soft-RoCE does for packets that a dead port holds. */
    volatile CountDownLatch packetsHaveLeft = new CountDownLatch(0);

    /** How the next connects fail: an errno fails the call, and a negative one comes as an event's status. */
    final Queue<Integer> connectErrors = new ConcurrentLinkedQueue<>();

    final AtomicInteger waitsForIbacm = new AtomicInteger();
    final AtomicInteger completionQueues = new AtomicInteger();

    private final EventFd eventsPending = new EventFd();
    private final Queue<NativeBuffer> events = new ConcurrentLinkedQueue<>();
    private final Map<Long, InetSocketAddress> addresses = new ConcurrentHashMap<>();
    private final long roce = newContext(0);
    private final long iwarp = newContext(IBV_TRANSPORT_IWARP);

    FakeFabric() throws NativeException {}

    private <T> T proxy(Class<T> library) {
        return library.cast(Proxy.newProxyInstance(
                library.getClassLoader(),
                new Class<?>[] {library},
                (proxy, method, arguments) -> library == LibRdmacm.class
                        ? callCm(method.getName(), arguments)
                        : callVerbs(method.getName(), arguments)));
    }

    private static long newContext(int transport) throws NativeException {
        NativeBuffer device = new NativeBuffer(IbvDevice.SIZE);
        device.bytes().putInt(IbvDevice.TRANSPORT_TYPE, transport);
        // A function that ignores its arguments and returns 0: every post succeeds, and nothing completes.
        long nothing = Library.getDefault().getSymbolAddress("sched_yield");
        NativeBuffer context = new NativeBuffer(IbvContext.SIZE);
        context.bytes()
                .putLong(IbvContext.DEVICE, device.address())
                .putLong(IbvContext.OPS__POLL_CQ, nothing)
                .putLong(IbvContext.OPS__REQ_NOTIFY_CQ, nothing)
                .putLong(IbvContext.OPS__POST_SEND, nothing)
                .putLong(IbvContext.OPS__POST_RECV, nothing)
                .putInt(IbvContext.ASYNC_FD, new EventFd().fd())
                .putInt(IbvContext.NUM_COMP_VECTORS, VECTORS);
        return context.address();
    }

    void raise(long id, int type, int status, byte[] privateData) {
        NativeBuffer event = new NativeBuffer(RdmaCmEvent.SIZE + privateData.length);
        event.bytes()
                .putLong(RdmaCmEvent.ID, id)
                .putInt(RdmaCmEvent.EVENT, type)
                .putInt(RdmaCmEvent.STATUS, status)
                .putLong(RdmaCmEvent.PARAM__CONN__PRIVATE_DATA, event.address() + RdmaCmEvent.SIZE)
                .put(RdmaCmEvent.PARAM__CONN__PRIVATE_DATA_LEN, (byte) privateData.length)
                .put(RdmaCmEvent.SIZE, privateData);
        events.add(event);
        eventsPending.signal();
    }

    private static int fail(int errno) {
        LastError.getInstance().set(errno);
        return -1;
    }

    private static ByteBuffer at(Object pointer, int bytes) {
        return Memory.view((long) pointer, bytes);
    }

    private String addressOf(long id) {
        return addresses.get(id).getAddress().getHostAddress() + ":"
                + addresses.get(id).getPort();
    }

    private void setAddress(long id, long sockaddr) throws UnknownHostException {
        int port = Short.toUnsignedInt(Short.reverseBytes(at(sockaddr, 4).getShort(2)));
        addresses.put(id, new InetSocketAddress(Sockaddr.addressAt(sockaddr), port));
        if (!addresses.get(id).getAddress().isAnyLocalAddress()) {
            at(id, RdmaCmId.SIZE)
                    .putLong(RdmaCmId.VERBS, addressOf(id).startsWith("10.9.") ? iwarp : roce)
                    .put(RdmaCmId.PORT_NUM, (byte) 1);
        }
    }

    private Object callCm(String function, Object[] arguments) throws UnknownHostException, InterruptedException {
        long id = arguments != null && arguments[0] instanceof Long first ? first : 0;
        switch (function) {
            case "rdma_create_event_channel" -> {
                NativeBuffer channel = new NativeBuffer(RdmaEventChannel.SIZE);
                channel.bytes().putInt(RdmaEventChannel.FD, eventsPending.fd());
                return channel.address();
            }
            case "rdma_get_cm_event" -> {
                eventsPending.clear();
                NativeBuffer event = events.poll();
                if (event == null) {
                    return fail(EAGAIN);
                }
                eventsPending.signal();
                at(arguments[1], Long.BYTES).putLong(0, event.address());
            }
            case "rdma_event_str" -> {
                return "event " + arguments[0];
            }
            case "rdma_create_id" -> at(arguments[1], Long.BYTES).putLong(0, new NativeBuffer(RdmaCmId.SIZE).address());
            case "rdma_destroy_id" -> listeners.values().remove(id);
            case "rdma_set_option" ->
                calls.add("option " + arguments[2] + "=" + at(arguments[3], 1).get(0));
            case "rdma_bind_addr" -> setAddress(id, (long) arguments[1]);
            case "rdma_listen" -> listeners.put(addressOf(id), id);
            case "rdma_resolve_addr" -> {
                setAddress(id, (long) arguments[2]);
                boolean fails =
                        unreachableHosts.contains(addresses.get(id).getAddress().getHostAddress());
                calls.add("address " + addressOf(id));
                raise(id, fails ? ADDR_ERROR : RDMA_CM_EVENT_ADDR_RESOLVED, fails ? -EHOSTUNREACH : 0, new byte[0]);
            }
            case "rdma_resolve_route" -> {
                calls.add("route");
                CountDownLatch answered = ibacm;
                waitsForIbacm.incrementAndGet();
                answered.await();
                raise(id, RDMA_CM_EVENT_ROUTE_RESOLVED, 0, new byte[0]);
            }
            case "rdma_create_qp" -> {
                int inline = at(arguments[2], IbvQpInitAttr.SIZE).getInt(IbvQpInitAttr.CAP__MAX_INLINE_DATA);
                if (inline > maxInlineBytes) {
                    return fail(EINVAL);
                }
                calls.add("inline " + inline);
                at(id, RdmaCmId.SIZE).putLong(RdmaCmId.QP, id);
            }
            case "rdma_destroy_qp" -> {
                calls.add("destroy queue pair");
                packetsHaveLeft.await();
            }
            case "rdma_connect" -> {
                Integer error = connectErrors.poll();
                if (error == null) {
                    answer(id, at(arguments[1], RdmaConnParam.SIZE));
                } else if (error < 0) {
                    raise(id, RDMA_CM_EVENT_CONNECT_ERROR, error, new byte[0]);
                } else {
                    return fail(error);
                }
            }
            default -> {}
        }
        return 0;
    }

    private void answer(long id, ByteBuffer parameters) {
        byte[] message = new byte[parameters.get(RdmaConnParam.PRIVATE_DATA_LEN)];
        at(parameters.getLong(RdmaConnParam.PRIVATE_DATA), message.length).get(message);
        if (Arrays.equals(Arrays.copyOf(message, Offer.BYTES), Offer.probe())) {
            raise(id, RDMA_CM_EVENT_REJECTED, CONSUMER_REJECT, Answer.refuse(Reason.OTHER_VERSION));
            return;
        }
        calls.add("connect " + addressOf(id));
        byte[] answer = new Answer(true, false).encode();
        try {
            raise(
                    id,
                    RDMA_CM_EVENT_ESTABLISHED,
                    0,
                    (peerIsShortOfMemory ? Window.SMALLEST : Window.of(message)).in(answer));
        } catch (LinkRefusedException refusal) {
            throw new AssertionError(refusal);
        }
    }

    private Object callVerbs(String function, Object[] arguments) throws NativeException {
        return switch (function) {
            case "ibv_get_device_name" -> "fake0";
            case "ibv_get_async_event", "ibv_get_cq_event" -> fail(EAGAIN);
            case "ibv_query_device" -> {
                at(arguments[1], IbvDeviceAttr.SIZE)
                        .putInt(IbvDeviceAttr.VENDOR_ID, vendor)
                        .putInt(IbvDeviceAttr.MAX_QP_WR, 1 << 15)
                        .putInt(IbvDeviceAttr.MAX_CQE, 1 << 20);
                yield 0;
            }
            case "ibv_query_port" -> {
                at(arguments[2], IbvPortAttr.ACTIVE_SPEED + 1)
                        .put(IbvPortAttr.ACTIVE_WIDTH, (byte) 2)
                        .put(IbvPortAttr.ACTIVE_SPEED, laneSpeed);
                yield 0;
            }
            case "ibv_alloc_pd" -> 1L;
            case "ibv_reg_mr", "ibv_reg_mr_iova2" -> {
                calls.add(function + " 0x" + Integer.toHexString((int) arguments[arguments.length - 1]));
                yield new NativeBuffer(IbvMr.SIZE).address();
            }
            case "ibv_create_comp_channel" -> {
                NativeBuffer channel = new NativeBuffer(IbvCompChannel.SIZE);
                channelFds.add(new EventFd().fd());
                channel.bytes().putInt(IbvCompChannel.FD, channelFds.get(channelFds.size() - 1));
                yield channel.address();
            }
            case "ibv_create_cq" -> {
                calls.add("vector " + arguments[4]);
                completionQueues.incrementAndGet();
                yield 2L;
            }
            case "ibv_destroy_cq" -> {
                completionQueues.decrementAndGet();
                yield destroyErrno;
            }
            case "ibv_destroy_comp_channel" -> destroyErrno == 0 ? 0 : EBUSY;
            default -> 0;
        };
    }
}
