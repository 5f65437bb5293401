package io.rdmasock.core.link.verbs;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.NetdevAddress;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Link;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class RailsTest extends OnFakeFabric {
    private static final String FIRST = "10.1.0.0/16";
    private static final String SECOND = "10.2.0.0/16";
    private static final String BOTH = "rail=" + FIRST + "," + SECOND;

    private List<Link> dial(int count) throws Exception {
        List<Link> links = new ArrayList<>();
        while (links.size() < count) {
            links.add(dial(BOTH));
        }
        return links;
    }

    @Test
    void offersThatAreUnderWayCountAsLoad() throws Exception {
        fabric.ibacm = new CountDownLatch(1);
        List<CompletableFuture<Link>> offers = List.of(startDial(BOTH), startDial(BOTH));
        fabric.ibacm.countDown();
        assertThat(offers.get(0).get(1, MINUTES).rail()).isEqualTo(FIRST);
        assertThat(offers.get(1).get(1, MINUTES).rail()).isEqualTo(SECOND);
        assertThat(calls("connect")).containsExactlyInAnyOrder("connect 10.1.0.7:9092", "connect 10.2.0.7:9092");
    }

    @Test
    void aNewLinkTakesTheRailWithTheFewest() throws Exception {
        List<Link> links = dial(4);
        links.get(1).close();
        links.get(3).close();
        assertThat(dial(2)).extracting(Link::rail).containsOnly(SECOND);
    }

    @Test
    void aFailedRailIsAvoidedUntilItIsMendedAndThenGetsItsShare() throws Exception {
        Link broken = dial(BOTH);
        fabric.unreachableHosts.add("10.1.0.7");
        broken.ending(Reason.STALLED);
        broken.close();
        List<Link> links = dial(6);
        assertThat(links).extracting(Link::rail).containsOnly(SECOND);

        fabric.unreachableHosts.clear();
        FallbackCause rebalanced = FallbackCause.of(Reason.REBALANCED);
        await(() -> links.stream().anyMatch(link -> link.notifier().failure() != null));
        FakeDevice.onReactor(() -> true);
        assertThat(links)
                .filteredOn(link -> rebalanced.equals(link.notifier().failure()))
                .hasSize(3);
        assertThat(dial(3)).extracting(Link::rail).containsOnly(FIRST);
    }

    @Test
    void railsThatKeepFailingAreNoReasonToMoveAtOnce() throws Exception {
        int moves = 0;
        for (Link link = dial(BOTH); link.hasOtherRails() && moves < 100; link = dial(BOTH), moves++) {
            link.ending(Reason.STALLED);
            link.close();
        }
        assertThat(moves).isBetween(5, 10);
    }

    @Test
    void anOfferTriesEachRailAndNamesTheLastFailure() throws Exception {
        fabric.unreachableHosts.add("10.1.0.7");
        assertThat(dial(BOTH).rail()).isEqualTo(SECOND);
        fabric.unreachableHosts.add("10.2.0.7");
        assertThatThrownBy(() -> dial(BOTH)).hasMessageContaining("at 10.1.0.7 on the rail " + FIRST);
    }

    @Test
    void withoutARouteTheMessageSuggestsTheRdmaNetwork() throws Exception {
        localAddresses.add(new NetdevAddress(InetAddress.getByName("10.1.2.3"), 20));
        fabric.unreachableHosts.add(server);
        assertThatThrownBy(() -> dial("")).hasMessageContaining("add rail=10.1.0.0/20 to the rules");
    }
}
