package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.AF_INET;
import static io.rdmasock.bindings.libc.LibcConstants.AF_INET6;

import io.rdmasock.bindings.libc.LibcStructs.SockaddrIn;
import io.rdmasock.bindings.libc.LibcStructs.SockaddrIn6;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** Converts between Java's addresses and {@code struct sockaddr}. */
public final class Sockaddr {
    private Sockaddr() {}

    public static NativeBuffer of(InetAddress address, int port) {
        byte[] host = address.getAddress();
        NativeBuffer struct = new NativeBuffer(SockaddrIn6.SIZE);
        if (address instanceof Inet6Address v6) {
            struct.bytes()
                    .putShort(SockaddrIn6.SIN6_FAMILY, (short) AF_INET6)
                    .putShort(SockaddrIn6.SIN6_PORT, networkOrder(port))
                    .put(SockaddrIn6.SIN6_ADDR, host)
                    .putInt(SockaddrIn6.SIN6_SCOPE_ID, v6.getScopeId());
        } else {
            struct.bytes()
                    .putShort(SockaddrIn.SIN_FAMILY, (short) AF_INET)
                    .putShort(SockaddrIn.SIN_PORT, networkOrder(port))
                    .put(SockaddrIn.SIN_ADDR, host);
        }
        return struct;
    }

    /** The address in the {@code struct sockaddr} at {@code pointer}. */
    public static InetAddress addressAt(long pointer) throws UnknownHostException {
        ByteBuffer struct = Memory.view(pointer, SockaddrIn6.SIZE);
        boolean v4 = struct.getShort(SockaddrIn.SIN_FAMILY) == AF_INET;
        byte[] address = new byte[v4 ? 4 : 16];
        struct.get(v4 ? SockaddrIn.SIN_ADDR : SockaddrIn6.SIN6_ADDR, address);
        return InetAddress.getByAddress(address);
    }

    /** The same with its port, and with the interface of a link-local address. */
    public static InetSocketAddress endAt(long pointer) throws UnknownHostException {
        ByteBuffer struct = Memory.view(pointer, SockaddrIn6.SIZE);
        InetAddress address = addressAt(pointer);
        if (address instanceof Inet6Address && address.isLinkLocalAddress()) {
            address = Inet6Address.getByAddress(null, address.getAddress(), struct.getInt(SockaddrIn6.SIN6_SCOPE_ID));
        }
        return new InetSocketAddress(address, Short.toUnsignedInt(networkOrder(struct.getShort(SockaddrIn.SIN_PORT))));
    }

    static short networkOrder(int port) {
        return Short.reverseBytes((short) port);
    }
}
