package io.rdmasock.bindings.libc;

import java.io.IOException;
import jnr.unixsocket.UnixSocketAddress;
import jnr.unixsocket.UnixSocketChannel;
import org.jspecify.annotations.Nullable;

/** Connects a command to an agent. Agents do not use this class, since jnr-unixsocket is slow to load. */
public final class UnixClient {
    private UnixClient() {}

    /** Returns null if nobody listens on the abstract name, or its queue is full. */
    public static @Nullable UnixConnection connect(String name) throws IOException {
        UnixSocketChannel channel = UnixSocketChannel.open();
        try {
            channel.configureBlocking(false);
            if (channel.connect(new UnixSocketAddress("\0" + name))) {
                return new UnixConnection(channel.getFD());
            }
        } catch (IOException ended) {
            // The agent's process has exited since its name was listed.
        }
        LibC.C.close(channel.getFD());
        return null;
    }
}
