package io.rdmasock.core.connection;

import static io.rdmasock.core.connection.ConnectionPair.assertFailsForScriptedError;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.ScriptedError;
import io.rdmasock.core.engine.SharedRuntime;
import io.rdmasock.core.engine.TestBuffer;
import io.rdmasock.core.link.pipe.FakeLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * An unexpected error leaves the stream either right or reset. {@link ConnectionPair} checks that each is counted once.
 */
class InternalErrorTest {
    private final ConnectionPair pair = new ConnectionPair(ConnectionPair.NO_SPIN);
    private final Connection connection = pair.local.connection;

    InternalErrorTest() throws IOException {}

    @AfterEach
    void close() throws IOException {
        pair.close();
    }

    private TestBuffer faultyBuffer(int capacity) {
        TestBuffer buffer = pair.local.buffer(capacity);
        buffer.beforeCopy = ScriptedError::raise;
        return buffer;
    }

    /** The first length takes the fast path, and the second the slow path. */
    @ParameterizedTest
    @ValueSource(ints = {4, 100_000})
    void anErrorFromAWritersBufferResets(int length) throws IOException {
        pair.link();

        assertFailsForScriptedError(() -> pair.local.writeFully(faultyBuffer(length)));

        pair.assertLocalEndWasReset();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anErrorFromAReadersBufferResets(boolean onFastPath) throws IOException {
        pair.link();
        pair.peer.send("data");

        if (onFastPath) {
            assertThat(connection.readFast(faultyBuffer(4))).isEqualTo(Connection.SLOW_PATH);
        } else {
            assertFailsForScriptedError(() -> connection.operations.read(faultyBuffer(4)));
        }

        pair.assertLocalEndWasReset();
    }

    @Test
    void anErrorOnATakenOverSocketWithoutALinkResets() throws IOException {
        connection.linkControl.takeOverSocket();
        pair.local.send("a prefix");

        assertFailsForScriptedError(() -> pair.local.writeFully(faultyBuffer(4)));

        pair.assertLocalEndWasReset();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anErrorInAWriteWithoutTheJdksLockClosesTheFastPathAndResets(boolean fromArray) throws IOException {
        pair.link();
        ReentrantLock writeLock = new ReentrantLock();
        Await.Condition write = () -> fromArray
                ? connection.writeAtOnce(writeLock, new byte[4], 0, 4)
                : connection.writeAtOnce(writeLock, ByteBuffer.allocate(4));
        pair.localLink.throwOnce(FakeLink.Call.SEND);

        assertThat(write.holds()).isFalse();
        assertThat(write.holds()).as("a write after the error").isFalse();

        pair.assertLocalEndWasReset();
    }

    @Test
    void anErrorWhileAReaderGoesToSleepResets() throws IOException {
        pair.link();
        pair.localLink.throwOnce(FakeLink.Call.ARM);

        assertFailsForScriptedError(() -> pair.local.receive(1));

        pair.assertLocalEndWasReset();
    }

    @Test
    void anErrorOnTheReactorResets() throws IOException {
        pair.link();
        pair.localLink.throwOnce(FakeLink.Call.POLL);

        pair.localLink.fail();

        Await.until("the reactor has closed the link", () -> pair.localLink.closes() > 0);
        pair.assertLocalEndWasReset();
    }

    @Test
    void anErrorDuringAMoveBackResets() throws IOException {
        pair.link();
        pair.localLink.throwOnce(FakeLink.Call.SEND);

        connection.linkControl.leaveLink(FallbackCause.of(Reason.IDLE));

        pair.assertLocalEndWasReset();
    }

    @Test
    void anErrorInCloseResetsAndReleasesTheSocket() throws IOException {
        pair.link();
        pair.localLink.throwOnce(FakeLink.Call.POLL);

        pair.local.close();

        pair.assertLocalEndWasReset();
    }

    @Test
    void anErrorThatTheCallerReportsResets() throws IOException {
        connection.fail(new ScriptedError());

        pair.assertLocalEndWasReset();
    }

    @Test
    void aResetThatThrowsIsCompletedByTheNextStep() throws Exception {
        pair.link();
        // The reset wakes the reactor, which would make the next step itself if it were free.
        Await.on(SharedRuntime.REACTOR, () -> {
            pair.localLink.throwOnce(FakeLink.Call.CLOSE);

            assertThatThrownBy(pair::throwUnderLock).isInstanceOf(ScriptedError.class);
            assertThat(pair.localLink.closes()).isZero();

            connection.linkControl.checkLink(1);
            return assertThat(pair.localLink.closes()).isEqualTo(1);
        });
        pair.assertLocalEndWasReset();
    }

    @Test
    void anErrorWhileALinkIsAttachedResetsAndClosesThatLink() throws IOException {
        pair.newLink();
        pair.localLink.throwOnce(FakeLink.Call.SEND);

        assertThat(pair.handOver(pair.local, pair.localLink).refusal()).isNull();

        pair.peerLink.close();
        pair.assertLocalEndWasReset();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anErrorWhileALinkIsPreparedLeavesTheStreamOnTcp(boolean isInLastStep) throws IOException {
        pair.peer.send("before");
        pair.newLink();
        if (isInLastStep) {
            pair.beforeTakingLink = ScriptedError::raise;
        } else {
            pair.localLink.throwOnce(FakeLink.Call.INFO);
        }

        assertThat(pair.handOver(pair.local, pair.localLink).refusal()).isEqualTo(Reason.INTERNAL_ERROR);

        pair.expectInternalError();
        pair.beforeTakingLink = () -> {};
        assertThat(pair.localLink.closes()).as("closes of a refused link").isZero();
        pair.localLink.close();
        pair.peerLink.close();
        assertThat(pair.local.receive(6)).isEqualTo("before");
        assertThat(pair.local.sendTo(pair.peer, "on TCP")).isEqualTo("on TCP");

        pair.link();
        assertThat(pair.local.sendTo(pair.peer, "on a link")).isEqualTo("on a link");
        assertThat(pair.localLink.hasSentPayload()).isTrue();
    }

    @Test
    void anErrorInASnapshotGoesToTheCallerAndDoesNotReset() throws IOException {
        pair.link();
        pair.localLink.throwOnce(FakeLink.Call.OTHER);

        assertThatThrownBy(connection.linkControl::snapshot).isInstanceOf(ScriptedError.class);

        assertThat(pair.local.sendTo(pair.peer, "data")).isEqualTo("data");
        assertThat(connection.linkControl.snapshot().onLinks().sent()).isEqualTo(4);
    }
}
