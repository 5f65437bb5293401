package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.EADDRINUSE;
import static io.rdmasock.bindings.libc.LibcConstants.EADDRNOTAVAIL;
import static io.rdmasock.bindings.libc.LibcConstants.EIO;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_CONNECT_ERROR;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ESTABLISHED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvQpInitAttr;
import io.rdmasock.bindings.verbs.VerbsStructs.RdmaCmEvent;
import io.rdmasock.bindings.verbs.VerbsStructs.RdmaCmId;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.QueuePair;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.link.TcpPath;
import io.rdmasock.core.wire.Window;
import java.io.File;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What real drivers need of a connecting end. */
class DriversTest extends WithTransport {
    private static final String FAST_PORT = "softnic port_gbps=400";
    private static final String IWARP_PORT = "198.18.1.1:7471";

    @ParameterizedTest
    @CsvSource({
        "'',                   '',      0,  3=15",
        "set ack-timeout 67ms, tos=104, 32, 0=104; 3=14",
        "set ack-timeout 0,    '',      32, 0=32; 3=1",
        "'',                   tos=0,   32, 0=0; 3=15"
    })
    void theClassAndTheTimeOutAreSetBeforeTheRoute(String setting, String option, int socketTos, String expected)
            throws Exception {
        start(setting, 1 << 30);
        tcp = new TcpPath(socketTos, 0);
        List<String> options = watchOptions();
        List<String> atRoute = spy.watch("rdma_resolve_route", arguments -> String.join("; ", options));
        dial(option);
        assertThat(atRoute).containsExactly(expected);
    }

    @ParameterizedTest
    @CsvSource({"'', 0", "set ack-timeout 1s, 1"})
    void softRoceKeepsTheKernelsTimeOutUnlessOneIsSet(String setting, int calls) throws Exception {
        start(setting, 1 << 30);
        shell("softnic vendor=0xFFFFFF");
        List<String> options = watchOptions();
        dial("");
        assertThat(options).filteredOn(option -> option.startsWith("3=")).hasSize(calls);
    }

    @Test
    void linksTakeTheCompletionVectorsInTurn() throws Exception {
        List<Object> vectors = spy.watch("ibv_create_cq", arguments -> arguments[4]);
        for (int i = 0; i < 4; i++) {
            dial("");
        }
        assertThat(vectors).containsExactlyInAnyOrder(0, 1, 2, 3);
    }

    @Test
    void aSmallWriteIsInlineOnIrdma() throws Exception {
        shell("softnic max_inline=101");
        List<Integer> asked = spy.watch(
                "rdma_create_qp",
                arguments -> Memory.view((long) arguments[2], IbvQpInitAttr.SIZE)
                        .getInt(IbvQpInitAttr.CAP__MAX_INLINE_DATA));
        dial("");
        assertThat(asked).endsWith(96);
    }

    @ParameterizedTest
    @CsvSource({"0x2C9, 428", "0xFFFFFF, 264"})
    void aCardsQueuesCountAsLockedMemory(int vendor, long kibibytes) throws Exception {
        shell("softnic vendor=" + vendor);
        QueuePair link = dial("");
        assertThat(link.info().pinnedBytes()).isEqualTo(pinned.used()).isEqualTo(kibibytes << 10);
        link.close();
        Await.until("the memory is free", () -> pinned.used() == 0);
    }

    @ParameterizedTest
    @CsvSource({"0x2C9, 2", "0xFFFFFF, 2", "0x626D74, 3"})
    void onlySiwGetsAPlaceholderQueueWhichEndsWithItsLastLink(int vendor, int queues) throws Exception {
        shell("softnic vendor=" + vendor);
        List<QueuePair> links = List.of(dial(""), dial(""));
        assertThat(spy.count("ibv_create_cq") - spy.count("ibv_destroy_cq")).isEqualTo(queues);
        links.forEach(QueuePair::close);
        Await.until("the queues are destroyed", () -> spy.count("ibv_destroy_cq") == spy.count("ibv_create_cq"));
    }

