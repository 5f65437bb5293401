package io.rdmasock.core.common;

import java.util.Locale;

/** What a link runs on. */
public enum LinkKind {
    SHM,
    RDMA;

    public String code() {
        return name().toLowerCase(Locale.ROOT);
    }
}
