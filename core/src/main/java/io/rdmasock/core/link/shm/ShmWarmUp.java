package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.libc.Futex;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.NonTemporalCopy;
import io.rdmasock.core.link.pipe.PipeLink;
import java.nio.ByteBuffer;

/**
 * Runs the code of a link's data path once, on private memory. The JVM allocates when it first links a VarHandle call,
 * a native method or a class, and a link has to work even if the heap is full at its first use.
 */
final class ShmWarmUp {
    private static final int BYTES = 2 * NonTemporalCopy.LINE_BYTES;

    private ShmWarmUp() {}

    static void runDataPath() throws NativeException {
        ByteBuffer memory = Memory.mapPages(BYTES);
        try {
            PipeLink.warmUp(memory);
            Futex.wake(Memory.addressOf(memory));
            NonTemporalCopy copy = NonTemporalCopy.INSTANCE;
            if (copy != null) {
                copy.copy(memory, 0, memory, BYTES / 2, BYTES / 2);
            }
        } finally {
            Memory.unmap(memory);
        }
    }
}
