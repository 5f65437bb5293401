package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousServerSocketChannel;
import java.nio.channels.AsynchronousSocketChannel;

/** An AsynchronousSocketChannel, waited for through its futures. */
final class AsyncDuplex implements Duplex {
    private final AsynchronousSocketChannel channel;

    private AsyncDuplex(AsynchronousSocketChannel channel) throws IOException {
        this.channel = channel;
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    }

    static Duplex connect(InetSocketAddress server) throws IOException {
        AsynchronousSocketChannel channel = AsynchronousSocketChannel.open();
        Tasks.await(channel.connect(server));
        return new AsyncDuplex(channel);
    }

    static Listener listen(InetSocketAddress local) throws IOException {
        AsynchronousServerSocketChannel listener =
                AsynchronousServerSocketChannel.open().bind(local, Api.BACKLOG);
        return new Listener() {
            @Override
            public int port() throws IOException {
                return ((InetSocketAddress) listener.getLocalAddress()).getPort();
            }

            @Override
            public Duplex accept() throws IOException {
                return new AsyncDuplex(Tasks.await(listener.accept()));
            }

            @Override
            public void close() throws IOException {
                listener.close();
            }
        };
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        return Tasks.await(channel.read(into));
    }

    @Override
    public void write(ByteBuffer from) throws IOException {
        while (from.hasRemaining()) {
            Tasks.await(channel.write(from));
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
