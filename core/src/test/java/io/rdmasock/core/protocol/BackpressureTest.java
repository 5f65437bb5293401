package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What a stream holds for a reader that has stopped. */
@ParameterizedClass
@EnumSource(LinkKind.class)
class BackpressureTest {
    private final Simulation world;
    private final SimulatedPeer writer;
    private final SimulatedPeer reader;

    BackpressureTest(LinkKind kind) {
        world = Simulation.fullSize(kind);
        writer = world.client;
        reader = world.server;
    }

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

    /** The peer counts what its device has delivered as safe, so a pump has to keep that whatever the bound is. */
    @Test
    void overTheBoundTheReaderQueuesNoMoreThanItsLinkHeld() {
        world.environment.maxQueuedBytes = 10_000;
        world.moved();
        getBuffer();
        boolean isShm = world.peers.kind == LinkKind.SHM;
        long pastTheBound = isShm ? 0 : LinkLayout.RDMA.rendezvousBytes() + LinkLayout.RDMA.slotAreaBytes();
        assertThat(writeFor(2000)).isLessThanOrEqualTo(10_000 + pastTheBound);
        readAll();
        assertThat(reader.linkEnds)
                .extracting(FallbackCause::reason)
                .containsExactly(isShm ? Reason.SLOW_READER : Reason.MAX_QUEUED);
        assertThat(reader.read).isEqualTo(writer.written).isGreaterThan(256 << 10);
        assertThat(world.environment.queuedBytes).isZero();
    }

    @Test
    void aWriterThatExitsNeedNotWaitForAReaderThatIsOverTheBound() {
        world.environment.maxQueuedBytes = 10_000;
        world.moved();
        getBuffer();
        for (int i = 0; i < 1000 && writer.hasLink() && writer.write(4096); i++) {
            world.quiesce();
        }
        writer.stream.exit();
        world.pass(500);
        assertThat(writer.stream.tcpSendQueueBytes()).isZero();
        world.kill(writer);
        readAll();
        assertThat(reader.read).isEqualTo(writer.written).isGreaterThan(256 << 10);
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

    /** On shm there is nothing to replay. */
    @Test
    void aReplayThatIsCutShortEndsInAReset() {
        Simulation narrow = new Simulation(1, SimulatedPeers.fullSize(world.peers.kind), 4096).moved();
        narrow.environment.maxQueuedBytes = 10_000;
        narrow.pause(narrow.server, true);
        while (narrow.client.write(2000)) {}
        narrow.pass(1500);
        narrow.kill(narrow.client);
        narrow.pause(narrow.server, false);
        for (int i = 0; i < 2000 && !narrow.server.sawEnd && !narrow.server.readFailed; i++) {
            narrow.quiesce();
            narrow.server.read(4096);
        }
        boolean isWhole = world.peers.kind == LinkKind.SHM;
        assertThat(narrow.server.read == narrow.client.written).isEqualTo(isWhole);
        assertThat(narrow.server.sawEnd).isEqualTo(isWhole);
        assertThat(narrow.server.readFailed).isEqualTo(!isWhole);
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
