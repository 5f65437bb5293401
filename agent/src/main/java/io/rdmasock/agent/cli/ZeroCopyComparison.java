package io.rdmasock.agent.cli;

import io.rdmasock.core.config.Setting;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Measures large writes on an RDMA link with and without a copy, and says which setting is better on this host. */
record ZeroCopyComparison(Way copied, Way direct, boolean wasUsed) {
    static final int BYTES = 8 << 20;

    /** For the rules of the command's own agent. */
    static final String SETTING = "set " + Setting.ZERO_COPY.word() + " " + (BYTES >> 20) + "m";

    /** The two ways take turns, so that a change of the host's load meets both. */
    private static final int TURNS = 2;

    /** Differences below this are within the noise of so short a run. */
    private static final double MARGIN = 0.05;

    /** What one way took: the client's elapsed time and CPU time. */
    record Way(long bytes, long nanos, long cpuNanos) {
        Way plus(Way other) {
            return new Way(bytes + other.bytes, nanos + other.nanos, cpuNanos + other.cpuNanos);
        }

        double megabytesPerSecond() {
            return bytes * 1e3 / nanos;
        }

        double cpuSecondsPerGib() {
            return cpuNanos / 1e9 / bytes * (1 << 30);
        }

        Map<String, Object> fields() {
            Map<String, Object> fields = new LinkedHashMap<>();
            fields.put(Bw.AVERAGE, megabytesPerSecond());
            fields.put("cpuSecondsPerGib", cpuSecondsPerGib());
            return fields;
        }

        String text() {
            return String.format(
                    Locale.ROOT, "%.2f MB/s and %.3f s of CPU a GiB", megabytesPerSecond(), cpuSecondsPerGib());
        }
    }

    /** Takes about this long, and at least seven writes. */
    static ZeroCopyComparison measure(Probe probe, LinkProof proof, long nanos) throws IOException {
        // The first write gets the peer's buffer, and the next two have the probe's buffer registered.
        time(probe, false, 1);
        long nanosEach = time(probe, true, 2).nanos() / 2;
        int count = (int) Math.max(1, Math.min(Probe.MAX_COUNT, nanos / (2 * TURNS) / nanosEach));
        long before = proof.snapshot().onLinks().zeroCopySent;
        Way copied = new Way(0, 0, 0);
        Way direct = copied;
        for (int turn = 0; turn < TURNS; turn++) {
            copied = copied.plus(time(probe, false, count));
            direct = direct.plus(time(probe, true, count));
        }
        proof.requireNoTcp();
        long uncopied = proof.snapshot().onLinks().zeroCopySent - before;
        return new ZeroCopyComparison(copied, direct, uncopied > direct.bytes() / 2);
    }

    private static Way time(Probe probe, boolean allowsZeroCopy, int count) throws IOException {
        long cpuBefore = Bw.cpuNanos();
        long start = System.nanoTime();
        probe.stream(BYTES, count, allowsZeroCopy);
        return new Way((long) BYTES * count, System.nanoTime() - start, Bw.cpuNanos() - cpuBefore);
    }

    /** Zero copy has to be clearly better in speed or in CPU time, and no slower. */
    boolean favoursZeroCopy() {
        double speed = direct.megabytesPerSecond() / copied.megabytesPerSecond();
        boolean savesCpu = direct.cpuSecondsPerGib() < (1 - MARGIN) * copied.cpuSecondsPerGib();
        return wasUsed && speed >= 1 - MARGIN && (savesCpu || speed > 1 + MARGIN);
    }

    private String betterSetting() {
        return favoursZeroCopy() ? SETTING : "set " + Setting.ZERO_COPY.word() + " off";
    }

    String text() {
        return "writes of " + Sizes.text(BYTES) + " reach " + copied.text() + " with a copy, and "
                + (wasUsed
                        ? direct.text() + " without"
                        : "were copied with zero-copy too, for lack of locked memory, on software iWARP or an old kernel, "
                                + "or because the server is slow")
                + "; better here: " + betterSetting();
    }

    /** The names are a promise to users. */
    Map<String, Object> fields() {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("bytes", BYTES);
        fields.put("copy", copied.fields());
        fields.put("zeroCopy", wasUsed ? direct.fields() : Map.of());
        fields.put("better", betterSetting());
        return fields;
    }
}
