package io.rdmasock.core.engine;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs one call on a thread of its own, and lets a test see where that thread waits. */
public final class ScriptedThread<T> {
    public final Thread thread;

    private final FutureTask<T> task;
    private volatile Path kernelState;
    private volatile boolean endedInterrupted;

    public ScriptedThread(Callable<T> call) {
        task = new FutureTask<>(() -> {
            kernelState = Path.of("/proc/thread-self/stat").toRealPath();
            try {
                return call.call();
            } finally {
                endedInterrupted = Thread.interrupted();
            }
        });
        thread = new Thread(task, "scripted");
        thread.setDaemon(true);
        thread.start();
    }

    /** Whether the thread is in this method, or in one that it called. */
    public boolean isIn(Class<?> type, String method) {
        if (task.isDone()) {
            throw new AssertionError("the call has ended before it reached " + method);
        }
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getClassName().equals(type.getName())
                        && frame.getMethodName().equals(method));
    }

    /** Whether the thread sleeps in a system call that this method made. */
    public boolean isBlockedIn(Class<?> type, String method) throws IOException {
        return isIn(type, method)
                && ManagementFactory.getThreadMXBean()
                        .getThreadInfo(thread.getId())
                        .isInNative()
                && Files.readString(kernelState).contains(") S ");
    }

    /** How often this thread has slept so far. */
    public long sleeps() {
        return kernelState == null ? 0 : sleeps(kernelState.getParent());
    }

    public static long sleepsOfCurrentThread() {
        return sleeps(Path.of("/proc/thread-self"));
    }

    private static long sleeps(Path task) {
        try {
            return Long.parseLong(Files.readString(task.resolve("status"))
                    .replaceFirst("(?s).*\\nvoluntary_ctxt_switches:\\s*(\\d+).*", "$1"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns the call's result, or throws its IOException. */
    public T result() throws IOException {
        try {
            return task.get(Await.HANG_MILLIS, TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof IOException failure) {
                throw failure;
            }
            throw new AssertionError(e.getCause());
        } catch (InterruptedException | TimeoutException e) {
            throw new AssertionError("the call hangs at " + Arrays.toString(thread.getStackTrace()), e);
        }
    }

    public boolean endedInterrupted() {
        return endedInterrupted;
    }
}
