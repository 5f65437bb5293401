package io.rdmasock.core.connection;

import static io.rdmasock.bindings.libc.LibcConstants.ECONNRESET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.ScriptedError;
import io.rdmasock.core.engine.SharedRuntime;
import io.rdmasock.core.engine.TestEnd;
import io.rdmasock.core.engine.TestSocket;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.pipe.FakeLink;
import io.rdmasock.core.link.pipe.ScriptedStream;
import io.rdmasock.core.protocol.LinkParameters;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.FrameType;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/**
 * Two real connections on a loopback TCP socket, to which a test hands streams of a {@link FakeLink}. The local end is the one
 * under test, and is the link's listener. No monitor checks the link, so only the wake-up under test can end a wait.
 *
 * <p>Closing the pair checks that no link or connection has leaked, and that only the expected errors were counted.
 */
final class ConnectionPair implements AutoCloseable {
    static final long NO_SPIN = 0;
    static final long ENDLESS_SPIN = TimeUnit.HOURS.toNanos(1);

    /** Small, so that a writer blocks soon. */
    static final int SOCKET_BUFFER_BYTES = 128 << 10;

    final TestEnd local;
    final TestEnd peer;

    /** The ends of the latest link. */
    ScriptedStream localLink;

    ScriptedStream peerLink;

    /** The last step of a link's preparation, at either end. */
    Runnable beforeTakingLink = () -> {};

    private final ConnectionContext context;
    private final List<ScriptedStream> takenLinks = new ArrayList<>();
    private final long errorsBefore = InternalErrors.count();
    private int expectedErrors;

    private final class LinkCloser implements ConnectionListener {
        @Override
        public void started(Connection connection) {}

        @Override
        public void willTakeLink(LinkStream link, boolean isRequired) {
            beforeTakingLink.run();
        }

        @Override
        public void linkEnded(LinkStream link, FallbackCause why) {
            link.close();
        }
    }

    ConnectionPair(long spinNanos) throws IOException {
        this(spinNanos, false);
    }

    /** @param isRequired whether the local end's connect waits for a link */
    ConnectionPair(long spinNanos, boolean isRequired) throws IOException {
        context = SharedRuntime.context(spinNanos);
        try (ServerSocketChannel listener = TestSocket.listen()) {
            InetSocketAddress address = (InetSocketAddress) listener.getLocalAddress();
            peer = start(SocketChannel.open(address), address, true, false);
            local = start(listener.accept(), address, false, isRequired);
        }
    }

    private TestEnd start(SocketChannel channel, InetSocketAddress server, boolean isConnector, boolean isRequired)
            throws IOException {
        channel.setOption(StandardSocketOptions.SO_SNDBUF, SOCKET_BUFFER_BYTES)
                .setOption(StandardSocketOptions.SO_RCVBUF, SOCKET_BUFFER_BYTES)
                .setOption(StandardSocketOptions.TCP_NODELAY, true);
        TestEnd end = new TestEnd(channel);
        ConnectionAddresses addresses = isConnector
                ? ConnectionAddresses.connecting(end.socket, server, System.nanoTime())
                : ConnectionAddresses.accepted(
                        end.socket, new AddressPair((InetSocketAddress) channel.getRemoteAddress(), server));
        end.connection = new Connection(context, end.socket, addresses, isRequired, new LinkCloser());
        context.live().add(end.connection);
        end.connection.start();
        return end;
    }

    /** Makes a link that neither connection has yet. */
    void newLink() {
        localLink = FakeLink.roomy().join();
        peerLink = localLink.peer;
    }

    LinkHandover handOver(TestEnd end, ScriptedStream link) {
        LinkHandover handover = new LinkHandover(link, new LinkParameters(end.equals(peer), true, false));
        end.connection.linkControl.handOver(handover);
        if (handover.refusal() == null) {
            takenLinks.add(link);
        }
        return handover;
    }

    void handOverToBothEnds() {
        assertThat(handOver(local, localLink).refusal()).isNull();
        assertThat(handOver(peer, peerLink).refusal()).isNull();
    }

    /** Moves both directions onto a new link. */
    void link() throws IOException {
        newLink();
        handOverToBothEnds();
        awaitMoves();
    }

    void awaitMoves() throws IOException {
        Await.until(
                "both directions are on the link",
                () -> local.connection.mayUseFastPath() && peer.connection.mayUseFastPath());
        // The reactor may still be running a handler of the moves, which would meet the test's next fault first.
        AtomicBoolean isReactorDone = new AtomicBoolean();
        SharedRuntime.REACTOR.execute(() -> isReactorDone.set(true));
        Await.until("the reactor is done with the moves", isReactorDone::get);
    }

    /** Starts the peer's move, and pauses the peer between its MARK and its COMMIT. */
    void linkUpToCommit() throws IOException {
        newLink();
        peerLink.beforeMark(peerLink::holdFrames);
        handOverToBothEnds();
        Await.until("the local end expects COMMIT", () -> localLink.hasSent(FrameType.ARMED));
    }

    /** Fails the link at both ends, or hands over a failed link if there is none. Returns once it is closed. */
    void failLink() throws IOException {
        boolean isNew = localLink == null;
        if (isNew) {
            newLink();
        }
        localLink.fail();
        peerLink.fail();
        if (isNew) {
            handOverToBothEnds();
        }
        Await.until("both ends have closed the link", () -> localLink.closes() > 0 && peerLink.closes() > 0);
    }

    /** Has an error thrown under the local end's lock, in a call of the current thread's. */
    void throwUnderLock() throws IOException {
        if (localLink == null) {
            local.socket.availableError = new ScriptedError();
        } else {
            localLink.throwOnce(FakeLink.Call.POLL);
        }
        local.connection.operations.available();
    }

    void expectInternalError() {
        expectedErrors++;
    }

    static void assertFailsForScriptedError(ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOf(IOException.class).hasCauseInstanceOf(ScriptedError.class);
    }

    /** Checks all that has to follow a {@link ScriptedError} under the local end's lock. */
    void assertLocalEndWasReset() throws IOException {
        expectInternalError();
        assertFailsForScriptedError(() -> local.receive(1));
        assertFailsForScriptedError(() -> local.send("late"));
        if (localLink != null) {
            assertThat(localLink.closes()).as("closes of the link").isEqualTo(1);
        }
        // This must not put a FIN behind a stream that may not be whole.
        local.connection.operations.shutdownOutput();
        assertThatThrownBy(this::readToEndAtPeer).hasMessage("errno " + ECONNRESET);
    }

    private void readToEndAtPeer() throws IOException {
        var buffer = peer.buffer(64 << 10);
        while (peer.read(buffer) >= 0) {
            buffer.bytes.clear();
        }
    }

    @Override
    public void close() throws IOException {
        local.close();
        peer.close();
        Await.until("both connections are released", () -> context.live().isEmpty());
        for (ScriptedStream link : takenLinks) {
            assertThat(link.closes()).as("closes of a link").isEqualTo(1);
            assertThat(link.wasUsedAfterClose()).as("use of a closed link").isFalse();
        }
        assertThat(InternalErrors.count() - errorsBefore).as("internal errors").isEqualTo(expectedErrors);
    }
}
