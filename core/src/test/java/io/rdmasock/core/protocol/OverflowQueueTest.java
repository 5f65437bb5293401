package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.link.LinkLayout;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** When a writer that has filled its link may copy to the overflow queue. */
class OverflowQueueTest {
    private static final long MILLISECOND = TimeUnit.MILLISECONDS.toNanos(1);
    private static final int LARGE_WRITE = 1 << 20;

    private final Simulation world = new Simulation(1).moved();

    private long write() {
        return world.client.stream.write(new SimulatedPeer.Cursor(ByteBuffer.allocate(LARGE_WRITE)), false);
    }

    @Test
    void theReadersTenMillisecondsStartWhenTheLinkFills() {
        world.environment.now += 1000 * MILLISECOND;
        assertThat(write()).isBetween(1L, LARGE_WRITE / 100L);

        world.environment.now += 9 * MILLISECOND;
        assertThat(write()).isEqualTo(StreamProtocol.WOULD_BLOCK);
        assertThat(world.client.stream.deadline()).isEqualTo(world.environment.now + MILLISECOND);

        world.environment.now += MILLISECOND;
        assertThat(write()).isEqualTo(LARGE_WRITE);
    }

    @Test
    void aReaderThatIsOnlySlowDoesNotMakeItsWriterCopy() {
        write();
        world.pass(50);
        int queued = 10_000;
        assertThat(world.client.stream.write(new SimulatedPeer.Cursor(ByteBuffer.allocate(queued)), false))
                .isEqualTo(queued);
        world.server.stream.read(new SimulatedPeer.Cursor(ByteBuffer.allocate(1000)));
        world.pass(100);
        assertThat(write()).isEqualTo(StreamProtocol.WOULD_BLOCK);
        world.pass(1000);
        assertThat(write()).as("once it has stopped").isEqualTo(LARGE_WRITE);
    }

    @Test
    void aSlowReaderWithASmallBufferDoesNotMakeItsWriterCopy() {
        Simulation scarce = new Simulation(1, LinkLayout.SHM);
        scarce.prefersSmallGrants = true;
        scarce.environment.maxQueuedBytes = 1 << 20;
        scarce.moved();
        // The reader is known to be slow once it has come back after a pause.
        readSlowly(scarce, 200, 16 << 10);
        assertThat(readSlowly(scarce, 100, 16 << 10)).isZero();
        assertThat(scarce.client.linkEnds).isEmpty();
    }

    /** Reads from the read-ahead queue return no credits, which must not draw the probe that fills it again. */
    @Test
    void theQueuesOfASlowReaderRunEmptyAfterItHasPaused() {
        Simulation full = new Simulation(1, LinkLayout.SHM).moved();
        readSlowly(full, 100, 40 << 10);
        full.pass(900);
        assertThat(full.environment.queuedBytes).isGreaterThan(1 << 20);
        readSlowly(full, 100, 40 << 10);
        assertThat(readSlowly(full, 100, 40 << 10)).isZero();
        assertThat(full.client.linkEnds).isEmpty();
    }

    /** Keeps the link full for a reader that reads every 50 ms, and returns the most that the queues held. */
    private static long readSlowly(Simulation world, int reads, int readBytes) {
        long mostQueued = 0;
        for (int i = 0; i < reads; i++) {
            do {
                world.quiesce();
            } while (world.client.stream.write(new SimulatedPeer.Cursor(ByteBuffer.allocate(64 << 10)), false) > 0);
            world.pass(50);
            mostQueued = Math.max(mostQueued, world.environment.queuedBytes);
            world.server.stream.read(new SimulatedPeer.Cursor(ByteBuffer.allocate(readBytes)));
        }
        return mostQueued;
    }
}
