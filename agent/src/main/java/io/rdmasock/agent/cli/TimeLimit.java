package io.rdmasock.agent.cli;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Bounds work that waits for a peer, which may never answer. */
final class TimeLimit {
    private TimeLimit() {}

    /**
     * Runs the work on a new daemon thread, and waits for it. Work that is late is interrupted, which closes any
     * channel that it waits on.
     */
    static <T> T call(Duration limit, ThreadFactory threads, Callable<T> work) throws IOException {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = threads.newThread(task);
        thread.setDaemon(true);
        thread.start();
        return await(task, limit);
    }

    static <T> T call(Duration limit, Callable<T> work) throws IOException {
        return call(limit, Thread::new, work);
    }

    static <T> T await(Future<T> result, Duration limit) throws IOException {
        try {
            return result.get(limit.toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException failure
                    ? failure
                    : new IOException(String.valueOf(e.getCause()), e);
        } catch (TimeoutException e) {
            throw new IOException("it did not end within " + limit.toSeconds() + " s", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("it was interrupted");
        } finally {
            result.cancel(true);
        }
    }
}
