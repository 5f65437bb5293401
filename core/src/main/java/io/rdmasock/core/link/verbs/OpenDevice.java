package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_ACCESS_LOCAL_WRITE;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_ACCESS_REMOTE_WRITE;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.verbs.LibIbverbs;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.wire.LinkRefusedException;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A device that a command has opened, to ask what only the verbs library can tell. Owned by one thread. */
public final class OpenDevice implements AutoCloseable {
    private final LibIbverbs ibv;
    private final long context;

    /** Throws {@link LinkageError} if native code can't be loaded. */
    public OpenDevice(String name) throws IOException {
        ibv = LibIbverbs.load();
        context = open(ibv, name);
    }

    private static long open(LibIbverbs ibv, String name) throws IOException {
        try (NativeBuffer out = new NativeBuffer(Integer.BYTES)) {
            long list = Errno.checkPointer("ibv_get_device_list", ibv.ibv_get_device_list(out.address()));
            try {
                ByteBuffer pointers = Memory.view(list, out.bytes().getInt(0) * Long.BYTES);
                while (pointers.hasRemaining()) {
                    long next = pointers.getLong();
                    if (ibv.ibv_get_device_name(next).equals(name)) {
                        return Errno.checkPointer("ibv_open_device", ibv.ibv_open_device(next));
                    }
                }
                throw new IOException("libibverbs has no provider for " + name);
            } finally {
                ibv.ibv_free_device_list(list);
            }
        }
    }

    public PortMtu mtu(int port) throws NativeException {
        return PortState.of(ibv, context, port).mtu();
    }

    /** Registers a page as a link registers its buffers, and gives it back. */
    public void tryRegistering() throws NativeException, LinkRefusedException {
        BufferPool pool = new BufferPool(ibv, context, new Quota(Long.MAX_VALUE), true);
        try {
            pool.lease(1, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
        } finally {
            pool.close();
        }
    }

    @Override
    public void close() {
        ibv.ibv_close_device(context);
    }
}
