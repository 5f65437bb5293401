package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Listens with each API, and echoes on every connection until it is killed. The line "ports" has the listeners' ports, in
 * the order of {@link Api}. With {@code calls=PORT} it also makes a connection with each API once the gate "call" opens.
 */
public final class OpenServers {
    private static final int BYTES = 64;
    private static final int CALLS = 2000;

    private OpenServers() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        StringBuilder ports = new StringBuilder();
        for (Api api : Api.values()) {
            Duplex.Listener listener = api.listen(options.address());
            ports.append(' ').append(listener.port());
            Tasks.spawn(() -> serve(listener));
        }
        System.out.println("ports" + ports);
        Gate.pass(options, "call");
        List<Duplex> calls = new ArrayList<>();
        for (Api api : Api.values()) {
            Duplex duplex = api.connect(new Options("port=" + options.text("calls", "0")).address());
            calls.add(duplex);
            call(duplex);
        }
        Gate.pass(options, "called");
        for (Duplex duplex : calls) {
            duplex.close();
        }
    }

    private static void serve(Duplex.Listener listener) throws IOException {
        while (true) {
            Duplex duplex = listener.accept();
            Tasks.spawn(() -> {
                try (duplex) {
                    for (ByteBuffer buffer = ByteBuffer.allocate(BYTES); duplex.read(buffer.clear()) >= 0; ) {
                        duplex.write(buffer.flip());
                    }
                }
            });
        }
    }

    private static void call(Duplex duplex) throws IOException {
        SeededBytes bytes = new SeededBytes(13);
        ByteBuffer answer = ByteBuffer.allocate(BYTES);
        for (long position = 0; position < CALLS * BYTES; position += BYTES) {
            duplex.write(bytes.piece(position, BYTES, false));
            duplex.readFully(answer.clear());
            bytes.check(position, answer.flip());
        }
    }
}
