package io.rdmasock.core.stats;

import java.util.Locale;

/** What a link runs on. */
public enum LinkKind {
    SHM,
    RDMA;

    public String code() {
        return name().toLowerCase(Locale.ROOT);
    }
}
