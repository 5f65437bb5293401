package io.rdmasock.testapps.apps;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/**
 * Sends and checks seeded bytes both ways until the gate "stop" opens, and prints its progress. With {@code forks} it
 * keeps starting processes, and prints which descriptors they inherit. With {@code streams=N} the progress is that of
 * the slowest stream.
 */
public final class Steady {
    private static final int MAX_PIECE = 256 << 10;
    private static final long REPORT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final SeededBytes bytes = new SeededBytes(3);
    private final Options options;
    private final AtomicLongArray progress;
    private volatile boolean stopping;

    private Steady(Options options) {
        this.options = options;
        progress = new AtomicLongArray(options.count("streams", 1));
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Steady steady = new Steady(new Options(arguments));
        List<Duplex> streams = steady.open();
        List<Future<Long>> sent = new ArrayList<>();
        List<Future<Long>> received = new ArrayList<>();
        for (Duplex duplex : streams) {
            int index = sent.size();
            sent.add(Tasks.call(() -> steady.send(duplex)));
            received.add(Tasks.call(() -> steady.receive(duplex, index)));
        }
        Set<String> inherited = new TreeSet<>();
        while (!Gate.isOpen(steady.options, "stop") && received.stream().noneMatch(Future::isDone)) {
            if (steady.options.has("forks")) {
                inherited.add(descriptorsOfAChild());
            }
            Thread.sleep(Math.max(50, 4 * steady.options.number("pauseMillis", 0)));
        }
        steady.stopping = true;
        System.out.println("inherited " + inherited);
        printOutcome("received", received);
        printOutcome("sent", sent);
        for (Duplex duplex : streams) {
            duplex.close();
        }
    }

    private List<Duplex> open() throws IOException {
        List<Duplex> streams = new ArrayList<>();
        try (Duplex.Listener listener = options.isClient() ? null : options.listen()) {
            while (streams.size() < progress.length()) {
                streams.add(listener == null ? options.connect() : listener.accept());
            }
        }
        return streams;
    }

    private static void printOutcome(String name, List<Future<Long>> tasks) {
        try {
            long total = 0;
            for (Future<Long> task : tasks) {
                total += Tasks.await(task);
            }
            System.out.println(name + " " + total);
        } catch (IOException e) {
            System.out.println(name + " " + e);
        }
    }

    private static String descriptorsOfAChild() throws IOException {
        try (InputStream out =
                new ProcessBuilder("sh", "-c", "ls /proc/$$/fd; :").start().getInputStream()) {
            return new String(out.readAllBytes(), UTF_8).strip().replace('\n', ' ');
        }
    }

    private long send(Duplex duplex) throws IOException, InterruptedException {
        SplittableRandom random = new SplittableRandom(1);
        long sent = 0;
        while (!stopping) {
            for (int i = 0; i < 16; i++) {
                int length = SeededBytes.anySize(random, MAX_PIECE);
                duplex.write(bytes.piece(sent, length, false));
                sent += length;
            }
            Thread.sleep(options.number("pauseMillis", 5));
        }
        duplex.shutdownOutput();
        return sent;
    }

    private long receive(Duplex duplex, int index) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(MAX_PIECE);
        long received = 0;
        long reportAt = System.nanoTime();
        while (duplex.read(buffer.clear()) >= 0) {
            bytes.check(received, buffer.flip());
            received += buffer.limit();
            progress.set(index, received);
            if (index == 0 && System.nanoTime() > reportAt) {
                reportAt = System.nanoTime() + REPORT_NANOS;
                System.out.println("progress "
                        + IntStream.range(0, progress.length())
                                .mapToLong(progress::get)
                                .min()
                                .orElseThrow());
            }
        }
        return received;
    }
}
