package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;

/** Runs work on other threads: virtual ones with {@code -Dvirtual=true}, else daemon platform threads. */
public final class Tasks {
    static final boolean ARE_VIRTUAL = Boolean.getBoolean("virtual");

    private static final ThreadFactory THREADS = ARE_VIRTUAL ? virtualThreads() : Thread::new;

    /** Work with no result. */
    public interface Work {
        void run() throws Exception;
    }

    private Tasks() {}

    /** Virtual threads are reached by reflection, because this class is compiled for Java 17. */
    private static ThreadFactory virtualThreads() {
        try {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            return (ThreadFactory) Class.forName("java.lang.Thread$Builder")
                    .getMethod("factory")
                    .invoke(builder);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this JDK has no virtual threads", e);
        }
    }

    public static <T> Future<T> call(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        start(task);
        return task;
    }

    public static Future<Boolean> run(Work work) {
        return call(() -> {
            work.run();
            return true;
        });
    }

    /** Starts work that nobody waits for. A failure is printed on standard error. */
    public static Thread spawn(Work work) {
        return start(() -> {
            try {
                work.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
    }

    public static Thread start(Runnable work) {
        Thread thread = THREADS.newThread(work);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** Throws what the work threw, if that was an IOException. */
    public static <T> T await(Future<T> future) throws IOException {
        try {
            return future.get();
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
        }
    }
}
