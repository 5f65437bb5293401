package io.rdmasock.core.link;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Writes into the peer's granted buffer straight from the application's memory. Once {@link Link#close} has returned,
 * the device reads no such memory any more.
 */
public interface ZeroCopyWriter {
    /**
     * Selects the memory of a direct buffer for the following posts, until {@link #deselect}. Returns a view of all that
     * memory, or null if the device may not read it.
     *
     * @param owner the buffer object whose life the memory shares
     */
    @Nullable
    ByteBuffer select(ByteBuffer owner);

    /** Does what {@link RendezvousWriter#post} does, with the bytes at {@code index} of the selected memory. */
    void post(int offset, int length, int index);

    /** Whether the device has completed every post, as of the last poll for frames. */
    boolean isDeviceDone();

    void deselect();

    /** How many of the application's buffers have been registered with the device. */
    long registrations();
}
