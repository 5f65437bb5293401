package io.rdmasock.core.wait;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a virtual thread may spin. That keeps its carrier from all other virtual threads, so it may only while
 * none of them waits for a carrier. Safe for any thread.
 */
final class Carriers {
    private static final String CARRIER_CLASS = "jdk.internal.misc.CarrierThread";

    /** Among more carriers, that all are active says enough, and looking into all their queues would take long. */
    private static final int FEW_CARRIERS = 4;

    private final Reactor reactor;
    private final Timer search = new Timer(this::findScheduler);
    private volatile boolean hasSearched;
    private volatile @Nullable ForkJoinPool scheduler;

    Carriers(Reactor reactor) {
        this.reactor = reactor;
    }

    /** For a virtual thread. Allocates nothing. */
    boolean haveRoom() {
        ForkJoinPool pool = scheduler;
        if (!hasSearched) {
            hasSearched = true;
            reactor.schedule(search, 0);
        }
        if (pool == null) {
            return false;
        }
        int carriers = pool.getParallelism();
        return pool.getActiveThreadCount() < carriers
                || (carriers <= FEW_CARRIERS && !pool.hasQueuedSubmissions() && pool.getQueuedTaskCount() == 0);
    }

    /** The JDK does not name its scheduler, but each carrier does. */
    private void findScheduler() {
        ThreadGroup root = requireNonNull(Thread.currentThread().getThreadGroup());
        while (root.getParent() != null) {
            root = root.getParent();
        }
        @Nullable Thread[] threads = new Thread[2 * root.activeCount()];
        root.enumerate(threads);
        for (Thread thread : threads) {
            if (thread instanceof ForkJoinWorkerThread worker
                    && worker.getClass().getName().equals(CARRIER_CLASS)) {
                scheduler = worker.getPool();
            }
        }
    }
}
