package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.AF_UNIX;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_CLOEXEC;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_NONBLOCK;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_STREAM;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.bindings.libc.LibcStructs.SockaddrUn;
import java.io.IOException;

/** A path if it starts with a slash, and otherwise a name in the abstract Unix name space, as a {@code struct sockaddr_un}. */
final class UnixAddress implements AutoCloseable {
    private static final int MAX_NAME_BYTES = 107;

    private final NativeBuffer struct;
    private final int length;

    UnixAddress(String name) throws IOException {
        byte[] bytes = name.getBytes(UTF_8);
        if (bytes.length > MAX_NAME_BYTES) {
            throw new IOException("the path of a Unix socket can have at most " + MAX_NAME_BYTES + " bytes");
        }
        // A path ends with a zero byte. An abstract name starts with one, and the address's length marks its end.
        int start = SockaddrUn.SUN_PATH + (name.startsWith("/") ? 0 : 1);
        length = SockaddrUn.SUN_PATH + 1 + bytes.length;
        struct = new NativeBuffer(length);
        struct.bytes().putShort(SockaddrUn.SUN_FAMILY, (short) AF_UNIX).put(start, bytes);
    }

    /** Returns the descriptor of a non-blocking Unix stream socket. */
    static int openSocket() throws NativeException {
        return Errno.check("socket", LibC.C.socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    }

    long pointer() {
        return struct.address();
    }

    int length() {
        return length;
    }

    @Override
    public void close() {
        struct.close();
    }
}
