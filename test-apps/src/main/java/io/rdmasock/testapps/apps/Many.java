package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A client of {@link EchoServer}. With {@code open=N} it uses N connections, leaves them idle, and uses them again.
 * With {@code churn=N} it opens, uses and closes N connections in each of two rounds. With {@code hosts=A,B} the
 * connections go to those addresses in turn, and likewise with {@code port=P,Q}.
 */
public final class Many {
    private final Options options;
    private final String[] hosts;
    private final String[] ports;
    private final SeededBytes bytes = new SeededBytes(9);
    private final ByteBuffer readBuffer = ByteBuffer.allocate(64);
    private int opened;
    private long position;

    private Many(Options options) {
        this.options = options;
        hosts = options.text("hosts", options.text("host", "127.0.0.1")).split(",", -1);
        ports = options.text("port", "").split(",", -1);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        if (!options.isClient()) {
            EchoServer.serve(options, 64);
            return;
        }
        Many many = new Many(options);
        // The server exits when this first connection closes.
        try (Duplex first = many.open()) {
            if (options.has("churn")) {
                many.churn(options.count("churn", 0) / 5);
                Gate.pass(options, "warm");
                many.churn(options.count("churn", 0));
                Gate.pass(options, "churned");
            } else {
                many.hold(options.count("open", 1));
            }
            many.use(first);
        }
    }

    private Duplex open() throws IOException {
        int port = Integer.parseInt(ports[opened % ports.length]);
        Duplex duplex = Api.SOCKET.connect(new InetSocketAddress(hosts[opened++ % hosts.length], port));
        use(duplex);
        return duplex;
    }

    private void use(Duplex duplex) throws IOException {
        for (int i = 0; i < options.count("rounds", 12); i++, position += readBuffer.capacity()) {
            duplex.write(bytes.piece(position, readBuffer.capacity(), false));
            duplex.readFully(readBuffer.clear());
            bytes.check(position, readBuffer.flip());
        }
    }

    private void churn(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            open().close();
        }
    }

    private void hold(int count) throws IOException, InterruptedException {
        List<Duplex> all = new ArrayList<>();
        while (all.size() < count) {
            all.add(open());
        }
        Gate.pass(options, "resting");
        for (Duplex duplex : all) {
            use(duplex);
        }
        for (Duplex duplex : all) {
            duplex.close();
        }
    }
}
