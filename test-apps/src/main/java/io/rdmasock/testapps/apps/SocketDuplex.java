package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;

/** A Socket and its streams. */
final class SocketDuplex implements Duplex {
    private final Socket socket;
    private final InputStream in;
    private final OutputStream out;

    SocketDuplex(Socket socket) throws IOException {
        this.socket = socket;
        socket.setTcpNoDelay(true);
        in = socket.getInputStream();
        out = socket.getOutputStream();
    }

    static Duplex connect(Socket socket, InetSocketAddress server) throws IOException {
        socket.connect(server, Integer.getInteger("connectMillis", 0));
        return new SocketDuplex(socket);
    }

    static Listener listen(ServerSocket listener, InetSocketAddress local) throws IOException {
        listener.bind(local, Api.BACKLOG);
        return new Listener() {
            @Override
            public int port() {
                return listener.getLocalPort();
            }

            @Override
            public Duplex accept() throws IOException {
                return new SocketDuplex(listener.accept());
            }

            @Override
            public void close() throws IOException {
                listener.close();
            }
        };
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        int count = in.read(into.array(), into.arrayOffset() + into.position(), into.remaining());
        into.position(into.position() + Math.max(count, 0));
        return count;
    }

    @Override
    public void write(ByteBuffer from) throws IOException {
        out.write(from.array(), from.arrayOffset() + from.position(), from.remaining());
        from.position(from.limit());
    }

    @Override
    public void shutdownOutput() throws IOException {
        socket.shutdownOutput();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
