package io.rdmasock.core.link.verbs;

import io.rdmasock.core.common.GiveUp;
import io.rdmasock.core.common.InternalErrors;
import java.util.LinkedList;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Keeps calls that can block away from the reactor. A thread is started only if all are busy, and calls are queued only at
 * the limit; a ThreadPoolExecutor does one or the other. Guarded by itself.
 */
final class BlockingCalls implements Executor {
    private static final long IDLE_MILLIS = 1000;

    private final String threadName;
    private final int maxThreads;

    /** An ArrayDeque that fails to grow forgets all that it holds. */
    @SuppressWarnings("JdkObsolete")
    private final LinkedList<Runnable> queue = new LinkedList<>();

    private int threads;
    private int idleThreads;

    BlockingCalls(String threadName, int maxThreads) {
        this.threadName = threadName;
        this.maxThreads = maxThreads;
    }

    /** Makes the call on the caller's own thread if there is no other, or no heap. If this throws, the call is not made later. */
    @Override
    public void execute(Runnable call) {
        try {
            if (GiveUp.cause() == null) {
                handOver(call);
                return;
            }
        } catch (OutOfMemoryError | SecurityException noThread) {
            GiveUp.ifDenied(noThread);
        }
        call.run();
    }

    private synchronized void handOver(Runnable call) {
        if (queue.size() >= idleThreads && threads < maxThreads) {
            Thread thread = new Thread(null, this::work, threadName, 0, false);
            thread.setDaemon(true);
            thread.start();
            threads++;
        }
        queue.addLast(call);
        notify();
    }

    private void work() {
        while (true) {
            try {
                Runnable call = next();
                if (call == null) {
                    return;
                }
                call.run();
            } catch (Throwable error) {
                InternalErrors.record(error);
            }
        }
    }

    /** Returns null if the thread is to end. That is right at any time, once the queue is empty. */
    @SuppressWarnings("WaitNotInLoop")
    private synchronized @Nullable Runnable next() {
        if (queue.isEmpty()) {
            idleThreads++;
            try {
                wait(IDLE_MILLIS);
            } catch (InterruptedException byTheApplication) {
                // The thread only ends sooner.
            } finally {
                idleThreads--;
            }
        }
        Runnable call = queue.pollFirst();
        threads -= call == null ? 1 : 0;
        return call;
    }
}
