package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.AF_INET;
import static io.rdmasock.bindings.libc.LibcConstants.AF_INET6;
import static io.rdmasock.bindings.libc.LibcConstants.SOL_SOCKET;
import static io.rdmasock.bindings.libc.LibcConstants.SO_ACCEPTCONN;

import io.rdmasock.bindings.libc.LibcStructs.SockaddrIn;
import io.rdmasock.bindings.libc.LibcStructs.SockaddrIn6;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/** Finds the TCP listeners that this process has open. */
public final class OwnListeners {
    private OwnListeners() {}

    /** Their addresses, by descriptor. */
    public static Map<Integer, InetSocketAddress> find() throws UnknownHostException {
        Map<Integer, InetSocketAddress> listeners = new HashMap<>();
        try (NativeBuffer call = new NativeBuffer(SockaddrIn6.SIZE + Integer.BYTES)) {
            ByteBuffer value = call.bytes();
            long length = call.address() + SockaddrIn6.SIZE;
            for (String name : Processes.list("/proc/self/fd")) {
                int fd = Integer.parseInt(name);
                value.putInt(SockaddrIn6.SIZE, Integer.BYTES);
                if (LibC.C.getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, call.address(), length) != 0
                        || value.getInt(0) == 0) {
                    continue;
                }
                value.putInt(SockaddrIn6.SIZE, SockaddrIn6.SIZE);
                int family =
                        LibC.C.getsockname(fd, call.address(), length) == 0 ? value.getShort(SockaddrIn.SIN_FAMILY) : 0;
                if (family == AF_INET || family == AF_INET6) {
                    // The port lies at the same place in both families.
                    int port = Character.reverseBytes(value.getChar(SockaddrIn.SIN_PORT));
                    listeners.put(fd, new InetSocketAddress(Sockaddr.addressAt(call.address()), port));
                }
            }
        }
        return listeners;
    }
}
