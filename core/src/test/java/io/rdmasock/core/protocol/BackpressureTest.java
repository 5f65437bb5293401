package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.LinkLayout;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** What a stream holds for a reader that has stopped. */
class BackpressureTest {
    private final Simulation world = new Simulation(1, LinkLayout.SHM);
    private final SimulatedPeer writer = world.client;
    private final SimulatedPeer reader = world.server;

    /** Writes whatever is taken in this time, and returns the most that the queues held. */
    private long writeFor(long millis) {
        long mostQueued = 0;
        for (long passed = 0; passed < millis; passed += 50) {
            while (writer.write(4096)) {
                world.quiesce();
            }
            world.pass(50);
            mostQueued = Math.max(mostQueued, world.environment.queuedBytes);
        }
        return mostQueued;
    }

    private void getBuffer() {
        for (int i = 0; i < 16; i++) {
            writer.write(4096);
            readAll();
        }
    }

    private void readAll() {
        do {
            world.quiesce();
        } while (!reader.sawEnd && !reader.readFailed && reader.read(4096));
    }

    @Test
    void theSendBufferSizeBoundsWhatIsTaken() {
        writer.tcp.fixedSendBufferBytes = 64 << 10;
        world.moved();
        writeFor(400);
        assertThat(writer.written).isEqualTo(128 << 10);
        readAll();
        assertThat(reader.read).isEqualTo(writer.written);
        assertThat(writer.write(4096))
                .as("the reader's acknowledgements open the window")
                .isTrue();
        assertThat(writer.linkEnds).isEmpty();
    }

    @Test
    void aWriterThatStaysBlockedGetsTheRoomOfTcpToo() {
        writer.tcp.fixedSendBufferBytes = 64 << 10;
        world.moved();
        writeFor(2000);
        assertThat(writer.linkEnds).extracting(FallbackCause::reason).containsExactly(Reason.SLOW_READER);
        assertThat(writer.written).isEqualTo((128 << 10) + 2L * writer.tcp.bufferBytes);
        readAll();
        assertThat(reader.read).isEqualTo(writer.written);
    }

    @Test
    void overTheBoundTheReaderLeavesUnreadBytesToTheReplay() {
        world.environment.maxQueuedBytes = 10_000;
        world.moved();
        getBuffer();
        assertThat(writeFor(200)).isLessThanOrEqualTo(10_000L);
        long written = writer.written;
        world.pass(1000);
        assertThat(reader.linkEnds).extracting(FallbackCause::reason).containsExactly(Reason.MAX_QUEUED);
        assertThat(reader.stream.available()).isLessThanOrEqualTo(10_000);
        readAll();
        assertThat(reader.read).isEqualTo(written).isGreaterThan(2 << 20);
        assertThat(world.environment.queuedBytes).isZero();
    }

    @Test
    void aWriterThatExitsNeedNotWaitForAReaderThatIsOverTheBound() {
        world.environment.maxQueuedBytes = 10_000;
        world.moved();
        getBuffer();
        writeFor(200);
        writer.stream.exit();
        world.pass(500);
        assertThat(writer.stream.tcpSendQueueBytes()).isZero();
        writer.kill();
        readAll();
        assertThat(reader.read).isEqualTo(writer.written).isGreaterThan(2 << 20);
        assertThat(reader.readFailed).isFalse();
    }

    @Test
    void afterAStallTheBytesThatArrivedCanBeReadWithoutAReplay() {
        world.environment.maxQueuedBytes = 10_000;
        world.moved();
        for (int i = 0; i < 8; i++) {
            writer.write(4096);
        }
        world.quiesce();
        reader.stream.leave(FallbackCause.of(Reason.STALLED));
        assertThat(reader.stream.available()).isEqualTo(8 * 4096);
    }

    @Test
    void aReplayThatWasLeftOnTcpAndIsCutShortEndsInAReset() {
        world.environment.maxQueuedBytes = 10_000;
        world.moved();
        writeFor(1400);
        writer.kill();
        for (int i = 0; i < 1000 && !reader.sawEnd && !reader.readFailed; i++) {
            world.quiesce();
            reader.read(4096);
        }
        assertThat(reader.read).isLessThan(writer.written);
        assertThat(reader.readFailed).isTrue();
    }

    @Test
    void aPauseOfBothEndsIsNotTakenForAStoppedReader() {
        writer.tcp.fixedSendBufferBytes = 64 << 10;
        world.moved();
        writeFor(400);
        world.environment.now += TimeUnit.SECONDS.toNanos(5);
        writeFor(300);
        assertThat(writer.linkEnds).isEmpty();
        writeFor(1500);
        assertThat(writer.linkEnds).extracting(FallbackCause::reason).containsExactly(Reason.SLOW_READER);
    }
}
