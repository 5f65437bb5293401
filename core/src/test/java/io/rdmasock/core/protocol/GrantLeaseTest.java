package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.metrics.Traffic;
import org.junit.jupiter.api.Test;

/** Rendezvous buffers go to the links that use them. */
class GrantLeaseTest {
    private final Simulation world = new Simulation(1, LinkLayout.SHM);

    private SimulatedLink readersEnd() {
        return world.links.get(0).peer;
    }

    /** Returns how many of the bytes went by rendezvous. */
    private long send(int writes) {
        Traffic traffic = world.client.stream.traffic();
        long before = traffic.rendezvousSent;
        for (int i = 0; i < writes; i++) {
            assertThat(world.client.write(4096)).isTrue();
            do {
                world.quiesce();
            } while (world.server.read(4096));
        }
        return traffic.rendezvousSent - before;
    }

    @Test
    void aRestingLinkGivesItsBufferBackAndCanHaveItAgain() {
        world.moved();
        assertThat(send(20)).isPositive();
        world.pass(1500);
        assertThat(readersEnd().grantedBytes).isEqualTo(2 << 20);
        world.pass(1500);
        assertThat(readersEnd().grantedBytes).isZero();
        assertThat(send(20)).isPositive();
        assertThat(world.client.linkEnds).isEmpty();
    }

    @Test
    void aRefusedLinkGetsABufferOnceOneIsFree() {
        world.moved();
        readersEnd().hasRendezvousMemory = false;
        assertThat(send(20)).isZero();
        readersEnd().hasRendezvousMemory = true;
        world.pass(250);
        assertThat(send(1)).isEqualTo(4096);
    }

    @Test
    void aBusyLinkTradesItsSmallBufferIn() {
        world.prefersSmallGrants = true;
        world.moved();
        send(66_000);
        assertThat(readersEnd().grantedBytes).isEqualTo(256 << 10);
        readersEnd().prefersSmallGrants = false;
        world.pass(250);
        send(200);
        assertThat(readersEnd().grantedBytes).isEqualTo(2 << 20);
    }
}
