package io.rdmasock.core.config;

import io.rdmasock.core.stats.LinkKind;
import org.jspecify.annotations.Nullable;

/** Which link a rule asks for. */
public enum Via {
    AUTO,
    RDMA,
    SHM,
    TCP;

    /** Null for plain TCP. */
    public @Nullable LinkKind linkFor(boolean onOneHost) {
        return switch (this) {
            case AUTO -> onOneHost ? LinkKind.SHM : LinkKind.RDMA;
            case RDMA -> LinkKind.RDMA;
            case SHM -> onOneHost ? LinkKind.SHM : null;
            case TCP -> null;
        };
    }

    /** Whether a listener takes such a link. Under {@code auto} it leaves the choice to the connector. */
    public boolean allows(LinkKind kind) {
        return this == AUTO || this == (kind == LinkKind.SHM ? SHM : RDMA);
    }
}
