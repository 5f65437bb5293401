package io.rdmasock.testapps.apps;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The client is an event loop that writes to a pool of connections and answers one healthy caller. It renews the pool just
 * before the test pauses the server, and prints the caller's worst wait from then until the gate "resumed" opens.
 */
public final class PausedPeer {
    private static final int POOL_SIZE = 100;
    private static final int BUSY_TICKS = 3000;
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final Options options;
    private final List<SocketChannel> pool = new ArrayList<>();
    private final ByteBuffer message = ByteBuffer.allocateDirect(64);
    private final AtomicLong worstNanos = new AtomicLong();

    private PausedPeer(Options options) {
        this.options = options;
    }

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        if (!options.isClient()) {
            EchoServer.serve(options, 64);
            return;
        }
        // The server exits when this first connection closes.
        try (SocketChannel first = SocketChannel.open(options.address())) {
            first.write(ByteBuffer.allocate(0));
            new PausedPeer(options).run();
        }
    }

    private void run() throws IOException {
        try (ServerSocketChannel listener = ServerSocketChannel.open()
                        .bind(new InetSocketAddress(options.address().getAddress(), 0));
                Selector selector = Selector.open()) {
            Duplex caller = Api.SOCKET.connect((InetSocketAddress) listener.getLocalAddress());
            Tasks.spawn(() -> ping(new PingPong(caller, ByteBuffer.allocate(64))));
            SocketChannel healthy = listener.accept().setOption(StandardSocketOptions.TCP_NODELAY, true);
            healthy.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            // A first pool that is busy teaches the agent to offer links to the next one at once.
            renewPool();
            for (int i = 0; i < BUSY_TICKS; i++) {
                exchangeOnEach();
                answer(healthy);
            }
            renewPool();
            for (int i = 0; i < 3; i++) {
                selector.select(key -> {});
                answer(healthy);
            }
            worstNanos.set(0);
            System.out.println("renewed yes");
            for (long tickAt = System.nanoTime(); !Gate.isOpen(options, "resumed"); ) {
                selector.select(key -> {}, 1);
                answer(healthy);
                if (System.nanoTime() >= tickAt) {
                    useEach();
                    tickAt = System.nanoTime() + TICK_NANOS;
                }
            }
            System.out.println("worstNanos " + worstNanos.get());
        }
    }

    private void ping(PingPong caller) throws IOException, InterruptedException {
        while (true) {
            long start = System.nanoTime();
            caller.roundTrip();
            worstNanos.accumulateAndGet(System.nanoTime() - start, Math::max);
            Thread.sleep(1);
        }
    }

    private void answer(SocketChannel healthy) throws IOException {
        if (healthy.read(message.clear()) > 0) {
            healthy.write(message.flip());
        }
    }

    /** Waits for every reply, since a backlog at close would go over TCP and hide what the links carried. */
    private void exchangeOnEach() throws IOException {
        for (SocketChannel channel : pool) {
            channel.write(message.clear());
        }
        for (SocketChannel channel : pool) {
            for (message.clear(); message.hasRemaining(); ) {
                if (channel.read(message) < 0) {
                    throw new EOFException("the server closed a connection of the pool");
                }
            }
        }
    }

    private void useEach() throws IOException {
        for (SocketChannel channel : pool) {
            channel.write(message.clear());
            channel.read(message.clear());
        }
    }

    private void renewPool() throws IOException {
        while (!pool.isEmpty()) {
            pool.remove(0).close();
        }
        while (pool.size() < POOL_SIZE) {
            SocketChannel channel =
                    SocketChannel.open(options.address()).setOption(StandardSocketOptions.TCP_NODELAY, true);
            channel.configureBlocking(false);
            pool.add(channel);
        }
    }
}
