package io.rdmasock.core.link.shm;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.MemoryFile;
import io.rdmasock.bindings.libc.PollSet;
import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.engine.EngineFixture;
import io.rdmasock.core.engine.EngineFixture.Pair;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Mock connectors send bad input to a real engine's Unix socket, while that engine carries another connection. */
class UntrustedConnectorTest {
    private static final int READY_MAPS_BYTES = 64 << 10;

    private final EngineFixture fixture = new EngineFixture();
    private final Engine engine = fixture.engine;
    private final InetSocketAddress address = fixture.address;
    private final Pair linked = fixture.connect();

    UntrustedConnectorTest() throws ConfigException, IOException {}

    @BeforeEach
    void startWithOneLink() throws IOException {
        Await.until("the link carries bytes", () -> {
            linked.exchange();
            return bytesOnLinks() > 0;
        });
    }

    @AfterEach
    void theFirstLinkWasNotDisturbed() throws IOException {
        try (fixture) {
            long before = bytesOnLinks();
            linked.exchange();
            assertThat(bytesOnLinks()).isGreaterThan(before);
            assertThat(engine.snapshots())
                    .filteredOn(each -> each.local()
                            .equals(AddressPair.text(linked.addresses().client())))
                    .extracting(ConnectionSnapshot::moves)
                    .containsExactly(1);
        }
    }

    private long bytesOnLinks() {
        return engine.snapshots().stream()
                .mapToLong(each -> each.onLinks().total())
                .sum();
    }

    private UnixConnection connectMock() throws IOException {
        return requireNonNull(UnixConnection.connect(ShmTransport.name(address.getAddress(), address.getPort())));
    }

    private static UnixConnection.Message sendOffer(UnixConnection mock, byte[] offer) throws IOException {
        mock.send(offer, UnixConnection.NO_FD);
        try (PollSet poll = new PollSet(1)) {
            poll.set(0, mock.fd(), POLLIN);
            poll.await((int) Await.HANG_MILLIS);
        }
        return requireNonNull(mock.receive(64));
    }

    private void assertRefused(byte[] offer, Reason reason) throws IOException {
        try (UnixConnection mock = connectMock()) {
            UnixConnection.Message answer = sendOffer(mock, offer);
            assertThat(answer.bytes()).isEqualTo(Answer.refuse(reason));
            assertThat(answer.passedFd()).isEqualTo(UnixConnection.NO_FD);
        }
    }

    @Test
    void offersThatAreNotForAFreeConnectionOfThisVersionAreRefused() throws IOException {
        byte[] taken = new Offer(linked.addresses(), false).encode();
        assertRefused(taken, Reason.ALREADY_LINKED);
        assertRefused(
                new Offer(new AddressPair(new InetSocketAddress(InetAddress.getLoopbackAddress(), 1), address), false)
                        .encode(),
                Reason.UNKNOWN_CONNECTION);
        assertRefused(Arrays.copyOf(taken, 20), Reason.PROTOCOL_ERROR);
        assertRefused("GET / HTTP/1.0\r\n".getBytes(UTF_8), Reason.NO_AGENT);
        taken[4] = 99;
        assertRefused(taken, Reason.OTHER_VERSION);
    }

    @Test
    void anotherUsersClaimIsRefused() {
        assertThatThrownBy(() -> PeerCheck.checkOwner(1000, 1001))
                .hasMessageContaining("user 1000 speaks for a socket of user 1001");
    }

    @Test
    void aFloodOfSilentConnectorsHoldsFewDescriptors() throws IOException {
        int before = descriptors();
        List<UnixConnection> silent = new ArrayList<>();
        for (int i = 0; i < 500; i++) {
            silent.add(connectMock());
            assertRefused(new Offer(linked.addresses(), false).encode(), Reason.ALREADY_LINKED);
        }
        assertThat(descriptors() - silent.size() - before).isLessThan(80);
        silent.forEach(UnixConnection::close);
    }

    private static int descriptors() {
        return requireNonNull(new File("/proc/self/fd").list()).length;
    }

    @Test
    void anInterruptOfTheReactorDoesNotCloseItsSocket() throws IOException {
        for (int i = 0; i < 20; i++) {
            engine.reactor().execute(() -> Thread.currentThread().interrupt());
            Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().equals("rdma-sock"))
                    .forEach(Thread::interrupt);
            assertRefused(new byte[8], Reason.NO_AGENT);
        }
    }

    @Test
    void noiseInSharedMemoryHarmsNoConnectionAndTheNextSegmentIsBlank() throws IOException, LinkRefusedException {
        Random random = new Random(1);
        // It covers the maps, the tables, and the slots of some dozens of streams.
        byte[] noise = new byte[256 << 10];
        for (int round = 0; round < 50; round++) {
            Pair pair = fixture.connect();
            try (UnixConnection mock = connectMock()) {
                int file = sendOffer(mock, new Offer(pair.addresses(), false, round % 2 == 0).encode())
                        .passedFd();
                Segment segment = Segment.map(file);
                LibC.C.close(file);
                // The listener's reactor writes to its ready map at once.
                assertThat(segment.memory
                                .slice(READY_MAPS_BYTES, noise.length)
                                .mismatch(ByteBuffer.allocate(noise.length)))
                        .isEqualTo(-1);
                random.nextBytes(noise);
                segment.memory.put(0, noise);
                mock.signal(LinkStream.REACTOR);
                mock.signal(random.nextInt());
                pair.exchange();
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
