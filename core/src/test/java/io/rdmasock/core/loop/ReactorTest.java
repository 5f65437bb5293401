package io.rdmasock.core.loop;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.bindings.libc.EventFd;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.SharedRuntime;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Timers run in the order of their times. So a later timer that has run shows that an earlier one never will. */
class ReactorTest {
    private static final long SOON_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long HOUR_NANOS = TimeUnit.HOURS.toNanos(1);

    private final Reactor reactor = SharedRuntime.REACTOR;
    private final AtomicInteger runs = new AtomicInteger();
    private final long errorsBefore = InternalErrors.count();

    private static void throwError() {
        throw new OutOfMemoryError("thrown by a test");
    }

    private void awaitTimerAfter(long nanos) throws IOException {
        AtomicBoolean hasRun = new AtomicBoolean();
        reactor.after(nanos, () -> hasRun.set(true));
        Await.until("a later timer has run", hasRun::get);
    }

    private long errors() {
        return InternalErrors.count() - errorsBefore;
    }

    @Test
    void aReusableTimerThatThrowsIsRetriedAndAOneShotIsNot() throws IOException {
        AtomicInteger oneShotRuns = new AtomicInteger();
        reactor.execute(() -> {
            oneShotRuns.incrementAndGet();
            throwError();
        });
        Timer reusable = new Timer(() -> {
            if (runs.incrementAndGet() < 3) {
                throwError();
            }
        });

        reactor.schedule(reusable, Clock.now());

        Await.until("the timer has succeeded", () -> runs.get() == 3);
        assertThat(oneShotRuns).hasValue(1);
        assertThat(errors()).isEqualTo(3);
    }

    @Test
    void aHandlerThatThrowsKeepsNoOtherHandlerFromRunning() throws IOException {
        AtomicInteger otherRuns = new AtomicInteger();
        try (EventFd faulty = new EventFd();
                EventFd other = new EventFd()) {
            // Both stay readable, and the faulty one comes first in each round.
            faulty.signal();
            other.signal();
            reactor.execute(() -> {
                reactor.watch(faulty.fd(), POLLIN, () -> {
                    runs.incrementAndGet();
                    throwError();
                });
                reactor.watch(other.fd(), POLLIN, otherRuns::incrementAndGet);
            });
            try {
                Await.until("both handlers have run again", () -> runs.get() >= 3 && otherRuns.get() >= 3);
            } finally {
                reactor.unwatch(faulty.fd());
                reactor.unwatch(other.fd());
                awaitTimerAfter(0);
            }
            int runsWhenUnwatched = runs.get();
            awaitTimerAfter(SOON_NANOS);
            assertThat(runs).hasValue(runsWhenUnwatched);
            assertThat(errors()).isEqualTo(runsWhenUnwatched);
        }
    }

    @Test
    void aCancelledTimerDoesNotRunUntilItIsScheduledAgain() throws IOException {
        Timer timer = new Timer(runs::incrementAndGet);
        // On the reactor, a cancel can't be too late.
        reactor.execute(() -> {
            reactor.schedule(timer, 0);
            reactor.cancel(timer);
            Timer sorted = reactor.after(SOON_NANOS, runs::incrementAndGet);
            reactor.execute(() -> reactor.cancel(sorted));
        });
        awaitTimerAfter(0);
        awaitTimerAfter(SOON_NANOS);
        assertThat(runs).hasValue(0);

        reactor.schedule(timer, 0);

        Await.until("the timer has run", () -> runs.get() == 1);
    }

    @Test
    void aNewTimeReplacesTheOldOneAndWakesTheReactor() throws IOException {
        List<String> order = new CopyOnWriteArrayList<>();
        Timer advanced = new Timer(() -> order.add("advanced"));
        Timer postponed = new Timer(() -> order.add("postponed"));
        reactor.execute(() -> {
            reactor.schedule(advanced, Clock.now() + HOUR_NANOS);
            reactor.schedule(postponed, 0);
            reactor.schedule(postponed, Clock.now() + HOUR_NANOS);
        });
        awaitTimerAfter(SOON_NANOS);

        reactor.schedule(advanced, Clock.now());

        awaitTimerAfter(SOON_NANOS);
        reactor.cancel(postponed);
        assertThat(order).containsExactly("advanced");
    }
}
