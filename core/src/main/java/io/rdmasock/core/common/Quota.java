package io.rdmasock.core.common;

import java.util.concurrent.atomic.AtomicLong;

/** A limited amount of something that links take and give back. Safe for any thread. */
public final class Quota {
    private final long limit;
    private final AtomicLong used = new AtomicLong();

    public Quota(long limit) {
        this.limit = limit;
    }

    public long limit() {
        return limit;
    }

    public long used() {
        return used.get();
    }

    public boolean tryTake(long amount) {
        for (long before = used.get(); before + amount <= limit; before = used.get()) {
            if (used.compareAndSet(before, before + amount)) {
                return true;
            }
        }
        return false;
    }

    /** For something that replaces another, which is about to be given back. */
    public void takeAnyway(long amount) {
        used.addAndGet(amount);
    }

    public void giveBack(long amount) {
        used.addAndGet(-amount);
    }
}
