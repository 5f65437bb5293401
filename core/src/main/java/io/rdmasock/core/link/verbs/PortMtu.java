package io.rdmasock.core.link.verbs;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.verbs.LibIbverbs;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A port's MTUs in bytes, which only the verbs library can tell. */
public record PortMtu(int active, int max) {
    /** Throws {@link LinkageError} if native code can't be loaded. */
    public static PortMtu of(String device, int port) throws IOException {
        LibIbverbs ibv = LibIbverbs.load();
        try (NativeBuffer out = new NativeBuffer(Integer.BYTES)) {
            long list = Errno.checkPointer("ibv_get_device_list", ibv.ibv_get_device_list(out.address()));
            try {
                ByteBuffer pointers = Memory.view(list, out.bytes().getInt(0) * Long.BYTES);
                while (pointers.hasRemaining()) {
                    long next = pointers.getLong();
                    if (ibv.ibv_get_device_name(next).equals(device)) {
                        return query(ibv, next, port);
                    }
                }
                throw new IOException("libibverbs has no provider for " + device);
            } finally {
                ibv.ibv_free_device_list(list);
            }
        }
    }

    private static PortMtu query(LibIbverbs ibv, long device, int port) throws NativeException {
        long context = Errno.checkPointer("ibv_open_device", ibv.ibv_open_device(device));
        try {
            return PortState.of(ibv, context, port).mtu();
        } finally {
            ibv.ibv_close_device(context);
        }
    }
}
