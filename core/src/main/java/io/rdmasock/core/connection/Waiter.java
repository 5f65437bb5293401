package io.rdmasock.core.connection;

import static io.rdmasock.bindings.LibcConstants.POLLIN;

import io.rdmasock.core.stream.Signals;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** How the one thread that reads a connection, or the one that writes it, waits. */
final class Waiter extends Watch {
    private static final int TCP = 0;
    private static final int LINK = 1;
    private static final int BELL = 2;

    /** Without a descriptor to be woken by, a thread looks again this often. */
    private static final int DEAF_MILLIS = 1;

    private final Connection connection;
    private final PlainSocket socket;
    private final int event;
    private final Spinner spinner;

    // Guarded by the connection's lock.
    private int tcpEvents;
    private int linkFd = NO_FD;
    private boolean disturbed;
    private @Nullable Bell bell;

    Waiter(Connection connection, PlainSocket socket, int event, Spinner spinner) {
        super(connection);
        this.connection = connection;
        this.socket = socket;
        this.event = event;
        this.spinner = spinner;
    }

    /** May return early, as the JDK's callers allow. A negative time-out means none. */
    void await(long timeoutMillis) throws IOException {
        long leftMillis = timeoutMillis;
        if (timeoutMillis != 0 && isOnLink()) {
            if (spin()) {
                return;
            }
            leftMillis = spinner.millisLeftOf(timeoutMillis);
        }
        if (connection.enterKernelWait(event)) {
            try {
                socket.poll(event, leftMillis);
            } finally {
                connection.leaveKernelWait(event);
            }
        } else {
            block((int) Math.min(leftMillis, Integer.MAX_VALUE));
        }
    }

    private boolean isOnLink() {
        return connection.link() != null && (Signals.plainEvents(connection.signals()) & event) == 0;
    }

    private boolean spin() {
        if (!spinner.begin()) {
            return false;
        }
        do {
            if (connection.pollReady(event) != 0 || !isOnLink()) {
                spinner.succeeded();
                return true;
            }
        } while (spinner.pause());
        return false;
    }

    private void block(int timeoutMillis) {
        Bell taken = Bell.take();
        boolean linkWoke = false;
        try {
            if (prepare(taken)) {
                taken.set.await(taken.canRing() || timeoutMillis == 0 ? timeoutMillis : DEAF_MILLIS);
                linkWoke = taken.set.ready(LINK) != 0;
            }
        } finally {
            connection.lock();
            try {
                bell = null;
                leave();
            } finally {
                connection.unlock();
            }
            taken.giveBack();
        }
        if (linkWoke) {
            connection.onLinkWake();
        }
    }

    /** Returns false if there is no need to sleep. */
    private boolean prepare(Bell taken) {
        connection.lock();
        try {
            disturbed = false;
            setEvents(event, false);
            taken.set.set(TCP, socket.fd(), tcpEvents);
            taken.set.set(LINK, linkFd, POLLIN);
            taken.set.set(BELL, taken.fd(), POLLIN);
            bell = taken;
            return !disturbed;
        } finally {
            connection.unlock();
        }
    }

    @Override
    protected void watchTcp(int pollEvents) {
        tcpEvents = pollEvents;
        ring();
    }

    @Override
    protected void watchLink(int before, int now) {
        linkFd = now;
        ring();
    }

    @Override
    protected void wake() {
        disturbed = true;
        ring();
    }

    @Override
    protected void closed() {
        wake();
    }

    private void ring() {
        if (bell != null) {
            bell.ring();
        }
    }
}
