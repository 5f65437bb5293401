package io.rdmasock.core.connection;

import static io.rdmasock.core.connection.ConnectionPair.assertFailsForScriptedError;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.ScriptedError;
import io.rdmasock.core.engine.ScriptedThread;
import io.rdmasock.core.engine.TestBuffer;
import io.rdmasock.core.engine.TestSocket;
import io.rdmasock.core.link.pipe.FakeLink;
import io.rdmasock.core.wait.BlockingWaiter;
import java.io.IOException;
import java.nio.channels.AsynchronousCloseException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each event that has to end a read, against a reader in each of the states in which it can wait. */
class BlockedReaderTest {
    private static final String END = "the end of the stream";

    enum State {
        /** In a blocking read, before the socket is taken over. */
        IN_KERNEL_READ,
        POLLING_TCP,
        /** The poll began before the link came, and the peer is paused between MARK and COMMIT. */
        POLLING_TCP_BEFORE_COMMIT,
        /** The wait began when the peer was already paused between MARK and COMMIT. */
        ASLEEP_BEFORE_COMMIT,
        SPINNING_ON_LINK,
        ASLEEP_ON_LINK
    }

    private ConnectionPair pair;
    private TestBuffer buffer;
    private ScriptedThread<String> reader;

    private void blockReader(State state) throws IOException {
        pair = new ConnectionPair(
                state == State.SPINNING_ON_LINK ? ConnectionPair.ENDLESS_SPIN : ConnectionPair.NO_SPIN);
        switch (state) {
            case IN_KERNEL_READ -> pair.local.connection.operations.configureBlocking(true);
            case ASLEEP_BEFORE_COMMIT -> pair.linkUpToCommit();
            case SPINNING_ON_LINK, ASLEEP_ON_LINK -> pair.link();
            case POLLING_TCP, POLLING_TCP_BEFORE_COMMIT -> {}
        }
        buffer = pair.local.buffer(16);
        reader = new ScriptedThread<>(() -> pair.local.read(buffer) < 0
                ? END
                : UTF_8.decode(buffer.bytes.flip()).toString());
        Await.until("the reader is " + state, () -> isIn(state));
        if (state == State.POLLING_TCP_BEFORE_COMMIT) {
            pair.linkUpToCommit();
            Await.until("the reader still polls", () -> isIn(state));
        }
    }

    private boolean isIn(State state) throws IOException {
        return switch (state) {
            case IN_KERNEL_READ -> reader.isBlockedIn(TestSocket.class, "receive");
            case POLLING_TCP, POLLING_TCP_BEFORE_COMMIT -> reader.isBlockedIn(TestSocket.class, "poll");
            case SPINNING_ON_LINK -> reader.isIn(BlockingWaiter.class, "spin");
            case ASLEEP_BEFORE_COMMIT, ASLEEP_ON_LINK -> reader.isBlockedIn(BlockingWaiter.class, "sleep");
        };
    }

    @AfterEach
    void close() throws IOException {
        pair.close();
    }

