package io.rdmasock.core.config;

import io.rdmasock.core.common.LinkKind;
import org.jspecify.annotations.Nullable;

/** Which link a rule asks for. */
public enum Via {
    AUTO,
    RDMA,
    SHM,
    TCP;

    /** Returns the kind of link that a client offers, or null if the connection stays on TCP. */
    public @Nullable LinkKind linkFor(boolean onOneHost) {
        return switch (this) {
            case AUTO -> onOneHost ? LinkKind.SHM : LinkKind.RDMA;
            case RDMA -> LinkKind.RDMA;
            case SHM -> onOneHost ? LinkKind.SHM : null;
            case TCP -> null;
        };
    }

    /** Whether a listener accepts this kind of link. With {@code auto}, the client chooses the kind. */
    public boolean allows(LinkKind kind) {
        return this == AUTO || this == (kind == LinkKind.SHM ? SHM : RDMA);
    }
}
