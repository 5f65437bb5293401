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

/** The measured part of a run, which follows a warm-up. It prints what this process used in it. */
public final class Window {
    private static final OperatingSystemMXBean PROCESS =
            ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    private static final ThreadMXBean THREADS = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);

    private static final long SLICE_NANOS = 1_000_000;

    private final long opensAt;
    private final long closesAt;

    private long openedAt;
    private long reads;
    private long writes;
    private long cpuNanos;
    private long allocatedBytes;

    public Window(Options options) {
        opensAt = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(options.number("warmMillis", 3000));
        closesAt = opensAt + TimeUnit.MILLISECONDS.toNanos(options.number("millis", 1500));
    }

    void open() {
        System.out.println("measuring yes");
        reads = systemCalls("syscr");
        writes = systemCalls("syscw");
        cpuNanos = PROCESS.getProcessCpuTime();
        allocatedBytes = THREADS.getCurrentThreadAllocatedBytes();
        openedAt = System.nanoTime();
    }

    /** To be called by the thread that opened it; {@code count} is how much work was done. */
    void close(long count) {
        long nanos = System.nanoTime() - openedAt;
        long allocated = THREADS.getCurrentThreadAllocatedBytes() - allocatedBytes;
        long cpu = PROCESS.getProcessCpuTime() - cpuNanos;
        System.out.println("writeCalls " + (systemCalls("syscw") - writes));
        System.out.println("readCalls " + (systemCalls("syscr") - reads));
        System.out.printf(
                Locale.ROOT, "count %d%nnanos %d%ncpuNanos %d%nallocatedBytes %d%n", count, nanos, cpu, allocated);
    }

    /** This thread's count of one kind, or 0 on a kernel that keeps none. */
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
        measure(step, () -> {});
    }

    void measure(Step step, Runnable atOpening) throws IOException {
        // In slices, so that the compiler has seen the loop end before the window opens.
        for (long now = System.nanoTime(); now < opensAt; now = System.nanoTime()) {
            repeat(step, now + SLICE_NANOS);
        }
        atOpening.run();
        open();
        long count = 0;
        do {
            count += repeat(step, System.nanoTime() + SLICE_NANOS);
        } while (System.nanoTime() < closesAt);
        close(count);
    }

    /** The same for work that other threads count. */
    public void watch(LongAdder done) throws IOException {
        measure(() -> {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
            return done.sumThenReset();
        });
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
