package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A client or a server of many short connections at once, each of which is a pair of {@link ChaosEnd}s. The client
 * makes new ones until the gate "stop" opens. The server ends after the gate "finish", and both wait for the gate
 * "exit", so that a test can look for leaks. Arguments: {@code seed=N}, {@code gates=FOLDER}.
 */
public final class Chaos {
    private static final int WORKERS = 16;
    private static final int BACKLOG = 1000;
    private static final long IDS_PER_SEED = 1_000_000;
    private static final long HANG_NANOS = TimeUnit.SECONDS.toNanos(60);

    private final Options options;
    private final SeededBytes bytes = new SeededBytes(0);
    private final Set<ChaosEnd> open = ConcurrentHashMap.newKeySet();

    private Chaos(Options options) {
        this.options = options;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        Chaos chaos = new Chaos(options);
        if (options.isClient()) {
            chaos.connect();
        } else {
            chaos.serve();
        }
        Gate.pass(options, "exit");
    }

    private void serve() throws IOException, InterruptedException {
        ServerSocketChannel listener = ServerSocketChannel.open().bind(options.address(), BACKLOG);
        System.out.println("port " + listener.socket().getLocalPort());
        Tasks.spawn(() -> {
            while (true) {
                Socket socket = listener.accept().socket();
                Tasks.spawn(() -> {
                    byte[] id = socket.getInputStream().readNBytes(Long.BYTES);
                    run(ByteBuffer.wrap(id).getLong(), ChaosEnd.SERVER, socket);
                });
            }
        });
        Gate.pass(options, "finish");
        awaitEnds();
    }

    private void connect() throws IOException, InterruptedException {
        AtomicLong ids = new AtomicLong(options.number("seed", 1) * IDS_PER_SEED);
        List<Future<Boolean>> workers = new ArrayList<>();
        for (int i = 0; i < WORKERS; i++) {
            workers.add(Tasks.run(() -> {
                while (!Gate.isOpen(options, "stop")) {
                    long id = ids.incrementAndGet();
                    Socket socket =
                            id % 3 == 0 ? new Socket() : SocketChannel.open().socket();
                    socket.connect(options.address());
                    socket.getOutputStream()
                            .write(ByteBuffer.allocate(Long.BYTES).putLong(id).array());
                    run(id, ChaosEnd.CLIENT, socket);
                }
            }));
        }
        Gate.pass(options, "stop");
        awaitEnds();
        for (Future<Boolean> worker : workers) {
            Tasks.await(worker);
        }
    }

    private void run(long id, int side, Socket socket) throws IOException, InterruptedException {
        ChaosEnd end = new ChaosEnd(id, side, socket, bytes);
        open.add(end);
        try {
            end.run();
        } finally {
            open.remove(end);
        }
    }

    /** Waits for as long as bytes move, however slow the machine is. */
    private void awaitEnds() throws InterruptedException {
        long moved = -1;
        long movedAt = 0;
        while (!open.isEmpty()) {
            long now = open.stream().mapToLong(ChaosEnd::bytesMoved).sum();
            if (now != moved) {
                moved = now;
                movedAt = System.nanoTime();
            } else if (System.nanoTime() - movedAt > HANG_NANOS) {
                open.forEach(ChaosEnd::reportHang);
                throw new IllegalStateException(open.size() + " connections hang");
            }
            Thread.sleep(50);
        }
    }
}
