package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.concurrent.TimeUnit;

/**
 * A client that writes {@code bytes} in writes of {@code size} once the gate "write" opens, prints how many bytes were
 * accepted, and ends. The server checks them, and prints how many came and how the stream ended. Unless {@code onTcp} is
 * given, the client first makes round trips until they have left TCP.
 */
public final class LastWrites {
    /** How the client ends after its writes. */
    public enum Ending {
        CLOSE_AND_EXIT,
        /** Waits, and writes more until TCP carries the stream. Then it closes and exits. */
        MOVE_BACK_CLOSE_AND_EXIT,
        CLOSE_AND_HALT,
        /** Leaves the socket open, and waits for the test to kill it. */
        KILL
    }

    /** More than the agents' own messages come to, and less than a stopped reader's kernel takes. */
    public static final int TCP_PAYLOAD_BYTES = 16 << 10;

    private static final SeededBytes BYTES = new SeededBytes(11);
    private static final int FULL_SIZE_TRIPS = 8;
    private static final int BATCH_BYTES = 64 << 10;
    private static final long STALL_MILLIS = 4000;
    private static final long MOVE_BACK_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final SocketChannel channel;
    private final int size;
    private long accepted;

    private LastWrites(SocketChannel channel, int size) {
        this.channel = channel;
        this.size = size;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        int size = options.count("size", 100);
        if (options.isClient()) {
            new LastWrites(SocketChannel.open(options.address()), size).writeAndEnd(options);
            return;
        }
        try (Duplex duplex = options.open()) {
            new PingPong(duplex, ByteBuffer.allocate(64)).answer();
            new PingPong(duplex, ByteBuffer.allocate(size)).answer();
            readToTheEnd(duplex);
        }
    }

    private void writeAndEnd(Options options) throws IOException, InterruptedException {
        warmUp(options);
        Gate.pass(options, "write");
        long loopbackBefore = Loopback.bytes("self");
        write(options.number("bytes", 1_000_000));
        Ending ending = Ending.valueOf(options.text("ending", "CLOSE_AND_EXIT"));
        if (ending == Ending.MOVE_BACK_CLOSE_AND_EXIT) {
            Thread.sleep(STALL_MILLIS);
            writeUntilLoopbackReaches(loopbackBefore + TCP_PAYLOAD_BYTES);
        }
        System.out.println("tcpBytes " + (Loopback.bytes("self") - loopbackBefore));
        System.out.println("accepted " + accepted);
        if (ending == Ending.KILL) {
            Thread.sleep(TimeUnit.MINUTES.toMillis(3));
        }
        channel.close();
        if (ending == Ending.CLOSE_AND_HALT) {
            Runtime.getRuntime().halt(0);
        }
        System.exit(0);
    }

    private void warmUp(Options options) throws IOException {
        Duplex duplex = new ChannelDuplex(channel);
        PingPong small = new PingPong(duplex, ByteBuffer.allocate(64));
        if (!options.has("onTcp")) {
            small.runUntilOffTcp();
        }
        small.finish();
        // A link may need the reader's help for its first large write.
        PingPong fullSize = new PingPong(duplex, ByteBuffer.allocate(size));
        for (int i = 0; i < FULL_SIZE_TRIPS; i++) {
            fullSize.roundTrip();
        }
        fullSize.finish();
    }

    /** Returns false if the channel is non-blocking and became full. */
    private boolean write(long bytes) throws IOException {
        for (long goal = accepted + bytes; accepted < goal; ) {
            int count = channel.write(BYTES.piece(accepted, (int) Math.min(size, goal - accepted), false));
            if (count == 0) {
                return false;
            }
            accepted += count;
        }
        return true;
    }

    /** These writes must not block, because the link and TCP together may hold less than it takes. */
    private void writeUntilLoopbackReaches(long loopbackBytes) throws IOException, InterruptedException {
        channel.configureBlocking(false);
        long deadline = System.nanoTime() + MOVE_BACK_NANOS;
        do {
            if (!write(BATCH_BYTES)) {
                Thread.sleep(10);
            }
        } while (Loopback.bytes("self") < loopbackBytes && System.nanoTime() < deadline);
        write(BATCH_BYTES);
    }

    private static void readToTheEnd(Duplex duplex) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(BATCH_BYTES);
        long received = 0;
        try {
            while (duplex.read(buffer.clear()) >= 0) {
                BYTES.check(received, buffer.flip());
                received += buffer.limit();
            }
            System.out.println("end clean");
        } catch (SocketException e) {
            System.out.println("end " + e.getMessage());
        }
        System.out.println("received " + received);
    }
}
