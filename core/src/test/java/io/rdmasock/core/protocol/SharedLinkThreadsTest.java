package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.link.simulation.SimulatedRdmaLink;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

/** One connection's thread takes the frames of another. */
class SharedLinkThreadsTest {
    private final SimulatedPeers peers = new SimulatedPeers(1, LinkKind.RDMA);

    @Test
    void aKilledPeersLastFrameArrivesAlthoughAnotherThreadStillHoldsIt() throws IOException, InterruptedException {
        Simulation world = new Simulation(1, peers).moved();
        SimulatedRdmaLink link = (SimulatedRdmaLink) peers.newest().peer;
        world.client.write(10);
        while (link.peer.deliver()) {}
        world.kill(world.client);
        while (world.client.tcp.deliver(Integer.MAX_VALUE)) {}

        Semaphore goesOn = new Semaphore(0);
        link.queuePair.afterPoll = goesOn::acquireUninterruptibly;
        Thread poller = new Thread(link.link()::poll);
        poller.start();
        Await.until("the poller holds the frame", goesOn::hasQueuedThreads);
        Thread reactor = new Thread(world.server.stream::serve);
        reactor.start();
        Await.until("the reactor waits or is done", () -> reactor.getState() != Thread.State.RUNNABLE);
        goesOn.release(1000);
        poller.join();
        reactor.join();

        world.server.read(100);
        assertThat(world.server.read).isEqualTo(world.client.written);
    }
}
