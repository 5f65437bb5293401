package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** A blocking SocketChannel. */
final class ChannelDuplex implements Duplex {
    private final SocketChannel channel;

    ChannelDuplex(SocketChannel channel) throws IOException {
        this.channel = channel;
        if (channel.supportedOptions().contains(StandardSocketOptions.TCP_NODELAY)) {
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        }
    }

    static Listener listen(InetSocketAddress local, boolean selecting) throws IOException {
        return listener(ServerSocketChannel.open().bind(local, Api.BACKLOG), selecting);
    }

    static Listener listener(ServerSocketChannel listener, boolean selecting) {
        return new Listener() {
            @Override
            public int port() throws IOException {
                return listener.getLocalAddress() instanceof InetSocketAddress local ? local.getPort() : 0;
            }

            @Override
            public Duplex accept() throws IOException {
                return selecting ? new SelectorDuplex(listener.accept()) : new ChannelDuplex(listener.accept());
            }

            @Override
            public void close() throws IOException {
                listener.close();
            }
        };
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        return channel.read(into);
    }

    @Override
    public void write(ByteBuffer from) throws IOException {
        // As on TCP, this loop repeats only on a virtual thread or after a failure.
        while (from.hasRemaining()) {
            channel.write(from);
        }
    }

    @Override
    public void shutdownOutput() throws IOException {
        channel.shutdownOutput();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
