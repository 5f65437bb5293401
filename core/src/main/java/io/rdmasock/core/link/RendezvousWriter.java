package io.rdmasock.core.link;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Writes large payload straight into a buffer that the peer has granted, and grants this end's buffer to the peer. */
public interface RendezvousWriter {
    /** Whether a buffer of the whole size would leave enough memory for further links. */
    boolean affordsWholeBuffer();

    /** Whether other links may need the memory of a buffer that rests. */
    boolean isMemoryShort();

    /**
     * Opens a rendezvous buffer to the peer, which must not have one. Returns null if none can be had.
     *
     * @param isWhole false for {@link LinkLayout#smallRendezvousBytes}, which it also has if there is no more
     */
    @Nullable
    Grant grant(boolean isWhole);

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
