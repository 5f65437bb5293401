package io.rdmasock.core.link.verbs;

/**
 * Numbers one link's frames, and checks the peer's numbers. A queue pair promises order, but Soft-RoCE can deliver a SEND
 * twice when an acknowledgement comes late. Guarded by the link's monitor.
 */
final class FrameNumbers {
    // Counts of frames, which wrap.
    private int sent;
    private int taken;

    private boolean isBroken;

    byte nextToSend() {
        return (byte) sent++;
    }

    int sent() {
        return sent;
    }

    int taken() {
        return taken;
    }

    /** Returns whether the next frame may be used. After one that may not, none may. */
    boolean take(byte number) {
        isBroken |= number != (byte) taken++;
        return !isBroken;
    }
}
