package io.rdmasock.core.link;

import java.nio.ByteBuffer;

/** Sends and receives a link's frames. Its user never sends into a slot that the peer has not released. */
public interface FrameQueue {
    int NO_FRAME = -1;

    LinkLayout layout();

    /** Where frames are built. A frame stays as it is until the user builds the next in its slot. */
    ByteBuffer sendSlots();

    /** Where frames arrive. The peer may be able to change them at any time. */
    ByteBuffer receiveSlots();

    /** Where a slot's frame starts in {@link #sendSlots}. That holds until the peer has released the frame. */
    default int sendIndex(int slot) {
        return layout().frameIndex(slot);
    }

    /** Where a slot's frame starts in {@link #receiveSlots}, from {@link #poll} until {@link #release}. */
    default int receiveIndex(int slot) {
        return layout().frameIndex(slot);
    }

    /** The peer has released this many more frames. */
    default void credited(int frames) {}

    /** Whether there is room for one {@link RendezvousWriter#write} and one {@link #send}. */
    boolean canSend();

    /** Sends the frame in the next slot; slots are used in turn. */
    void send(int slot, int frameBytes);

    /** The frames that are sent from now on need not reach the peer before {@link #endBatch}. */
    default void beginBatch() {}

    default void endBatch() {}

    /** Returns how many bytes of the next slot are valid, or {@link #NO_FRAME}. */
    int poll();

    /** False only if {@link #poll} would find nothing. Needs no lock, and is safe after {@link Link#close}. */
    boolean mayHaveFrames();

    /** Makes {@link #poll} find a frame that another connection's thread is passing on just now. */
    default void awaitOtherPollers() {}

    /** Lets the oldest slot that {@link #poll} returned be filled again. */
    void release(int slot);
}
