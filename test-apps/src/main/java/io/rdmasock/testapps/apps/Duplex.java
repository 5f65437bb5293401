package io.rdmasock.testapps.apps;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;

/** One end of a TCP connection, through any of the JDK's APIs. One thread may read while another writes. */
public interface Duplex extends Closeable {
    /** Wraps a connected socket, or its channel if it has one. */
    static Duplex of(Socket socket) throws IOException {
        return socket.getChannel() == null ? new SocketDuplex(socket) : new ChannelDuplex(socket.getChannel());
    }

    /** Waits for at least one byte, and returns -1 at the end of the stream. */
    int read(ByteBuffer into) throws IOException;

    /** Writes all of the buffer's remaining bytes. */
    void write(ByteBuffer from) throws IOException;

    void shutdownOutput() throws IOException;

    default void readFully(ByteBuffer into) throws IOException {
        while (into.hasRemaining()) {
            if (read(into) < 0) {
                throw new EOFException();
            }
        }
    }

    /** A listening socket of one API. */
    interface Listener extends Closeable {
        int port() throws IOException;

        Duplex accept() throws IOException;
    }
}
