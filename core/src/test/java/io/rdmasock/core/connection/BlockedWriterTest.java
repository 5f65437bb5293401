package io.rdmasock.core.connection;

import static io.rdmasock.bindings.libc.LibcConstants.EPIPE;
import static io.rdmasock.core.connection.ConnectionPair.assertFailsForScriptedError;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.ScriptedThread;
import io.rdmasock.core.engine.TestBuffer;
import io.rdmasock.core.engine.TestSocket;
import io.rdmasock.core.wait.BlockingWaiter;
import io.rdmasock.core.wire.Resume;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each event that has to end or continue a write, against a writer in each of the states in which it can wait. */
class BlockedWriterTest {
    /** More than any window. */
    private static final byte[] DATA = new byte[Resume.MAX_REPLAY_BYTES + (1 << 20)];

    static {
        new Random(1).nextBytes(DATA);
    }

    enum State {
        /** In a blocking write, before the socket is taken over. */
        IN_KERNEL_WRITE,
        POLLING_TCP,
        SPINNING_ON_LINK,
        ASLEEP_ON_LINK;

        boolean isOnLink() {
            return this == SPINNING_ON_LINK || this == ASLEEP_ON_LINK;
        }
    }

    private ConnectionPair pair;
    private TestBuffer source;
    private ScriptedThread<Boolean> writer;

    private void blockWriter(State state) throws IOException {
        pair = new ConnectionPair(
                state == State.SPINNING_ON_LINK ? ConnectionPair.ENDLESS_SPIN : ConnectionPair.NO_SPIN);
        if (state.isOnLink()) {
            pair.link();
        } else {
            pair.local.connection.operations.configureBlocking(state == State.IN_KERNEL_WRITE);
        }
        source = pair.local.buffer(DATA);
        writer = new ScriptedThread<>(() -> {
            pair.local.writeFully(source);
            return true;
        });
        Await.until("the writer is " + state, () -> switch (state) {
            case IN_KERNEL_WRITE -> writer.isBlockedIn(TestSocket.class, "send");
            case POLLING_TCP -> writer.isBlockedIn(TestSocket.class, "poll");
            case SPINNING_ON_LINK -> isWindowFull() && writer.isIn(BlockingWaiter.class, "spin");
            case ASLEEP_ON_LINK -> isWindowFull() && writer.isBlockedIn(BlockingWaiter.class, "sleep");
        });
    }

    /** The kernel doubles the size that was set, and so does the stream. */
    private boolean isWindowFull() {
        Connection connection = pair.local.connection;
        return connection.update((self, none, unused) -> self.stream.unconsumedBytes(), connection, DATA, 0)
                >= 4 * ConnectionPair.SOCKET_BUFFER_BYTES;
    }

    private void assertPeerReads(int length) throws IOException {
        TestBuffer received = pair.peer.buffer(length);
        pair.peer.readFully(received);
        assertThat(received.bytes.flip().mismatch(ByteBuffer.wrap(DATA, 0, length)))
                .as("the first wrong byte")
                .isEqualTo(-1);
    }

    private void assertPeerReadsWhatWasTakenAndTheEnd() throws IOException {
        assertThat(source.bytes.position()).isPositive();
        assertPeerReads(source.bytes.position());
        assertThat(pair.peer.read(pair.peer.buffer(1))).isEqualTo(-1);
    }

    @AfterEach
    void close() throws IOException {
        pair.close();
    }

    @ParameterizedTest
    @EnumSource
    void thePeersReadsLetTheWriteFinish(State state) throws IOException {
        blockWriter(state);

        assertPeerReads(DATA.length);

        assertThat(writer.result()).isTrue();
        assertThat(pair.localLink != null && pair.localLink.hasSentPayload()).isEqualTo(state.isOnLink());
    }

    @ParameterizedTest
    @EnumSource(names = {"IN_KERNEL_WRITE", "POLLING_TCP"})
    void aLinkThatComesMeanwhileLosesNoByte(State state) throws IOException {
        blockWriter(state);

        pair.newLink();
        pair.handOverToBothEnds();

        assertPeerReads(DATA.length);
        assertThat(writer.result()).isTrue();
        pair.awaitMoves();
        assertThat(pair.local.sendTo(pair.peer, "more")).isEqualTo("more");
        assertThat(pair.localLink.hasSentPayload()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void closeEndsTheWriteAndTheBytesThatWereTakenArrive(State state) throws IOException {
        blockWriter(state);

        pair.local.close();

        assertThatThrownBy(writer::result).isInstanceOf(AsynchronousCloseException.class);
        assertPeerReadsWhatWasTakenAndTheEnd();
    }

    @ParameterizedTest
    @EnumSource
    void anInterruptAndCloseEndTheWriteAndTheInterruptStaysSet(State state) throws IOException {
        blockWriter(state);

        writer.thread.interrupt();
        pair.local.close();

        assertThatThrownBy(writer::result).isInstanceOf(AsynchronousCloseException.class);
        assertThat(writer.endedInterrupted()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void shutdownOutputFailsTheWriteAndTheBytesThatWereTakenArrive(State state) throws IOException {
        blockWriter(state);

        pair.local.connection.operations.shutdownOutput();

        assertThatThrownBy(writer::result).hasMessage("errno " + EPIPE);
        assertPeerReadsWhatWasTakenAndTheEnd();
    }

    @ParameterizedTest
    @EnumSource
    void afterALinkFailureTheWriteGoesOnOverTcp(State state) throws IOException {
        blockWriter(state);

        pair.failLink();

        assertPeerReads(DATA.length);
        assertThat(writer.result()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void anErrorOnAnotherThreadFailsTheWrite(State state) throws IOException {
        blockWriter(state);

        pair.throwUnderLock();

        assertFailsForScriptedError(writer::result);
        pair.assertLocalEndWasReset();
    }

    /** The reader's request for a wake-up renews the writer's, and must not undo it. */
    @Test
    void aSleepingReaderAndWriterAreBothWoken() throws IOException {
        blockWriter(State.ASLEEP_ON_LINK);
        ScriptedThread<String> reader = new ScriptedThread<>(() -> pair.local.receive(4));
        Await.until("the reader sleeps", () -> reader.isBlockedIn(BlockingWaiter.class, "sleep"));

        pair.peer.send("data");

        assertThat(reader.result()).isEqualTo("data");
        assertPeerReads(DATA.length);
        assertThat(writer.result()).isTrue();
    }
}
