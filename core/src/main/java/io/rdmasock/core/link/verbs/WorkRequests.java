package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_SEND_INLINE;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_SEND_SIGNALED;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_WC_RETRY_EXC_ERR;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_WC_SUCCESS;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_WR_RDMA_WRITE;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_WR_SEND;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvRecvWr;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvSendWr;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvSge;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvWc;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.LinkLayout;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Posts work requests and reaps their completions, through structs that are built once. Guarded by the link's monitor.
 *
 * <pre>
 * | send wr | write wr | send sge | write sge | two words for out-parameters | completions | recv wr and sge, by slot |
 * </pre>
 */
final class WorkRequests {
    private static final int SEND = 0;
    private static final int WRITE = SEND + IbvSendWr.SIZE;
    private static final int SEND_SGE = WRITE + IbvSendWr.SIZE;
    private static final int WRITE_SGE = SEND_SGE + IbvSge.SIZE;
    private static final int OUT = WRITE_SGE + IbvSge.SIZE;
    private static final int COMPLETIONS = OUT + 2 * Long.BYTES;
    private static final int RECEIVES = COMPLETIONS + CompletionPoller.BATCH * IbvWc.SIZE;
    private static final int RECEIVE_BYTES = IbvRecvWr.SIZE + IbvSge.SIZE;

    /** The id of every receive. A send's id has the count of frames up to it, and below that the count of requests. */
    private static final long RECEIVE_ID = -1;

    /** Far more than are ever outstanding. */
    private static final int REQUEST_MASK = 0xFFFFFF;

    private static final FallbackCause FAILED = FallbackCause.of(Reason.LINK_FAILED);

    /** What can fail. Not a string, because the first use of a string constant allocates. */
    private enum Operation {
        POST_RECEIVE("ibv_post_recv"),
        POST_SEND("ibv_post_send"),
        REQUEST_NOTIFICATION("ibv_req_notify_cq"),
        POLL("ibv_poll_cq"),
        COMPLETION("ibv_poll_cq");

        final String function;

        Operation(String function) {
            this.function = function;
        }
    }

    private final QueuePairResources queues;

    /** The lengths of the receives that have completed, by slot. */
    private final int[] lengths;

    private final NativeBuffer memory;
    private final ByteBuffer structs;
    private final long base;

    /** Also used without the monitor. */
    final CompletionPoller poller;

    private int received;
    private int taken;
    private long posted;

    private long completed;
    private long awaited;
    private int completedFrames;

    /** Set once the completion queue has shown an error. The receives before that are still good. */
    private boolean isFlushed;

    private boolean writePrepared;
    private boolean awaitsGreeting;
    private int vendorError;
    private @Nullable FallbackCause failure;

    WorkRequests(QueuePairResources queues) {
        this.queues = queues;
        lengths = new int[queues.window.slots()];
        poller = new CompletionPoller(this::pollCq);
        memory = new NativeBuffer(receiveIndex(lengths.length));
        structs = memory.bytes();
        base = memory.address();
        int key = queues.slots.localKey();
        structs.putLong(SEND + IbvSendWr.SG_LIST, base + SEND_SGE)
                .putInt(SEND + IbvSendWr.NUM_SGE, 1)
                .putInt(SEND + IbvSendWr.OPCODE, IBV_WR_SEND)
                .putInt(SEND_SGE + IbvSge.LKEY, key);
        structs.putLong(WRITE + IbvSendWr.NEXT, base + SEND)
                .putLong(WRITE + IbvSendWr.SG_LIST, base + WRITE_SGE)
                .putInt(WRITE + IbvSendWr.NUM_SGE, 1)
                .putInt(WRITE + IbvSendWr.OPCODE, IBV_WR_RDMA_WRITE);
        for (int slot = 0; slot < lengths.length; slot++) {
            int at = receiveIndex(slot);
            int sge = at + IbvRecvWr.SIZE;
            structs.putLong(at + IbvRecvWr.WR_ID, RECEIVE_ID)
                    .putLong(at + IbvRecvWr.NEXT, base + receiveIndex(slot + 1))
                    .putLong(at + IbvRecvWr.SG_LIST, base + sge)
                    .putInt(at + IbvRecvWr.NUM_SGE, 1)
                    .putLong(sge + IbvSge.ADDR, queues.slots.address() + LinkLayout.RDMA.frameIndex(slot))
                    .putInt(sge + IbvSge.LENGTH, LinkLayout.RDMA.maxFrameBytes())
                    .putInt(sge + IbvSge.LKEY, key);
        }
    }

    private static int receiveIndex(int slot) {
        return RECEIVES + slot * RECEIVE_BYTES;
    }

    private int pollCq() {
        return queues.ops.ibv_poll_cq(queues.cq, CompletionPoller.BATCH, base + COMPLETIONS);
    }

    @Nullable
    FallbackCause failure() {
        return failure;
    }

    boolean hasRoomFor(int requests) {
        return posted - completed + requests <= queues.sendDepth && !awaitsGreeting;
    }

    /** Posts the receives of some adjacent slots in one call. */
    void postReceives(int firstSlot, int count) {
        int next = receiveIndex(firstSlot + count - 1) + IbvRecvWr.NEXT;
        structs.putLong(next, 0);
        int errno = queues.ops.ibv_post_recv(queues.qp, base + receiveIndex(firstSlot), base + OUT);
        structs.putLong(next, base + receiveIndex(firstSlot + count));
        check(Operation.POST_RECEIVE, errno);
    }

