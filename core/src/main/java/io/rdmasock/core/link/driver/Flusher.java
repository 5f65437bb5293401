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
 * The thread that sends held writes whose own threads have gone on to other things. It is not the reactor, which can be
 * busy for milliseconds. It sleeps until a link's timer runs out, and a stream that goes on keeps that from happening.
 */
final class Flusher implements Runnable {
    private static final String THREAD_NAME = "rdma-sock-flush";

    /** Owned by the reactor. */
    private static @Nullable Flusher running;

    private final FdTable<Runnable> actions = new FdTable<>();
    private final Epoll epoll = new Epoll();

    private Flusher() throws NativeException {}

    /** For the reactor, so that the thread inherits nothing from the application's. */
    static Flusher start() throws NativeException {
        if (running == null) {
            Flusher flusher = new Flusher();
            try {
                Thread thread = new Thread(null, flusher, THREAD_NAME, 0, false);
                thread.setDaemon(true);
                thread.start();
                running = flusher;
            } catch (Throwable error) {
                flusher.epoll.close();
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
