package io.rdmasock.agent.hooks;

import static io.rdmasock.bindings.LibcConstants.ECONNRESET;

import io.rdmasock.bindings.Errno;
import io.rdmasock.core.connection.PlainSocket;
import java.io.FileDescriptor;
import java.io.IOException;
import java.net.InetSocketAddress;
import sun.nio.ch.RdmaSockJdk;

/** The kernel's socket, through the JDK. It holds only the descriptor, so a forgotten Socket can still be cleaned. */
final class JdkSocket implements PlainSocket {

    private final FileDescriptor descriptor;
    private final int number;

    JdkSocket(FileDescriptor descriptor) {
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
        } catch (IOException closedBehindOurBack) {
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
        } catch (IOException closedBehindOurBack) {
            // Every other call on it fails too.
        }
    }

    @Override
    public boolean canCutShort() {
        return RdmaSockJdk.canSignalThreads();
    }

    @Override
    public long currentThread() {
        return RdmaSockJdk.currentThread();
    }

    @Override
    public void cutShort(long thread) {
        RdmaSockJdk.signal(thread);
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

    @Override
    public IOException failure(int errno, boolean reading) {
        if (reading && errno == ECONNRESET) {
            return RdmaSockJdk.resetOnRead();
        }
        return new IOException(Errno.text(errno));
    }
}