    @ParameterizedTest
    @EnumSource
    void dataEndsTheRead(State state) throws IOException {
        blockReader(state);

        pair.peer.send("data");

        assertThat(reader.result()).isEqualTo("data");
        assertThat(pair.peerLink != null && pair.peerLink.hasSentPayload())
                .as("the link carried the bytes")
                .isEqualTo(state == State.SPINNING_ON_LINK || state == State.ASLEEP_ON_LINK);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_NONE, names = ".*_ON_LINK")
    void theReaderFollowsAMoveOntoTheLink(State state) throws IOException {
        blockReader(state);

        if (pair.localLink == null) {
            pair.link();
        } else {
            pair.peerLink.deliverFrames();
            pair.awaitMoves();
        }
        pair.peer.send("data");

        assertThat(reader.result()).isEqualTo("data");
        assertThat(pair.peerLink.hasSentPayload()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void closeEndsTheRead(State state) throws IOException {
        blockReader(state);

        pair.local.close();

        assertThatThrownBy(reader::result).isInstanceOf(AsynchronousCloseException.class);
        assertThat(pair.peer.read(pair.peer.buffer(1))).isEqualTo(-1);
    }

    /** A channel closes itself on the thread that interrupts its reader. */
    @ParameterizedTest
    @EnumSource
    void anInterruptAndCloseEndTheReadAndTheInterruptStaysSet(State state) throws IOException {
        blockReader(state);

        reader.thread.interrupt();
        pair.local.close();

        assertThatThrownBy(reader::result).isInstanceOf(AsynchronousCloseException.class);
        assertThat(reader.endedInterrupted()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void shutdownInputEndsTheReadAndOutputGoesOn(State state) throws IOException {
        blockReader(state);

        pair.local.connection.operations.shutdownInput();

        assertThat(reader.result()).isEqualTo(END);
        assertThat(pair.local.sendTo(pair.peer, "data")).isEqualTo("data");
    }

    @ParameterizedTest
    @EnumSource
    void thePeersShutdownEndsTheRead(State state) throws IOException {
        blockReader(state);

        pair.peer.connection.operations.shutdownOutput();

        assertThat(reader.result()).isEqualTo(END);
    }

    @ParameterizedTest
    @EnumSource
    void afterALinkFailureTheReadGoesOnOverTcp(State state) throws IOException {
        blockReader(state);

        pair.failLink();
        pair.peer.send("data");

        assertThat(reader.result()).isEqualTo("data");
        assertThat(pair.peerLink.hasSentPayload()).isFalse();
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = ".*_ON_LINK")
    void bytesThatAFailedLinkHeldBackArriveOverTcp(State state) throws IOException {
        blockReader(state);
        pair.localLink.holdFrames();
        pair.peer.send("data");
        assertThat(pair.peerLink.hasSentPayload()).isTrue();

        pair.failLink();

        assertThat(reader.result()).isEqualTo("data");
    }

    @Test
    void aSleepingReaderOutlivesAFailureThatThePeerHasNotSeenYet() throws IOException {
        blockReader(State.ASLEEP_ON_LINK);

        pair.localLink.fail();

        Await.until("the local end has closed the link", () -> pair.localLink.closes() > 0);
        pair.failLink();
        pair.peer.send("data");
        assertThat(reader.result()).isEqualTo("data");
    }

    @ParameterizedTest
    @EnumSource
    void anErrorOnAnotherThreadFailsTheRead(State state) throws IOException {
        blockReader(state);

        pair.throwUnderLock();

        assertFailsForScriptedError(reader::result);
        pair.assertLocalEndWasReset();
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = ".*_ON_LINK")
    void anErrorFromAWritersBufferFailsTheRead(State state) throws IOException {
        blockReader(state);
        TestBuffer faulty = pair.local.buffer(4);
        faulty.beforeCopy = ScriptedError::raise;

        assertFailsForScriptedError(() -> pair.local.writeFully(faulty));

        assertFailsForScriptedError(reader::result);
        pair.assertLocalEndWasReset();
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = ".*_ON_LINK")
    void anErrorFromTheLinkWhenDataArrivesFailsTheRead(State state) throws IOException {
        blockReader(state);
        pair.localLink.throwOnce(FakeLink.Call.POLL);

        pair.peer.send("data");

        assertFailsForScriptedError(reader::result);
        pair.assertLocalEndWasReset();
    }

    /** The peer wakes only a thread that sleeps on its link's word. */
    @Test
    void aReaderThatParkedWithoutALinkStopsParkingWhenOneComes() throws IOException {
        blockReader(State.ASLEEP_ON_LINK);
        pair.peerLink.holdFrames();
        pair.localLink.fail();
        Await.until("the reader parks", () -> reader.thread.getState() == Thread.State.TIMED_WAITING);

        pair.newLink();
        assertThat(pair.handOver(pair.local, pair.localLink).refusal()).isNull();

        Await.until("the reader sleeps on the new link", () -> reader.isBlockedIn(FakeLink.class, "sleep"));
        pair.local.close();
        assertThatThrownBy(reader::result).isInstanceOf(AsynchronousCloseException.class);
    }
}
