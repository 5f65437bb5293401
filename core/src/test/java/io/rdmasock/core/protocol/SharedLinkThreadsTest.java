package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.engine.Await;
import io.rdmasock.core.wire.FrameType;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

/** One connection's thread takes the frames of another. */
class SharedLinkThreadsTest {
    private final SimulatedPeers peers = new SimulatedPeers(1);

    @Test
    void aKilledPeersLastFrameArrivesAlthoughAnotherThreadStillHoldsIt() throws IOException, InterruptedException {
        Simulation world = new Simulation(1, peers).moved();
        SimulatedSharedLink link = peers.current();
        world.client.write(10);
        while (link.connector.link.deliver()) {}
        world.client.kill();
        while (world.client.tcp.deliver(Integer.MAX_VALUE)) {}

        Semaphore goesOn = new Semaphore(0);
        link.listener.link.afterPoll = goesOn::acquireUninterruptibly;
        Thread poller = new Thread(link.listener.multiplexer::poll);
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

    @Test
    void aWakeUpThatThrowsEndsTheLinkSoThatNobodySleepsOn() {
        SimulatedSharedLink link = peers.current();
        Multiplexer listener = link.listener.multiplexer;
        Sublink sender = link.connector.multiplexer.join(new byte[1]);
        link.connector.link.deliver();
        listener.poll();
        Sublink sleeper = listener.accept(listener.takeHandshake(), new byte[1]);
        sleeper.onFrames(() -> {
            throw new StackOverflowError();
        });
        sleeper.arm();
        new FrameChannel(sender).send(FrameType.ACK, 0, 0);
        link.connector.link.deliver();

        assertThatThrownBy(listener::poll).isInstanceOf(StackOverflowError.class);
        listener.review(12);
        assertThat(listener.failure()).isNotNull();
    }
}
