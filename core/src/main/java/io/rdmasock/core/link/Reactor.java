package io.rdmasock.core.link;

import static io.rdmasock.bindings.LibcConstants.EPOLL_CTL_ADD;
import static io.rdmasock.bindings.LibcConstants.EPOLL_CTL_DEL;
import static io.rdmasock.bindings.LibcConstants.EPOLL_CTL_MOD;
import static io.rdmasock.bindings.LibcConstants.POLLIN;
import static java.util.Objects.requireNonNull;

import io.rdmasock.bindings.Epoll;
import io.rdmasock.bindings.Errno;
import io.rdmasock.bindings.EventFd;
import io.rdmasock.bindings.NativeException;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Log;
import io.rdmasock.core.stats.Reason;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The agent's thread. It sets links up, and serves those that no application thread is attending to. Any thread may
 * call its methods; what they are given runs on the agent's thread, and must not block.
 */
public final class Reactor {
    private static final long ORIGIN = System.nanoTime();

    private final Thread thread = new Thread(null, new Loop(), "rdma-sock", 0, false);
    /** A JVM that ends sooner and has no selected socket is spared the loading of native code. */
    private static final long LATEST_LOAD_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final AtomicBoolean needed = new AtomicBoolean();
    private final AtomicLong order = new AtomicLong();
    /** Without a lock, in whose queue a pinned virtual thread could wait behind one that needs its carrier. */
    private final ConcurrentSkipListMap<Timer, Runnable> timers = new ConcurrentSkipListMap<>();

    private final Map<Integer, Runnable> handlers = new ConcurrentHashMap<>();

    /** Until when the thread sleeps, so that only earlier work has to wake it. */
    private final AtomicLong sleepsUntil = new AtomicLong();

    private volatile @Nullable Kernel kernel;

    // Owned by the agent's thread.
    private @Nullable Cause withoutNatives;
    private long loadNanos;

    private record Kernel(Epoll epoll, EventFd wake) {}

    private record Timer(long at, long order) implements Comparable<Timer> {
        @Override
        public int compareTo(Timer other) {
            return at != other.at ? Long.compare(at, other.at) : Long.compare(order, other.order);
        }
    }

    /** The thread is made here, so that it inherits nothing from the application's. */
    public Reactor() {
        thread.setDaemon(true);
        thread.setContextClassLoader(Reactor.class.getClassLoader());
    }

    /** Monotonic nanoseconds, never negative. */
    public static long now() {
        return System.nanoTime() - ORIGIN;
    }

    /** Starts the thread. It does nothing, not even {@code first}, until it is needed or the JVM has run for a while. */
    public void start(Runnable first) {
        timers.put(new Timer(1, order.getAndIncrement()), first);
        thread.start();
    }

    public void needSoon() {
        if (!needed.get() && needed.compareAndSet(false, true)) {
            LockSupport.unpark(thread);
        }
    }

    public void execute(Runnable action) {
        at(0, action);
    }

    public void after(long nanos, Runnable action) {
        at(now() + nanos, action);
    }

    public void at(long time, Runnable action) {
        timers.put(new Timer(time, order.getAndIncrement()), action);
        needSoon();
        if (time < sleepsUntil.get() && sleepsUntil.getAndSet(0) != 0) {
            Kernel current = kernel;
            if (current == null) {
                LockSupport.unpark(thread);
            } else {
                current.wake().signal();
            }
        }
    }

    /** Why no link is possible in this process, if so. For the agent's thread. */
    public @Nullable Cause withoutNatives() {
        return withoutNatives;
    }

    /** How long the native code took to load, which tells how slow this machine is. For the agent's thread. */
    public long loadNanos() {
        return loadNanos;
    }

    /**
     * Sets the poll events for which {@code handler} runs; none ends the watch, as it must before the descriptor is
     * closed. The handler can be run when nothing is ready. One thread at a time may watch a given descriptor.
     */
    public void watch(int fd, int events, Runnable handler) {
        Epoll epoll = requireNonNull(kernel).epoll();
        if (events == 0) {
            if (handlers.remove(fd) != null) {
                epoll.control(EPOLL_CTL_DEL, fd, 0);
            }
            return;
        }
        int errno = epoll.control(handlers.put(fd, handler) == null ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, fd, events);
        if (errno != 0) {
            Log.once("epoll", "can't watch a socket, so links may be slow: epoll_ctl: " + Errno.text(errno));
        }
    }

    public void unwatch(int fd) {
        watch(fd, 0, () -> {});
    }

    private final class Loop implements Runnable {
        @Override
        public void run() {
            while (!needed.get() && now() < LATEST_LOAD_NANOS && !Thread.interrupted()) {
                LockSupport.parkNanos(LATEST_LOAD_NANOS - now());
            }
            loadNatives();
            while (true) {
                long now = now();
                for (Timer next = nextTimer(); next != null && next.at() <= now; next = nextTimer()) {
                    guarded(requireNonNull(timers.remove(next)));
                }
                // An application that interrupts every thread must not make this one spin.
                Thread.interrupted();
                sleep();
            }
        }

        private @Nullable Timer nextTimer() {
            Map.Entry<Timer, Runnable> first = timers.firstEntry();
            return first == null ? null : first.getKey();
        }

        private void loadNatives() {
            long start = now();
            try {
                Kernel loaded = new Kernel(new Epoll(), new EventFd());
                kernel = loaded;
                watch(loaded.wake().fd(), POLLIN, loaded.wake()::clear);
            } catch (NativeException | RuntimeException | LinkageError e) {
                Throwable root = e;
                while (root.getCause() != null) {
                    root = root.getCause();
                }
                withoutNatives = Cause.of(Reason.NO_NATIVE_CODE, root);
                Log.line("all connections stay on TCP: " + withoutNatives.describe()
                        + "; if the temporary folder is mounted noexec, name another with -Djffi.extract.dir=");
            }
            loadNanos = now() - start;
        }

        private void sleep() {
            sleepsUntil.set(Long.MAX_VALUE);
            Timer next = nextTimer();
            long nanos = -1;
            if (next != null) {
                sleepsUntil.compareAndSet(Long.MAX_VALUE, next.at());
                nanos = Math.max(0, next.at() - now());
            }
            Kernel current = kernel;
            if (current == null) {
                LockSupport.parkNanos(nanos < 0 ? Long.MAX_VALUE : nanos);
                return;
            }
            int ready = current.epoll().await(millisFor(nanos));
            sleepsUntil.set(0);
            for (int i = 0; i < ready; i++) {
                Runnable handler = handlers.get(current.epoll().readyFd(i));
                if (handler != null) {
                    guarded(handler);
                }
            }
        }

        private static void guarded(Runnable action) {
            try {
                action.run();
            } catch (RuntimeException | Error e) {
                // Every other link depends on this thread going on.
                StackTraceElement[] trace = e.getStackTrace();
                String place = trace.length == 0 ? "" : " at " + trace[0];
                Log.once(e.getClass().getName() + place, "internal error: " + e + place);
            }
        }
    }

    /** A time-out for poll or epoll_wait that is no shorter than {@code nanos}; negative means none. */
    public static int millisFor(long nanos) {
        return nanos < 0 ? -1 : (int) Math.min(Integer.MAX_VALUE, (nanos + 999_999) / 1_000_000);
    }
}
