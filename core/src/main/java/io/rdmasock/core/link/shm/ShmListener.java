package io.rdmasock.core.link.shm;

import static io.rdmasock.bindings.LibcConstants.POLLIN;

import io.rdmasock.bindings.LibC;
import io.rdmasock.bindings.NativeException;
import io.rdmasock.bindings.TcpOwners;
import io.rdmasock.bindings.UnixConnection;
import io.rdmasock.bindings.UnixListener;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.handshake.Answer;
import io.rdmasock.core.handshake.Ends;
import io.rdmasock.core.handshake.Offer;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.link.Quota;
import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes offers on an abstract Unix socket. For the agent's thread. */
final class ShmListener {
    /** Callers that have sent nothing yet each hold a descriptor; past this many, the oldest is dropped. */
    private static final int MAX_SILENT_CALLERS = 64;

    private static final long ACCEPT_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final Reactor reactor;
    private final UnixListener socket;
    private final Quota bulkQuota;
    private final Consumer<Transport.Call> calls;
    private final ArrayDeque<Meeting> silent = new ArrayDeque<>();
    private boolean closed;

    ShmListener(Reactor reactor, UnixListener socket, Quota bulkQuota, Consumer<Transport.Call> calls) {
        this.reactor = reactor;
        this.socket = socket;
        this.bulkQuota = bulkQuota;
        this.calls = calls;
        watch();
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
        Meeting meeting = Meeting.await(reactor, connection, new Meeting.Step() {
            @Override
            public void received(UnixConnection.Message message) throws IOException, Refusal {
                Offer offer = Offer.decode(message.bytes());
                Ends ends = offer.ends();
                ShmTransport.checkOwner(connection.peerUid(), TcpOwners.ofConnection(ends.client(), ends.server()));
                calls.accept(new ShmCall(connection, offer));
            }

            @Override
            public void failed(Cause why) {
                sendRefusal(connection, why.reason());
            }
        });
        meeting.receive();
        silent.addLast(meeting);
        silent.removeIf(Meeting::isOver);
        if (silent.size() > MAX_SILENT_CALLERS) {
            silent.removeFirst().giveUp();
        }
    }

    private static void sendRefusal(UnixConnection connection, Reason reason) {
        try {
            connection.send(Answer.refuse(reason), UnixConnection.NO_FD);
        } catch (NativeException gone) {
            // A caller that has hung up needs no answer.
        }
    }

    void close() {
        closed = true;
        reactor.unwatch(socket.fd());
        socket.close();
    }

    private final class ShmCall implements Transport.Call {
        private final UnixConnection connection;
        private final Offer offer;

        ShmCall(UnixConnection connection, Offer offer) {
            this.connection = connection;
            this.offer = offer;
        }

        @Override
        public Offer offer() {
            return offer;
        }

        @Override
        public void accept(Answer answer, @Nullable Device device, Transport.Outcome outcome) throws Refusal {
            Segment segment;
            try {
                segment = share(answer);
            } catch (NativeException e) {
                throw new Refusal(Cause.of(Reason.SETUP_FAILED, e));
            }
            outcome.linked(new ShmLink(segment, false, connection, bulkQuota), answer);
        }

        private Segment share(Answer answer) throws NativeException, Refusal {
            int file = Segment.createFile();
            Segment segment = null;
            try {
                segment = Segment.map(file);
                connection.send(answer.encode(), file);
                return segment;
            } catch (NativeException e) {
                if (segment != null) {
                    segment.close();
                }
                throw e;
            } finally {
                LibC.C.close(file);
            }
        }

        @Override
        public void refuse(Reason reason) {
            sendRefusal(connection, reason);
            connection.close();
        }
    }
}
