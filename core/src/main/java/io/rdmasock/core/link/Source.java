package io.rdmasock.core.link;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The bytes of a write. */
public interface Source {
    long remaining();

    /** Copies the next {@code length} bytes to {@code target} at {@code index}, and moves past them. */
    void moveTo(ByteBuffer target, int index, int length);

    /** Null unless the bytes may go without a copy. */
    default @Nullable DirectSource direct() {
        return null;
    }
}
