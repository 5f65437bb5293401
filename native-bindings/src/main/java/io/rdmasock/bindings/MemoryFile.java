package io.rdmasock.bindings;

import static io.rdmasock.bindings.LibcConstants.MFD_CLOEXEC;
import static io.rdmasock.bindings.LibcConstants.SEEK_END;

/** A file with no name, for handing bytes to another process in one piece. */
public final class MemoryFile {
    private MemoryFile() {}

    /** Returns its descriptor. */
    public static int holding(byte[] content) throws NativeException {
        int fd = Errno.check("memfd_create", LibC.C.memfd_create("rdma-sock", MFD_CLOEXEC));
        try (Scratch bytes = Scratch.of(content)) {
            for (int done = 0; done < content.length; ) {
                done += Errno.check("write", LibC.C.write(fd, bytes.address() + done, content.length - done));
            }
            return fd;
        } catch (NativeException e) {
            LibC.C.close(fd);
            throw e;
        }
    }

    public static byte[] readAndClose(int fd, int limit) throws NativeException {
        try {
            int size = Math.min(limit, Errno.check("lseek", LibC.C.lseek(fd, 0, SEEK_END)) & Integer.MAX_VALUE);
            try (Scratch room = new Scratch(size + 1)) {
                byte[] content = new byte[Errno.check("pread", LibC.C.pread(fd, room.address(), size, 0))];
                room.bytes().get(0, content);
                return content;
            }
        } finally {
            LibC.C.close(fd);
        }
    }
}
