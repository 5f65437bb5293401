package io.rdmasock.core.connection;

import java.io.IOException;
import java.net.InetSocketAddress;

/** The JDK's own calls on a connection's TCP socket, which need none of the agent's native code. */
public interface PlainSocket {
    /** From {@link #currentThread}, for a virtual thread. */
    long NOT_INTERRUPTIBLE = -1;

    int fd();

    InetSocketAddress localAddress();

    void configureBlocking(boolean blocking) throws IOException;

    /** If this fails, the application's next call meets the error. */
    void makeNonBlocking();

    /** The calling thread's handle for {@link #interrupt}. */
    long currentThread();

    /** Ends the thread's blocking system call. The thread must be alive, and not {@link #NOT_INTERRUPTIBLE}. */
    void interrupt(Thread thread, long handle);

    void poll(int events, long timeoutMillis) throws IOException;

    int available() throws IOException;

    void shutdownInput() throws IOException;

    void shutdownOutput() throws IOException;

    /** Shuts input down, and makes the coming close reset the connection. */
    void resetOnClose();

    /** What the JDK throws when a read or a write fails with this errno. */
    IOException failure(int errno, boolean reading);
}
