package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.LibcConstants.ENOMEM;

import io.rdmasock.bindings.NativeException;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.stats.Reason;
import org.jspecify.annotations.Nullable;

/** The steps of setting up an RDMA link, each with what usually makes it fail. */
enum Stage {
    ADDRESS(Reason.NO_ROUTE, "resolving the address", "the connection may not run over an RDMA device's interface"),
    ROUTE(Reason.NO_ROUTE, "resolving the route", "a port may be down, or the fabric may have no subnet manager"),
    CONNECT(Reason.NO_ANSWER, "connecting", "the peer may have no RDMA device, or UDP port 4791 may be blocked"),
    TRANSITION(
            Reason.SETUP_FAILED, "moving the queue pair to RTR and RTS", "the ends' MTUs or RoCE versions may differ"),
    ACCEPT(Reason.SETUP_FAILED, "accepting", "the connector may have given up, or packets to it may be lost");

    private final Reason reason;
    private final String step;
    private final String likelyCause;

    Stage(Reason reason, String step, String likelyCause) {
        this.reason = reason;
        this.step = step;
        this.likelyCause = likelyCause;
    }

    /** For a call that failed. A lack of memory has the same cause at every stage. */
    Refusal refusalFor(NativeException failure) {
        return failure.errno() == ENOMEM ? Verbs.refusal(failure) : refusal(failure.getMessage());
    }

    Refusal refusal(@Nullable String what) {
        return new Refusal(reason, step + ": " + what + "; " + likelyCause);
    }
}
