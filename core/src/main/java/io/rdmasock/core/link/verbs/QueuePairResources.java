package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.EIO;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_ACCESS_LOCAL_WRITE;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_QPT_RC;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_QP_STATE;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.verbs.LibIbverbs;
import io.rdmasock.bindings.verbs.VerbsOps;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvCompChannel;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvQpInitAttr;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Window;
import org.jspecify.annotations.Nullable;

/**
 * The kernel objects of one link: a queue pair, a completion queue with its channel, and a buffer pool. The pool's
 * protection domain serves this link only, so the peer can reach no other link's memory. Made on a set-up thread,
 * guarded by the link's monitor while the link lasts, and destroyed on a close thread.
 */
final class QueuePairResources {
    /** Each frame may follow a write, and only some requests ask for a completion. */
    private static final int SENDS_PER_SLOT = 3;

    /** An error completes every request, signalled or not, and an overrun would kill the completion queue. */
    private static final int COMPLETIONS_PER_SLOT = SENDS_PER_SLOT + 1;

    /** On mlx5: 2 KiB of send queue, 512 B of completion queue, and 64 B of receive queue with its rounding. */
    private static final int QUEUE_BYTES_PER_SLOT = 2048 + 512 + 64;

    /** Tried in turn. Devices differ in what they can inline, and refuse a queue pair that asks for more. */
    private static final int[] INLINE_SIZES = {220, 96, 64, 0};

    final Verbs verbs;
    final RdmaDevice device;
    final int port;
    final VerbsOps ops;

    /** The most that the queues and slots can serve. */
    final Window window;

    final int sendDepth;
    final BufferPool pool;

    /** Holds the receive slots and then the send slots. */
    final RegisteredBuffer slots;

    // Each pointer is 0 while its object does not exist.
    long cq;
    long qp;
    private @Nullable ThreadDomain threadDomain;
    private long channel;

    int channelFd;
    int inlineBytes;

    /** Guarded by this. */
    private long reservedBytes;

    private final CmId id;

    /** Guarded by this. It is set before a close thread gets the queues, so no later call uses the queue pair. */
    private boolean isStopped;

    /** Guarded by this. */
    private boolean isConnected;

    /**
     * Has the wanted window, or the smallest if the device or the budget has no room for that. Closed links give up their
     * pinned memory early if it is needed.
     */
    static QueuePairResources open(CmId id, Window wanted) throws LinkRefusedException {
        Window window = wanted;
        // The last try comes after the closing links have run out, since another thread may just have freed one.
        for (boolean mayFreeMore = true; ; ) {
            try {
                return new QueuePairResources(id, window);
            } catch (NativeException | LinkRefusedException e) {
                LinkRefusedException refusal =
                        e instanceof NativeException failure ? Verbs.refusal(failure) : (LinkRefusedException) e;
                if (!window.equals(Window.SMALLEST)) {
                    window = Window.SMALLEST;
                } else if (refusal.why().reason() == Reason.MAX_PINNED && mayFreeMore) {
                    mayFreeMore = id.verbs.closingLinks().freeOldestBuffers();
                } else {
                    throw refusal;
                }
            }
        }
    }

    /** The most that a link may come to lock, or 0 for the smallest window. */
    private static long largeWindowBytes(Window window) {
        return window.equals(Window.SMALLEST)
                ? 0
                : 2L * (LinkLayout.ofRdma(window).slotAreaBytes() + window.rendezvousBytes())
                        + (long) window.slots() * QUEUE_BYTES_PER_SLOT;
    }

    /** If this throws, it has released all that it took. */
    private QueuePairResources(CmId id, Window window) throws NativeException, LinkRefusedException {
        this.id = id;
        verbs = id.verbs;
        device = id.device();
        port = id.port().port();
        this.window = window;
        sendDepth = window.slots() * SENDS_PER_SLOT;
        device.checkDepths(sendDepth, window.slots() * COMPLETIONS_PER_SLOT);
        ops = device.ops;
        pool = new BufferPool(
                verbs.ibv(), device.context, verbs.pinned(), verbs.settings().isOn(Setting.RELAXED_ORDERING));
        try {
            reserve(largeWindowBytes(window));
            slots = pool.lease(2 * LinkLayout.ofRdma(window).slotAreaBytes(), IBV_ACCESS_LOCAL_WRITE);
            // A card reads its queues from the process's memory, so they are locked too.
            pool.charge(device.isSoftware ? 0 : window.slots() * QUEUE_BYTES_PER_SLOT);
            createQueues();
        } catch (Throwable error) {
            id.detachQueuePair();
            destroy();
            throw error;
        }
    }

    private synchronized void reserve(long bytes) throws LinkRefusedException {
        if (!verbs.largeWindows().tryTake(bytes)) {
            throw new LinkRefusedException(FallbackCause.of(Reason.MAX_PINNED));
        }
        reservedBytes = bytes;
    }

