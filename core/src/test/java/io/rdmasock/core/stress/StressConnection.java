package io.rdmasock.core.stress;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Step;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.ConnectionAddresses;
import io.rdmasock.core.connection.ConnectionContext;
import io.rdmasock.core.connection.ConnectionListener;
import io.rdmasock.core.connection.LinkHandover;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.LinkTerms;
import io.rdmasock.core.link.pipe.FakeLink;
import io.rdmasock.core.link.pipe.ScriptedStream;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.metrics.Totals;
import io.rdmasock.core.protocol.LinkParameters;
import io.rdmasock.core.protocol.StreamConfig;
import io.rdmasock.core.protocol.StreamFlags;
import io.rdmasock.core.protocol.StreamProtocol;
import io.rdmasock.core.wait.SpinRoom;
import io.rdmasock.core.wait.Waitable;
import io.rdmasock.core.wire.AddressPair;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashSet;

/** A real {@link Connection} whose TCP socket and link are fakes, so that each sample can have its own. */
public final class StressConnection {
    public static final AddressPair ADDRESSES = new AddressPair(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 2),
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 1));

    private static final StreamConfig CONFIG = new StreamConfig(LinkTerms.OWN_EAGER_LIMIT, Clock.NEVER, Clock.NEVER);
    public static final SpinRoom SPINS = new SpinRoom(0, StressReactors.newIdleReactor());

    private static final Totals TOTALS = new Totals();
    private static final int MAX_HANDSHAKE_ROUNDS = 10;
    private static final byte[] PAYLOAD = {42};

    /** Asks for a wake-up and polls, as the reactor does when a stream has news. */
    private static final Step<Waitable.State, Step.None> ARM_AND_POLL = (state, none, unused) -> {
        state.armLink();
        return 0;
    };

    // A connection makes its own system calls on TCP. These fields lead to the place where the fake goes in.
    private static final Field STREAM = StressFields.of(Connection.class, "stream");
    private static final Field COUNTING_TCP = StressFields.of(StreamProtocol.class, "tcp");
    private static final Field TCP = StressFields.of(COUNTING_TCP.getType(), "socket");

    public final StressSocket socket = new StressSocket();
    public final ScriptedStream link = FakeLink.small().join();
    public final Connection connection;

    private final StressTcp tcp = new StressTcp();
    private final StreamProtocol peer =
            new StreamProtocol(tcp.peer, new StressEnvironment(), CONFIG, (ended, why, proven) -> {
                throw new IllegalStateException("the peer gave the link up: " + why.describe());
            });

    /** The connection is on TCP, and has not started. */
    public StressConnection(Reactor reactor, ConnectionListener listener) {
        ConnectionContext context =
                new ConnectionContext(new StressEnvironment(), CONFIG, SPINS, reactor, TOTALS, new HashSet<>());
        connection = new Connection(context, socket, ConnectionAddresses.accepted(socket, ADDRESSES), false, listener);
        StressFields.set(TCP, StressFields.get(COUNTING_TCP, StressFields.get(STREAM, connection)), tcp);
    }

    public static StressConnection onTcp() {
        StressConnection end = new StressConnection(StressReactors.newIdleReactor(), new IdleListener());
        end.connection.start();
        return end;
    }

    /** Both directions are on the link, which is not armed. */
    public static StressConnection onLink() {
        StressConnection end = onTcp();
        end.handOverLink();
        end.peer.attach(end.peer.prepare(end.link.peer, new LinkParameters(true, true, false)));
        for (int round = 0; round < MAX_HANDSHAKE_ROUNDS; round++) {
            end.peer.serve();
            end.armAndPoll();
        }
        if (!end.connection.mayUseFastPath() || (end.peer.flags() & StreamFlags.FAST_PATH) == 0) {
            throw new IllegalStateException("the stream did not move onto the link");
        }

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

    /** The peer writes a byte. */
    public void receiveByte() {
        if (!link.peer.tryWrite(PAYLOAD, 0, PAYLOAD.length)) {
            throw new IllegalStateException("the link has no room");
        }
    }

    public void armAndPoll() {
        connection.update(ARM_AND_POLL, Step.None.NONE, 0);
    }

    /** To be called last of all. */
    public void recycle() {
        link.fake.recycle();
    }

    private static final class IdleListener implements ConnectionListener {
        @Override
        public void started(Connection connection) {}

        @Override
        public void willTakeLink(LinkStream link, boolean isRequired) {}

        @Override
        public void linkEnded(LinkStream link, FallbackCause why) {
            link.close();
        }
    }
}
