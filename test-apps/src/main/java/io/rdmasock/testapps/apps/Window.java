package io.rdmasock.testapps.apps;

import com.sun.management.OperatingSystemMXBean;
import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;

/**
 * The measured part of a run, which follows a warm-up. It prints what this process used in it.
 *
 * <p>With {@code series}, windows follow each other until the gate "end" opens, and each prints one line:
 * {@code window COUNT NANOS MEDIAN_NANOS P99_NANOS}. With {@code worst}, the last figure is the longest time.
 */
public final class Window {
    private static final OperatingSystemMXBean PROCESS =
            ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    private static final ThreadMXBean THREADS = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);

    private static final long SLICE_NANOS = 1_000_000;
    private static final long LONGEST_COUNT_NANOS = TimeUnit.MINUTES.toNanos(2);

    private final Options options;
    private final long lengthNanos;
    /** For steps that time their own operations. */
    final Histogram times = new Histogram(TimeUnit.SECONDS.toNanos(100), 3);

    private long openedAt;
    private long reads;
    private long writes;
    private long cpuNanos;
    private long allocatedBytes;

    public Window(Options options) {
        this.options = options;
        lengthNanos = TimeUnit.MILLISECONDS.toNanos(options.number("millis", 1500));
    }

    void open() {
        times.reset();
        System.out.println("measuring yes");
        reads = systemCalls("syscr");
        writes = systemCalls("syscw");
        cpuNanos = PROCESS.getProcessCpuTime();
        allocatedBytes = THREADS.getCurrentThreadAllocatedBytes();
        openedAt = System.nanoTime();
    }

    /** Ends the window. The thread that opened the window must call this; {@code count} is how much work was done. */
    void close(long count) {
        long nanos = System.nanoTime() - openedAt;
        long allocated = THREADS.getCurrentThreadAllocatedBytes() - allocatedBytes;
        long cpu = PROCESS.getProcessCpuTime() - cpuNanos;
        System.out.println("writeCalls " + (systemCalls("syscw") - writes));
        System.out.println("readCalls " + (systemCalls("syscr") - reads));
        System.out.printf(
                Locale.ROOT, "count %d%nnanos %d%ncpuNanos %d%nallocatedBytes %d%n", count, nanos, cpu, allocated);
    }

    /** Returns one of the kernel's counters for this thread, or 0 if the kernel does not keep it. */
    private static long systemCalls(String kind) {
        try {
            return Long.parseLong(Files.readString(Path.of("/proc/thread-self/io"))
                    .replaceFirst("(?s).*" + kind + ": (\\d+).*", "$1"));
        } catch (IOException none) {
            return 0;
        }
    }

    /** Repeats a step through the warm-up and the window. Each step returns how much work it did. */
    void measure(Step step) throws IOException {
        if (options.has("series")) {
            measureSeries(step);
            return;
        }
        inSlices(step, TimeUnit.MILLISECONDS.toNanos(options.number("warmMillis", 3000)));
        open();
        close(inSlices(step, lengthNanos));
    }

    private void measureSeries(Step step) throws IOException {
        while (!Gate.isOpen(options, "end")) {
            times.reset();
            long start = System.nanoTime();
            long count = inSlices(step, lengthNanos);
            long nanos = System.nanoTime() - start;
            System.out.println("window " + count + " " + nanos + " " + times.getValueAtPercentile(50) + " "
                    + times.getValueAtPercentile(options.has("worst") ? 100 : 99));
        }
    }

    /** Lets the JIT compiler see the loop's exit before a window opens. */
    private static long inSlices(Step step, long nanos) throws IOException {
        long count = 0;
        long now = System.nanoTime();
        long end = now + nanos;
        do {
            count += repeat(step, now + SLICE_NANOS);
            now = System.nanoTime();
        } while (now < end);
        return count;
    }

    /**
     * Measures work that other threads do and count, through the warm-up and the window. With {@code count}, there is no
     * warm-up, and the window lasts until that much work is done or two minutes have passed.
     */
    public void watch(LongAdder done) throws IOException {
        Step look = () -> {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
            return done.sumThenReset();
        };
        if (!options.has("count")) {
            measure(look);
            return;
        }
        open();
        long count = 0;
        while (count < options.number("count", 0) && System.nanoTime() - openedAt < LONGEST_COUNT_NANOS) {
            count += look.take();
        }
        close(count);
    }

    interface Step {
        long take() throws IOException;
    }

    static long repeat(Step step, long until) throws IOException {
        long count = 0;
        do {
            count += step.take();
        } while (System.nanoTime() < until);
        return count;
    }
}
