package io.rdmasock.testapps.apps.faults;

import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Counts the fault points that an instrumented JVM passes, and throws or pauses at the chosen one. A test puts this
 * class on the boot class path, so it may use only the JDK and has no nested classes. Without instrumentation no point
 * is ever passed. The class's monitor guards all state.
 */
@SuppressWarnings("StaticAssignmentOfThrowable") // The first error is kept for its stack trace.
public final class Faults {
    public static final int NONE = 0;
    /** Throws OutOfMemoryError at one allocation. */
    public static final int ALLOCATION = 1;
    /** Throws InternalError at one bulk copy, as the JVM does for a memory fault. */
    public static final int COPY = 2;
    /** Throws OutOfMemoryError at one allocation, and at all that follow for a short time. */
    public static final int FULL_HEAP = 3;
    /** Throws StackOverflowError at one method entry on a thread whose stack can be deep. */
    public static final int STACK = 4;
    /** Pauses the reactor before a call to the C library, and before all that follow. */
    public static final int PAUSE = 5;

    public static final String REACTOR = "rdma-sock";
    public static final String MESSAGE = "injected";

    /** The reactor, and the threads that make its blocking calls. They run none of the application's code. */
    private static final Set<String> SHALLOW_THREADS = Set.of(REACTOR, "rdma-sock-setup", "rdma-sock-close");

    private static final long FULL_HEAP_NANOS = 30_000_000;
    private static final long PAUSE_POLL_NANOS = 200_000;
    /** Polling loops enter a few methods endlessly, and would otherwise take nearly all the numbers. */
    private static final int COUNTED_ENTRIES_PER_STEP = 2;

    private static final byte[] entriesByMethod = new byte[1 << 16];

    /** Also read without the monitor, to keep idle points cheap. */
    private static volatile int kind = NONE;

    private static long target;
    private static long passed;
    private static long fullUntil;
    private static boolean paused;
    private static @Nullable Error first;
    private static String firstThread = "";

    static {
        // Loading a class runs the product's transformers, which must not meet a fault while a stack trace is made.
        StackTraceElement[] unused = new Error().getStackTrace();
    }

    private Faults() {}

    /** Starts to count from zero. The first point is number 1. */
    public static synchronized void arm(int newKind, long point) {
        target = point;
        passed = 0;
        paused = false;
        first = null;
        nextStep();
        kind = newKind;
    }

    /** Returns how many points were passed. */
    public static synchronized long disarm() {
        kind = NONE;
        return passed;
    }

    /** Lets the paused reactor go on to a later point. */
    public static synchronized void advanceTo(long point) {
        target = point;
        paused = false;
    }

    /** Counts each method's entries afresh. */
    public static synchronized void nextStep() {
        Arrays.fill(entriesByMethod, (byte) 0);
    }

    public static synchronized boolean isPaused() {
        return paused;
    }

    /** The first error that was thrown since {@link #arm}, or one that shows where the reactor is paused. */
    public static synchronized @Nullable Error injected() {
        return first;
    }

    public static synchronized String injectedThread() {
        return firstThread;
    }

    public static void beforeAllocation() {
        int armed = kind;
        if (armed == ALLOCATION || armed == FULL_HEAP) {
            pass(armed);
        }
    }

    public static void beforeCopy() {
        if (kind == COPY) {
            pass(COPY);
        }
    }

    public static void onEntry(int method) {
        if (kind == STACK
                && !SHALLOW_THREADS.contains(Thread.currentThread().getName())
                && isCounted(method % entriesByMethod.length)) {
            pass(STACK);
        }
    }

    public static void beforeNativeCall() {
        if (kind == PAUSE && Thread.currentThread().getName().equals(REACTOR)) {
            while (mustPause()) {
                LockSupport.parkNanos(PAUSE_POLL_NANOS);
            }
        }
    }

    private static synchronized boolean mustPause() {
        if (kind != PAUSE || passed + 1 < target) {
            passed++;
            return false;
        }
        if (!paused) {
            paused = true;
            remember(new Error("paused"));
        }
        return true;
    }

    private static synchronized boolean isCounted(int method) {
        if (entriesByMethod[method] == COUNTED_ENTRIES_PER_STEP) {
            return false;
        }
        entriesByMethod[method]++;
        return true;
    }

    private static synchronized void pass(int armed) {
        if (kind != armed || ++passed < target) {
            return;
        }
        if (first != null && (armed != FULL_HEAP || System.nanoTime() - fullUntil > 0)) {
            return;
        }
        Error error =
                switch (armed) {
                    case COPY -> new InternalError(MESSAGE);
                    case STACK -> new StackOverflowError(MESSAGE);
                    default -> new OutOfMemoryError(MESSAGE);
                };
        for (StackTraceElement frame : error.getStackTrace()) {
            if (frame.getMethodName().equals("<clinit>")) {
                // The JVM never runs a failed initialiser again, so one fault would spoil all later rounds.
                return;
            }
            if (frame.getMethodName().equals("finishAccept")) {
                // The JDK itself loses the new socket on any Error here.
                return;
            }
        }
        if (first == null) {
            remember(error);
            fullUntil = System.nanoTime() + FULL_HEAP_NANOS;
        }
        throw error;
    }

    private static void remember(Error error) {
        first = error;
        firstThread = Thread.currentThread().getName();
    }
}
