package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.ENOMEM;
import static io.rdmasock.bindings.libc.LibcConstants.F_GETFL;
import static io.rdmasock.bindings.libc.LibcConstants.F_SETFL;
import static io.rdmasock.bindings.libc.LibcConstants.O_NONBLOCK;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.verbs.LibIbverbs;
import io.rdmasock.bindings.verbs.LibRdmacm;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.SetupErrors;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.wire.LinkRefusedException;

/**
 * What all of a process's RDMA links share.
 *
 * @param pinned the bytes that links may register
 */
record Verbs(
        LibIbverbs ibv, LibRdmacm cm, Reactor reactor, Quota pinned, ClosingLinks closingLinks, SetupErrors errors) {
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
