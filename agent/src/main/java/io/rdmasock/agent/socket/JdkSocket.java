package io.rdmasock.agent.socket;

import static io.rdmasock.bindings.libc.LibcConstants.ECONNRESET;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.core.connection.PlainSocket;
import java.io.FileDescriptor;
import java.io.IOException;
import java.net.InetSocketAddress;
import sun.nio.ch.RdmaSockJdk;

/** The kernel's socket, through the JDK. It holds only the descriptor, so a forgotten Socket can still be cleaned. */
public final class JdkSocket implements PlainSocket {

    private final FileDescriptor descriptor;
    private final int number;

    public JdkSocket(FileDescriptor descriptor) {
        this.descriptor = descriptor;
        number = RdmaSockJdk.number(descriptor);
    }

    @Override
    public int fd() {
        return number;
    }

    @Override
    public InetSocketAddress localAddress() {
        try {
            return RdmaSockJdk.localAddress(descriptor);
        } catch (IOException closedByNativeCode) {
            return new InetSocketAddress(0);
        }
    }

    @Override
    public void configureBlocking(boolean blocking) throws IOException {
        RdmaSockJdk.configureBlocking(descriptor, blocking);
    }

    @Override
    public void makeNonBlocking() {
        try {
            configureBlocking(false);
        } catch (IOException closedByNativeCode) {
            // The application's next call on the socket fails too, and reports it.
        }
    }

    @Override
    public long currentThread() {
        return RdmaSockJdk.currentThread();
    }

    @Override
    public void interrupt(Thread thread, long handle) {
        RdmaSockJdk.signal(thread, handle);
    }

    @Override
    public void poll(int events, long timeoutMillis) throws IOException {
        RdmaSockJdk.poll(descriptor, events, timeoutMillis);
    }

    @Override
    public int available() throws IOException {
        return RdmaSockJdk.available(descriptor);
    }

    @Override
    public void shutdownInput() throws IOException {
        RdmaSockJdk.shutdown(descriptor, true);
    }

    @Override
    public void shutdownOutput() throws IOException {
        RdmaSockJdk.shutdown(descriptor, false);
    }

    /**
     * Makes the socket's close reset the connection, and wakes a blocked reader. Needs none of the agent's native code.
     */
    @Override
    public void resetOnClose() {
        try {
            RdmaSockJdk.setLingerToZero(descriptor);
        } catch (IOException closedByNativeCode) {
            // There is no connection left to reset.
        } finally {
            try {
                shutdownInput();
            } catch (IOException closedByNativeCode) {
                // No reader can block on a closed descriptor.
            }
        }
    }

    @Override
    public IOException failure(int errno, boolean reading) {
        if (reading && errno == ECONNRESET) {
            return RdmaSockJdk.resetOnRead();
        }
        return new IOException(Errno.text(errno));
    }
}
