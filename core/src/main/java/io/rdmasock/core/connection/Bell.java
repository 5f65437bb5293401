package io.rdmasock.core.connection;

import io.rdmasock.bindings.EventFd;
import io.rdmasock.bindings.NativeException;
import io.rdmasock.bindings.PollSet;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.jspecify.annotations.Nullable;

/** What a thread needs to sleep on a link and be woken by another thread. It borrows one for each sleep. */
final class Bell {
    private static final BlockingQueue<Bell> SPARE = new ArrayBlockingQueue<>(16);

    final PollSet set = new PollSet(3);

    private final @Nullable EventFd eventFd;

    /** Guarded by the lock of the connection that the borrower sleeps on. */
    private boolean rung;

    private Bell(@Nullable EventFd eventFd) {
        this.eventFd = eventFd;
    }

    static Bell take() {
        Bell spare = SPARE.poll();
        try {
            return spare != null ? spare : new Bell(new EventFd());
        } catch (NativeException outOfDescriptors) {
            return new Bell(null);
        }
    }

    boolean canRing() {
        return eventFd != null;
    }

    int fd() {
        return eventFd == null ? Watch.NO_FD : eventFd.fd();
    }

    void ring() {
        if (eventFd != null && !rung) {
            rung = true;
            eventFd.signal();
        }
    }

    void giveBack() {
        if (eventFd != null) {
            if (rung) {
                rung = false;
                eventFd.clear();
            }
            if (SPARE.offer(this)) {
                return;
            }
            eventFd.close();
        }
        set.close();
    }
}
