package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * A publisher that writes to many readers as fast as they take it, and readers that each take 0.8 MB/s and check it. With
 * {@code stop} the readers wait at the gate "stopped" instead, and at "drained" once they have read everything.
 */
public final class Feeds {
    private static final int WRITE_BYTES = 64 << 10;
    private static final int READ_BYTES = 16 << 10;
    private static final long READ_PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** The readers keep up with small messages at first, for long enough to get links. */
    private static final int GREETINGS = 1000;

    private final Options options;
    private final SeededBytes bytes = new SeededBytes(21);
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(WRITE_BYTES);
    private final List<Feed> feeds = new ArrayList<>();
    private long nextReadAt;

    /** A connection, and how far along the stream it is. */
    private static final class Feed {
        final SocketChannel channel;
        long position;

        Feed(SocketChannel channel) {
            this.channel = channel;
        }
    }

    private Feeds(Options options) {
        this.options = options;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Feeds end = new Feeds(new Options(arguments));
        if (end.options.isClient()) {
            end.subscribe();
        } else {
            end.publish();
        }
    }

    private SocketChannel sized(SocketChannel channel, SocketOption<Integer> buffer) throws IOException {
        return options.has("socketBuffer") ? channel.setOption(buffer, options.count("socketBuffer", 0)) : channel;
    }

    private void publish() throws IOException {
        try (ServerSocketChannel listener = ServerSocketChannel.open().bind(options.address(), Api.BACKLOG);
                Selector selector = Selector.open()) {
            System.out.println("port " + listener.socket().getLocalPort());
            while (feeds.size() < options.count("readers", 1)) {
                feeds.add(new Feed(sized(listener.accept(), StandardSocketOptions.SO_SNDBUF)));
            }
            for (int i = 0; i < GREETINGS; i++) {
                for (Feed feed : feeds) {
                    feed.channel.read(buffer.clear().limit(1));
                    feed.channel.write(buffer.flip());
                }
            }
            for (Feed feed : feeds) {
                feed.channel
                        .configureBlocking(false)
                        .register(selector, SelectionKey.OP_READ | SelectionKey.OP_WRITE, feed);
            }
            while (!feeds.isEmpty()) {
                selector.select();
                for (SelectionKey key : selector.selectedKeys()) {
                    serve(key, (Feed) key.attachment());
                }
                selector.selectedKeys().clear();
            }
        }
    }

    /** A reader sends a byte to ask for the end of its stream, and closes later. */
    private void serve(SelectionKey key, Feed feed) throws IOException {
        int request = key.isReadable() ? feed.channel.read(buffer.clear()) : 0;
        if (request < 0) {
            feeds.remove(feed);
            feed.channel.close();
        } else if (request > 0) {
            key.interestOps(SelectionKey.OP_READ);
            feed.channel.shutdownOutput();
        } else if (key.isWritable()) {
            feed.position += feed.channel.write(bytes.piece(feed.position, WRITE_BYTES, true));
        }
    }

    private void subscribe() throws IOException, InterruptedException {
        while (feeds.size() < options.count("readers", 1)) {
            SocketChannel channel = sized(SocketChannel.open(), StandardSocketOptions.SO_RCVBUF);
            channel.connect(options.address());
            feeds.add(new Feed(channel));
        }
        for (int i = 0; i < GREETINGS; i++) {
            for (Feed feed : feeds) {
                feed.channel.write(buffer.clear().limit(1));
            }
            for (Feed feed : feeds) {
                feed.channel.read(buffer.clear().limit(1));
            }
        }
        if (options.has("stop")) {
            Gate.pass(options, "stopped");
        } else {
            new Window(options).measure(this::readFromEach);
        }
        for (Feed feed : feeds) {
            feed.channel.write(buffer.clear().limit(1));
            while (read(feed, WRITE_BYTES) >= 0) {}
        }
        System.out.println(
                "intact " + feeds.stream().mapToLong(feed -> feed.position).sum());
        if (options.has("stop")) {
            Gate.pass(options, "drained");
        }
        for (Feed feed : feeds) {
            feed.channel.close();
        }
    }

    private long readFromEach() throws IOException {
        nextReadAt = Math.max(nextReadAt + READ_PERIOD_NANOS, System.nanoTime());
        LockSupport.parkNanos(nextReadAt - System.nanoTime());
        long total = 0;
        for (Feed feed : feeds) {
            total += read(feed, READ_BYTES);
        }
        return total;
    }

    private int read(Feed feed, int most) throws IOException {
        int count = feed.channel.read(buffer.clear().limit(most));
        bytes.check(feed.position, buffer.flip());
        feed.position += Math.max(count, 0);
        return count;
    }
}
