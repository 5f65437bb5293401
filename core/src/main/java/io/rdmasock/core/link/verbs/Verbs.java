package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.ENOMEM;
import static io.rdmasock.bindings.libc.LibcConstants.F_GETFL;
import static io.rdmasock.bindings.libc.LibcConstants.F_SETFL;
import static io.rdmasock.bindings.libc.LibcConstants.O_NONBLOCK;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_FORK_UNNEEDED;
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
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * What all of a process's RDMA links share.
 *
 * @param pinned the bytes that links may lock
 * @param largeWindows the part of that for links with more than the smallest window, counted with all their buffers
 * @param setUpThreads where the calls are made that set a link up or stop it; some wait for a daemon or a peer for minutes
 * @param closeThreads where ids and queues are destroyed, which waits for packets that a dead port still holds
 * @param nextVector counts completion queues, to spread their interrupts
 * @param errorState an {@code ibv_qp_attr} that names the error state; it is made once, so that using it allocates nothing
 * @param survivesFork whether the application keeps its registered pages at a fork. On an older kernel, a store after
 *     a fork gives it a new page, and the device goes on sending the old one.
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
        Executor setUpThreads,
        Executor closeThreads,
        AtomicInteger nextVector,
        NativeBuffer errorState,
        boolean survivesFork) {
    private static final int LARGE_WINDOWS_PART = 4;
    private static final int SET_UP_THREADS = 64;
    private static final int CLOSE_THREADS = 4;
    private static final long ACK_TIMEOUT_NANOS = TimeUnit.MILLISECONDS.toNanos(134);
    private static final double ACK_TIMEOUT_UNIT_NANOS = 4096;
    private static final int MAX_ACK_TIMEOUT_CODE = 31;

    static Verbs of(LibIbverbs ibv, LibRdmacm cm, Reactor reactor, Quota pinned, Settings settings) {
        // Processes start at different vectors, so that their first links do not all share one.
        AtomicInteger nextVector = new AtomicInteger(LibC.C.getpid());
        NativeBuffer errorState = new NativeBuffer(IbvQpAttr.SIZE);
        errorState.bytes().putInt(IbvQpAttr.QP_STATE, IBV_QPS_ERR);
        Executor setUpThreads = new BlockingCalls("rdma-sock-setup", SET_UP_THREADS);
        return new Verbs(
                ibv,
                cm,
                reactor,
                pinned,
                new Quota(pinned.limit() / LARGE_WINDOWS_PART),
                settings,
                new ClosingLinks(reactor, setUpThreads),
                new SetupErrors(),
                setUpThreads,
                new BlockingCalls("rdma-sock-close", CLOSE_THREADS),
                nextVector,
                errorState,
                survivesFork(ibv));
    }

    private static boolean survivesFork(LibIbverbs ibv) {
        try {
            return ibv.ibv_is_fork_initialized() == IBV_FORK_UNNEEDED;
        } catch (UnsatisfiedLinkError oldLibrary) {
            return false;
        }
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
