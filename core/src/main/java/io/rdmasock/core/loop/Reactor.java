package io.rdmasock.core.loop;

import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_ADD;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_DEL;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_MOD;
import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static java.util.Objects.requireNonNull;

import io.rdmasock.bindings.libc.Epoll;
import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.EventFd;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.FdTable;
import io.rdmasock.core.common.GiveUp;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.Reason;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The agent's thread: an event loop over timers and descriptors. Any thread may call its methods. The actions that they
 * are given run on the reactor, and must neither block nor look a host name up.
 *
 * <p>The loop allocates nothing, and outlives any throwable from an action or from itself.
 */
public final class Reactor {
    /** Agents of other processes look for this name, so no release may change it. */
    public static final String THREAD_NAME = "rdma-sock";

    /** A JVM of this age is likely to be a service, for which the cost of loading code does not matter. */
    public static final long SERVICE_AGE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    /** Keeps a handler that throws each time from taking a whole core. */
    private static final long PAUSE_AFTER_ERROR_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private static final long LOG_RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** After this many errors in a row in the loop's own code, links can't rely on it. */
    private static final int MAX_LOOP_ERRORS = 50;

    private final Thread thread = new Thread(null, new Loop(), THREAD_NAME, 0, false);
    private final TimerQueue timers = new TimerQueue(this::wakeUp);
    private final FdTable<Runnable> handlers = new FdTable<>();

    private volatile boolean needed;
    private volatile @Nullable Kernel kernel;
    private volatile @Nullable Runnable onBroken;

    // Owned by the reactor.
    private @Nullable FallbackCause withoutNatives;
    private long loadNanos;

    private record Kernel(Epoll epoll, EventFd wake) {}

    /** The thread is made here, so that it inherits nothing from the application's. */
    public Reactor() {
        thread.setDaemon(true);
        thread.setContextClassLoader(Reactor.class.getClassLoader());
    }

    /**
     * Starts the thread. It does nothing, not even {@code first}, until it is needed or the JVM has run for a while.
     */
    public void start(Runnable first) {
        timers.schedule(new Timer(first, false), 1);
        thread.start();
    }

    /** Sets what runs if the loop's own code keeps failing. */
    public void onBroken(Runnable action) {
        onBroken = action;
    }

    public void needSoon() {
        if (!needed) {
            needed = true;
            LockSupport.unpark(thread);
        }
    }

    public void execute(Runnable action) {
        at(0, action);
    }

    public Timer after(long nanos, Runnable action) {
        return at(Clock.now() + nanos, action);
    }

    /** Runs the action once, even if it throws. The result is for {@link #cancel}. */
    public Timer at(long time, Runnable action) {
        Timer timer = new Timer(action, false);
        schedule(timer, time);
        return timer;
    }

    /** Replaces any earlier time of this timer's. Allocates nothing. */
    public void schedule(Timer timer, long time) {
        timers.schedule(timer, time);
        needSoon();
    }

    /** On another thread than the reactor, this can be too late to stop a timer that is due. */
    public void cancel(Timer timer) {
        timers.schedule(timer, Clock.NEVER);
    }

    /** Whether the agent's native code has been loaded. For any thread. */
    public boolean hasNatives() {
        return kernel != null;
    }

    /** Why no link is possible in this process, if so. For the reactor. */
    public @Nullable FallbackCause withoutNatives() {
        return withoutNatives;
    }

    /** How long the native code took to load, which tells how slow this machine is. For the reactor. */
    public long loadNanos() {
        return loadNanos;
    }

    /** Makes room, so that a later {@link #watch} of this descriptor allocates nothing. */
    public void reserve(int fd) {
        handlers.reserve(fd);
    }

    /**
     * Sets the poll events for which {@code handler} runs. The handler can be run when nothing is ready. One thread at
     * a time may watch a given descriptor.
     */
    public void watch(int fd, int events, Runnable handler) {
        Epoll epoll = requireNonNull(kernel).epoll();
        int errno = epoll.control(handlers.put(fd, handler) == null ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, fd, events);
        if (errno != 0) {
            Log.once("epoll", "can't watch a socket, so links may be slow: epoll_ctl: " + Errno.text(errno));
        }
    }

