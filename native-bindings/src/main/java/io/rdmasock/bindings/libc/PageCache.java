package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.EOPNOTSUPP;
import static io.rdmasock.bindings.libc.LibcConstants.F_GET_SEALS;
import static io.rdmasock.bindings.libc.LibcConstants.RWF_NOWAIT;

import io.rdmasock.bindings.libc.LibcStructs.IoVec;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Reads files without waiting for a disk. It allocates nothing. */
public final class PageCache {
    public static final int SCRATCH_BYTES = IoVec.SIZE;

    private PageCache() {}

    /**
     * Returns how many bytes it read. That is 0 if they are not cached, at the file's end, and after any error.
     *
     * @param scratch a direct buffer that no other process can write, with a limit of {@link #SCRATCH_BYTES} or more
     */
    public static int read(int fd, long position, ByteBuffer target, int index, int length, ByteBuffer scratch) {
        long address = Memory.addressOfRange(target, index, length);
        putWord(scratch, IoVec.IOV_BASE, address);
        putWord(scratch, IoVec.IOV_LEN, length);
        long vector = Memory.addressOfRange(scratch, 0, SCRATCH_BYTES);
        int result = Errno.orNegated(LibC.C.preadv2(fd, vector, 1, position, RWF_NOWAIT));
        if (result == -EOPNOTSUPP && isInMemory(fd)) {
            result = Errno.orNegated(LibC.C.pread(fd, address, length, position));
        }
        return Math.max(result, 0);
    }

    private static void putWord(ByteBuffer buffer, int index, long value) {
        buffer.putLong(index, buffer.order() == ByteOrder.nativeOrder() ? value : Long.reverseBytes(value));
    }

    /** Only the files of tmpfs and its like have seals. Asking for the file system's type could wait for a server. */
    private static boolean isInMemory(int fd) {
        return LibC.C.fcntl(fd, F_GET_SEALS, 0) >= 0;
    }
}
