package io.rdmasock.agent.socket;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockBuffers;

/** Keeps the arenas of one call's buffers open until the call ends, as the JDK does. Owned by the calling thread. */
final class HeldArenas {
    /** Grows only for a call with several such buffers, for which the JDK allocates too. */
    private @Nullable ByteBuffer[] held = new ByteBuffer[1];

    private int count;

    /** Throws what the JDK throws if this thread may not use the buffer's memory. */
    void hold(ByteBuffer buffer, boolean asynchronous) {
        if (RdmaSockBuffers.hasArena(buffer)) {
            if (count == held.length) {
                held = Arrays.copyOf(held, 2 * count);
            }
            RdmaSockBuffers.holdArena(buffer, asynchronous);
            held[count++] = buffer;
        }
    }

    void releaseAll() {
        while (count > 0) {
            ByteBuffer buffer = held[--count];
            held[count] = null;
            if (buffer != null) {
                RdmaSockBuffers.releaseArena(buffer);
            }
        }
    }
}
