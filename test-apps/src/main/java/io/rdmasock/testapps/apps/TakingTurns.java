package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;

/**
 * A client of {@link EchoServer} whose connections each make a checked request now and then. Between the gates "hot" and
 * "cool", the last one makes them as fast as it can.
 */
public final class TakingTurns {
    private static final int BYTES = 64;
    private static final int HOT_REQUESTS = 20_000;

    private final SeededBytes bytes = new SeededBytes(11);
    private final ByteBuffer answer = ByteBuffer.allocate(BYTES);
    private long position;

    private TakingTurns() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        if (options.isClient()) {
            new TakingTurns().call(options);
        } else {
            EchoServer.serve(options, BYTES);
        }
    }

    private void call(Options options) throws IOException, InterruptedException {
        List<Duplex> all = new ArrayList<>();
        int lastPort = 0;
        while (all.size() < options.count("connections", 1)) {
            SocketChannel channel = SocketChannel.open(options.address());
            lastPort = ((InetSocketAddress) channel.getLocalAddress()).getPort();
            all.add(new SelectorDuplex(channel));
        }
        System.out.println("last " + lastPort);
        while (!Gate.isOpen(options, "end")) {
            for (Duplex duplex : all) {
                request(duplex);
            }
            if (Gate.isOpen(options, "hot") && !Gate.isOpen(options, "cool")) {
                for (int i = 0; i < HOT_REQUESTS; i++) {
                    request(all.get(all.size() - 1));
                }
            } else {
                Thread.sleep(20);
            }
        }
        // The server exits when the first connection closes.
        for (int i = all.size() - 1; i >= 0; i--) {
            all.get(i).close();
        }
    }

    private void request(Duplex duplex) throws IOException {
        duplex.write(bytes.piece(position, BYTES, false));
        duplex.readFully(answer.clear());
        bytes.check(position, answer.flip());
        position += BYTES;
    }
}
