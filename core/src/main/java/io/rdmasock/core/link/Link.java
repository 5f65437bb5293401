package io.rdmasock.core.link;

import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.LinkKind;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A reliable, ordered carrier of frames and of writes into granted memory. It knows nothing of what frames mean, or of
 * credits: its user never sends into a slot that the peer has not released.
 *
 * <p>No method blocks or throws. A link that breaks does nothing from then on and says why in {@link #failure}; its
 * buffers stay valid until {@link #close}. The lock of the connection that holds the link guards it.
 */
public interface Link {
    int NO_FRAME = -1;

    LinkKind kind();

    /** The RDMA device and port, or nothing. */
    default String device() {
        return "";
    }

    /** The memory that is registered with that device. */
    default long pinnedBytes() {
        return 0;
    }

    Geometry geometry();

    /** Where frames are built. A frame stays as it is until the user builds the next in its slot. */
    ByteBuffer sendSlots();

    /** Where frames arrive. The peer may be able to change them at any time. */
    ByteBuffer receiveSlots();

    /** Whether there is room for one {@link #write} and one {@link #send}. */
    boolean canSend();

    /** Sends the frame in the next slot; slots are used in turn. */
    void send(int slot, int frameBytes);

    /** Returns how many bytes of the next slot are valid, or {@link #NO_FRAME}. */
    int poll();

    /** Lets the oldest slot that {@link #poll} returned be filled again. */
    void release(int slot);

    /** Opens this end's rendezvous buffer to the peer. Returns null if the memory can't be had. */
    @Nullable
    Grant grant();

    /**
     * Takes the peer's grant. Returns the buffer in which to put bytes before a {@link #write}, and which keeps them
     * afterwards; or null if the memory can't be had.
     */
    @Nullable
    ByteBuffer useGrant(long address, int key);

    /** Puts bytes in that buffer, in whichever way is fastest on this link. */
    default void fill(ByteBuffer granted, int offset, int length, Payload payload) {
        payload.moveTo(granted, offset, length);
    }

    /** Carries a range of that buffer to the same offset in the peer's, ahead of the frame that is sent next. */
    void write(int offset, int length);

    /** False only if {@link #poll} would find nothing. Needs no lock, and is safe after {@link #close}. */
    boolean mayHaveFrames();

    /** Becomes readable, once armed, when there is something to poll. */
    int wakeFd();

    /** Asks for one wake-up. It covers only what arrives later, so poll once more afterwards. */
    void arm();

    /** Takes a wake-up, if one is there. */
    void clearWake();

    @Nullable
    Cause failure();

    /** Names what the agent's thread runs when it sees a failure that {@link #wakeFd} does not show. */
    void onFailure(Runnable action);

    void close();
}
