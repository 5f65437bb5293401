package io.rdmasock.core.link;

import java.nio.ByteBuffer;

/**
 * The bytes of a blocking write that may go without a copy. Its caller does not return to the application before
 * {@link StreamProtocol#endZeroCopy} has allowed that.
 */
public interface DirectSource {
    /** The direct buffer that owns the memory. It is the same object for all its slices. */
    ByteBuffer owner();

    /** Where the next byte lies in the owner. */
    int indexInOwner();

    void skip(long count);
}
