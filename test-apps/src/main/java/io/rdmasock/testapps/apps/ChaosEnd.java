package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One end of a connection of {@link Chaos}. A thread writes and another reads a checked stream, through a socket, a
 * blocking channel or selectors. The connection ends by half-close, by a close from a third thread, or by an interrupt.
 * Both ends derive that plan from the connection's id.
 *
 * <p>It prints "end ID WROTE READ CLEAN" when it is over, and a line that starts with "fault" for all that TCP would
 * not have done.
 */
final class ChaosEnd {
    static final int SERVER = 0;
    static final int CLIENT = 1;

    private static final int READ_BYTES = 256 << 10;
    private static final long QUITTERS_SELECT_MILLIS = 50;

    private final long id;
    private final int side;
    private final Socket socket;
    private final @Nullable SocketChannel channel;
    private final SeededBytes bytes;
    private final SplittableRandom random;
    private final boolean selects;
    private final List<Thread> threads = new CopyOnWriteArrayList<>();

    /** What each side is to write. */
    private final long[] lengths = new long[2];

    /** The side that ends the connection abruptly, if this is a side at all. */
    private final int quitter;

    // Each count is written by one thread.
    private volatile long wrote;
    private volatile long read;
    private volatile boolean sawEnd;

    /** A write may take the reset, and leave a clean end for the reader. So it is on TCP. */
    private volatile boolean hasFailed;

    ChaosEnd(long id, int side, Socket socket, SeededBytes bytes) throws IOException {
        this.id = id;
        this.side = side;
        this.socket = socket;
        this.bytes = bytes;
        channel = socket.getChannel();
        SplittableRandom plan = new SplittableRandom(id);
        Arrays.setAll(lengths, i -> plan.nextLong(1L << plan.nextInt(12, 25)));
        quitter = plan.nextInt(6);
        random = new SplittableRandom(plan.nextLong() + side);
        selects = channel != null && random.nextBoolean();
        socket.setTcpNoDelay(random.nextBoolean());
        if (channel != null) {
            channel.configureBlocking(!selects);
        }
    }

    private boolean endsAbruptly() {
        return quitter == SERVER || quitter == CLIENT;
    }

    void run() throws IOException, InterruptedException {
        SplittableRandom forWriter = random.split();
        SplittableRandom forReader = random.split();
        start(() -> write(forWriter));
        start(() -> read(forReader));
        if (quitter == side) {
            Thread.sleep(random.nextInt(1 << random.nextInt(2, 11)));
            if (channel != null && !selects && random.nextBoolean()) {
                threads.forEach(Thread::interrupt);
            } else {
                socket.close();
            }
        }
        for (Thread thread : threads) {
            thread.join();
        }
        socket.close();
        if (!endsAbruptly() && read != lengths[1 - side]) {
            fault("read " + read + " of " + lengths[1 - side]);
        }
        System.out.println("end " + id + " " + wrote + " " + read + " " + (sawEnd && !hasFailed));
    }

    private void start(Tasks.Work work) {
        threads.add(Tasks.start(() -> {
            try {
                work.run();
            } catch (Throwable e) {
                hasFailed = true;
                if (!endsAbruptly() || !(e instanceof IOException || e instanceof CancelledKeyException)) {
                    fault(e + " " + Arrays.toString(e.getStackTrace()));
                }
            }
        }));
    }

    private void write(SplittableRandom dice) throws IOException {
        int scale = lengths[side] > 1 << 20 ? dice.nextInt(14, 20) : dice.nextInt(8, 16);
        try (Selector selector = Selector.open()) {
            register(selector, SelectionKey.OP_WRITE);
            for (long done = 0; done < lengths[side]; wrote = done) {
                int length = (int) Math.min(lengths[side] - done, 1 + dice.nextInt(1 << dice.nextInt(1, scale)));
                ByteBuffer piece = bytes.piece(start(side) + done, length, channel != null && dice.nextBoolean());
                if (channel == null) {
                    socket.getOutputStream().write(piece.array(), piece.arrayOffset(), length);
                } else if ((length = channel.write(piece)) == 0) {
                    await(selector);
                }
                done += length;
                dawdle(dice);
            }
        }
        socket.shutdownOutput();
    }

    private void read(SplittableRandom dice) throws IOException {
        byte[] buffer = new byte[READ_BYTES];
        try (Selector selector = Selector.open()) {
            register(selector, SelectionKey.OP_READ);
            for (long done = 0; ; read = done) {
                int room = 1 + dice.nextInt(1 << dice.nextInt(4, 19));
                int count = channel == null
                        ? socket.getInputStream().read(buffer, 0, room)
                        : channel.read(ByteBuffer.wrap(buffer, 0, room));
                if (count < 0) {
                    break;
                } else if (count == 0) {
                    await(selector);
                }
                bytes.check(start(1 - side) + done, ByteBuffer.wrap(buffer, 0, count));
                done += count;
                dawdle(dice);
            }
        }
        // A read that a local close cuts short may also return -1.
        sawEnd = !socket.isClosed();
    }

    /** Each stream starts elsewhere in the seeded bytes, so that another stream's bytes never match. */
    private long start(int writer) {
        return 31 * id + 7919L * writer;
    }

    private void register(Selector selector, int interest) throws IOException {
        if (channel != null && selects) {
            channel.register(selector, interest);
        }
    }

    /** A close does not wake a selector, so the side that quits looks again. The other has to be woken. */
    private void await(Selector selector) throws IOException {
        selector.select(key -> {}, quitter == side ? QUITTERS_SELECT_MILLIS : 0);
    }

    private static void dawdle(SplittableRandom dice) {
        int draw = dice.nextInt(2000);
        if (draw < 60) {
            LockSupport.parkNanos(dice.nextLong(draw == 0 ? 900_000_000 : 3_000_000));
        }
    }

    long bytesMoved() {
        return wrote + read;
    }

    void reportHang() {
        for (Thread thread : threads) {
            if (thread.isAlive()) {
                fault("hangs: wrote " + wrote + ", read " + read + " of " + Arrays.toString(lengths) + ", quitter "
                        + quitter + ", " + socket + " " + Arrays.toString(thread.getStackTrace()));
            }
        }
    }

    private void fault(String what) {
        System.out.println("fault in " + id + " at side " + side + ": " + what);
    }
}
