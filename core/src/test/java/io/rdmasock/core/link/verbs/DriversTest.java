package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.EADDRINUSE;
import static io.rdmasock.bindings.libc.LibcConstants.EADDRNOTAVAIL;
import static io.rdmasock.bindings.libc.LibcConstants.EIO;
import static io.rdmasock.bindings.libc.LibcConstants.F_GETFL;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.TcpPath;
import io.rdmasock.core.wire.Window;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What real drivers need of a connecting end. */
class DriversTest extends OnFakeFabric {
    private static final byte NDR = (byte) 128;

    @Test
    void aSlowRouteHoldsUpNeitherTheReactorNorAnotherOffer() throws Exception {
        CountDownLatch slow = new CountDownLatch(1);
        fabric.ibacm = slow;
        CompletableFuture<Link> first = startDial("");
        await(() -> fabric.waitsForIbacm.get() == 1);
        fabric.ibacm = new CountDownLatch(0);
        assertThat(dial("")).isNotNull();
        assertThat(first).isNotDone();
        slow.countDown();
        assertThat(first.get(1, MINUTES)).isNotNull();
    }

    @ParameterizedTest
    @CsvSource({
        "'',                   '',      0,  option 3=15; route",
        "set ack-timeout 67ms, tos=104, 32, option 0=104; option 3=14; route",
        "set ack-timeout 0,    '',      32, option 0=32; option 3=1; route",
        "'',                   tos=0,   32, option 0=0; option 3=15; route"
    })
    void theClassAndTheTimeOutAreSetBeforeTheRoute(String setting, String option, int socketTos, String expected)
            throws Exception {
        start(setting, 1 << 30);
        tcp = new TcpPath(socketTos, 0);
        dial(option);
        assertThat(String.join("; ", fabric.calls)).contains(":9092; " + expected);
    }

    @ParameterizedTest
    @CsvSource({"'', 0", "set ack-timeout 1s, 1"})
    void softRoceKeepsTheKernelsTimeOutUnlessOneIsSet(String setting, int calls) throws Exception {
        start(setting, 1 << 30);
        fabric.vendor = 0xFFFFFF;
        dial("");
        assertThat(calls("option 3")).hasSize(calls);
    }

    @Test
    void linksTakeTheCompletionVectorsInTurn() throws Exception {
        for (int i = 0; i < FakeFabric.VECTORS; i++) {
            dial("");
        }
        assertThat(calls("vector")).containsExactlyInAnyOrder("vector 0", "vector 1", "vector 2", "vector 3");
    }

    @Test
    void aSmallWriteIsInlineOnIrdma() throws Exception {
        fabric.maxInlineBytes = 101;
        dial("");
        assertThat(calls("inline")).containsExactly("inline 96");
    }

    @ParameterizedTest
    @CsvSource({"0x2C9, 428", "0xFFFFFF, 264"})
    void aCardsQueuesCountAsLockedMemory(int vendor, long kibibytes) throws Exception {
        fabric.vendor = vendor;
        Link link = dial("");
        assertThat(link.info().pinnedBytes()).isEqualTo(pinned.used()).isEqualTo(kibibytes << 10);
        link.close();
        await(() -> pinned.used() == 0);
    }

    @ParameterizedTest
    @CsvSource({"0x2C9, 2", "0xFFFFFF, 2", "0x626D74, 3"})
    void onlySiwGetsAPlaceholderQueueWhichEndsWithItsLastLink(int vendor, int queues) throws Exception {
        fabric.vendor = vendor;
        List<Link> links = List.of(dial(""), dial(""));
        assertThat(fabric.completionQueues).hasValue(queues);
        links.forEach(Link::close);
        await(() -> fabric.completionQueues.get() == 0);
    }

    @Test
    void aChannelIsClosedAlthoughItsDeviceHasGone() throws Exception {
        Link link = dial("");
        fabric.destroyErrno = EIO;
        link.close();
        await(() -> LibC.C.fcntl(fabric.channelFds.get(0), F_GETFL, 0) < 0);
        assertThat(pinned.used()).isZero();
    }

