package io.rdmasock.core.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.connection.SocketOperations;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Calls that overlap a link's set-up, or each other. Code that waits for the takeover stands for a long sendfile. */
class SocketOperationsTest {
    private static final byte[] FILE = "a file".getBytes(UTF_8);

    private final EngineFixture fixture = new EngineFixture();
    private final Engine engine = fixture.engine;
    private final EngineFixture.Pair pair = fixture.connect();
    private final TestEnd client = pair.client();
    private final TestEnd server = pair.server();

    SocketOperationsTest() throws ConfigException, IOException {}

    @AfterEach
    void close() throws IOException {
        fixture.close();
    }

    /** Sends the file only when the server has a link, which waits for this call to return. */
    private long sendFileAfterTakeover() throws IOException {
        Await.until("the takeover interrupts the call", () -> {
            client.sendTo(server, "busy");
            return server.socket.hasInterruptedCaller();
        });
        // A link that did not wait would have time for a move here.
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
        return server.socket.channel.write(ByteBuffer.wrap(FILE));
    }

    @Test
    void aLinkWaitsUntilTheBytesOfASendfileAreCounted() throws IOException {
        assertThat(server.connection.operations.sendFile(FILE.length, this::sendFileAfterTakeover))
                .isEqualTo(FILE.length);

        assertThat(client.receive(FILE.length)).isEqualTo("a file");
        Await.until("both ends have sent on the link", () -> {
            pair.exchange();
            return engine.snapshots().stream().allMatch(each -> each.onLinks().sent() > 0);
        });
        assertThat(server.connection.operations.sendFile(FILE.length, this::sendFileAfterTakeover))
                .isEqualTo(SocketOperations.NOT_PLAIN);
    }

    @Test
    void aConnectorOffersALinkBeforeItsLongSendfileReturns() throws IOException {
        client.connection.operations.sendFile(1 << 30, () -> {
            Await.until("the takeover interrupts the call", client.socket::hasInterruptedCaller);
            return 0;
        });

        assertThat(client.connection.operations.isTakenOver()).isTrue();
    }

    @Test
    void aSendfileThatThrowsAfterSendingKeepsItsConnectionOnTcp() throws IOException {
        assertThatThrownBy(() -> server.connection.operations.sendFile(FILE.length, () -> {
                    sendFileAfterTakeover();
                    throw new IOException("interrupted");
                }))
                .hasMessage("interrupted");

        assertThat(client.receive(FILE.length)).isEqualTo("a file");
        Await.until("both ends have given the link up", () -> {
            assertThat(server.sendTo(client, "answer")).isEqualTo("answer");
            return engine.snapshots().stream().allMatch(each -> each.whyOnTcp().reason() == Reason.CLOSED);
        });
        assertThat(engine.snapshots()).hasSize(2).allMatch(each -> each.moves() == 0);
    }

    @Test
    void aSmallWriteStaysOutOfAnotherThreadsUnfinishedWrite() throws IOException, InterruptedException {
        Await.until("the client may use the fast path", () -> {
            pair.exchange();
            return client.connection.mayUseFastPath();
        });
        ReentrantLock taken = new ReentrantLock();
        Thread other = new Thread(taken::lock);
        other.start();
        other.join();

        assertThat(client.connection.writeAtOnce(taken, FILE, 0, 1)).isFalse();
        assertThat(client.connection.writeAtOnce(taken, ByteBuffer.wrap(FILE))).isFalse();
        writeOnFastPath(() -> client.connection.writeAtOnce(new ReentrantLock(), FILE, 0, 2));
        writeOnFastPath(() -> client.connection.writeAtOnce(
                new ReentrantLock(), ByteBuffer.wrap(FILE).position(2)));
        assertThat(server.receive(FILE.length)).isEqualTo("a file");
    }

    /** A probe from the peer closes the fast path until a call on the slow path has answered it. */
    private void writeOnFastPath(Await.Condition write) throws IOException {
        Await.until(
                "the fast path takes the write", () -> client.connection.operations.available() == 0 && write.holds());
    }
}
