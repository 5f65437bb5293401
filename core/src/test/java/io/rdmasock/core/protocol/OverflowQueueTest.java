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
        long mostQueued = 0;
        for (int reads = 0; reads < 300; reads++) {
            do {
                scarce.quiesce();
            } while (scarce.client.stream.write(new SimulatedPeer.Cursor(ByteBuffer.allocate(64 << 10)), false) > 0);
            scarce.pass(20);
            // The reader is known to be slow once it has come back after a pause.
            mostQueued = reads < 200 ? 0 : Math.max(mostQueued, scarce.environment.queuedBytes);
            scarce.server.stream.read(new SimulatedPeer.Cursor(ByteBuffer.allocate(16 << 10)));
        }
        assertThat(scarce.client.linkEnds).isEmpty();
        assertThat(mostQueued).isZero();
    }
}
