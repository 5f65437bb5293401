package io.rdmasock.core.link.shm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.connection.Calls;
import io.rdmasock.core.connection.Endpoint;
import io.rdmasock.core.connection.Engine;
import io.rdmasock.core.handshake.Ends;
import io.rdmasock.core.stats.Reason;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Calls that meet a link, or each other. One that is in the kernel is played by code that waits for the link. */
class CallsTest {
    private static final byte[] FILE = "a file".getBytes(UTF_8);

    private final Config config = Config.of("connect * *\nbind * *");
    private final Engine engine = new Engine(config.rules(), config.settings());
    private final ServerSocketChannel listener =
            ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    private final InetSocketAddress address = (InetSocketAddress) listener.getLocalAddress();
    private final TestEnd client = new TestEnd(SocketChannel.open(address));
    private final TestEnd server = new TestEnd(listener.accept());
    private Endpoint endpoint;

    CallsTest() throws ConfigException, IOException {}

    @BeforeEach
    void connect() throws IOException {
        engine.reactor().start(() -> {});
        endpoint = engine.listening(address);
        client.connection = engine.connecting(client, address);
        server.connection = engine.accepted(endpoint, server, new Ends(client.localAddress(), address));
        client.connection.start();
        server.connection.start();
    }

    @AfterEach
    void close() throws IOException {
        for (TestEnd end : List.of(client, server)) {
            end.connection.close();
            end.channel.close();
        }
        endpoint.listenerClosed();
        listener.close();
    }

    /** The link is all but attached by the time this sends. */
    private long sendFileOnceCutShort() throws IOException {
        await(() -> {
            client.tell(server, "busy");
            return server.wasCutShort(Thread.currentThread());
        });
        // Time enough for a move, if the link did not wait.
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
        return server.channel.write(ByteBuffer.wrap(FILE));
    }

    @Test
    void aLinkWaitsUntilTheirBytesAreCounted() throws IOException {
        assertThat(server.connection.calls.sendFile(FILE.length, this::sendFileOnceCutShort))
                .isEqualTo(FILE.length);

        assertThat(client.hear(FILE.length)).isEqualTo("a file");
        await(() -> {
            assertThat(client.tell(server, "question")).isEqualTo("question");
            assertThat(server.tell(client, "answer")).isEqualTo("answer");
            return engine.standings().stream().allMatch(each -> each.onLinks().sent() > 0);
        });
        assertThat(server.connection.calls.sendFile(FILE.length, this::sendFileOnceCutShort))
                .isEqualTo(Calls.NOT_PLAIN);
    }

    @Test
    void aLongCallOfTheConnectorsDrawsAnOfferBeforeItReturns() throws IOException {
        client.connection.calls.sendFile(1 << 30, () -> {
            await(() -> client.wasCutShort(Thread.currentThread()));
            return 0;
        });

        assertThat(client.connection.calls.isSeized()).isTrue();
    }

    @Test
    void oneThatThrowsAfterSendingKeepsItsConnectionOnTcp() throws IOException {
        assertThatThrownBy(() -> server.connection.calls.sendFile(FILE.length, () -> {
                    sendFileOnceCutShort();
                    throw new IOException("interrupted");
                }))
                .hasMessage("interrupted");

        assertThat(client.hear(FILE.length)).isEqualTo("a file");
        await(() -> {
            assertThat(server.tell(client, "answer")).isEqualTo("answer");
            return engine.standings().stream().allMatch(each -> each.whyOnTcp().reason() == Reason.CLOSED);
        });
        assertThat(engine.standings()).hasSize(2).allMatch(each -> each.moves() == 0);
    }

    @Test
    void aSmallWriteStaysOutOfAnotherThreadsUnfinishedOne() throws IOException, InterruptedException {
        await(() -> {
            client.tell(server, "question");
            server.tell(client, "answer");
            return client.connection.seemsCalm();
        });
        ReentrantLock taken = new ReentrantLock();
        Thread other = new Thread(taken::lock);
        other.start();
        other.join();

        assertThat(client.connection.writeAtOnce(taken, FILE, 0, 1)).isFalse();
        assertThat(client.connection.writeAtOnce(taken, ByteBuffer.wrap(FILE))).isFalse();
        awaitShortWay(() -> client.connection.writeAtOnce(new ReentrantLock(), FILE, 0, 2));
        awaitShortWay(() -> client.connection.writeAtOnce(
                new ReentrantLock(), ByteBuffer.wrap(FILE).position(2)));
        assertThat(server.hear(FILE.length)).isEqualTo("a file");
    }

    /** A probe from the peer closes the short way until a call on the long one has answered it. */
    private void awaitShortWay(Attempt write) throws IOException {
        await(() -> client.connection.calls.available() == 0 && write.succeeds());
    }

    private interface Attempt {
        boolean succeeds() throws IOException;
    }

    private static void await(Attempt attempt) throws IOException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
        while (!attempt.succeeds()) {
            assertThat(System.nanoTime()).as("the time").isLessThan(deadline);
        }
    }
}
