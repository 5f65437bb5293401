package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.function.Consumer;

/** Echoes small messages on any number of connections with one selector, until its first client closes. */
final class EchoServer implements Consumer<SelectionKey> {
    private final ServerSocketChannel listener;
    private final ByteBuffer message;
    private boolean accepted;
    private boolean done;

    private EchoServer(ServerSocketChannel listener, ByteBuffer message) {
        this.listener = listener;
        this.message = message;
    }

    static void serve(Options options, int size) throws IOException {
        InetSocketAddress address =
                new InetSocketAddress(options.address().getAddress(), options.count("listenPort", 0));
        try (Selector selector = Selector.open();
                ServerSocketChannel listener = ServerSocketChannel.open().bind(address, Api.BACKLOG)) {
            listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
            System.out.println("port " + listener.socket().getLocalPort());
            EchoServer server = new EchoServer(listener, options.buffer(size));
            while (!server.done) {
                selector.select(server);
            }
        }
    }

    @Override
    public void accept(SelectionKey key) {
        try {
            if (key.channel() instanceof SocketChannel channel) {
                echo(channel, key);
            } else {
                SocketChannel channel = listener.accept().setOption(StandardSocketOptions.TCP_NODELAY, true);
                channel.configureBlocking(false).register(key.selector(), SelectionKey.OP_READ, !accepted);
                accepted = true;
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void echo(SocketChannel channel, SelectionKey key) throws IOException {
        if (!read(channel)) {
            done |= key.attachment().equals(true);
            channel.close();
            return;
        }
        message.flip();
        try {
            while (message.hasRemaining()) {
                channel.write(message);
            }
        } catch (IOException clientDied) {
            channel.close();
        }
    }

    private boolean read(SocketChannel channel) {
        try {
            return channel.read(message.clear()) >= 0;
        } catch (IOException clientDied) {
            return false;
        }
    }
}