    private void createQueues() throws NativeException {
        LibIbverbs ibv = verbs.ibv();
        channel = Errno.checkPointer("ibv_create_comp_channel", ibv.ibv_create_comp_channel(device.context));
        channelFd = Memory.view(channel, IbvCompChannel.SIZE).getInt(IbvCompChannel.FD);
        Verbs.makeNonBlocking(channelFd);
        int vector = Math.floorMod(verbs.nextVector().getAndIncrement(), device.completionVectors);
        int entries = window.slots() * COMPLETIONS_PER_SLOT + greetings();
        cq = Errno.checkPointer("ibv_create_cq", ibv.ibv_create_cq(device.context, entries, 0, channel, vector));
        threadDomain = new ThreadDomain(ibv, device);
        long parent = threadDomain.open(pool.protectionDomain());
        if (parent == 0 || createQueuePair(parent) != 0) {
            threadDomain.close();
            int errno = createQueuePair(pool.protectionDomain());
            if (errno != 0) {
                throw new NativeException("rdma_create_qp", errno);
            }
        }
    }

    /** Returns 0 or an errno. */
    private int createQueuePair(long domain) {
        int errno = 0;
        for (int i = 0; i < INLINE_SIZES.length && qp == 0; i++) {
            errno = createQueuePair(domain, INLINE_SIZES[i]);
        }
        return qp != 0 ? 0 : errno == 0 ? EIO : errno;
    }

    /** See {@link VerbsFrameQueue#greet}. */
    private int greetings() {
        return id.isOnIwarp() ? 1 : 0;
    }

    private int createQueuePair(long domain, int wantedInlineBytes) {
        try (NativeBuffer attributes = new NativeBuffer(IbvQpInitAttr.SIZE)) {
            attributes
                    .bytes()
                    .putLong(IbvQpInitAttr.SEND_CQ, cq)
                    .putLong(IbvQpInitAttr.RECV_CQ, cq)
                    .putInt(IbvQpInitAttr.CAP__MAX_SEND_WR, sendDepth)
                    .putInt(IbvQpInitAttr.CAP__MAX_RECV_WR, window.slots() + greetings())
                    .putInt(IbvQpInitAttr.CAP__MAX_SEND_SGE, 1)
                    .putInt(IbvQpInitAttr.CAP__MAX_RECV_SGE, 1)
                    .putInt(IbvQpInitAttr.CAP__MAX_INLINE_DATA, wantedInlineBytes)
                    .putInt(IbvQpInitAttr.QP_TYPE, IBV_QPT_RC);
            if (verbs.cm().rdma_create_qp(id.pointer, domain, attributes.address()) != 0) {
                return Errno.last();
            }
            qp = id.queuePair();
            inlineBytes = attributes.bytes().getInt(IbvQpInitAttr.CAP__MAX_INLINE_DATA);
            return 0;
        }
    }

    /**
     * Flushes all work requests and takes no more packets. This has to come before their memory is deregistered, or
     * the device meets an ended key, which drivers log as an error. For any thread; a second call does nothing.
     */
    synchronized void stop() {
        if (!isStopped) {
            isStopped = true;
            try {
                verbs.ibv().ibv_modify_qp(qp, verbs.errorState().address(), IBV_QP_STATE);
            } catch (Throwable error) {
                // Deregistering ends the device's access all the same.
                InternalErrors.record(error);
            }
        }
    }

    synchronized void connected() {
        isConnected = true;
    }

    /** Stops the queue pair, and tells the peer if there is one. For any thread; a second call does nothing. */
    synchronized void disconnect() {
        if (isConnected) {
            isConnected = false;
            isStopped |= verbs.cm().rdma_disconnect(id.pointer) == 0;
        }
        stop();
    }

    /** The queue pair has to be detached from its id. Each pointer is cleared before its call, so a second call frees nothing twice. */
    void destroy() {
        long oldQp = qp;
        qp = 0;
        int errno = oldQp == 0 ? 0 : verbs.ibv().ibv_destroy_qp(oldQp);
        long oldCq = cq;
        cq = 0;
        boolean isCutOff = oldCq != 0 && verbs.ibv().ibv_destroy_cq(oldCq) == EIO;
        long oldChannel = channel;
        channel = 0;
        // After a device's removal the library keeps the queue, and so refuses to destroy its channel.
        if (oldChannel != 0 && verbs.ibv().ibv_destroy_comp_channel(oldChannel) != 0 && isCutOff) {
            LibC.C.close(channelFd);
        }
        if (threadDomain != null) {
            threadDomain.close();
        }
        giveBackQuota();
        pool.close();
        // A removed device has taken its queue pairs with it.
        if (errno != 0 && errno != EIO) {
            Log.once("destroy", "a queue pair is left until the JVM exits: ibv_destroy_qp: " + Errno.describe(errno));
        }
    }

    /** Frees the buffers, and stops counting the queues' memory, which is about to be freed too. Returns whether there were any. */
    synchronized boolean giveBackQuota() {
        verbs.largeWindows().giveBack(reservedBytes);
        reservedBytes = 0;
        pool.endCharge();
        return pool.giveBackAll();
    }

    /** Takes one event from the completion channel, if it has one. {@code out} is the address of two spare words. */
    void takeNotification(long out) {
        if (verbs.ibv().ibv_get_cq_event(channel, out, out + Long.BYTES) == 0) {
            verbs.ibv().ibv_ack_cq_events(cq, 1);
        }
    }
}
