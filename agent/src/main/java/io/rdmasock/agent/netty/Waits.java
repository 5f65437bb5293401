package io.rdmasock.agent.netty;

import static sun.nio.ch.RdmaSockNetty.PROCEED;

import io.rdmasock.agent.epoll.EpollSet;
import io.rdmasock.agent.epoll.EpollSets;
import io.rdmasock.agent.epoll.EpollWait;
import io.rdmasock.core.common.Clock;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Netty's forms of epoll_wait. Netty's own call is made as long as a set has had no selected socket, and whenever its
 * timer descriptor has to be set. Safe for any thread, since one thread at a time waits on a set.
 */
final class Waits {
    private static final long LOWER_HALF = 0xFFFF_FFFFL;

    private final EpollSets epollSets;

    Waits(EpollSets epollSets) {
        this.epollSets = epollSets;
    }

    private @Nullable EpollWait waitOn(int epfd) {
        EpollSet set = epollSets.get(epfd);
        return set != null && set.isInUse() ? set.waits : null;
    }

    /** Returns 0 only when the time is up, since Netty takes that for a lost wake-up. */
    long await(int epfd, long array, int capacity, int timeoutMillis) throws IOException {
        EpollWait wait = waitOn(epfd);
        if (wait == null) {
            return PROCEED;
        }
        if (timeoutMillis <= 0) {
            return Math.max(0, wait.await(array, capacity, timeoutMillis));
        }
        long deadline = Clock.now() + TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
        int count = wait.await(array, capacity, timeoutMillis);
        while (count <= 0 && Clock.now() < deadline) {
            count = wait.await(array, capacity, Clock.millisFor(Math.max(0, deadline - Clock.now())));
        }
        return Math.max(0, count);
    }

    /** Waits for whole milliseconds without the timer. Netty then asks again for the rest, which the timer serves. */
    long awaitPacked(int epfd, long array, int capacity, int seconds, int nanos) throws IOException {
        EpollWait wait = waitOn(epfd);
        if (wait == null) {
            return PROCEED;
        }
        boolean isEndless = seconds < 0 || (seconds == 0 && nanos == 0);
        long millis = isEndless ? -1 : TimeUnit.SECONDS.toMillis(seconds) + TimeUnit.NANOSECONDS.toMillis(nanos);
        int count = Math.max(0, wait.await(array, capacity, (int) Math.min(millis, Integer.MAX_VALUE)));
        if (count == 0 && millis == 0) {
            wait.beforeKernelWait(array, capacity);
            return PROCEED;
        }
        return (long) count << Integer.SIZE;
    }

    void beforeKernelWait(int epfd, long array, int capacity) {
        EpollWait wait = waitOn(epfd);
        if (wait != null) {
            wait.beforeKernelWait(array, capacity);
        }
    }

    /** Also needed after a call that the agent left alone, since another thread may have added a socket meanwhile. */
    long afterKernelWait(int epfd, long array, int capacity, long count) throws IOException {
        EpollWait wait = waitOn(epfd);
        return wait == null || count < 0 ? count : wait.afterKernelWait(array, capacity, (int) count);
    }

    long afterPackedKernelWait(int epfd, long array, int capacity, long result) throws IOException {
        return afterKernelWait(epfd, array, capacity, result >> Integer.SIZE) << Integer.SIZE | (result & LOWER_HALF);
    }
}
