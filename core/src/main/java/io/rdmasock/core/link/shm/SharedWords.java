package io.rdmasock.core.link.shm;

import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;

/**
 * Ordered access to aligned words that another process shares. Fences do what a VarHandle's volatile modes would, with
 * a fraction of the code that a new JVM has to interpret and compile.
 */
final class SharedWords {
    private SharedWords() {}

    /** Earlier stores are visible first, and no later load overtakes this store. */
    static void store(ByteBuffer memory, int index, int value) {
        VarHandle.releaseFence();
        memory.putInt(index, value);
        VarHandle.fullFence();
    }

    /** No later load overtakes this one. */
    static int load(ByteBuffer memory, int index) {
        int value = memory.getInt(index);
        VarHandle.acquireFence();
        return value;
    }
}
