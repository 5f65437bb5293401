package io.rdmasock.core.link.pipe;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Ordered access to aligned words that another process shares. Where they suffice, fences do what a VarHandle would,
 * with a fraction of the code that a new JVM has to interpret and compile.
 */
final class SharedWords {
    private static final VarHandle INT = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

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

    static long loadLong(ByteBuffer memory, int index) {
        long value = memory.getLong(index);
        VarHandle.acquireFence();
        return value;
    }

    /** Returns the word, and leaves zero. */
    static int take(ByteBuffer memory, int index) {
        return (int) INT.getAndSet(memory, index, 0);
    }

    /** Atomic, and ordered as {@link #store} is. */
    static void setBits(ByteBuffer memory, int index, int bits) {
        int seen;
        do {
            seen = memory.getInt(index);
        } while (!replace(memory, index, seen, seen | bits));
    }

    static boolean replace(ByteBuffer memory, int index, int expected, int value) {
        return INT.compareAndSet(memory, index, expected, value);
    }
}
