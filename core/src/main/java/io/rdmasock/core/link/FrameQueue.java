package io.rdmasock.core.link;

import java.nio.ByteBuffer;

/** Sends and receives a queue pair's frames. Its user never sends into a slot that the peer has not released. */
public interface FrameQueue {
    int NO_FRAME = -1;

    LinkLayout layout();

    /** Where frames are built. A frame stays as it is until the user builds the next in its slot. */
    ByteBuffer sendSlots();

    /** Where frames arrive. The peer may be able to change them at any time. */
    ByteBuffer receiveSlots();

    /** Whether there is room for two frames, each with a {@link RendezvousWriter#post}. */
    boolean canSend();

    /**
     * Sends the frame in the next slot; slots are used in turn.
     *
     * @param isSignalled whether {@link #completedFrames} has to show when this frame has arrived
     */
    void send(int slot, int frameBytes, boolean isSignalled);

    /** Whether a completed frame lies in the peer's memory. On iWARP it may still be on its way. */
    boolean completesOnArrival();

    /** How many frames are known to be complete, as of the last {@link #poll}. The count wraps. */
    int completedFrames();

    /** Asks the device for all that has arrived or completed, so that {@link #poll} shows it. */
    default void fetch() {}

    /**
     * Asks the device, unless another thread is doing so. It needs no lock, never waits, and is safe after close. A caller
     * that gets true has to {@link #poll}.
     */
    default boolean tryFetch() {
        return true;
    }

    /** Returns how many bytes of the next slot are valid, or {@link #NO_FRAME} if no more have been fetched. */
    int poll();

    /** Lets the oldest slot that {@link #poll} returned be filled again; see {@link LinkLayout#idleSlots}. */
    void release(int slot);

    /** Takes no more frames from the peer. Those that have arrived can still be polled. */
    void stop();
}