    /** Has to be called before a watched descriptor is closed. */
    public void unwatch(int fd) {
        if (handlers.get(fd) != null) {
            requireNonNull(kernel).epoll().control(EPOLL_CTL_DEL, fd, 0);
            handlers.remove(fd);
        }
    }

    private void wakeUp() {
        Kernel current = kernel;
        if (current == null) {
            LockSupport.unpark(thread);
        } else {
            current.wake().signal();
        }
    }

    private final class Loop implements Runnable {
        private int errorsInARow;
        private long logRetryAt;

        @Override
        public void run() {
            while (true) {
                try {
                    runOnce();
                    errorsInARow = 0;
                } catch (Throwable error) {
                    recover(error);
                }
            }
        }

        private void runOnce() {
            if (kernel == null && withoutNatives == null) {
                while (!needed && Clock.now() < SERVICE_AGE_NANOS && !Thread.interrupted()) {
                    LockSupport.parkNanos(SERVICE_AGE_NANOS - Clock.now());
                }
                loadNatives();
            }
            long now = Clock.now();
            for (Timer due = timers.takeDue(now); due != null; due = timers.takeDue(now)) {
                try {
                    due.action.run();
                } catch (Throwable error) {
                    if (due.isRetried) {
                        timers.schedule(due, Clock.now() + RETRY_NANOS);
                    }
                    if (!InternalErrors.record(error)) {
                        cancel(due);
                    }
                }
            }
            if (InternalErrors.hasUnlogged() && now >= logRetryAt) {
                logRetryAt = now + LOG_RETRY_NANOS;
                InternalErrors.retryLogging();
            }
            // An application that interrupts every thread must not make this one spin.
            Thread.interrupted();
            sleep();
        }

        private void recover(Throwable error) {
            try {
                InternalErrors.record(error);
                LockSupport.parkNanos(RETRY_NANOS);
                Runnable action = onBroken;
                if (++errorsInARow == MAX_LOOP_ERRORS && action != null) {
                    action.run();
                }
            } catch (Throwable again) {
                // The next round is the only way left to recover.
                errorsInARow = 0;
            }
        }

        private void loadNatives() {
            long start = Clock.now();
            try {
                Kernel loaded = new Kernel(new Epoll(), new EventFd());
                handlers.put(loaded.wake().fd(), loaded.wake()::clear);
                Errno.check(
                        "epoll_ctl",
                        -loaded.epoll().control(EPOLL_CTL_ADD, loaded.wake().fd(), POLLIN));
                kernel = loaded;
            } catch (NativeException | RuntimeException | LinkageError e) {
                Throwable root = e;
                while (root.getCause() != null) {
                    root = root.getCause();
                }
                withoutNatives = FallbackCause.of(Reason.NO_NATIVE_CODE, root);
                if (!GiveUp.ifDenied(e)) {
                    GiveUp.because(withoutNatives);
                }
            }
            loadNanos = Clock.now() - start;
        }

        private void sleep() {
            long until = timers.prepareToSleep();
            if (InternalErrors.hasUnlogged()) {
                until = Math.min(until, logRetryAt);
            }
            long nanos = until == Clock.NEVER ? -1 : Math.max(0, until - Clock.now());
            Kernel current = kernel;
            if (current == null) {
                LockSupport.parkNanos(nanos < 0 ? Long.MAX_VALUE : nanos);
                timers.wokeUp();
                return;
            }
            int ready = current.epoll().await(Clock.millisFor(nanos));
            timers.wokeUp();
            for (int i = 0; i < ready; i++) {
                Runnable handler = handlers.get(current.epoll().readyFd(i));
                try {
                    if (handler != null) {
                        handler.run();
                    }
                } catch (Throwable error) {
                    InternalErrors.record(error);
                    LockSupport.parkNanos(PAUSE_AFTER_ERROR_NANOS);
                }
            }
        }
    }
}
