package io.rdmasock.core.config;

import io.rdmasock.core.common.LinkKind;
import org.jspecify.annotations.Nullable;

/**
 * How a rule treats the connections that it matches.
 *
 * @param required whether a connect fails if it gets no link
 */
public record Policy(Via via, boolean required, RdmaOptions rdma) {
    public static final Policy PLAIN_TCP = new Policy(Via.TCP, false, RdmaOptions.NONE);

    /** Whether a link that was opened under an earlier policy may stay. */
    @SuppressWarnings("ReferenceEquality")
    public boolean keepsLink(LinkKind kind, Policy earlier) {
        return via.allows(kind) && (kind == LinkKind.SHM || rdma == earlier.rdma || rdma.equals(earlier.rdma));
    }

    public @Nullable Device device() {
        return rdma.device();
    }
}