    @Test
    void aQueuePairThatIsSlowToDestroyHoldsUpNoOffer() throws Exception {
        fabric.packetsHaveLeft = new CountDownLatch(1);
        dial("").close();
        await(() -> !calls("destroy queue pair").isEmpty());
        assertThat(pinned.used()).isZero();
        assertThat(dial("")).isNotNull();
        fabric.packetsHaveLeft.countDown();
    }

    @ParameterizedTest
    @CsvSource({"'', ibv_reg_mr_iova2 0x100003", "set relaxed-ordering false, ibv_reg_mr 0x3"})
    void onlyLargeBuffersHaveRelaxedOrdering(String setting, String expected) throws Exception {
        start(setting, 1 << 30);
        dial("").rendezvous().grant();
        assertThat(calls("ibv_reg_mr")).containsExactly("ibv_reg_mr 0x1", expected);
    }

    @Test
    void aFastPortGetsALargeWindowIfThePeerAndTheBudgetAllow() throws Exception {
        fabric.laneSpeed = NDR;
        assertThat(dial("").frames().layout()).isEqualTo(LinkLayout.ofRdma(Window.LARGEST));
        fabric.peerIsShortOfMemory = true;
        assertThat(dial("").frames().layout()).isEqualTo(LinkLayout.RDMA);
        start("", 6 << 20);
        fabric.laneSpeed = NDR;
        assertThat(dial("").frames().layout()).isEqualTo(LinkLayout.RDMA);
    }

    @Test
    void largeWindowsWithTheirBuffersStayWithinAQuarterOfTheBudget() throws Exception {
        start("", 64 << 20);
        fabric.laneSpeed = NDR;
        Link first = dial("");
        assertThat(first.frames().layout()).isEqualTo(LinkLayout.ofRdma(Window.LARGEST));
        assertThat(dial("").frames().layout()).isEqualTo(LinkLayout.RDMA);
        long before = pinned.used();
        first.close();
        await(() -> pinned.used() < before);
        assertThat(dial("").frames().layout()).isEqualTo(LinkLayout.ofRdma(Window.LARGEST));
    }

    @Test
    void aLongRoundTripGetsALargeWindowToo() throws Exception {
        assertThat(dial("").frames().layout()).isEqualTo(LinkLayout.RDMA);
        tcp = new TcpPath(0, 1_000_000);
        assertThat(dial("").frames().layout().rendezvousBytes()).isGreaterThan(10 * 1_000_000 / Byte.SIZE);
    }

    @Test
    void onIwarpNothingIsEverSentToTheServersOwnPort() throws Exception {
        server = "10.9.0.7";
        assertThatThrownBy(() -> dial("")).hasMessageContaining("iwarp-port");
        assertThatThrownBy(() -> dial("iwarp-port=9092")).hasMessageContaining("not the server's own port");
        dial("iwarp-port=7471");
        server = "10.0.0.7";
        dial("iwarp-port=7471");
        assertThat(calls("connect")).containsExactly("connect 10.9.0.7:7471", "connect 10.0.0.7:9092");
    }

    @Test
    void onIwarpASourcePortThatTcpUsesGivesWayToAnother() throws Exception {
        server = "10.9.0.7";
        fabric.connectErrors.addAll(List.of(EADDRINUSE, EADDRNOTAVAIL, -EADDRINUSE));
        dial("iwarp-port=7471");
        assertThat(fabric.connectErrors).isEmpty();
        assertThat(calls("connect")).containsExactly("connect 10.9.0.7:7471");
    }

    @Test
    void aHostWithNoFreeSourcePortIsToldSoAndKeepsNoMemory() throws Exception {
        server = "10.9.0.7";
        fabric.connectErrors.addAll(Collections.nCopies(100, EADDRINUSE));
        assertThatThrownBy(() -> dial("iwarp-port=7471"))
                .hasMessageContainingAll("each of 16 source ports", "ip_local_port_range");
        await(() -> pinned.used() == 0);
    }
}
