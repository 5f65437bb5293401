package io.rdmasock.core.engine;

import io.rdmasock.core.common.QueueBudget;
import io.rdmasock.core.connection.ConnectionContext;
import io.rdmasock.core.link.Environment;
import io.rdmasock.core.link.LinkTerms;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.metrics.Totals;
import io.rdmasock.core.protocol.StreamConfig;
import io.rdmasock.core.wait.SpinRoom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** One reactor and one pool of memory for the tests that need no engine, because neither can be shut down. */
public final class SharedRuntime {
    public static final Reactor REACTOR = new Reactor();
    public static final Thread REACTOR_THREAD = startReactor();

    public static final Environment ENVIRONMENT = new SystemEnvironment(new QueueBudget(Long.MAX_VALUE));
    private static final long HOUR_NANOS = TimeUnit.HOURS.toNanos(1);

    private SharedRuntime() {}

    /** Returns once native code is loaded. */
    private static Thread startReactor() {
        FirstAction first = new FirstAction(new CompletableFuture<>());
        REACTOR.start(first);
        REACTOR.needSoon();
        return first.thread().orTimeout(1, TimeUnit.MINUTES).join();
    }

    /** Not a lambda, which would wait for this class's initialisation to end. */
    private record FirstAction(CompletableFuture<Thread> thread) implements Runnable {
        @Override
        public void run() {
            thread.complete(Thread.currentThread());
        }
    }

    public static ConnectionContext context(long spinNanos) {
        return new ConnectionContext(
                ENVIRONMENT,
                new StreamConfig(LinkTerms.OWN_EAGER_LIMIT, HOUR_NANOS, HOUR_NANOS),
                new SpinRoom(spinNanos, REACTOR),
                REACTOR,
                new Totals(),
                ConcurrentHashMap.newKeySet());
    }
}
