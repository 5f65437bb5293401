package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.ENOMEM;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.wire.LinkRefusedException;
import org.jspecify.annotations.Nullable;

/** The steps of setting up an RDMA link, each with what usually makes it fail. */
enum CmStage {
    ADDRESS(Reason.NO_ROUTE, "resolving the address", "the connection may not run over an RDMA device's interface"),
    ROUTE(
            Reason.NO_ROUTE,
            "resolving the route",
            "a port may be down, the fabric may have no subnet manager, or the ibacm daemon may not answer",
            "the port may be down"),
    CONNECT(
            Reason.NO_ANSWER,
            "connecting",
            "the peer may have no RDMA device, or UDP port 4791 may be blocked",
            "a firewall may block the rule's iwarp-port, which is a TCP port, or another program may have that port;"
                    + " if iwpmd runs here, it has to run at the server too, and UDP port 3935 has to pass"),
    TRANSITION(
            Reason.SETUP_FAILED, "moving the queue pair to RTR and RTS", "the ends' MTUs or RoCE versions may differ"),
    ACCEPT(Reason.SETUP_FAILED, "accepting", "the connector may have given up, or packets to it may be lost");

    private final Reason reason;
    private final String step;
    private final String likelyCause;
    private final String likelyCauseOnIwarp;

    CmStage(Reason reason, String step, String likelyCause) {
        this(reason, step, likelyCause, likelyCause);
    }

    CmStage(Reason reason, String step, String likelyCause, String likelyCauseOnIwarp) {
        this.reason = reason;
        this.step = step;
        this.likelyCause = likelyCause;
        this.likelyCauseOnIwarp = likelyCauseOnIwarp;
    }

    /** For a call that failed. A lack of memory points to the memlock limit at every stage. */
    LinkRefusedException refusalFor(NativeException failure, boolean isIwarp) {
        return failure.errno() == ENOMEM ? Verbs.refusal(failure) : refusal(failure.getMessage(), isIwarp);
    }

    LinkRefusedException refusal(@Nullable String what, boolean isIwarp) {
        return new LinkRefusedException(
                reason, step + ": " + what + "; " + (isIwarp ? likelyCauseOnIwarp : likelyCause));
    }
}
