package io.rdmasock.testapps.bench;

import io.rdmasock.testapps.e2e.Child;
import io.rdmasock.testapps.e2e.Place;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Measures the C tools that the agent is held against. */
final class NativePeers {
    private static final double MIB = 1 << 20;
    private static final AtomicInteger PORTS = new AtomicInteger(13_400);

    private NativePeers() {}

    /** Returns the client's output. A perftest client now and then crashes as it connects, and strands its server. */
    private static String run(Place serving, Place calling, String server, String client) throws IOException {
        try {
            return runOnce(serving, calling, server, client);
        } catch (IOException first) {
            System.err.println("trying again after: " + first.getMessage());
            return runOnce(serving, calling, server, client);
        }
    }

    /** The tools do not say when they listen, so the client tries until one does. */
    private static String runOnce(Place serving, Place calling, String server, String client) throws IOException {
        int port = PORTS.incrementAndGet();
        Child listening = serving.start("bash", "-c", "exec env " + server + " -p " + port);
        try {
            String out = calling.shell("timeout 90 bash -c 'for try in $(seq 20); do sleep 0.3; " + client + " -p "
                    + port + " >result && exec cat result; done; false'");
            listening.succeed();
            return out;
        } finally {
            listening.kill();
        }
    }

    private static double column(String output, String linePattern, int index) throws IOException {
        Matcher line = Pattern.compile("(?m)^\\s*" + linePattern + ".*").matcher(output);
        if (!line.find()) {
            throw new IOException("no result in:\n" + output);
        }
        return Double.parseDouble(line.group().strip().split("\\s+", -1)[index]);
    }

    /** Its last line has: iterations, median, average and overall time one way, average and overall MiB/s. */
    private static double ucx(Place host, String test, int size, long iterations, int index) throws IOException {
        String tool = "UCX_TLS=sm,self ucx_perftest";
        String client =
                tool + " 127.0.0.1 -f -t " + test + " -s " + size + " -n " + iterations + " -w " + iterations / 10;
        return column(run(host, host, tool, client), "(Final:\\s+)?" + iterations + "\\s", index);
    }

    static Contender ucxLatency(Place host, int size) {
        return Contender.afresh("UCX stream_lat", () -> Sample.of(2 * ucx(host, "stream_lat", size, 500_000, 1)));
    }

    static Contender ucxBandwidth(Place host, String test, int size) {
        long iterations = Math.min(4_000_000, (4L << 30) / size);
        return Contender.afresh("UCX " + test, () -> Sample.of(ucx(host, test, size, iterations, 5) * MIB / 1e9));
    }

    private static String perftest(Place serving, Place calling, String tool) throws IOException {
        return run(serving, calling, tool + " -R -F", tool + " -R -F " + serving.address());
    }

    static Contender ibWriteBw(Place serving, Place calling, int iterations) {
        String tool = "ib_write_bw -s 1048576 -t 4 -n " + iterations;
        return Contender.afresh(
                "ib_write_bw", () -> Sample.of(column(perftest(serving, calling, tool), "1048576\\s", 3) * MIB / 1e6));
    }

    /** It prints the typical time one way. */
    static Contender ibSendLat(Place serving, Place calling) {
        return Contender.afresh(
                "ib_send_lat",
                () -> Sample.of(2 * column(perftest(serving, calling, "ib_send_lat -s 64 -n 3000"), "64\\s", 4)));
    }

    /** It sends a batch each way in turn, and prints gigabits a second. */
    static Contender rstream(Place serving, Place calling, int transfers) {
        String tool = "rstream -S 1048576 -I 1 -C " + transfers;
        return Contender.afresh("rstream", () -> {
            String[] words = run(serving, calling, tool, tool + " -s " + serving.address())
                    .strip()
                    .split("\\s+", -1);
            // The rate has too few digits under emulation; the time for one transfer is exact.
            return Sample.of(MIB / Double.parseDouble(words[words.length - 1]));
        });
    }
}
