package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.NonTemporalCopy;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.Payload;
import java.nio.ByteBuffer;

/**
 * Runs the code of a link's data path once, on private memory. The JVM allocates when it first links a VarHandle call,
 * a native method or a class, and a link has to work even if the heap is full at its first use.
 */
final class ShmWarmUp implements Runnable, Payload {
    private static final int BYTES = RendezvousCopier.MIN_NON_TEMPORAL_BYTES;

    private ShmWarmUp() {}

    static void runDataPath() throws NativeException {
        ShmWarmUp nothing = new ShmWarmUp();
        ByteBuffer memory = Memory.mapPages(BYTES);
        try {
            sendFrameToSelf(memory, nothing);
            copyWithBothKindsOfStores(memory, nothing);
        } finally {
            Memory.unmap(memory);
        }
    }

    private static void sendFrameToSelf(ByteBuffer slots, Runnable signal) {
        ByteBuffer flag = slots.slice(Long.BYTES, Integer.BYTES);
        WakeupFlags flags = new WakeupFlags(flag, flag, signal);
        ShmFrameQueue frames = new ShmFrameQueue(LinkLayout.SHM, slots, slots, flags);
        flags.arm();
        frames.send(0, 0);
        frames.poll();
    }

    private static void copyWithBothKindsOfStores(ByteBuffer target, Payload payload) {
        NonTemporalCopy nonTemporal = NonTemporalCopy.INSTANCE;
        RendezvousCopier copier = new RendezvousCopier(nonTemporal);
        try {
            copier.copy(target, 0, BYTES, payload);
            if (nonTemporal != null) {
                copier.copyThroughStaging(nonTemporal, target, 0, BYTES, payload);
            }
        } finally {
            copier.close();
        }
    }

    /** The signal for a peer that does not exist. */
    @Override
    public void run() {}

    /** A payload whose bytes do not matter. */
    @Override
    public void moveTo(ByteBuffer target, int index, int length) {}
}
