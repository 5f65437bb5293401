package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.MFD_CLOEXEC;
import static io.rdmasock.bindings.libc.LibcConstants.SEEK_END;
import static java.nio.charset.StandardCharsets.UTF_8;

/** A file with no name, for handing bytes to another process in one piece. */
public final class MemoryFile {
    private MemoryFile() {}

    /** Returns the descriptor of an empty file. */
    public static int create(int flags) throws NativeException {
        return create("rdma-sock", flags);
    }

    /** The label shows in {@code /proc} as the target of the descriptor. */
    public static int create(String label, int flags) throws NativeException {
        try (NativeBuffer name = NativeBuffer.of((label + "\0").getBytes(UTF_8))) {
            return Errno.check("memfd_create", LibC.C.memfd_create(name.address(), flags));
        }
    }

    /** Returns its descriptor. */
    public static int holding(byte[] content) throws NativeException {
        int fd = create(MFD_CLOEXEC);
        try (NativeBuffer bytes = NativeBuffer.of(content)) {
            for (int done = 0; done < content.length; ) {
                done += Errno.check("write", LibC.C.write(fd, bytes.address() + done, content.length - done));
            }
            return fd;
        } catch (Throwable error) {
            LibC.C.close(fd);
            throw error;
        }
    }

    public static byte[] readAndClose(int fd, int limit) throws NativeException {
        try {
            int size = Math.min(limit, Errno.check("lseek", LibC.C.lseek(fd, 0, SEEK_END)) & Integer.MAX_VALUE);
            try (NativeBuffer buffer = new NativeBuffer(size + 1)) {
                byte[] content = new byte[Errno.check("pread", LibC.C.pread(fd, buffer.address(), size, 0))];
                buffer.bytes().get(0, content);
                return content;
            }
        } finally {
            LibC.C.close(fd);
        }
    }
}