    /** The write goes out in one post with the next send. */
    void prepareWrite(long address, int localKey, int length, long remoteAddress, int remoteKey) {
        structs.putLong(WRITE_SGE + IbvSge.ADDR, address)
                .putInt(WRITE_SGE + IbvSge.LENGTH, length)
                .putInt(WRITE_SGE + IbvSge.LKEY, localKey)
                .putLong(WRITE + IbvSendWr.WR__RDMA__REMOTE_ADDR, remoteAddress)
                .putInt(WRITE + IbvSendWr.WR__RDMA__RKEY, remoteKey);
        writePrepared = true;
    }

    /** Has the next send signalled. A write must have been prepared. */
    void awaitNextSend() {
        awaited = posted + 2;
    }

    boolean hasAwaitedSendCompleted() {
        return completed >= awaited;
    }

    /** Posts a receive ahead of the slots' own, and allows no send until the peer has used it. */
    void awaitGreeting() {
        awaitsGreeting = true;
        postReceives(0, 1);
    }

    int completedFrames() {
        return completedFrames;
    }

    /** @param frames how many frames have been sent with this one */
    void postSend(long address, int length, int frames, boolean isSignalled) {
        posted += writePrepared ? 2 : 1;
        int flags = length <= queues.inlineBytes ? IBV_SEND_INLINE : 0;
        if (isSignalled || posted == awaited) {
            flags |= IBV_SEND_SIGNALED;
        }
        structs.putLong(SEND + IbvSendWr.WR_ID, (long) frames << Integer.SIZE | (posted & REQUEST_MASK))
                .putInt(SEND + IbvSendWr.SEND_FLAGS, flags)
                .putLong(SEND_SGE + IbvSge.ADDR, address)
                .putInt(SEND_SGE + IbvSge.LENGTH, length);
        long first = base + (writePrepared ? WRITE : SEND);
        writePrepared = false;
        // After a post that failed, a later one would leave a gap in the stream.
        if (failure == null) {
            check(Operation.POST_SEND, queues.ops.ibv_post_send(queues.qp, first, base + OUT));
        }
    }

    /** Returns the length of the oldest receive not yet taken, or {@link FrameQueue#NO_FRAME}. */
    int takeReceive() {
        if (taken == received) {
            takeFound();
        }
        return taken == received ? FrameQueue.NO_FRAME : lengths[taken++ & (lengths.length - 1)];
    }

    void requestNotification() {
        check(Operation.REQUEST_NOTIFICATION, queues.ops.ibv_req_notify_cq(queues.cq, 0));
    }

    void takeNotification() {
        queues.takeNotification(base + OUT);
    }

    /** Takes all completions that the queue holds. */
    void reap() {
        for (boolean hasMore = true; hasMore && !isFlushed; ) {
            boolean hasPolled = poller.pollNow();
            hasMore = takeFound() == CompletionPoller.BATCH || !hasPolled;
        }
    }

    /** Returns how many completions there were. */
    private int takeFound() {
        int count = isFlushed ? CompletionPoller.EMPTY : poller.found();
        if (count == CompletionPoller.FAILED) {
            isFlushed = true;
            fail(Operation.POLL, count);
        }
        for (int i = 0; i < count && !isFlushed; i++) {
            complete(COMPLETIONS + i * IbvWc.SIZE);
        }
        if (count > 0) {
            poller.taken();
        }
        return count;
    }

    private void complete(int at) {
        int status = structs.getInt(at + IbvWc.STATUS);
        long id = structs.getLong(at + IbvWc.WR_ID);
        if (status != IBV_WC_SUCCESS) {
            isFlushed = true;
            vendorError = structs.getInt(at + IbvWc.VENDOR_ERR);
            fail(Operation.COMPLETION, status);
        } else if (id == RECEIVE_ID && awaitsGreeting) {
            awaitsGreeting = false;
        } else if (id == RECEIVE_ID) {
            lengths[received++ & (lengths.length - 1)] = structs.getInt(at + IbvWc.BYTE_LEN);
        } else {
            completed += (id - completed) & REQUEST_MASK;
            completedFrames = (int) (id >> Integer.SIZE);
        }
    }

    private void check(Operation operation, int errno) {
        if (errno != 0) {
            fail(operation, errno);
        }
    }

    void fail(FallbackCause why) {
        failure = why;
    }

    private void fail(Operation operation, int code) {
        if (failure != null) {
            return;
        }
        failure = FAILED;
        try {
            failure = new FallbackCause(Reason.LINK_FAILED, describe(operation, code));
        } catch (OutOfMemoryError noRoomForDetail) {
            // The failure is reported without its detail.
        }
    }

    /** Uses no switch, because a switch on an enum initialises a class, which a full heap would break for good. */
    private String describe(Operation operation, int code) {
        if (operation == Operation.COMPLETION) {
            return "a work request ended with: " + queues.verbs.ibv().ibv_wc_status_str(code)
                    + (vendorError == 0 ? "" : ", vendor error 0x" + Integer.toHexString(vendorError))
                    + (code == IBV_WC_RETRY_EXC_ERR
                            ? "; the peer is gone, or the path drops packets, perhaps for their size"
                            : "");
        }
        return operation.function + (operation == Operation.POLL ? " failed" : ": " + Errno.describe(Math.abs(code)));
    }

    /** Ends all polls, so that the queues can be destroyed. */
    void stopPolling() {
        isFlushed = true;
        poller.close();
    }

    /** A second call does nothing. */
    void free() {
        memory.close();
    }
}
