package io.rdmasock.core.wait;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.OwnProcess;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Tells whether the container's CPU quota has room, which it has unless the kernel has lately throttled the process. The
 * reactor reads the counts, and only while threads ask. Safe for any thread.
 */
final class CpuQuota {
    /** The kernel's default period. Each reading that shows a throttle may stand for that much lost time. */
    private static final long PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final String THROTTLED = "nr_throttled ";

    private final Reactor reactor;
    private final File root;
    private final Timer reading = new Timer(() -> read(Clock.now()));

    private volatile long nextReadingAt;
    private volatile long fullUntil;

    /** Owned by the reactor. */
    private long throttles = Long.MAX_VALUE;

    /** @param root has the folders {@code proc} and {@code sys} */
    CpuQuota(Reactor reactor, File root) {
        this.reactor = reactor;
        this.root = root;
    }

    /** Allocates nothing. */
    boolean hasRoom(long now) {
        if (now >= nextReadingAt) {
            nextReadingAt = now + PERIOD_NANOS;
            reactor.schedule(reading, 0);
        }
        return now >= fullUntil;
    }

    void read(long now) {
        long before = throttles;
        throttles = 0;
        for (String line : linesOf(new File(root, "proc/self/cgroup"))) {
            // ID:CONTROLLERS:PATH, with no controllers in version 2.
            String[] fields = line.split(":", 3);
            if (fields.length == 3 && (fields[1].isEmpty() || ("," + fields[1] + ",").contains(",cpu,"))) {
                addThrottles(new File(root, fields[1].isEmpty() ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu"), fields[2]);
            }
        }
        if (throttles > before) {
            fullUntil = now + Cores.PAUSE_PER_LOSS * PERIOD_NANOS;
        }
    }

    /** The quota may be that of a group further up, and a container may see its own group as the root. */
    private void addThrottles(File mount, String path) {
        for (File group = new File(path); group != null; group = group.getParentFile()) {
            for (String line : linesOf(new File(mount, group + "/cpu.stat"))) {
                if (line.startsWith(THROTTLED)) {
                    throttles += Long.parseLong(line.substring(THROTTLED.length()));
                }
            }
        }
    }

    private static List<String> linesOf(File file) {
        try {
            return List.of(OwnProcess.textOf(file).split("\n", -1));
        } catch (IOException noSuchGroup) {
            return List.of();
        }
    }
}
