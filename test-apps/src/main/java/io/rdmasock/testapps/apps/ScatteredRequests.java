package io.rdmasock.testapps.apps;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;

/**
 * Sends the requests of {@link OpenLoop}, each on a random one of many {@code connections}. With {@code api=SELECTOR}
 * each end reads them all with one selector. Otherwise each connection has a reading thread at both ends.
 */
public final class ScatteredRequests {
    /** Each connection first makes this many round trips, so that it has a link. */
    private static final int FIRST_TRIPS = 40;

    private final List<Duplex> connections = new ArrayList<>();
    private final List<Future<Boolean>> tasks = new ArrayList<>();
    private final Recorder times = new Recorder(3);

    private ScatteredRequests() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        if (options.isClient()) {
            new ScatteredRequests().call(options);
        } else if (options.api() == Api.SELECTOR) {
            EchoServer.serve(options, OpenLoop.BYTES);
        } else {
            ConcurrentPingPong.main(arguments);
        }
    }

    private void call(Options options) throws IOException {
        int count = options.count("connections", 64);
        try (Selector selector = Selector.open()) {
            if (options.api() == Api.SELECTOR) {
                while (connections.size() < count) {
                    SocketChannel channel = SocketChannel.open(options.address());
                    add(new ChannelDuplex(channel));
                    channel.configureBlocking(false)
                            .register(selector, SelectionKey.OP_READ, ByteBuffer.allocate(OpenLoop.BYTES));
                }
                tasks.add(Tasks.run(() -> readAll(selector, count)));
            } else {
                while (connections.size() < count) {
                    Duplex duplex = add(options.connect());
                    tasks.add(Tasks.run(() -> read(duplex)));
                }
            }
            measure(options);
        }
        // The server exits when the first connection closes.
        for (int i = count - 1; i >= 0; i--) {
            connections.get(i).close();
        }
    }

    private Duplex add(Duplex duplex) throws IOException {
        PingPong pingPong = new PingPong(duplex, ByteBuffer.allocate(OpenLoop.BYTES));
        for (int i = 0; i < FIRST_TRIPS; i++) {
            pingPong.roundTrip();
        }
        connections.add(duplex);
        return duplex;
    }

    private void measure(Options options) throws IOException {
        AtomicBoolean over = new AtomicBoolean();
        tasks.add(Tasks.run(() -> OpenLoop.send(connections, over)));
        Window window = new Window(options);
        window.measure(() -> {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
            Histogram latest = times.getIntervalHistogram();
            window.times.add(latest);
            return latest.getTotalCount();
        });
        over.set(true);
        for (Future<Boolean> task : tasks) {
            Tasks.await(task);
        }
    }

    private void read(Duplex duplex) throws IOException {
        ByteBuffer answer = ByteBuffer.allocate(OpenLoop.BYTES);
        do {
            duplex.readFully(answer.clear());
        } while (record(answer));
    }

    private void readAll(Selector selector, int count) throws IOException {
        for (int unfinished = count; unfinished > 0; selector.selectedKeys().clear()) {
            selector.select();
            for (SelectionKey key : selector.selectedKeys()) {
                ByteBuffer answer = (ByteBuffer) key.attachment();
                if (((SocketChannel) key.channel()).read(answer) < 0) {
                    throw new EOFException();
                }
                if (!answer.hasRemaining() && !record(answer.clear())) {
                    unfinished--;
                }
            }
        }
    }

    /** Returns false for a connection's last answer, which is not timed. */
    private boolean record(ByteBuffer answer) {
        if (answer.get(0) != PingPong.MORE) {
            return false;
        }
        times.recordValue(System.nanoTime() - answer.getLong(OpenLoop.SENT_AT));
        return true;
    }
}
