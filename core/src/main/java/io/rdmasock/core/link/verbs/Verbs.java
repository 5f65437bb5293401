package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.ENOMEM;
import static io.rdmasock.bindings.libc.LibcConstants.F_GETFL;
import static io.rdmasock.bindings.libc.LibcConstants.F_SETFL;
import static io.rdmasock.bindings.libc.LibcConstants.O_NONBLOCK;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_QPS_ERR;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.verbs.LibIbverbs;
import io.rdmasock.bindings.verbs.LibRdmacm;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvQpAttr;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.config.Settings;
import io.rdmasock.core.link.SetupErrors;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.wire.LinkRefusedException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * What all of a process's RDMA links share.
 *
 * @param pinned the bytes that links may lock
 * @param largeWindows the part of that for links with more than the smallest window, counted with all their buffers
 * @param routeThreads where routes are resolved, which can block for seconds
 * @param closeThreads where ids and queues are destroyed, which waits for packets that a dead port still holds
 * @param nextVector counts completion queues, to spread their interrupts
 * @param errorState an {@code ibv_qp_attr} that names the error state; it is made once, so that using it allocates nothing
 */
record Verbs(
        LibIbverbs ibv,
        LibRdmacm cm,
        Reactor reactor,
        Quota pinned,
        Quota largeWindows,
        Settings settings,
        ClosingLinks closingLinks,
        SetupErrors errors,
        Executor routeThreads,
        Executor closeThreads,
        AtomicInteger nextVector,
        NativeBuffer errorState) {
    private static final int LARGE_WINDOWS_PART = 4;
    private static final int THREADS = 4;
    private static final long ACK_TIMEOUT_NANOS = TimeUnit.MILLISECONDS.toNanos(134);
    private static final double ACK_TIMEOUT_UNIT_NANOS = 4096;
    private static final int MAX_ACK_TIMEOUT_CODE = 31;

    static Verbs of(LibIbverbs ibv, LibRdmacm cm, Reactor reactor, Quota pinned, Settings settings) {
        // Processes start at different vectors, so that their first links do not all share one.
        AtomicInteger nextVector = new AtomicInteger(LibC.C.getpid());
        NativeBuffer errorState = new NativeBuffer(IbvQpAttr.SIZE);
        errorState.bytes().putInt(IbvQpAttr.QP_STATE, IBV_QPS_ERR);
        return new Verbs(
                ibv,
                cm,
                reactor,
                pinned,
                new Quota(pinned.limit() / LARGE_WINDOWS_PART),
                settings,
                new ClosingLinks(reactor),
                new SetupErrors(),
                threads("rdma-sock-route"),
                threads("rdma-sock-close"),
                nextVector,
                errorState);
    }

    private static Executor threads(String name) {
        ThreadPoolExecutor pool =
                new ThreadPoolExecutor(THREADS, THREADS, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), work -> {
                    Thread thread = new Thread(null, work, name, 0, false);
                    thread.setDaemon(true);
                    return thread;
                });
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    /** The device waits for 4.096 us times two to this power. It is never 0, which would mean for ever. */
    byte ackTimeoutCode() {
        double units = settings.numberOr(Setting.ACK_TIMEOUT, ACK_TIMEOUT_NANOS) / ACK_TIMEOUT_UNIT_NANOS;
        return (byte) Math.max(1, Math.min(MAX_ACK_TIMEOUT_CODE, Math.round(Math.log(units) / Math.log(2))));
    }

    static void makeNonBlocking(int fd) throws NativeException {
        Errno.check("fcntl", LibC.C.fcntl(fd, F_SETFL, LibC.C.fcntl(fd, F_GETFL, 0) | O_NONBLOCK));
    }

    /** Names the cause of a failed call. The kernel reports an exceeded memlock limit as "out of memory". */
    static LinkRefusedException refusal(NativeException failure) {
        return failure.errno() == ENOMEM
                ? new LinkRefusedException(Reason.MAX_PINNED, failure.getMessage() + "; " + BufferPool.remedy())
                : new LinkRefusedException(FallbackCause.of(Reason.SETUP_FAILED, failure));
    }
}
