package io.rdmasock.core.connection;

import static io.rdmasock.bindings.libc.LibcConstants.AF_INET;
import static io.rdmasock.bindings.libc.LibcConstants.IPPROTO_TCP;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_CLOEXEC;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_NONBLOCK;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_STREAM;
import static io.rdmasock.bindings.libc.LibcConstants.TCP_INFO;
import static io.rdmasock.bindings.libc.LibcConstants.TCP_SAVED_SYN;
import static io.rdmasock.bindings.libc.LibcConstants.TCP_TIMESTAMP;

import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.LibcStructs.SockaddrIn;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.core.protocol.Tcp;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Asks the kernel for the TCP timestamp in a connection's SYN. That is the sender's clock in milliseconds, plus a
 * random offset. NAT leaves it alone, and a proxy sends its own. Safe for any thread.
 */
final class SynStamps {
    /** The longest IP and TCP headers that are read here. */
    private static final int MAX_SYN_BYTES = 120;

    private static final int IPV6_HEADER_BYTES = 40;
    private static final int IPV6_NEXT_HEADER = 6;
    private static final int TCP_HEADER_BYTES = 20;
    private static final int END_OF_OPTIONS = 0;
    private static final int NO_OPERATION = 1;
    private static final int TIMESTAMPS = 8;
    private static final int TIMESTAMPS_BYTES = 10;

    /** The int of tcp_info that holds tcpi_options, and TCPI_OPT_USEC_TS in it. */
    private static final int INFO_OPTIONS = 4;

    private static final int IN_MICROSECONDS = 64 << Byte.SIZE;

    /** Two readings of one clock are no further apart than this. */
    private static final int SAME_CLOCK_MILLIS = 10_000;

    /** Null until it has been tried. A race only tries twice. */
    private static volatile @Nullable Boolean offsetsDependOnPorts;

    private SynStamps() {}

    /** For an accepted socket whose listener had TCP_SAVE_SYN. The kernel gives the SYN out only once. */
    static long received(int fd) {
        try (NativeBuffer call = new NativeBuffer(MAX_SYN_BYTES + Integer.BYTES)) {
            call.bytes().putInt(MAX_SYN_BYTES, MAX_SYN_BYTES);
            if (LibC.C.getsockopt(fd, IPPROTO_TCP, TCP_SAVED_SYN, call.address(), call.address() + MAX_SYN_BYTES) < 0) {
                return Tcp.NO_STAMP;
            }
            return stampIn(call.bytes().slice(0, call.bytes().getInt(MAX_SYN_BYTES)));
        }
    }

    /** Takes a packet's IP and TCP headers. */
    static long stampIn(ByteBuffer headers) {
        ByteBuffer packet = headers.order(ByteOrder.BIG_ENDIAN);
        int end = packet.limit();
        if (end < IPV6_HEADER_BYTES) {
            return Tcp.NO_STAMP;
        }
        boolean isIpv6 = packet.get(0) >> 4 == 6;
        if (isIpv6 && packet.get(IPV6_NEXT_HEADER) != IPPROTO_TCP) {
            return Tcp.NO_STAMP;
        }
        int at = (isIpv6 ? IPV6_HEADER_BYTES : (packet.get(0) & 0xF) * Integer.BYTES) + TCP_HEADER_BYTES;
        while (at + TIMESTAMPS_BYTES <= end && packet.get(at) != END_OF_OPTIONS) {
            if (packet.get(at) == TIMESTAMPS) {
                return Integer.toUnsignedLong(packet.getInt(at + 2));
            }
            at += packet.get(at) == NO_OPERATION ? 1 : Math.max(2, Byte.toUnsignedInt(packet.get(at + 1)));
        }
        return Tcp.NO_STAMP;
    }

    /** For a socket that called connect at this {@link System#nanoTime}: what its timestamp clock read then. */
    static long sent(int fd, long connectNanos) {
        if ((TcpPaths.lastInt(fd, IPPROTO_TCP, TCP_INFO, INFO_OPTIONS) & IN_MICROSECONDS) != 0) {
            return Tcp.NO_STAMP;
        }
        int clock = clockOf(fd);
        long ageMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - connectNanos);
        return clock == 0 ? Tcp.NO_STAMP : Integer.toUnsignedLong(clock - (int) ageMillis);
    }

    /**
     * Whether no other connection of this network namespace has this one's offset. Many kernels derive it from the two addresses alone, and with
     * {@code net.ipv4.tcp_timestamps=2} there is none.
     */
    static boolean hasOwnOffset(int fd) {
        if (isSameClock(clockOf(fd), (int) TimeUnit.NANOSECONDS.toMillis(System.nanoTime()))) {
            return false;
        }
        Boolean known = offsetsDependOnPorts;
        if (known == null) {
            int first = clockOfNewConnection();
            int second = clockOfNewConnection();
            if (first == 0 || second == 0) {
                return false;
            }
            known = !isSameClock(first, second);
            offsetsDependOnPorts = known;
        }
        return known;
    }

    private static boolean isSameClock(int first, int second) {
        return Math.abs((long) (first - second)) <= SAME_CLOCK_MILLIS;
    }

    /** Zero if the kernel does not say. */
    private static int clockOf(int fd) {
        return TcpPaths.lastInt(fd, IPPROTO_TCP, TCP_TIMESTAMP, 0);
    }

    /** Connects a socket on the loopback address to itself, which concerns no other socket. Zero if that fails. */
    private static int clockOfNewConnection() {
        int fd = LibC.C.socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd < 0) {
            return 0;
        }
        try (NativeBuffer own = new NativeBuffer(SockaddrIn.SIZE + Integer.BYTES)) {
            own.bytes()
                    .putShort(SockaddrIn.SIN_FAMILY, (short) AF_INET)
                    .put(SockaddrIn.SIN_ADDR, new byte[] {127, 0, 0, 1})
                    .putInt(SockaddrIn.SIZE, SockaddrIn.SIZE);
            if (LibC.C.bind(fd, own.address(), SockaddrIn.SIZE) < 0
                    || LibC.C.getsockname(fd, own.address(), own.address() + SockaddrIn.SIZE) < 0) {
                return 0;
            }
            LibC.C.connect(fd, own.address(), SockaddrIn.SIZE);
            int clock = clockOf(fd);
            // A connect to AF_UNSPEC ends the connection, and leaves nothing in TIME_WAIT.
            own.bytes().putShort(SockaddrIn.SIN_FAMILY, (short) 0);
            LibC.C.connect(fd, own.address(), SockaddrIn.SIZE);
            return clock;
        } finally {
            LibC.C.close(fd);
        }
    }
}
