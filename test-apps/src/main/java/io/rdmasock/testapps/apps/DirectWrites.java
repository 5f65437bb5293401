package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.Semaphore;

/**
 * Makes large blocking writes from one direct buffer, which it fills anew as soon as each write returns. The server
 * checks every byte. On a first connection the writer is interrupted after the gate "writing". On a second, both ends
 * once write before they read, and the writes go on until a little after the gate "cut" has opened.
 */
public final class DirectWrites {
    public static final int SIZE = 2 << 20;
    public static final int STEADY_WRITES = 12;
    private static final int LAST_WRITES = 3;
    private static final int WRITES_BEFORE_INTERRUPT = 4;
    private static final int PIECE = 256 << 10;

    private final SeededBytes bytes = new SeededBytes(5);
    private final ByteBuffer outgoing = ByteBuffer.allocateDirect(SIZE + 1);
    private final ByteBuffer incoming = ByteBuffer.allocate(PIECE);
    private final SocketChannel channel;
    private long sent;
    private long received;

    private DirectWrites(SocketChannel channel) {
        this.channel = channel;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        if (options.isClient()) {
            new DirectWrites(SocketChannel.open(options.address())).writeUntilInterrupted(options);
            new DirectWrites(SocketChannel.open(options.address())).call(options);
            return;
        }
        try (ServerSocketChannel listener = ServerSocketChannel.open().bind(options.address())) {
            System.out.println("port " + listener.socket().getLocalPort());
            System.out.println("beforeInterrupt " + new DirectWrites(listener.accept()).read(Long.MAX_VALUE));
            new DirectWrites(listener.accept()).answer();
        }
    }

    private void writeUntilInterrupted(Options options) throws InterruptedException {
        Semaphore written = new Semaphore(0);
        Thread writer = Tasks.spawn(() -> {
            try {
                while (true) {
                    write(1);
                    written.release();
                }
            } catch (ClosedByInterruptException expected) {
                System.out.println("beforeInterrupt " + sent);
                fill(sent + SIZE);
            }
        });
        Gate.pass(options, "writing");
        written.drainPermits();
        written.acquire(WRITES_BEFORE_INTERRUPT);
        Thread.sleep(20);
        writer.interrupt();
        writer.join();
    }

    private void call(Options options) throws IOException {
        write(STEADY_WRITES);
        read(2L * SIZE);
        write(1);
        read(SIZE);
        System.out.println("steady yes");
        while (!Gate.isOpen(options, "cut")) {
            write(1);
        }
        write(LAST_WRITES);
        System.out.println("sent " + sent);
        channel.close();
    }

    private void answer() throws IOException {
        read((long) STEADY_WRITES * SIZE);
        write(3);
        System.out.println("intact " + read(Long.MAX_VALUE));
    }

    private void fill(long position) {
        // The first byte is left out, so that the writes are of a slice.
        outgoing.clear().position(1);
        while (outgoing.hasRemaining()) {
            outgoing.put(bytes.piece(position + outgoing.position() - 1, PIECE, false));
        }
    }

    private void write(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            fill(sent);
            ByteBuffer slice = outgoing.slice(1, SIZE);
            try {
                channel.write(slice);
            } finally {
                sent += slice.position();
            }
        }
    }

    /** Returns how many bytes have come on the connection in all. */
    private long read(long count) throws IOException {
        for (long left = count; left > 0; left -= incoming.limit()) {
            if (channel.read(incoming.clear().limit((int) Math.min(left, PIECE))) < 0) {
                break;
            }
            bytes.check(received, incoming.flip());
            received += incoming.limit();
        }
        return received;
    }
}
