package io.rdmasock.core.connection;

import java.io.IOException;
import java.net.InetSocketAddress;

/** The JDK's own calls on a connection's TCP socket, which need none of the agent's native code. */
public interface PlainSocket {
    /** From {@link #currentThread}, for a virtual thread. */
    long BEYOND_SIGNALS = -1;

    int fd();

    InetSocketAddress localAddress();

    void configureBlocking(boolean blocking) throws IOException;

    /** The same, where a failure is left for the application's next call to meet. */
    void makeNonBlocking();

    /** Whether a thread that blocks in the kernel can be fetched out with the next two. */
    boolean canCutShort();

    long currentThread();

    /** The thread must be alive, and not {@link #BEYOND_SIGNALS}. */
    void cutShort(long thread);

    void poll(int events, long timeoutMillis) throws IOException;

    int available() throws IOException;

    void shutdownInput() throws IOException;

    void shutdownOutput() throws IOException;

    /** What the JDK throws when a read or a write fails with this errno. */
    IOException failure(int errno, boolean reading);
}
