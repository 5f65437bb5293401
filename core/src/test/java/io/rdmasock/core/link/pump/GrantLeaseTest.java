package io.rdmasock.core.link.pump;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.simulation.Flow;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.link.simulation.SimulatedQueuePair;
import io.rdmasock.core.metrics.Traffic;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rendezvous buffers go to the links that use them. */
class GrantLeaseTest {
    private final SimulatedPeers peers = SimulatedPeers.fullSize(LinkKind.RDMA);
    private final Flow flow = peers.join();
    private final SimulatedQueuePair readersEnd = peers.queuePair().peer;

    /** Returns how many of the bytes went by rendezvous. */
    private long send(Flow sender, int writes) {
        Traffic traffic = sender.writer.traffic();
        long before = traffic.rendezvousSent;
        for (int i = 0; i < writes; i++) {
            assertThat(sender.write(4096)).isEqualTo(4096);
            peers.quiesce();
            assertThat(sender.readAll()).isEqualTo(4096);
            peers.quiesce();
        }
        return traffic.rendezvousSent - before;
    }

    @Test
    void burstsSecondsApartShareOneRegistration() {
        for (int burst = 0; burst < 5; burst++) {
            assertThat(send(flow, 20)).isPositive();
            peers.pass(20_000);
        }
        assertThat(List.of(readersEnd.registrations, peers.queuePair().registrations))
                .containsOnly(1);

        peers.pass(41_000);
        assertThat(readersEnd.grantedBytes).as("after a minute's rest").isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRestingLinkGivesItsBufferBackSoonIfEitherEndIsShortOfMemory(boolean isTheReader) {
        assertThat(send(flow, 20)).isPositive();
        (isTheReader ? readersEnd : peers.queuePair()).prefersSmallGrants = true;
        peers.pass(1500);
        assertThat(readersEnd.grantedBytes).isEqualTo(1 << 20);
        peers.pass(1500);
        assertThat(readersEnd.grantedBytes).isZero();
        assertThat(send(flow, 20)).isPositive();
        assertThat(flow.writer.failure()).isNull();
    }

    @Test
    void aRefusedLinkGetsABufferOnceOneIsFree() {

        readersEnd.hasRendezvousMemory = false;
        assertThat(send(flow, 20)).isZero();
        readersEnd.hasRendezvousMemory = true;
        peers.pass(250);
        assertThat(send(flow, 1)).isEqualTo(4096);
    }

    @Test
    void aBusyLinkTradesItsSmallBufferIn() {
        readersEnd.prefersSmallGrants = true;

        send(flow, 1);
        readersEnd.prefersSmallGrants = false;
        send(flow, 32_700);
        assertThat(readersEnd.grantedBytes).isEqualTo(128 << 10);
        send(flow, 200);
        assertThat(readersEnd.grantedBytes).isEqualTo(1 << 20);
    }

    @Test
    void aWriterThatIsShortOfMemoryAsksForASmallBuffer() {
        peers.queuePair().prefersSmallGrants = true;

        assertThat(send(flow, 1)).isEqualTo(4096);
        assertThat(readersEnd.grantedBytes).isEqualTo(128 << 10);
    }

    @Test
    void allStreamsOfALinkShareOneGrant() {
        for (int i = 0; i < 100; i++) {
            assertThat(send(peers.join(), 1)).isEqualTo(4096);
        }
        assertThat(readersEnd.registrations).isOne();
    }

    @Test
    void aWriterWithoutMemoryOfItsOwnSendsFramesAndTriesAgain() {
        peers.queuePair().hasRendezvousMemory = false;
        assertThat(send(flow, 20)).isZero();
        peers.queuePair().hasRendezvousMemory = true;
        peers.pass(250);
        assertThat(send(flow, 1)).isEqualTo(4096);
    }

    @Test
    void bulkWritesThatNeverGetABufferAreBetterOffOnTcp() {
        readersEnd.hasRendezvousMemory = false;
        Reason verdict = null;
        for (int review = 0; review < 8 && verdict == null; review++) {
            for (int i = 0; i < 3; i++) {
                flow.write(1 << 20);
                peers.quiesce();
                flow.readAll();
            }
            peers.pass(250);
            verdict = flow.writer.review();
        }
        assertThat(verdict).isEqualTo(Reason.MAX_PINNED);
    }
}
