package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Makes a fixed number of round trips and exits. Each end prints its time, and the CPU time of its whole process. */
public final class Job {
    private Job() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        long start = System.nanoTime();
        try (Duplex duplex = options.open()) {
            PingPong pingPong = new PingPong(duplex, ByteBuffer.allocate(64));
            if (options.isClient()) {
                for (int left = options.count("trips", 1); left > 1; left--) {
                    pingPong.roundTrip();
                }
                pingPong.finish();
            } else {
                pingPong.answer();
            }
        }
        long nanos = System.nanoTime() - start;
        long cpuNanos =
                ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
        System.out.println("nanos " + nanos);
        System.out.println("cpuNanos " + cpuNanos);
    }
}
