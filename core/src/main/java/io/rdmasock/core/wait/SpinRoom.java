package io.rdmasock.core.wait;

import io.rdmasock.core.loop.Reactor;
import java.io.File;
import java.util.concurrent.atomic.AtomicLong;

/** What the spinning threads of a process share. Safe for any thread. */
public final class SpinRoom {
    public final WarmUpYield warmUp = new WarmUpYield();

    final long limitNanos;
    final Cores cores = new Cores();
    final AtomicLong spun = new AtomicLong();
    final CpuQuota quota;
    final Carriers carriers;

    /** @param limitNanos the longest that a waiting thread spins */
    public SpinRoom(long limitNanos, Reactor reactor) {
        this.limitNanos = limitNanos;
        quota = new CpuQuota(reactor, new File("/"));
        carriers = new Carriers(reactor);
    }

    /** The CPU time that the process's threads have spun. A spin's first few polls are not timed. */
    public long spunNanos() {
        return spun.get();
    }
}
