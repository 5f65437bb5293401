package io.rdmasock.agent.socket;

import java.io.IOException;
import java.nio.ByteBuffer;
import sun.nio.ch.RdmaSockBuffers;

/** Finds out whether a mapped file still backs a buffer. Truncation removes the end of a mapping first. */
final class MappedMemory {
    private MappedMemory() {}

    /** Throws what the kernel's I/O throws if some memory between {@code from} and the buffer's limit has gone. */
    static void check(ByteBuffer buffer, int from) throws IOException {
        if (from < buffer.limit() && RdmaSockBuffers.isFileBacked(buffer)) {
            RdmaSockBuffers.probe(buffer, buffer.limit() - 1);
        }
    }

    /** Returns how many of the buffer's remaining bytes lie before the first that has gone. */
    static int intactBytes(ByteBuffer buffer) {
        int intact = buffer.position();
        int gone = buffer.limit() - 1;
        if (!RdmaSockBuffers.isFileBacked(buffer) || gone < intact || isIntact(buffer, gone)) {
            return buffer.remaining();
        }
        while (intact < gone) {
            int middle = (intact + gone) >>> 1;
            if (isIntact(buffer, middle)) {
                intact = middle + 1;
            } else {
                gone = middle;
            }
        }
        return intact - buffer.position();
    }

    private static boolean isIntact(ByteBuffer buffer, int index) {
        try {
            RdmaSockBuffers.probe(buffer, index);
            return true;
        } catch (IOException badAddress) {
            return false;
        }
    }
}
