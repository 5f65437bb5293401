package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.LibcConstants.ENOMEM;
import static io.rdmasock.bindings.LibcConstants.F_GETFL;
import static io.rdmasock.bindings.LibcConstants.F_SETFL;
import static io.rdmasock.bindings.LibcConstants.O_NONBLOCK;

import io.rdmasock.bindings.Errno;
import io.rdmasock.bindings.LibC;
import io.rdmasock.bindings.LibIbverbs;
import io.rdmasock.bindings.LibRdmacm;
import io.rdmasock.bindings.NativeException;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.link.Quota;
import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;

/**
 * What all of a process's RDMA links share.
 *
 * @param pinned the bytes that links may register
 */
record Verbs(LibIbverbs ibv, LibRdmacm cm, Reactor reactor, Quota pinned) {
    static void makeNonBlocking(int fd) throws NativeException {
        Errno.check("fcntl", LibC.C.fcntl(fd, F_SETFL, LibC.C.fcntl(fd, F_GETFL, 0) | O_NONBLOCK));
    }

    /** Names the cause of a failed step. The kernel answers a passed memlock limit with "out of memory". */
    static Refusal refusal(NativeException failure) {
        return failure.errno() == ENOMEM
                ? new Refusal(Reason.MAX_PINNED, failure.getMessage() + "; " + Region.remedy())
                : new Refusal(Cause.of(Reason.SETUP_FAILED, failure));
    }
}
