package io.rdmasock.core.link.verbs;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.link.QueuePair;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class RailsTest extends WithTransport {
    private static final String FIRST = "198.18.0.0/24";
    private static final String SECOND = "198.18.1.0/24";
    private static final String BOTH = "rail=" + FIRST + "," + SECOND;

    private List<QueuePair> dial(int count) throws Exception {
        List<QueuePair> links = new ArrayList<>();
        while (links.size() < count) {
            links.add(dial(BOTH));
        }
        return links;
    }

    @Test
    void offersThatAreUnderWayCountAsLoad() throws Exception {
        List<String> connects = watchConnects();
        CountDownLatch routes = spy.hold("rdma_resolve_route");
        List<CompletableFuture<QueuePair>> offers = List.of(startDial(BOTH), startDial(BOTH));
        routes.countDown();
        assertThat(offers.get(0).get(1, MINUTES).rail()).isEqualTo(FIRST);
        assertThat(offers.get(1).get(1, MINUTES).rail()).isEqualTo(SECOND);
        assertThat(connects).containsExactlyInAnyOrder(ON_SOFT0 + ":9092", ON_SOFT1 + ":9092");
    }

    @Test
    void aNewLinkTakesTheRailWithTheFewest() throws Exception {
        List<QueuePair> links = dial(4);
        links.get(1).close();
        links.get(3).close();
        assertThat(dial(2)).extracting(QueuePair::rail).containsOnly(SECOND);
    }

    @Test
    void aFailedRailIsAvoidedUntilItIsMendedAndThenGetsItsShare() throws Exception {
        QueuePair broken = dial(BOTH);
        shell("ip -4 address flush eth0");
        broken.ending(Reason.STALLED);
        broken.close();
        List<QueuePair> links = dial(6);
        assertThat(links).extracting(QueuePair::rail).containsOnly(SECOND);

        shell("ip address add " + ON_SOFT0 + "/24 dev eth0");
        FallbackCause rebalanced = FallbackCause.of(Reason.REBALANCED);
        Await.until(
                "a link is told to move",
                () -> links.stream().anyMatch(link -> link.notifier().failure() != null));
        Await.on(reactor, () -> true);
        assertThat(links)
                .filteredOn(link -> rebalanced.equals(link.notifier().failure()))
                .hasSize(3);
        assertThat(dial(3)).extracting(QueuePair::rail).containsOnly(FIRST);
    }

    @Test
    void railsThatKeepFailingAreNoReasonToMoveAtOnce() throws Exception {
        int moves = 0;
        for (QueuePair link = dial(BOTH); link.hasOtherRails() && moves < 100; link = dial(BOTH), moves++) {
            link.ending(Reason.STALLED);
            link.close();
        }
        assertThat(moves).isBetween(5, 10);
    }

    @Test
    void anOfferTriesEachRailAndNamesTheLastFailure() throws Exception {
        shell("ip -4 address flush eth0");
        assertThat(dial(BOTH).rail()).isEqualTo(SECOND);
        shell("ip -4 address flush eth1");
        assertThatThrownBy(() -> dial(BOTH)).hasMessageContaining("at " + ON_SOFT0 + " on the rail " + FIRST);
    }

    @Test
    void withoutARouteTheMessageSuggestsTheRdmaNetwork() throws Exception {
        shell("ip -4 address flush eth0; ip -4 address flush eth1; ip address add 198.18.17.3/20 dev eth1");
        client = WITHOUT_DEVICE;
        server = WITHOUT_DEVICE;
        assertThatThrownBy(() -> dial("")).hasMessageContaining("add rail=198.18.16.0/20 to the rules");
    }
}
