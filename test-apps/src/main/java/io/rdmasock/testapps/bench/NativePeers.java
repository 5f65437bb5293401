package io.rdmasock.testapps.bench;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.DeviceHost;
import io.rdmasock.testapps.harness.TestHost;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Measures the C tools that the agent is compared with. */
final class NativePeers {
    private static final double MIB = 1 << 20;
    private static final int FLOOR_MILLIS = 200;
    private static final int LARGEST_RING_BYTES = 26 << 17;
    private static final AtomicInteger PORTS = new AtomicInteger(13_400);

    private NativePeers() {}

    /** Returns the client's output. Tries twice, because a perftest client sometimes crashes as it connects. */
    private static String run(TestHost serverHost, TestHost clientHost, String server, String client)
            throws IOException {
        try {
            return runOnce(serverHost, clientHost, server, client);
        } catch (IOException first) {
            System.err.println("trying again after: " + first.getMessage());
            return runOnce(serverHost, clientHost, server, client);
        }
    }

    /** The tools do not say when they listen, so the client retries until it connects. */
    private static String runOnce(TestHost serverHost, TestHost clientHost, String server, String client)
            throws IOException {
        int port = PORTS.incrementAndGet();
        Child listening = serverHost.start("bash", "-c", "exec env " + server + " -p " + port);
        try {
            String out = clientHost.shell("timeout 90 bash -c 'for try in $(seq 20); do sleep 0.3; " + client + " -p "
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

    /**
     * Returns a column of ucx_perftest's last line: iterations; median, average and overall one-way time; average and
     * overall MiB/s.
     */
    private static double ucx(TestHost host, String test, int size, long iterations, int index) throws IOException {
        String tool = "UCX_TLS=sm,self ucx_perftest";
        String client =
                tool + " 127.0.0.1 -f -t " + test + " -s " + size + " -n " + iterations + " -w " + iterations / 10;
        return column(run(host, host, tool, client), "(Final:\\s+)?" + iterations + "\\s", index);
    }

    static Candidate ucxLatency(TestHost host, int size) {
        return Candidate.perSample("UCX stream_lat", () -> Sample.of(2 * ucx(host, "stream_lat", size, 500_000, 1)));
    }

    /** Each of UCX's two tests is a rival, because either can be the faster. */
    static List<Rival> ucxBandwidths(TestHost host, int size, double target) {
        List<Rival> rivals = new ArrayList<>();
        for (String test : List.of("stream_bw", "tag_bw")) {
            rivals.add(new Rival(ucxBandwidth(host, test, size), target));
        }
        return rivals;
    }

    private static Candidate ucxBandwidth(TestHost host, String test, int size) {
        long iterations = Math.min(4_000_000, (4L << 30) / size);
        return Candidate.perSample("UCX " + test, () -> Sample.of(ucx(host, test, size, iterations, 5) * MIB / 1e9));
    }

    private static String perftest(TestHost serverHost, TestHost clientHost, String tool) throws IOException {
        return run(serverHost, clientHost, tool + " -R -F", tool + " -R -F " + serverHost.address());
    }

    static Candidate ibWriteBw(TestHost serverHost, TestHost clientHost, int bytes, int iterations, String flags) {
        String tool = "ib_write_bw -s " + bytes + " -t 4 -n " + iterations + flags;
        return Candidate.perSample(
                "ib_write_bw",
                () -> Sample.of(column(perftest(serverHost, clientHost, tool), bytes + "\\s", 3) * MIB / 1e6));
    }

    /** ib_send_lat prints the typical one-way time, which is doubled here. */
    static Candidate ibSendLat(TestHost serverHost, TestHost clientHost, int iterations, String flags) {
        String tool = "ib_send_lat -s 64 -n " + iterations + flags;
        return Candidate.perSample(
                "ib_send_lat", () -> Sample.of(2 * column(perftest(serverHost, clientHost, tool), "64\\s", 4)));
    }

    /** rstream sends a batch each way in turn, and prints gigabits a second. */
    static Candidate rstream(TestHost serverHost, TestHost clientHost, int transfers) {
        String tool = "rstream -S 1048576 -I 1 -C " + transfers;
        // The rate has too few digits under emulation; the time for one transfer is exact.
        return Candidate.perSample("rstream", () -> Sample.of(MIB / microsPerTransfer(serverHost, clientHost, tool)));
    }

    static Candidate rstreamRoundTrip(TestHost host, int bytes, int iterations) {
        String tool = "rstream -C 1 -S " + bytes + " -I " + iterations;
        return Candidate.perSample("rstream", () -> Sample.of(2 * microsPerTransfer(host, host, tool)));
    }

    private static double microsPerTransfer(TestHost serverHost, TestHost clientHost, String tool) throws IOException {
        String[] words = run(serverHost, clientHost, tool, tool + " -s " + serverHost.address())
                .strip()
                .split("\\s+", -1);
        return Double.parseDouble(words[words.length - 1]);
    }

    /** Returns one of the figures that {@code test-apps/softnic/bench/floor.c} prints. */
    private static double floor(DeviceHost host, String arguments, int index) throws IOException {
        return column(host.shell("softnic-floor " + arguments + " " + FLOOR_MILLIS), "\\d", index);
    }

    static Candidate floorMedianRoundTrip(DeviceHost host) {
        return Candidate.perSample("plain C", () -> Sample.of(floor(host, "round-trip " + host.address(), 0)));
    }

    static Candidate floorMeanRoundTrip(DeviceHost host) {
        return Candidate.perSample("plain C", () -> Sample.of(floor(host, "round-trip " + host.address(), 1)));
    }

    /** Measures gigabytes a second, in messages of 64 B. */
    static Candidate floorStream(DeviceHost host) {
        return Candidate.perSample(
                "plain C, a post each", () -> Sample.of(floor(host, "stream " + host.address(), 0) * 64 / 1e9));
    }

    /** Measures gigabytes a second, into a ring of the size that a link at 400 Gb/s has. */
    static Candidate floorCopy(DeviceHost host, int bytes) {
        return Candidate.perSample(
                "memcpy", () -> Sample.of(floor(host, "copy " + bytes + " " + LARGEST_RING_BYTES, 0) / 1e9));
    }
}
