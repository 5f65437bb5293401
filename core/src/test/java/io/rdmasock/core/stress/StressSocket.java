package io.rdmasock.core.stress;

import io.rdmasock.core.connection.PlainSocket;
import java.io.IOException;
import java.net.InetSocketAddress;

/** Records what a takeover does to the application's socket. Safe for any thread. */
public final class StressSocket implements PlainSocket {
    private volatile boolean isBlocking = true;
    private volatile boolean wasInterrupted;

    public boolean isBlocking() {
        return isBlocking;
    }

    /** Only an interrupt of a non-blocking socket counts, since after any other the JDK's loop would block again. */
    public boolean wasInterrupted() {
        return wasInterrupted;
    }

    @Override
    public int fd() {
        return StressReactors.TCP_FD;
    }

    @Override
    public InetSocketAddress localAddress() {
        return StressConnection.ADDRESSES.server();
    }

    @Override
    public void configureBlocking(boolean blocking) {
        isBlocking = blocking;
    }

    @Override
    public void makeNonBlocking() {
        isBlocking = false;
    }

    @Override
    public long currentThread() {
        return 1;
    }

    @Override
    public void interrupt(Thread thread, long handle) {
        wasInterrupted = !isBlocking;
    }

    @Override
    public IOException failure(int errno, boolean reading) {
        return new IOException("errno " + errno);
    }

    @Override
    public void poll(int events, long timeoutMillis) {
        throw new UnsupportedOperationException("no stress test makes this call");
    }

    @Override
    public int available() {
        throw new UnsupportedOperationException("no stress test makes this call");
    }

    @Override
    public void shutdownInput() {
        throw new UnsupportedOperationException("no stress test makes this call");
    }

    @Override
    public void shutdownOutput() {
        throw new UnsupportedOperationException("no stress test makes this call");
    }

    @Override
    public void resetOnClose() {
        throw new UnsupportedOperationException("no stress test makes this call");
    }
}
