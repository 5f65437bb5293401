package io.rdmasock.core.connection;

import static io.rdmasock.bindings.libc.LibcConstants.IPPROTO_IP;
import static io.rdmasock.bindings.libc.LibcConstants.IPPROTO_TCP;
import static io.rdmasock.bindings.libc.LibcConstants.IP_TOS;
import static io.rdmasock.bindings.libc.LibcConstants.TCP_INFO;

import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.core.link.TcpPath;
import java.util.concurrent.TimeUnit;

/** Asks the kernel about a TCP socket's path. */
final class TcpPaths {
    /** The offset of tcpi_min_rtt in tcp_info. Only the kernel's own header has the field. */
    private static final int MIN_RTT = 148;

    private static final int ECN_BITS = 3;

    private TcpPaths() {}

    static TcpPath of(int fd) {
        // The kernel says -1 until it has a sample.
        int micros = Math.max(0, lastInt(fd, IPPROTO_TCP, TCP_INFO, MIN_RTT));
        return new TcpPath(lastInt(fd, IPPROTO_IP, IP_TOS, 0) & ~ECN_BITS, TimeUnit.MICROSECONDS.toNanos(micros));
    }

    /** Reads an option up to the int at this offset, and returns that. A failed call leaves zero. */
    static int lastInt(int fd, int level, int name, int offset) {
        int length = offset + Integer.BYTES;
        try (NativeBuffer call = new NativeBuffer(length + Integer.BYTES)) {
            call.bytes().putInt(length, length);
            LibC.C.getsockopt(fd, level, name, call.address(), call.address() + length);
            return call.bytes().getInt(offset);
        }
    }
}
