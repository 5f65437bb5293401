package io.rdmasock.core.loop;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;

import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.bindings.libc.UnixListener;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.InternalErrors;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Accepts connections on an abstract Unix socket, and waits for each one's message. Owned by the reactor. */
public final class UnixAcceptor {
    /** Each client that has sent nothing yet holds a descriptor. Past this many, the oldest is dropped. */
    private static final int MAX_SILENT_CLIENTS = 64;

    private static final long ACCEPT_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final Reactor reactor;
    private final UnixListener socket;
    private final Function<UnixConnection, PendingHandshake.Step> stepFor;
    private final ArrayDeque<PendingHandshake> silent = new ArrayDeque<>();
    private final Runnable onReadable = this::accept;
    private final Timer resumeTimer = new Timer(this::watch);
    private boolean closed;

    private UnixAcceptor(
            Reactor reactor, UnixListener socket, Function<UnixConnection, PendingHandshake.Step> stepFor) {
        this.reactor = reactor;
        this.socket = socket;
        this.stepFor = stepFor;
    }

    /** Returns what closes the socket. If this throws, the socket is still the caller's to close. */
    public static Runnable open(
            Reactor reactor, UnixListener socket, Function<UnixConnection, PendingHandshake.Step> stepFor) {
        UnixAcceptor opened = new UnixAcceptor(reactor, socket, stepFor);
        Runnable closer = opened::close;
        opened.watch();
        return closer;
    }

    private void watch() {
        if (!closed) {
            reactor.watch(socket.fd(), POLLIN, onReadable);
        }
    }

    private void accept() {
        try {
            UnixConnection connection = socket.accept();
            if (connection != null) {
                awaitMessage(connection);
            }
        } catch (IOException outOfDescriptors) {
            pause();
        } catch (Throwable error) {
            InternalErrors.record(error);
            pause();
        }
    }

    private void pause() {
        reactor.unwatch(socket.fd());
        reactor.schedule(resumeTimer, Clock.now() + ACCEPT_PAUSE_NANOS);
    }

    private void awaitMessage(UnixConnection connection) {
        PendingHandshake handshake;
        try {
            handshake = PendingHandshake.await(reactor, connection, stepFor.apply(connection));
        } catch (Throwable error) {
            connection.close();
            throw error;
        }
        handshake.receive();
        silent.addLast(handshake);
        silent.removeIf(PendingHandshake::isOver);
        if (silent.size() > MAX_SILENT_CLIENTS) {
            silent.removeFirst().giveUp();
        }
    }

    private void close() {
        closed = true;
        reactor.unwatch(socket.fd());
        socket.close();
    }
}
