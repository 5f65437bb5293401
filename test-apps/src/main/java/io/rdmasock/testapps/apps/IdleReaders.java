package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;

/** Has {@code readers=N} threads block in a read of a connection to this JVM, until the gate "blocked" opens. */
public final class IdleReaders {
    private IdleReaders() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        List<Duplex> writers = new ArrayList<>();
        List<Future<Integer>> reads = new ArrayList<>();
        try (Duplex.Listener listener = options.listen()) {
            while (reads.size() < options.count("readers", 1)) {
                writers.add(options.api()
                        .connect(new InetSocketAddress(options.address().getAddress(), listener.port())));
                Duplex reader = listener.accept();
                reads.add(Tasks.call(() -> reader.read(ByteBuffer.allocate(1))));
            }
        }
        Gate.pass(options, "blocked");
        for (Duplex writer : writers) {
            writer.close();
        }
        for (Future<Integer> read : reads) {
            if (Tasks.await(read) != -1) {
                throw new IOException("a read returned without the end of its stream");
            }
        }
    }
}
