package io.rdmasock.core.protocol;

import io.rdmasock.core.link.Payload;
import org.jspecify.annotations.Nullable;

/** The bytes of a write. */
public interface Source extends Payload {
    long remaining();

    /** Null unless the bytes may go without a copy. */
    default @Nullable DirectSource direct() {
        return null;
    }
}
