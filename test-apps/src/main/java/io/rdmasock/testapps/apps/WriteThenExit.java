package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;

/**
 * A client that writes and then ends at once, by {@code ending=close}, {@code exit} or {@code halt}, and a server that
 * reads slowly, after the gate "read" opens.
 */
public final class WriteThenExit {
    private static final SeededBytes BYTES = new SeededBytes(5);

    private WriteThenExit() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        List<Future<Boolean>> tasks = new ArrayList<>();
        try (Duplex.Listener listener = options.isClient() ? null : options.listen()) {
            for (int i = 0; i < options.count("connections", 1); i++) {
                Duplex duplex = listener == null ? options.connect() : listener.accept();
                tasks.add(Tasks.run(listener == null ? () -> write(duplex, options) : () -> read(duplex, options)));
            }
        }
        for (Future<Boolean> task : tasks) {
            Tasks.await(task);
        }
        if (options.isClient() && options.text("ending", "").equals("halt")) {
            Runtime.getRuntime().halt(0);
        }
    }

    private static void write(Duplex duplex, Options options) throws IOException, InterruptedException {
        PingPong pingPong = new PingPong(duplex, ByteBuffer.allocate(64));
        for (int i = 0; i < 50; i++) {
            pingPong.roundTrip();
            Thread.sleep(options.number("pauseMillis", 2));
        }
        pingPong.finish();
        Gate.pass(options, "write");
        BYTES.send(duplex, options.number("bytes", 64 << 20), options.count("maxPiece", 1 << 20), false, 1);
        if (options.text("ending", "close").equals("close")) {
            duplex.close();
        }
        System.out.println("written yes");
    }

    private static void read(Duplex duplex, Options options) throws IOException, InterruptedException {
        new PingPong(duplex, ByteBuffer.allocate(64)).answer();
        Gate.pass(options, "read");
        ByteBuffer readBuffer = ByteBuffer.allocate(64 << 10);
        long received = 0;
        try (duplex) {
            while (duplex.read(readBuffer.clear()) >= 0) {
                BYTES.check(received, readBuffer.flip());
                LockSupport.parkNanos(readBuffer.limit() * 20L);
                received += readBuffer.limit();
            }
            System.out.println("end clean after " + received);
        } catch (SocketException e) {
            System.out.println("end " + e.getMessage());
        }
    }
}
