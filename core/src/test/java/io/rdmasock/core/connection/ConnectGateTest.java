package io.rdmasock.core.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.ScriptedError;
import io.rdmasock.core.engine.ScriptedThread;
import io.rdmasock.core.engine.SharedRuntime;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.protocol.StreamFlags;
import io.rdmasock.core.wire.FrameType;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.net.ConnectException;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a required connect ends. */
class ConnectGateTest {
    private final ConnectGate gate = new ConnectGate(true);

    @Test
    void theTimeoutStartsOnceWhenTcpHasConnected() {
        gate.failIfOverdue(Clock.NEVER - 1);
        assertThat(gate.isPending()).isTrue();

        gate.tcpConnected();
        long deadline = gate.deadline();
        gate.tcpConnected();
        gate.failIfOverdue(deadline - 1);
        assertThat(gate.isPending()).isTrue();

        gate.failIfOverdue(deadline);
        assertThat(gate.isPending()).isFalse();
        assertThat(gate.failure().reason()).isEqualTo(Reason.NO_ANSWER);
    }

    @Test
    void theFirstOutcomeStands() {
        gate.tcpConnected();
        gate.failIfOverdue(gate.deadline());

        gate.finish(null);

        assertThat(gate.isOpen()).isFalse();
    }

    @Test
    void aCompletedConnectDoesNotTimeOut() {
        gate.tcpConnected();
        gate.finish(null);

        gate.failIfOverdue(Clock.NEVER - 1);

        assertThat(gate.isOpen()).isTrue();
        assertThat(gate.deadline()).isEqualTo(Clock.NEVER);
    }

    @Test
    void theConnectingThreadEnforcesTheTimeoutWhileTheReactorIsStuck() throws Exception {
        Semaphore reactorMayGoOn = new Semaphore(0);
        try (ConnectionPair pair = new ConnectionPair(ConnectionPair.NO_SPIN, true)) {
            Connection connection = pair.local.connection;
            SharedRuntime.REACTOR.execute(reactorMayGoOn::acquireUninterruptibly);
            assertThat(connection.operations.mayFinishConnect()).isFalse();

            expire(connection);

            assertTimedOut(connection);
        } finally {
            reactorMayGoOn.release();
        }
    }

    @Test
    void theReactorEndsTheConnectOfAThreadThatOnlyWaitsForReadiness() throws Exception {
        try (ConnectionPair pair = new ConnectionPair(ConnectionPair.NO_SPIN, true)) {
            Connection connection = pair.local.connection;
            assertThat(connection.linkControl.deferWhileTcpConnects(new Timer(() -> {})))
                    .isFalse();

            expire(connection);

            Await.until("the connect is over", () -> !connection.linkControl.isConnectPending());
            assertTimedOut(connection);
        }
    }

    @Test
    void noMoveStartsBeforeTheApplicationHasSeenItsConnectComplete() throws Exception {
        try (ConnectionPair pair = new ConnectionPair(ConnectionPair.NO_SPIN, true)) {
            Connection connection = pair.local.connection;
            pair.newLink();
            pair.handOverToBothEnds();
            Await.until("the peer has proved itself", () -> pair.localLink.hasSent(FrameType.GO));
            connection.linkControl.checkLink(1);
            assertThat(pair.localLink.hasSent(FrameType.MARK)).isFalse();

            assertThat(connection.operations.mayFinishConnect()).isTrue();
            pair.awaitMoves();
        }
    }

    @ParameterizedTest
    @CsvSource({"link,false", "link,true", "refusal,false", "close,false", "close,true", "reset,false"})
    void theConnectingThreadSleepsUntilTheOutcome(String outcome, boolean isInterrupted) throws Exception {
        try (ConnectionPair pair = new ConnectionPair(ConnectionPair.NO_SPIN, true)) {
            Connection connection = pair.local.connection;
            ScriptedThread<Long> connecting = new ScriptedThread<>(() -> {
                if (isInterrupted) {
                    Thread.currentThread().interrupt();
                }
                while (connection.linkControl.isConnectPending()) {
                    connection.operations.await(StreamFlags.WRITABLE, -1);
                }
                return ManagementFactory.getThreadMXBean()
                        .getThreadInfo(Thread.currentThread().getId())
                        .getWaitedCount();
            });
            Await.until("the thread sleeps", () -> connecting.thread.getState() == Thread.State.TIMED_WAITING);
            Thread.sleep(50);

            switch (outcome) {
                case "link" -> {
                    pair.newLink();
                    pair.handOverToBothEnds();
                }
                case "refusal" -> connection.linkControl.finishConnect(FallbackCause.of(Reason.NO_AGENT));
                case "close" -> connection.close();
                default -> {
                    pair.expectInternalError();
                    connection.fail(new ScriptedError());
                }
            }

            assertThat(connecting.result()).as("how often it parked").isLessThan(20);
            assertThat(connecting.endedInterrupted()).isEqualTo(isInterrupted);
        }
    }

    private static void assertTimedOut(Connection connection) {
        assertThatThrownBy(connection.operations::mayFinishConnect)
                .isInstanceOf(ConnectException.class)
                .hasMessageContaining(Reason.NO_ANSWER.text());
    }

    /** Moves the deadline to the present, so that the test need not wait for it. */
    private static void expire(Connection connection) throws IOException, NoSuchFieldException {
        Field deadline = ConnectGate.class.getDeclaredField("deadline");
        deadline.setAccessible(true);
        long before = connection.run(ConnectGateTest::replaceDeadline, connection.gate, deadline, Clock.now());
        assertThat(before).as("the deadline").isNotEqualTo(Clock.NEVER);
    }

    private static long replaceDeadline(ConnectGate gate, Field deadline, long time) throws IOException {
        long before = gate.deadline();
        try {
            deadline.setLong(gate, time);
        } catch (IllegalAccessException e) {
            throw new IOException(e);
        }
        return before;
    }
}
