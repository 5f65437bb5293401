package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.EAGAIN;
import static io.rdmasock.bindings.libc.LibcConstants.SOCK_CLOEXEC;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A non-blocking listener at a {@link UnixAddress}. Closing it does not delete its file, if it has one. */
public final class UnixListener implements AutoCloseable {
    private static final int BACKLOG = 1024;

    private final int fd;
    private boolean isClosed;

    public UnixListener(String name) throws IOException {
        fd = UnixAddress.openSocket();
        try (UnixAddress address = new UnixAddress(name)) {
            Errno.check("bind", LibC.C.bind(fd, address.pointer(), address.length()));
            Errno.check("listen", LibC.C.listen(fd, BACKLOG));
        } catch (Throwable error) {
            close();
            throw error;
        }
    }

    public int fd() {
        return fd;
    }

    /** Returns null if nobody is waiting. */
    public @Nullable UnixConnection accept() throws IOException {

        int accepted = Errno.orNegated(LibC.C.accept4(fd, 0, 0, SOCK_CLOEXEC));
        if (accepted < 0 && accepted != -EAGAIN) {
            throw new NativeException("accept4", -accepted);
        }
        if (accepted < 0) {
            return null;
        }
        try {
            return new UnixConnection(accepted);
        } catch (Throwable error) {
            LibC.C.close(accepted);
            throw error;
        }
    }

    /** A second call does nothing. One thread at a time may call this. */
    @Override
    public void close() {
        if (!isClosed) {
            isClosed = true;
            LibC.C.close(fd);
        }
    }
}
