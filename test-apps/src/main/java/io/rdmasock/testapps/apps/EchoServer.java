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
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;

/** Echoes small messages on any number of connections with one selector, until its first client closes. With {@code ports=N} it listens on N ports, and prints them with commas. */
final class EchoServer implements Consumer<SelectionKey> {
    private final ByteBuffer message;
    private boolean accepted;
    private boolean done;

    private EchoServer(ByteBuffer message) {
        this.message = message;
    }

    static void serve(Options options, int size) throws IOException {
        InetSocketAddress address =
                new InetSocketAddress(options.address().getAddress(), options.count("listenPort", 0));
        List<ServerSocketChannel> listeners = new ArrayList<>();
        try (Selector selector = Selector.open()) {
            StringJoiner ports = new StringJoiner(",");
            while (listeners.size() < options.count("ports", 1)) {
                ServerSocketChannel listener = ServerSocketChannel.open();
                listeners.add(listener);
                listener.bind(address, Api.BACKLOG).configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
                ports.add(Integer.toString(listener.socket().getLocalPort()));
            }
            System.out.println("port " + ports);
            EchoServer server = new EchoServer(options.buffer(size));
            while (!server.done) {
                selector.select(server);
            }
        } finally {
            for (ServerSocketChannel listener : listeners) {
                listener.close();
            }
        }
    }

    @Override
    public void accept(SelectionKey key) {
        try {
            if (key.channel() instanceof SocketChannel channel) {
                echo(channel, key);
            } else if (key.channel() instanceof ServerSocketChannel listener) {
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
