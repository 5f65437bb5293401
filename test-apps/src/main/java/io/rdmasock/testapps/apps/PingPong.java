package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;

/** Round trips of small messages. The first byte of each says whether another follows. */
public final class PingPong {
    static final byte MORE = 1;
    private static final byte LAST = 0;
    private static final int BATCH = 200;

    private final Duplex duplex;
    private final ByteBuffer message;

    public PingPong(Duplex duplex, ByteBuffer message) {
        this.duplex = duplex;
        this.message = message;
    }

    public void roundTrip() throws IOException {
        send(MORE);
    }

    /** Ends the peer's {@link #answer}. */
    public void finish() throws IOException {
        send(LAST);
    }

    private void send(byte kind) throws IOException {
        duplex.write(message.clear().put(0, kind));
        duplex.readFully(message.clear());
    }

    /** Makes round trips for the given time, and returns how many it made. */
    public long runFor(long millis) throws IOException {
        long count = 0;
        for (long end = System.nanoTime() + millis * 1_000_000; System.nanoTime() < end; count++) {
            roundTrip();
        }
        finish();
        return count;
    }

    public void answer() throws IOException {
        while (answerOne()) {}
    }

    void answerAfterWork(long workNanos) throws IOException {
        do {
            duplex.readFully(message.clear());
            for (long end = System.nanoTime() + workNanos; System.nanoTime() < end; ) {}
            duplex.write(message.flip());
        } while (message.get(0) == MORE);
    }

    /** Makes batches of round trips until loopback TCP no longer carries them. */
    void runUntilOffTcp() throws IOException {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        long before;
        do {
            if (System.nanoTime() > deadline) {
                throw new IllegalStateException("the bytes took TCP");
            }
            before = Loopback.bytes("self");
            runBatch();
        } while (Loopback.bytes("self") - before > BATCH * message.capacity() / 2);
    }

    void runBatch() throws IOException {
        for (int i = 0; i < BATCH; i++) {
            roundTrip();
        }
    }

    private boolean answerOne() throws IOException {
        duplex.readFully(message.clear());
        duplex.write(message.flip());
        return message.get(0) == MORE;
    }
}