    @Test
    void aChannelIsClosedAlthoughItsDeviceHasGone() throws Exception {
        QueuePair link = dial("");
        // The channel is a named pipe, so its path shows whether the descriptor has been used again.
        File descriptor = new File("/proc/self/fd/" + link.notifier().fd());
        String pipe = descriptor.getCanonicalPath();
        spy.intercept("ibv_destroy_cq", (arguments, real) -> EIO);
        link.close();
        Await.until(
                "the channel is closed", () -> !descriptor.getCanonicalPath().equals(pipe));
        assertThat(pinned.used()).isZero();
    }

    @Test
    void aQueuePairThatIsSlowToDestroyHoldsUpNoOffer() throws Exception {
        // Soft-RoCE waits in this call for packets that a dead port holds.
        CountDownLatch packetsHaveLeft = spy.hold("ibv_destroy_qp");
        dial("").close();
        Await.until("the queue pair is being destroyed", () -> spy.count("ibv_destroy_qp") > 0);
        assertThat(pinned.used()).isZero();
        assertThat(dial("")).isNotNull();
        packetsHaveLeft.countDown();
    }

    @ParameterizedTest
    @CsvSource({"'', '', 100001 100003", "set relaxed-ordering false, 1 3, ''"})
    void orderingIsRelaxedUnlessThatIsTurnedOff(String setting, String plainAccess, String optionalAccess)
            throws Exception {
        start(setting, 1 << 30);
        List<String> plain = spy.watch("ibv_reg_mr", arguments -> Integer.toHexString((int) arguments[3]));
        List<String> optional = spy.watch("ibv_reg_mr_iova2", arguments -> Integer.toHexString((int) arguments[4]));
        dial("").rendezvous().grant(true);
        assertThat(String.join(" ", plain)).isEqualTo(plainAccess);
        assertThat(String.join(" ", optional)).isEqualTo(optionalAccess);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "set relaxed-ordering false"})
    void aDeviceThatAllowsOnlyRelaxedOrderingGetsSlotsBuffersAndZeroCopy(String setting) throws Exception {
        shell("softnic relaxed_only=1");
        start(setting, 1 << 30);
        RendezvousWriter writer = dial("").rendezvous();
        ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
        writer.zeroCopy().select(buffer);

        assertThat(writer.zeroCopy().select(buffer)).isNotNull();
        assertThat(writer.grant(true)).isNotNull();
        assertThat(writer.useGrant(0, 0, 1 << 20)).isNotNull();
    }

    @ParameterizedTest
    @CsvSource({"0, false", "1, false", "2, true", "-1, false"})
    void zeroCopyNeedsAKernelThatKeepsRegisteredPagesAtAFork(int status, boolean isAllowed) throws Exception {
        spy.intercept("ibv_is_fork_initialized", (arguments, real) -> {
            if (status < 0) {
                throw new UnsatisfiedLinkError("an old library");
            }
            return status;
        });
        start();

        assertThat(dial("").rendezvous().zeroCopy() != null).isEqualTo(isAllowed);
    }

    @Test
    void aQueuePairIsDestroyedOnlyOnceLibrdmacmCanNoLongerReachIt() throws Exception {
        List<Long> ids = spy.watch("rdma_connect", arguments -> (long) arguments[0]);
        List<Long> stillNamed = spy.watch(
                "ibv_destroy_qp",
                arguments -> Memory.view(ids.get(0), RdmaCmId.SIZE).getLong(RdmaCmId.QP));

        dial("").close();

        Await.until("the queue pair is destroyed", () -> !stillNamed.isEmpty());
        assertThat(stillNamed).containsExactly(0L);
    }

    @Test
    void aFastPortGetsALargeWindowIfThePeerAndTheBudgetAllow() throws Exception {
        shell(FAST_PORT);
        assertThat(dial("").frames().layout()).isEqualTo(LinkLayout.ofRdma(Window.LARGEST));
        start("", 6 << 20);
        assertThat(dial("").frames().layout()).isEqualTo(LinkLayout.RDMA);
        start();
        serversMaxPinned = 6 << 20;
        assertThat(dial("").frames().layout()).isEqualTo(LinkLayout.RDMA);
    }

    @Test
    void largeWindowsWithTheirBuffersStayWithinAQuarterOfTheBudget() throws Exception {
        start("", 64 << 20);
        shell(FAST_PORT);
        QueuePair first = dial("");
        assertThat(first.frames().layout()).isEqualTo(LinkLayout.ofRdma(Window.LARGEST));
        assertThat(dial("").frames().layout()).isEqualTo(LinkLayout.RDMA);
        long before = pinned.used();
        first.close();
        Await.until("the first link has given memory back", () -> pinned.used() < before);
        assertThat(dial("").frames().layout()).isEqualTo(LinkLayout.ofRdma(Window.LARGEST));
    }

    @Test
    void aLongRoundTripGetsALargeWindowToo() throws Exception {
        assertThat(dial("").frames().layout()).isEqualTo(LinkLayout.RDMA);
        tcp = new TcpPath(0, 1_000_000);
        assertThat(dial("").frames().layout().rendezvousBytes()).isGreaterThan(10 * 1_000_000 / Byte.SIZE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "rail=" + ON_SOFT1})
    void noLinkTakesAPortThatTheKernelWouldGiveToATcpListener(String option) throws Exception {
        serversOptions = option;
        List<Integer> asked = spy.watch("rdma_resolve_addr", arguments -> portAt((long) arguments[1]));
        List<Integer> taken =
                spy.watch("rdma_connect", arguments -> portAt((long) arguments[0] + RdmaCmId.ROUTE__ADDR__SRC_ADDR));
        for (int i = 0; i < 12; i++) {
            dial(option);
        }

        try (ServerSocket listener = new ServerSocket(0)) {
            assertThat(taken).hasSize(12).isSubsetOf(asked).noneMatch(port -> port % 2 == listener.getLocalPort() % 2);
        }
    }

    @Test
    void aSourcePortThatIsTakenGivesWayToAnotherAndAtLastToTheKernelsChoice() throws Exception {
        spy.intercept(
                "rdma_resolve_addr",
                (arguments, real) -> portAt((long) arguments[1]) == 0 ? real.call() : LibrarySpy.fail(EADDRINUSE));

        assertThat(dial("")).isNotNull();
        assertThat(spy.count("rdma_resolve_addr")).isEqualTo(16);
    }

    @Test
    void onIwarpNothingIsEverSentToTheServersOwnPort() throws Exception {
        useIwarp();
        List<String> connects = watchConnects();
        assertThatThrownBy(() -> dial("")).hasMessageContaining("iwarp-port");
        assertThatThrownBy(() -> dial("iwarp-port=9092")).hasMessageContaining("not the server's own port");
        dial("iwarp-port=7471");
        client = ON_SOFT0;
        server = ON_SOFT0;
        dial("iwarp-port=7471");
        assertThat(connects).containsExactly(IWARP_PORT, ON_SOFT0 + ":9092");
    }

    @Test
    void onIwarpASourcePortThatTcpUsesGivesWayToAnother() throws Exception {
        useIwarp();
        Queue<Integer> errors = new ConcurrentLinkedQueue<>(List.of(EADDRINUSE, EADDRNOTAVAIL));
        List<String> connects = new CopyOnWriteArrayList<>();
        spy.intercept("rdma_connect", (arguments, real) -> {
            connects.add(destinationOf((long) arguments[0]));
            return errors.isEmpty() ? real.call() : LibrarySpy.fail(errors.remove());
        });
        // A card reports the clash later, in an event.
        editEvents(event -> {
            if (connects.size() == 3 && event.getInt(RdmaCmEvent.EVENT) == RDMA_CM_EVENT_ESTABLISHED) {
                event.putInt(RdmaCmEvent.EVENT, RDMA_CM_EVENT_CONNECT_ERROR).putInt(RdmaCmEvent.STATUS, -EADDRINUSE);
            }
        });
        dial("iwarp-port=7471");
        assertThat(connects).hasSize(4).containsOnly(IWARP_PORT);
    }

    @Test
    void aHostWithNoFreeSourcePortIsToldSoAndKeepsNoMemory() throws Exception {
        useIwarp();
        spy.intercept("rdma_connect", (arguments, real) -> LibrarySpy.fail(EADDRINUSE));
        assertThatThrownBy(() -> dial("iwarp-port=7471"))
                .hasMessageContainingAll("each of 16 source ports", "ip_local_port_range");
        Await.until("the memory is free", () -> pinned.used() == 0);
    }
}
