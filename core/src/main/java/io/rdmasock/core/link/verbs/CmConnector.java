package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.EADDRINUSE;
import static io.rdmasock.bindings.libc.LibcConstants.EADDRNOTAVAIL;
import static io.rdmasock.bindings.libc.LibcConstants.ECONNREFUSED;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ADDR_RESOLVED;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_CONNECT_ERROR;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ESTABLISHED;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_REJECTED;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ROUTE_RESOLVED;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Window;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;

/** The connecting end of a handshake. */
final class CmConnector extends CmHandshake {
    /** InfiniBand's reject reason when the listener itself said no. */
    private static final int CONSUMER_REJECT = 28;

    /** Enough for a host on which half of the ephemeral ports are in use. */
    private static final int SOURCE_PORT_ATTEMPTS = 16;

    /**
     * @param source null to let the kernel's routes choose
     * @param isIwarpPort whether the listener's port is one that a rule has set aside for iWARP
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Request(
            @Nullable InetAddress source,
            InetSocketAddress listener,
            boolean isIwarpPort,
            byte[] message,
            @Nullable Device device,
            int tos,
            long roundTripNanos,
            LinkPath path,
            long timeoutNanos) {
        Request toIwarpPort(int port) {
            InetSocketAddress moved = new InetSocketAddress(listener.getAddress(), port);
            return new Request(source, moved, true, message, device, tos, roundTripNanos, path, timeoutNanos);
        }
    }

    private final CmChannel channel;
    private final Request request;
    private final int attempt;

    /** Also written by a set-up thread. */
    private volatile boolean needsOtherSourcePort;

    private CmConnector(CmChannel channel, CmId id, Request request, int attempt, LinkCallback callback) {
        super(id, CmStage.ADDRESS, callback);
        this.channel = channel;
        this.request = request;
        this.attempt = attempt;
    }

    /** Calls {@code callback} exactly once, and throws nothing itself. */
    static void start(CmChannel channel, Request request, LinkCallback callback) {
        start(channel, request, 1, callback);
    }

    private static void start(CmChannel channel, Request request, int attempt, LinkCallback callback) {
        CmId id = null;
        CmConnector connector;
        try {
            id = channel.createId();
            connector = new CmConnector(channel, id, request, attempt, callback);
        } catch (Throwable error) {
            if (id != null) {
                id.destroy();
            }
            callback.failed(channel.verbs.errors().refusalFor(error).why());
            return;
        }
        try {
            connector.awaitEvents(request.timeoutNanos());
            connector.resolveAddress();
        } catch (Throwable error) {
            connector.fail(error);
        }
    }

    private void resolveAddress() throws NativeException, UnknownHostException {
        boolean chooses = !request.isIwarpPort() && attempt < SOURCE_PORT_ATTEMPTS;
        try {
            id.resolveAddress(request.source(), chooses ? SourcePorts.next() : SourcePorts.ANY, request.listener());
        } catch (NativeException e) {
            needsOtherSourcePort = e.errno() == EADDRINUSE;
            throw e;
        }
    }

    @Override
    void onEvent(CmEvent event) throws NativeException, LinkRefusedException {
        switch (event.type()) {
            case RDMA_CM_EVENT_ADDR_RESOLVED -> resolveRoute();
            case RDMA_CM_EVENT_ROUTE_RESOLVED -> openLink();
            case RDMA_CM_EVENT_ESTABLISHED -> established(event.privateData());
            case RDMA_CM_EVENT_REJECTED -> throw rejection(event);
            case RDMA_CM_EVENT_CONNECT_ERROR -> {
                // On iWARP this is any failure of the card's own TCP connection.
                checkSourcePort(-event.status());
                stage = id.isOnIwarp() ? stage : CmStage.TRANSITION;
                throw refusal(event.describe());
            }
            default -> throw refusal(event.describe());
        }
    }

    private void resolveRoute() throws NativeException, LinkRefusedException {
        // An iWARP connect is a TCP connection, which at the server's own port would reach the application.
        if (id.isOnIwarp() && !request.isIwarpPort()) {
            throw new LinkRefusedException(FallbackCause.of(Reason.IWARP));
        }
        id.checkDevice(request.device());
        stage = CmStage.ROUTE;
        id.setTos(request.tos());
        id.setAckTimeout();
        // The call can wait for other peers' routes, which says nothing about this one's rail.
        long left = timeOutAfter(Transport.TIMEOUT_NANOS);
        inBackground(id::resolveRoute, () -> timeOutAfter(left));
    }

    private void openLink() {
        openLink(port -> LinkLayout.windowFor(port.gigabits(), request.roundTripNanos()), request.path(), () -> {
            byte[] message = link().window().in(request.message());
            stage = CmStage.CONNECT;
            inBackground(() -> connect(message), () -> {});
        });
    }

    /** For a set-up thread. */
    private void connect(byte[] message) throws NativeException, LinkRefusedException {
        try {
            id.connect(message);
        } catch (NativeException e) {
            // Software iWARP makes its TCP connection within the call.
            if (e.errno() == ECONNREFUSED) {
                throw noListener(String.valueOf(e.getMessage()));
            }
            checkSourcePort(e.errno());
            throw e;
        }
    }

    /** The connection manager draws a source port without asking TCP, although iWARP shares its ports with TCP. */
    private void checkSourcePort(int errno) throws LinkRefusedException {
        if (id.isOnIwarp() && (errno == EADDRINUSE || errno == EADDRNOTAVAIL)) {
            needsOtherSourcePort = true;
            throw new LinkRefusedException(
                    Reason.SETUP_FAILED,
                    "connecting: TCP was using each of " + attempt
                            + " source ports that iWARP tried; widen net.ipv4.ip_local_port_range");
        }
    }

    @Override
    void failed(FallbackCause why) {
        if (needsOtherSourcePort && attempt < SOURCE_PORT_ATTEMPTS) {
            start(channel, request, attempt + 1, callback);
        } else {
            super.failed(why);
        }
    }

    private void established(byte[] message) throws LinkRefusedException {
        Answer answer = Answer.decode(message);
        Window agreed = Window.of(message);
        if (!agreed.fitsInto(link().window())) {
            throw new LinkRefusedException(Reason.PROTOCOL_ERROR, "its window is larger than the one proposed");
        }
        link().useWindow(agreed);
        if (id.isOnIwarp()) {
            link().greet();
        }
        succeed(answer);
    }

    private LinkRefusedException rejection(CmEvent event) throws LinkRefusedException {
        byte[] message = event.privateData();
        // iWARP has no reject reasons, and only a listener's own reject has private data.
        if (id.isOnIwarp() ? message.length > 0 : event.status() == CONSUMER_REJECT) {
            // Decoding a refusal throws it, with the listener's reason.
            Answer.decode(message);
        }
        return noListener(event.describe());
    }

    private LinkRefusedException noListener(String what) {
        String advice = id.isOnIwarp() ? "; the server's bind rule needs the same iwarp-port" : "";
        return new LinkRefusedException(Reason.NO_AGENT, "connect: " + what + advice);
    }
}
