package io.rdmasock.core.link.verbs;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.NetdevAddress;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.link.QueuePair;
import io.rdmasock.core.wire.Discovery;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The transport's two ends. TCP's address has no device, and its host part is not that of any address that has one. */
class DiscoveryTest extends WithTransport {
    private static final int UDP_PORT = 7472;
    private static final String OPTION = "discovery-port=" + UDP_PORT;
    private static final String TCP_ADDRESS = "198.18.2.77";
    private static final String FIRST = "198.18.0.0/24";
    private static final String SECOND = "198.18.1.0/24";

    @BeforeEach
    void useAnotherNetwork() throws Exception {
        shell("""
                ip address replace %s/32 dev lo; ip address replace fd00:2::77/128 dev lo nodad
                for n in 0 1; do ip -6 address flush eth$n scope global; done
                """.formatted(TCP_ADDRESS));
        client = WITHOUT_DEVICE;
        server = TCP_ADDRESS;
        serversOptions = OPTION;
    }

    @AfterEach
    void thePortIsClosedWithItsListener() throws Exception {
        stopListening();
        Await.until("the port is closed", () -> udpSockets().isEmpty());
    }

    private static List<String> udpSockets() throws IOException {
        return (Files.readString(Path.of("/proc/net/udp")) + Files.readString(Path.of("/proc/net/udp6")))
                .lines()
                .filter(line -> line.contains(":"))
                .toList();
    }

    private List<String> railsOf(int links, String words) throws Exception {
        List<String> rails = new ArrayList<>();
        while (rails.size() < links) {
            rails.add(dial(words).rail());
        }
        return rails;
    }

    @ParameterizedTest
    @ValueSource(strings = {"0.0.0.0", "::", TCP_ADDRESS})
    void linksSpreadOverTheAddressesThatTheServerNames(String listener) throws Exception {
        serversAddress = listener;
        serve();
        Await.until("every rail listens", () -> listeners().size() == (listener.equals(TCP_ADDRESS) ? 2 : 1));

        assertThat(railsOf(4, OPTION)).containsExactlyInAnyOrder(FIRST, FIRST, SECOND, SECOND);
    }

    @Test
    void eitherRulesRailNarrowsTheChoice() throws Exception {
        assertThat(railsOf(2, OPTION + " rail=198.18.1.0/25")).containsOnly("198.18.1.0/25");
        start();
        serversOptions = OPTION + " rail=" + FIRST;

        assertThat(railsOf(2, OPTION)).containsOnly(FIRST);
        assertThatThrownBy(() -> dial(OPTION + " rail=" + SECOND))
                .hasMessageContaining("the server's RDMA networks are [" + FIRST + "], and the rule's rail has none");
    }

    @Test
    void aServerWithoutAnRdmaAddressSaysSo() {
        serversOptions = OPTION + " rail=198.18.9.0/24";

        assertThatThrownBy(() -> dial(OPTION)).hasMessageContaining("the server has no address on an RDMA interface");
    }

    @ParameterizedTest
    @CsvSource({"fd00:2::77, ::", TCP_ADDRESS + ", ::", TCP_ADDRESS + ", 0.0.0.0"})
    void ipv6ServesForTcpAndForRdma(String tcpAddress, String listener) throws Exception {
        shell("ip -4 address flush eth0; ip -4 address flush eth1; ip address add fd00:1::5/64 dev eth1 nodad");
        client = tcpAddress;
        server = tcpAddress;
        serversAddress = listener;
        serve();
        Await.until("the rail listens", () -> listeners().size() == (listener.equals("::") ? 1 : 2));
        List<String> connects = watchConnects();

        assertThat(dial(OPTION).rail()).isEqualTo("fd00:1::/64");
        assertThat(connects).containsExactly("fd00:1:0:0:0:0:0:5:9092");
    }

    @Test
    void anInterfaceWithBothFamiliesIsOneRail() throws Exception {
        shell("ip -4 address flush eth0; ip address add fd00:1::5/64 dev eth1 nodad");
        serversAddress = "::";

        assertThat(railsOf(2, OPTION)).containsOnly(SECOND);
    }

    @Test
    void aServerThatComesBackWithANewAddressIsFoundThere() throws Exception {
        shell("ip -4 address flush eth0");
        List<String> connects = watchConnects();
        dial(OPTION);
        stopListening();
        Await.until("the port is closed", () -> udpSockets().isEmpty());
        shell("ip -4 address flush eth1; ip address add 198.18.1.200/24 dev eth1");

        dial(OPTION);

        assertThat(connects).containsExactly("198.18.1.1:9092", "198.18.1.200:9092");
    }

    @Test
    void withoutTheOptionNoPortIsOpenAndTheClientIsToldAtOnce() throws Exception {
        serversOptions = "";
        serve();

        assertThat(udpSockets()).isEmpty();
        assertThatThrownBy(() -> dial(OPTION))
                .hasMessageContainingAll(Reason.NO_AGENT.text(), TCP_ADDRESS + ":7472: it is closed");
    }

    @Test
    void aPortThatIsTakenGivesAReasonAndIsOpenedOnceItIsFree() throws Exception {
        try (DatagramSocket other = new DatagramSocket(UDP_PORT)) {
            assertThatThrownBy(() -> dial(OPTION))
                    .hasMessageContainingAll(
                            Reason.NO_DISCOVERY.text(), other.getLocalPort() + ": timed out", "another process");
        }
        Await.until("the port is open", () -> !udpSockets().isEmpty());

        assertThat(dial(OPTION)).isNotNull();
    }

    @Test
    void lostDatagramsAndFalseOnesArePassedOver() throws Exception {
        serversOptions = "";
        try (DatagramSocket lossy = new DatagramSocket(new InetSocketAddress(TCP_ADDRESS, UDP_PORT))) {
            lossy.setSoTimeout(60_000);
            CompletableFuture<QueuePair> offer = startDial(OPTION);
            DatagramPacket packet = new DatagramPacket(new byte[Discovery.QUERY_BYTES], Discovery.QUERY_BYTES);
            for (int lost = 0; lost < 3; lost++) {
                lossy.receive(packet);
            }
            Discovery query = Discovery.ofQuery(packet.getData());
            Discovery other = new Discovery(query.connection(), query.number() + 1);
            for (byte[] answer :
                    List.of(new byte[0], query.query(), other.answer(at(ON_SOFT0)), query.answer(at(ON_SOFT1)))) {
                lossy.send(new DatagramPacket(answer, answer.length, packet.getSocketAddress()));
            }

            assertThat(offer.get(1, MINUTES).rail()).isEqualTo(SECOND);
        }
    }

    private static List<NetdevAddress> at(String address) {
        return List.of(new NetdevAddress(new InetSocketAddress(address, 0).getAddress(), 24));
    }
}
