package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Measures the time from a connect to the end of a first batch of round trips; with {@code linked}, of one off TCP. */
public final class FirstLink {
    private FirstLink() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        // The code that reads the count is loaded before the clock starts.
        Loopback.bytes("self");
        long start = System.nanoTime();
        try (Duplex duplex = options.open()) {
            PingPong pingPong = new PingPong(duplex, ByteBuffer.allocate(64));
            if (!options.isClient()) {
                pingPong.answer();
                return;
            }
            if (options.has("linked")) {
                pingPong.runUntilOffTcp();
            } else {
                pingPong.runBatch();
            }
            long nanos = System.nanoTime() - start;
            System.out.println("nanos " + nanos);
            // This gives the link most of the bytes in the report, which is a second proof.
            pingPong.runFor(options.has("linked") ? 1000 : 0);
        }
    }
}
