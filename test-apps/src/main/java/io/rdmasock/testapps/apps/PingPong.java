package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Round trips of small messages. The first byte of each says whether another follows. */
public final class PingPong {
    private static final byte MORE = 1;
    private static final byte LAST = 0;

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

    /** Returns how many round trips there were in the time. */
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

    private boolean answerOne() throws IOException {
        duplex.readFully(message.clear());
        duplex.write(message.flip());
        return message.get(0) == MORE;
    }
}
