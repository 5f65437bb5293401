package io.rdmasock.core.link.driver;

import static io.rdmasock.bindings.libc.LibcConstants.EPOLLET;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLLIN;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_ADD;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_DEL;

import io.rdmasock.bindings.libc.Epoll;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.Scheduling;
import io.rdmasock.bindings.libc.TimerFd;
import io.rdmasock.core.common.FdTable;
import io.rdmasock.core.common.InternalErrors;
import org.jspecify.annotations.Nullable;

/**
 * The thread that acts when a {@link LinkTimer} runs out. It is not the reactor, which can be busy for milliseconds.
 */
final class TimerThread implements Runnable {
    private static final String THREAD_NAME = "rdma-sock-timer";

    /** Owned by the reactor. */
    private static @Nullable TimerThread running;

    private final FdTable<Runnable> actions = new FdTable<>();
    private final Epoll epoll = new Epoll();

    private TimerThread() throws NativeException {}

    /** For the reactor, so that the thread inherits nothing from the application's. */
    static TimerThread start() throws NativeException {
        if (running == null) {
            TimerThread timers = new TimerThread();
            try {
                Thread thread = new Thread(null, timers, THREAD_NAME, 0, false);
                thread.setDaemon(true);
                thread.start();
                running = timers;
            } catch (Throwable error) {
                timers.epoll.close();
                throw error;
            }
        }
        return running;
    }

    /** Runs the action each time the timer runs out, and perhaps once more after {@link #unwatch}. */
    void watch(TimerFd timer, Runnable action) throws NativeException {
        actions.put(timer.fd(), action);
        // With edges, nobody has to read the timer.
        int errno = epoll.control(EPOLL_CTL_ADD, timer.fd(), EPOLLIN | EPOLLET);
        if (errno != 0) {
            throw new NativeException("epoll_ctl", errno);
        }
    }

    void unwatch(TimerFd timer) {
        epoll.control(EPOLL_CTL_DEL, timer.fd(), 0);
        actions.remove(timer.fd());
    }

    @Override
    public void run() {
        try {
            Scheduling.preferShortSlices();
        } catch (OutOfMemoryError heapFull) {
            // The thread is only slower to get a busy core.
        }
        while (true) {
            int ready = epoll.await(-1);
            for (int i = 0; i < ready; i++) {
                try {
                    Runnable action = actions.get(epoll.readyFd(i));
                    if (action != null) {
                        action.run();
                    }
                } catch (Throwable error) {
                    InternalErrors.record(error);
                }
            }
        }
    }
}
