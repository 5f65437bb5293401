package io.rdmasock.bindings;

import static io.rdmasock.bindings.LibcConstants.AF_INET;
import static io.rdmasock.bindings.LibcConstants.AF_INET6;

import io.rdmasock.bindings.LibcStructs.SockaddrIn;
import io.rdmasock.bindings.LibcStructs.SockaddrIn6;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** Converts between Java's addresses and {@code struct sockaddr}. */
public final class Sockaddr {
    private Sockaddr() {}

    public static Scratch of(InetAddress address, int port) {
        Scratch scratch = new Scratch(SockaddrIn6.SIZE);
        if (address instanceof Inet6Address v6) {
            scratch.bytes()
                    .putShort(SockaddrIn6.SIN6_FAMILY, (short) AF_INET6)
                    .putShort(SockaddrIn6.SIN6_PORT, networkOrder(port))
                    .put(SockaddrIn6.SIN6_ADDR, v6.getAddress())
                    .putInt(SockaddrIn6.SIN6_SCOPE_ID, v6.getScopeId());
        } else {
            scratch.bytes()
                    .putShort(SockaddrIn.SIN_FAMILY, (short) AF_INET)
                    .putShort(SockaddrIn.SIN_PORT, networkOrder(port))
                    .put(SockaddrIn.SIN_ADDR, address.getAddress());
        }
        return scratch;
    }

    /** The address in the {@code struct sockaddr} at {@code pointer}. */
    public static InetAddress addressAt(long pointer) throws UnknownHostException {
        ByteBuffer struct = Memory.view(pointer, SockaddrIn6.SIZE);
        boolean v4 = struct.getShort(SockaddrIn.SIN_FAMILY) == AF_INET;
        byte[] address = new byte[v4 ? 4 : 16];
        struct.get(v4 ? SockaddrIn.SIN_ADDR : SockaddrIn6.SIN6_ADDR, address);
        return InetAddress.getByAddress(address);
    }

    static short networkOrder(int port) {
        return Short.reverseBytes((short) port);
    }
}
