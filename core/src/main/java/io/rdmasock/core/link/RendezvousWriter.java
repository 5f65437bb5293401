package io.rdmasock.core.link;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Writes large payload straight into a buffer that the peer has granted, and grants this end's buffer to the peer. */
public interface RendezvousWriter {
    /**
     * Opens a rendezvous buffer to the peer, which must not have one. It has {@link LinkLayout#smallRendezvousBytes} if
     * memory is scarce. Returns null if none can be had.
     */
    @Nullable
    Grant grant();

    /** Frees the buffer that was granted. */
    void revokeGrant();

    /**
     * Takes the peer's grant. Returns the buffer in which written bytes stay readable, so that TCP can carry them again
     * after a failure. Returns null if the memory can't be had.
     */
    @Nullable
    ByteBuffer useGrant(long address, int key, int bytes);

    /** Frees what {@link #useGrant} took, if anything. The peer has acknowledged every write. */
    void dropGrant();

    /**
     * Sends a range of that buffer to the same place in the peer's. It arrives ahead of the frame that is sent next. The
     * range is free for other bytes once the peer has acknowledged that frame.
     */
    void post(int offset, int length);

    /** Null if the link has no device that could read the application's memory. */
    default @Nullable ZeroCopyWriter zeroCopy() {
        return null;
    }
}
