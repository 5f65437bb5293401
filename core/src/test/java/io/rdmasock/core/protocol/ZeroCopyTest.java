package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.protocol.Scenario.Fault;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The simulated device reads the application's buffer only when a request travels, so an early return shows. */
class ZeroCopyTest {
    private static final int BYTES = 4000;

    private final Simulation world = new Simulation(1, LinkKind.RDMA);
    private final SimulatedPeer writer = world.client;
    private final SimulatedPeer reader = world.server;

    private void start() {
        world.moved();
        writer.write(BYTES / 4);
        while (reader.read < writer.written) {
            world.quiesce();
            reader.read(BYTES);
        }
        world.quiesce();
        writer.sendsWithoutCopy = true;
    }

    private void writeWhileReading() {
        long goal = writer.written + BYTES;
        for (int step = 0; reader.read < goal || writer.isInWrite(); step++) {
            assertThat(step).as("steps with no time passing").isLessThan(1000);
            if (writer.written < goal || writer.isInWrite()) {
                writer.write(BYTES);
            }
            world.quiesce();
            reader.read(BYTES);
        }
    }

    @Test
    void aReaderThatKeepsUpIsSentEveryByteWithoutACopy() {
        start();
        for (int i = 0; i < 10; i++) {
            writeWhileReading();
        }
        assertThat(writer.stream.traffic().zeroCopySent).isEqualTo(10 * BYTES);
        assertThat(writer.copiedOfDirectWrites).isZero();
    }

    @Test
    void aWriteWaitsForItsReaderOnlyBriefly() {
        start();
        writer.write(500);
        world.quiesce();
        writer.write(500);
        assertThat(writer.isInWrite()).isTrue();
        world.pass(150);
        writer.write(500);
        assertThat(writer.isInWrite()).isFalse();
        // The replay has to come from the copy, since the application has overwritten its buffer.
        world.breakLink(3);
        world.quiesce();
        while (reader.read(BYTES)) {
            world.quiesce();
        }
        assertThat(reader.read).isEqualTo(writer.written);
    }

    /** Some of these sizes fill the link exactly, which leaves the stream with no room for a further write. */
    @ParameterizedTest
    @ValueSource(ints = {1024, 1536, 1792, 1984, 2048})
    void aWriteThatIsCompleteIsWokenEvenIfThereIsNoRoomLeft(int bytes) {
        start();
        world.environment.maxQueuedBytes = 0;
        long goal = writer.written + bytes;
        writer.write(bytes);
        world.quiesce();
        world.pass(150);
        writer.write(bytes);
        assertThat(writer.isInWrite()).isEqualTo(writer.written < goal);
    }

    @Test
    void faultsAtRandomLoseNothing() {
        Fault[] faults = Fault.values();
        long uncopied = 0;
        int seeds = Integer.getInteger("seeds", 10_000) / 3;
        for (long seed = 0; seed < seeds; seed++) {
            SplittableRandom random = new SplittableRandom(~seed);
            int rarity = 200 << random.nextInt(5);
            Scenario scenario =
                    new Scenario(new Simulation(seed, new SimulatedPeers(seed, LinkKind.RDMA).varyLimits()), 40_000, 8);
            scenario.world.client.sendsWithoutCopy = true;
            scenario.world.server.sendsWithoutCopy = random.nextBoolean();
            try {
                scenario.run(step -> random.nextInt(rarity) == 0 ? faults[random.nextInt(faults.length)] : Fault.NONE);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
            }
            uncopied += scenario.world.client.traffic.zeroCopySent;
        }
        assertThat(uncopied).isGreaterThan(50L * seeds);
    }
}
