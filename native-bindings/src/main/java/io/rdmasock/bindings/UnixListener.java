package io.rdmasock.bindings;

import static io.rdmasock.bindings.LibcConstants.EAGAIN;
import static io.rdmasock.bindings.LibcConstants.FD_CLOEXEC;
import static io.rdmasock.bindings.LibcConstants.F_SETFD;
import static io.rdmasock.bindings.LibcConstants.SOCK_CLOEXEC;

import java.io.IOException;
import jnr.unixsocket.UnixServerSocketChannel;
import jnr.unixsocket.UnixSocketAddress;
import org.jspecify.annotations.Nullable;

/** A non-blocking listener in the abstract Unix name space, which leaves no file behind. */
public final class UnixListener implements AutoCloseable {
    private static final int BACKLOG = 1024;

    private final UnixServerSocketChannel channel;

    public UnixListener(String name) throws IOException {
        channel = UnixServerSocketChannel.open();
        try {
            LibC.C.fcntl(channel.getFD(), F_SETFD, FD_CLOEXEC);
            channel.configureBlocking(false);
            channel.socket().bind(abstractAddress(name), BACKLOG);
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    static UnixSocketAddress abstractAddress(String name) {
        return new UnixSocketAddress("\0" + name);
    }

    public int fd() {
        return channel.getFD();
    }

    /** Returns null if nobody is waiting. */
    public @Nullable UnixConnection accept() throws IOException {
        // Not the channel's accept, which hides errors, and closes the listener if the thread is interrupted.
        int accepted = Errno.orNegated(LibC.C.accept4(fd(), 0, 0, SOCK_CLOEXEC));
        if (accepted < 0 && accepted != -EAGAIN) {
            throw new NativeException("accept4", -accepted);
        }
        return accepted < 0 ? null : new UnixConnection(accepted);
    }

    @Override
    public void close() {
        LibC.C.close(channel.getFD());
    }
}
