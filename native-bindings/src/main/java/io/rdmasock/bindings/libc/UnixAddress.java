package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.AF_UNIX;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_CLOEXEC;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_NONBLOCK;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_STREAM;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.bindings.libc.LibcStructs.SockaddrUn;

/** A name in the abstract Unix name space, as a {@code struct sockaddr_un}. */
final class UnixAddress implements AutoCloseable {
    private final NativeBuffer struct;
    private final int length;

    UnixAddress(String name) {
        byte[] bytes = name.getBytes(UTF_8);
        // An abstract name starts with a zero byte, and the address's length marks its end.
        length = SockaddrUn.SUN_PATH + 1 + bytes.length;
        struct = new NativeBuffer(length);
        struct.bytes().putShort(SockaddrUn.SUN_FAMILY, (short) AF_UNIX).put(SockaddrUn.SUN_PATH + 1, bytes);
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
