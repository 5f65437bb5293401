package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;

/** A non-blocking SocketChannel, with a selector for each direction. It reads only what was selected. */
final class SelectorDuplex implements Duplex {

    private final SocketChannel channel;
    private final Selector readable = Selector.open();
    private final Selector writable = Selector.open();

    SelectorDuplex(SocketChannel channel) throws IOException {
        this.channel = channel;
        channel.configureBlocking(false);
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        channel.register(readable, SelectionKey.OP_READ);
        channel.register(writable, SelectionKey.OP_WRITE);
    }

    private static void ignore(SelectionKey key) {}

    static Duplex connect(InetSocketAddress server) throws IOException {
        SelectorDuplex duplex = new SelectorDuplex(SocketChannel.open());
        SelectionKey key = duplex.channel.keyFor(duplex.writable).interestOps(SelectionKey.OP_CONNECT);
        // This puts the channel in the kernel's epoll set before it is connected, as some frameworks do.
        duplex.readable.selectNow(SelectorDuplex::ignore);
        for (boolean done = duplex.channel.connect(server); !done; done = duplex.channel.finishConnect()) {
            duplex.writable.select(SelectorDuplex::ignore);
        }
        key.interestOps(SelectionKey.OP_WRITE);
        return duplex;
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        if (readable.select(SelectorDuplex::ignore) == 0) {
            throw new IOException("select returned with nothing selected");
        }
        int count = channel.read(into);
        if (count == 0) {
            throw new IOException("the channel was selected with nothing to read");
        }
        return count;
    }

    @Override
    public void write(ByteBuffer from) throws IOException {
        channel.write(from);
        while (from.hasRemaining()) {
            writable.select(SelectorDuplex::ignore);
            channel.write(from);
        }
    }

    @Override
    public void shutdownOutput() throws IOException {
        channel.shutdownOutput();
    }

    @Override
    public void close() throws IOException {
        readable.close();
        writable.close();
        channel.close();
    }
}
