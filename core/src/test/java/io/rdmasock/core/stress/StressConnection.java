package io.rdmasock.core.stress;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Step;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.ConnectionAddresses;
import io.rdmasock.core.connection.ConnectionContext;
import io.rdmasock.core.connection.ConnectionListener;
import io.rdmasock.core.connection.LinkHandover;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.metrics.Totals;
import io.rdmasock.core.protocol.LinkParameters;
import io.rdmasock.core.protocol.StreamConfig;
import io.rdmasock.core.protocol.StreamFlags;
import io.rdmasock.core.protocol.StreamProtocol;
import io.rdmasock.core.wait.Waitable;
import io.rdmasock.core.wait.WarmUpYield;
import io.rdmasock.core.wire.AddressPair;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.Set;

/** A real {@link Connection} whose TCP socket and link are on the heap, so that each sample can have its own. */
public final class StressConnection {
    public static final AddressPair ADDRESSES = new AddressPair(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 2),
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 1));

    private static final StreamConfig CONFIG = new StreamConfig(StreamConfig.ONE_FRAME, Clock.NEVER, Clock.NEVER);
    private static final Totals TOTALS = new Totals();
    private static final int MAX_HANDSHAKE_ROUNDS = 10;
    private static final byte[] PAYLOAD = {42};

    /** What the reactor does during the handshake. */
    private static final Step<Waitable.State, Step.None> TAKE_LINK_WAKE = (state, none, unused) -> {
        state.onLinkWake();
        return 0;
    };

    // A connection makes its own system calls on TCP. These fields lead to the place where the fake goes in.
    private static final Field STREAM = StressFields.of(Connection.class, "stream");
    private static final Field COUNTING_TCP = StressFields.of(StreamProtocol.class, "tcp");
    private static final Field TCP = StressFields.of(COUNTING_TCP.getType(), "socket");

    public final StressSocket socket = new StressSocket();
    public final StressLink link = new StressLink();
    public final Connection connection;

    private final StressTcp tcp = new StressTcp();
    private final StreamProtocol peer =
            new StreamProtocol(tcp.peer, new StressEnvironment(), CONFIG, (ended, why, traffic, proven) -> {
                throw new IllegalStateException("the peer gave the link up: " + why.describe());
            });

    /** The connection is on TCP, and has not started. */
    public StressConnection(Reactor reactor, ConnectionListener listener) {
        ConnectionContext context = new ConnectionContext(
                new StressEnvironment(), CONFIG, 0, reactor, TOTALS, new HashSet<>(), new WarmUpYield(Set.of()));
        connection = new Connection(context, socket, ConnectionAddresses.accepted(socket, ADDRESSES), false, listener);
        StressFields.set(TCP, StressFields.get(COUNTING_TCP, StressFields.get(STREAM, connection)), tcp);
    }

    public static StressConnection onTcp() {
        StressConnection end = new StressConnection(StressReactors.newIdleReactor(), new IdleListener());
        end.connection.start();
        return end;
    }

    /** Both directions are on the link, which is neither armed nor signalled. */
    public static StressConnection onLink() {
        StressConnection end = onTcp();
        end.handOverLink();
        end.peer.attach(end.peer.prepare(end.link.peer(), new LinkParameters(true, true, false)));
        for (int round = 0; round < MAX_HANDSHAKE_ROUNDS; round++) {
            end.peer.serve();
            end.connection.update(TAKE_LINK_WAKE, Step.None.NONE, 0);
        }
        if (!end.connection.mayUseFastPath() || (end.peer.flags() & StreamFlags.FAST_PATH) == 0) {
            throw new IllegalStateException("the stream did not move onto the link");
        }
        end.link.forgetWakeUps();
        return end;
    }

    /** Gives the connection its link as a listener, which asks for a count as soon as it has attached it. */
    public void handOverLink() {
        LinkHandover handover = new LinkHandover(link, new LinkParameters(false, true, false));
        connection.linkControl.handOver(handover);
        if (handover.refusal() != null) {
            throw new IllegalStateException("the link was refused: " + handover.refusal());
        }
    }

    /** The peer writes a byte, which arrives in a frame. */
    public void receiveFrame() {
        if (!peer.fastPath().write(PAYLOAD, 0, PAYLOAD.length)) {
            throw new IllegalStateException("the link has no room");
        }
    }

    private static final class IdleListener implements ConnectionListener {
        @Override
        public void started(Connection connection) {}

        @Override
        public void willTakeLink(Link link, boolean isRequired) {}

        @Override
        public void linkEnded(Link link, FallbackCause why) {
            link.close();
        }
    }
}
