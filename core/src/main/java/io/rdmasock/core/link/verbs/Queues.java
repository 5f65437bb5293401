package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.VerbsConstants.IBV_ACCESS_LOCAL_WRITE;
import static io.rdmasock.bindings.VerbsConstants.IBV_QPT_RC;

import io.rdmasock.bindings.Errno;
import io.rdmasock.bindings.LibIbverbs;
import io.rdmasock.bindings.Memory;
import io.rdmasock.bindings.NativeException;
import io.rdmasock.bindings.Scratch;
import io.rdmasock.bindings.VerbsOps;
import io.rdmasock.bindings.VerbsStructs.IbvCompChannel;
import io.rdmasock.bindings.VerbsStructs.IbvQpInitAttr;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.link.Geometry;
import java.util.ArrayList;
import java.util.List;

/**
 * The kernel objects of one link: a protection domain of its own, so that its peer can reach no other link's memory,
 * a queue pair, a completion queue and its channel, and the registered regions. Guarded like the link; made and
 * destroyed on the agent's thread.
 */
final class Queues {
    static final Geometry GEOMETRY = Geometry.RDMA;

    /** Each frame may follow a write, and completions are asked for only now and then. */
    static final int SEND_DEPTH = 3 * GEOMETRY.slots();

    /** Devices differ in what they can inline, and refuse a queue pair that asks for more. */
    private static final int[] INLINE_WISHES = {220, 64, 0};

    final Verbs verbs;
    final VerbsOps ops;

    private final CmId id;
    private final List<Region> regions = new ArrayList<>();
    private long pd;
    private long channel;
    long cq;
    long qp;
    int inlineBytes;

    private Queues(CmId id) {
        this.id = id;
        verbs = id.verbs;
        ops = new VerbsOps(id.context());
    }

    /** Returns them with one region, which holds the receive slots and then the send slots. */
    static Queues create(CmId id) throws Refusal {
        Queues queues = new Queues(id);
        boolean whole = false;
        try {
            queues.open();
            whole = true;
            return queues;
        } catch (NativeException e) {
            throw Verbs.refusal(e);
        } finally {
            if (!whole) {
                queues.destroy();
            }
        }
    }

    private void open() throws NativeException, Refusal {
        LibIbverbs ibv = verbs.ibv();
        pd = Errno.checkPointer("ibv_alloc_pd", ibv.ibv_alloc_pd(id.context()));
        register(2 * GEOMETRY.slotAreaBytes(), IBV_ACCESS_LOCAL_WRITE);
        channel = Errno.checkPointer("ibv_create_comp_channel", ibv.ibv_create_comp_channel(id.context()));
        Verbs.makeNonBlocking(channelFd());
        // An error completes every request, signalled or not, and an overrun would kill the queue.
        int entries = SEND_DEPTH + GEOMETRY.slots();
        cq = Errno.checkPointer("ibv_create_cq", ibv.ibv_create_cq(id.context(), entries, 0, channel, 0));
        int errno = 0;
        for (int i = 0; i < INLINE_WISHES.length && qp == 0; i++) {
            errno = createQueuePair(INLINE_WISHES[i]);
        }
        if (qp == 0) {
            throw new NativeException("rdma_create_qp", errno);
        }
    }

    private int createQueuePair(int inlineWish) {
        try (Scratch attributes = new Scratch(IbvQpInitAttr.SIZE)) {
            attributes
                    .bytes()
                    .putLong(IbvQpInitAttr.SEND_CQ, cq)
                    .putLong(IbvQpInitAttr.RECV_CQ, cq)
                    .putInt(IbvQpInitAttr.CAP__MAX_SEND_WR, SEND_DEPTH)
                    .putInt(IbvQpInitAttr.CAP__MAX_RECV_WR, GEOMETRY.slots())
                    .putInt(IbvQpInitAttr.CAP__MAX_SEND_SGE, 1)
                    .putInt(IbvQpInitAttr.CAP__MAX_RECV_SGE, 1)
                    .putInt(IbvQpInitAttr.CAP__MAX_INLINE_DATA, inlineWish)
                    .putInt(IbvQpInitAttr.QP_TYPE, IBV_QPT_RC);
            if (verbs.cm().rdma_create_qp(id.pointer, pd, attributes.address()) != 0) {
                return Errno.last();
            }
            qp = id.queuePair();
            inlineBytes = attributes.bytes().getInt(IbvQpInitAttr.CAP__MAX_INLINE_DATA);
            return 0;
        }
    }

    Region slots() {
        return regions.get(0);
    }

    Region register(int bytes, int access) throws Refusal {
        Region region = Region.register(verbs, pd, bytes, access);
        regions.add(region);
        return region;
    }

    long registeredBytes() {
        return regions.stream().mapToLong(region -> region.memory.capacity()).sum();
    }

    int channelFd() {
        return Memory.view(channel, IbvCompChannel.SIZE).getInt(IbvCompChannel.FD);
    }

    /** @param scratch the address of two words that may be overwritten */
    void takeNotification(long scratch) {
        if (verbs.ibv().ibv_get_cq_event(channel, scratch, scratch + Long.BYTES) == 0) {
            verbs.ibv().ibv_ack_cq_events(cq, 1);
        }
    }

    /** Leaves the id to its owner. */
    void destroy() {
        if (qp != 0) {
            verbs.cm().rdma_destroy_qp(id.pointer);
        }
        if (cq != 0) {
            verbs.ibv().ibv_destroy_cq(cq);
        }
        if (channel != 0) {
            verbs.ibv().ibv_destroy_comp_channel(channel);
        }
        regions.forEach(Region::free);
        if (pd != 0) {
            verbs.ibv().ibv_dealloc_pd(pd);
        }
    }
}
