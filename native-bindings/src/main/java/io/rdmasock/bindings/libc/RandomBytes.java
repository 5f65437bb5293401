package io.rdmasock.bindings.libc;

import java.nio.ByteBuffer;

/** The kernel's random bytes. SecureRandom would start the JDK's security providers. */
public final class RandomBytes {
    private RandomBytes() {}

    /** Takes a count of at most 256, which the kernel always gives at once. */
    public static byte[] next(int count) throws NativeException {
        byte[] random = new byte[count];
        try (NativeBuffer buffer = new NativeBuffer(count)) {
            Errno.check("getrandom", LibC.C.getrandom(buffer.address(), count, 0));
            buffer.bytes().get(0, random);
        }
        return random;
    }

    public static long nextLong() throws NativeException {
        return ByteBuffer.wrap(next(Long.BYTES)).getLong();
    }
}
