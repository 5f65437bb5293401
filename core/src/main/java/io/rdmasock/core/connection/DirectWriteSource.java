package io.rdmasock.core.connection;

import io.rdmasock.core.link.DirectSource;
import org.jspecify.annotations.Nullable;

/** The application's bytes for a write that may be one of a direct buffer. */
public interface DirectWriteSource extends WriteSource, DirectSource {
    /** If true, the caller ends the write with {@link SocketOperations#endZeroCopy}. */
    boolean allowsZeroCopy();

    @Override
    default @Nullable DirectSource direct() {
        return allowsZeroCopy() ? this : null;
    }
}
