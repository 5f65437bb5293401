package io.rdmasock.core.link.shm;

import static io.rdmasock.bindings.LibcConstants.POLLIN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.bindings.LibC;
import io.rdmasock.bindings.MemoryFile;
import io.rdmasock.bindings.PollSet;
import io.rdmasock.bindings.UnixConnection;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.connection.Endpoint;
import io.rdmasock.core.connection.Engine;
import io.rdmasock.core.handshake.Answer;
import io.rdmasock.core.handshake.Ends;
import io.rdmasock.core.handshake.Offer;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.stats.LinkKind;
import io.rdmasock.core.stats.Reason;
import io.rdmasock.core.stats.Standing;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Mocks that call on a real engine's Unix socket, while it carries a connection of its own. */
class FalseCallerTest {
    private final Config config = Config.of("connect * *\nbind * *");
    private final Engine engine = new Engine(config.rules(), config.settings());
    private final ServerSocketChannel listener =
            ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    private final InetSocketAddress address = (InetSocketAddress) listener.getLocalAddress();
    private final List<TestEnd> ends = new ArrayList<>();
    private Endpoint endpoint;
    private Pair bystander;

    private record Pair(TestEnd client, TestEnd server, Ends ends) {
        void talks() throws IOException {
            assertThat(client.tell(server, "question")).isEqualTo("question");
            assertThat(server.tell(client, "answer")).isEqualTo("answer");
        }
    }

    FalseCallerTest() throws ConfigException, IOException {}

    @BeforeEach
    void startWithOneLink() throws IOException {
        engine.reactor().start(() -> {});
        endpoint = engine.listening(address);
        bystander = connect();
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
        while (carried() == 0 && System.nanoTime() < deadline) {
            bystander.talks();
        }
    }

    @AfterEach
    void thatLinkWasNotDisturbed() throws IOException {
        long before = carried();
        bystander.talks();
        assertThat(carried()).isGreaterThan(before);
        assertThat(engine.standings())
                .filteredOn(each -> each.local().equals(Ends.text(bystander.ends.client())))
                .extracting(Standing::moves)
                .containsExactly(1);
        for (TestEnd end : ends) {
            end.connection.close();
            end.channel.close();
        }
        endpoint.listenerClosed();
        listener.close();
    }

    private long carried() {
        return engine.standings().stream()
                .mapToLong(each -> each.onLinks().total())
                .sum();
    }

    private Pair connect() throws IOException {
        TestEnd client = new TestEnd(SocketChannel.open(address));
        TestEnd server = new TestEnd(listener.accept());
        Ends both = new Ends((InetSocketAddress) client.channel.getLocalAddress(), address);
        client.connection = engine.connecting(client, address);
        server.connection = engine.accepted(endpoint, server, both);
        client.connection.start();
        server.connection.start();
        Collections.addAll(ends, client, server);
        return new Pair(client, server, both);
    }

    private UnixConnection call() throws IOException {
        return requireNonNull(UnixConnection.connect(ShmTransport.name(address.getAddress(), address.getPort())));
    }

    private static UnixConnection.Message ask(UnixConnection caller, byte[] offer) throws IOException {
        caller.send(offer, UnixConnection.NO_FD);
        try (PollSet poll = new PollSet(1)) {
            poll.set(0, caller.fd(), POLLIN);
            poll.await(30_000);
        }
        return requireNonNull(caller.receive(64));
    }

    private void assertRefused(byte[] offer, Reason reason) throws IOException {
        try (UnixConnection caller = call()) {
            UnixConnection.Message answer = ask(caller, offer);
            assertThat(answer.bytes()).isEqualTo(Answer.refuse(reason));
            assertThat(answer.passedFd()).isEqualTo(UnixConnection.NO_FD);
        }
    }

    @Test
    void offersThatAreNotForAFreeConnectionOfThisVersionAreRefused() throws IOException {
        byte[] taken = new Offer(bystander.ends, false).encode();
        assertRefused(taken, Reason.ALREADY_LINKED);
        assertRefused(
                new Offer(new Ends(new InetSocketAddress(InetAddress.getLoopbackAddress(), 1), address), false)
                        .encode(),
                Reason.UNKNOWN_CONNECTION);
        assertRefused(Arrays.copyOf(taken, 20), Reason.PROTOCOL_ERROR);
        assertRefused("GET / HTTP/1.0\r\n".getBytes(UTF_8), Reason.NO_AGENT);
        taken[4] = 99;
        assertRefused(taken, Reason.OTHER_VERSION);
    }

    @Test
    void aConnectionThatLastsGetsALinkBeforeItIsBusy() throws IOException {
        Pair lasting = connect();
        lasting.client.tell(lasting.server, "?");
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
        while (engine.standings().stream().anyMatch(each -> each.link() == null) && System.nanoTime() < deadline) {
            LockSupport.parkNanos(1_000_000);
        }
        assertThat(engine.standings()).hasSize(4).allMatch(each -> each.link() == LinkKind.SHM);
    }

    @Test
    void anotherUsersClaimIsRefused() {
        assertThatThrownBy(() -> ShmTransport.checkOwner(1000, 1001))
                .hasMessageContaining("user 1000 speaks for a socket of user 1001");
    }

    @Test
    void aFloodOfCallersHoldsFewDescriptors() throws IOException {
        int before = descriptors();
        List<UnixConnection> silent = new ArrayList<>();
        for (int i = 0; i < 500; i++) {
            silent.add(call());
            assertRefused(new Offer(bystander.ends, false).encode(), Reason.ALREADY_LINKED);
        }
        assertThat(descriptors() - silent.size() - before).isLessThan(80);
        silent.forEach(UnixConnection::close);
    }

    private static int descriptors() {
        return requireNonNull(new File("/proc/self/fd").list()).length;
    }

    @Test
    void anInterruptOfTheAgentsThreadDoesNotCloseItsSocket() throws IOException {
        for (int i = 0; i < 20; i++) {
            engine.reactor().execute(() -> Thread.currentThread().interrupt());
            Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().equals("rdma-sock"))
                    .forEach(Thread::interrupt);
            assertRefused(new byte[8], Reason.NO_AGENT);
        }
    }

    @Test
    void noiseInSharedMemoryEndsItsLinkAndTheNextSegmentIsBlank() throws IOException, Refusal {
        Random random = new Random(1);
        for (int round = 0; round < 50; round++) {
            Pair victim = connect();
            try (UnixConnection caller = call()) {
                int file = ask(caller, new Offer(victim.ends, false).encode()).passedFd();
                Segment segment = Segment.map(file);
                LibC.C.close(file);
                Segment.Half listeners = segment.half(false);
                assertThat(listeners
                                .bulk()
                                .mismatch(ByteBuffer.allocate(listeners.bulk().capacity())))
                        .isEqualTo(-1);
                byte[] noise = new byte[listeners.slots().capacity()];
                random.nextBytes(noise);
                listeners.bulk().put(0, noise);
                listeners.slots().put(0, noise);
                for (int slot = 0; slot < Segment.GEOMETRY.slots(); slot++) {
                    listeners.slots().putInt(slot * Segment.GEOMETRY.slotBytes(), slot + 1);
                }
                caller.ring();
                victim.talks();
                segment.close();
            }
        }
    }

    @Test
    void memoryThatCouldShrinkIsNotMapped() throws IOException {
        int file = MemoryFile.holding(new byte[100]);
        assertThatThrownBy(() -> Segment.map(file)).hasMessageContaining("unsealed or has the wrong size");
        LibC.C.close(file);
    }
}
