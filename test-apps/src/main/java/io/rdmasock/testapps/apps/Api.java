package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** The JDK's APIs for TCP. */
public enum Api {
    SOCKET,
    /** The Socket that {@link SocketChannel#socket} returns. */
    ADAPTOR,
    CHANNEL,
    SELECTOR,
    ASYNC;

    static final int BACKLOG = 4096;

    /** Streams take only heap buffers. */
    public boolean takesDirectBuffers() {
        return this != SOCKET && this != ADAPTOR;
    }

    public Duplex connect(InetSocketAddress server) throws IOException {
        return switch (this) {
            case SOCKET -> SocketDuplex.connect(new Socket(), server);
            case ADAPTOR -> SocketDuplex.connect(SocketChannel.open().socket(), server);
            case CHANNEL -> new ChannelDuplex(SocketChannel.open(server));
            case SELECTOR -> SelectorDuplex.connect(server);
            case ASYNC -> AsyncDuplex.connect(server);
        };
    }

    public Duplex.Listener listen(InetSocketAddress local) throws IOException {
        return switch (this) {
            case SOCKET -> SocketDuplex.listen(new ServerSocket(), local);
            case ADAPTOR -> SocketDuplex.listen(ServerSocketChannel.open().socket(), local);
            case CHANNEL -> ChannelDuplex.listen(local, false);
            case SELECTOR -> ChannelDuplex.listen(local, true);
            case ASYNC -> AsyncDuplex.listen(local);
        };
    }
}
