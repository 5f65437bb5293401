package io.rdmasock.core.link.shm;

import java.nio.ByteBuffer;

/**
 * The two words of shared memory with which the ends ask each other for a wake-up. Guarded by the connection's lock.
 *
 * <p>A receiver sets its flag and then polls. A sender publishes a frame and then reads the receiver's flag. Neither
 * load can overtake the store before it, so either the receiver sees the frame or the sender sees the flag.
 */
final class WakeupFlags {

    private final ByteBuffer ownFlag;
    private final ByteBuffer peerFlag;
    private final Runnable signalPeer;

    /** Each flag is the first word of its buffer. */
    WakeupFlags(ByteBuffer ownFlag, ByteBuffer peerFlag, Runnable signalPeer) {
        this.ownFlag = ownFlag;
        this.peerFlag = peerFlag;
        this.signalPeer = signalPeer;
    }

    void arm() {
        SharedWords.store(ownFlag, 0, 1);
    }

    void signalPeerIfArmed() {
        if (SharedWords.load(peerFlag, 0) != 0) {
            SharedWords.store(peerFlag, 0, 0);
            signalPeer.run();
        }
    }
}
