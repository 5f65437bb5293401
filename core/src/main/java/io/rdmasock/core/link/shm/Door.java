package io.rdmasock.core.link.shm;

import static io.rdmasock.bindings.LibcConstants.POLLIN;

import io.rdmasock.bindings.UnixConnection;
import io.rdmasock.bindings.UnixListener;
import io.rdmasock.core.link.Reactor;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Accepts callers on an abstract Unix socket, and waits for each one's message. For the agent's thread. */
public final class Door {
    /** Callers that have sent nothing yet each hold a descriptor; past this many, the oldest is dropped. */
    private static final int MAX_SILENT_CALLERS = 64;

    private static final long ACCEPT_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final Reactor reactor;
    private final UnixListener socket;
    private final Function<UnixConnection, Meeting.Step> stepFor;
    private final ArrayDeque<Meeting> silent = new ArrayDeque<>();
    private boolean closed;

    private Door(Reactor reactor, UnixListener socket, Function<UnixConnection, Meeting.Step> stepFor) {
        this.reactor = reactor;
        this.socket = socket;
        this.stepFor = stepFor;
    }

    /** Returns what closes it. */
    public static Runnable open(Reactor reactor, UnixListener socket, Function<UnixConnection, Meeting.Step> stepFor) {
        Door door = new Door(reactor, socket, stepFor);
        door.watch();
        return door::close;
    }

    private void watch() {
        if (!closed) {
            reactor.watch(socket.fd(), POLLIN, this::accept);
        }
    }

    private void accept() {
        try {
            UnixConnection connection = socket.accept();
            if (connection != null) {
                greet(connection);
            }
        } catch (IOException outOfDescriptors) {
            reactor.unwatch(socket.fd());
            reactor.after(ACCEPT_PAUSE_NANOS, this::watch);
        }
    }

    private void greet(UnixConnection connection) {
        Meeting meeting = Meeting.await(reactor, connection, stepFor.apply(connection));
        meeting.receive();
        silent.addLast(meeting);
        silent.removeIf(Meeting::isOver);
        if (silent.size() > MAX_SILENT_CALLERS) {
            silent.removeFirst().giveUp();
        }
    }

    private void close() {
        closed = true;
        reactor.unwatch(socket.fd());
        socket.close();
    }
}
