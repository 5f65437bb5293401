package io.rdmasock.core.link.pipe;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.ByteQueue;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Source;
import io.rdmasock.core.link.simulation.Cursor;
import io.rdmasock.core.link.simulation.Flow;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.link.simulation.SimulatedShmLink;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Resume;
import java.nio.ByteBuffer;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A peer that writes what it likes into the shared memory. The buffer checks its bounds, so a stray access throws. */
class UntrustedPipeTest {
    private static final PipeLayout LAYOUT = SimulatedShmLink.TINY;

    /** Values near the true one get past more checks than random ones. */
    private static void garble(ByteBuffer memory, int index, Random random) {
        memory.putInt(
                index,
                switch (random.nextInt(5)) {
                    case 0 -> random.nextInt();
                    case 1 -> random.nextInt(LAYOUT.blocks() + 3) - 1;
                    case 2 -> memory.getInt(index) ^ (1 << random.nextInt(Integer.SIZE));
                    default -> memory.getInt(index) + random.nextInt(9) - 4;
                });
    }

    private static int wordOfSlot(Random random) {
        return switch (random.nextInt(4)) {
            case 0 -> Integer.BYTES * random.nextInt(3);
            case 1 -> PipeLayout.CONTROLS + PipeLayout.CONTROL_BYTES * random.nextInt(LinkStream.MAX_CONTROLS);
            default -> PipeLayout.WRITTEN + Integer.BYTES * random.nextInt(11);
        };
    }

    /** Makes any call, and expects nothing of its result. */
    private static void use(LinkStream stream, Random random) {
        ByteBuffer bytes = ByteBuffer.allocate(1 + random.nextInt(1 << random.nextInt(11)));
        stream.poll();
        switch (random.nextInt(9)) {
            case 0, 1 -> stream.write((Source) new Cursor(bytes));
            case 2 -> stream.tryWrite(bytes, 0, bytes.capacity());
            case 3 -> stream.read(bytes);
            case 4 -> stream.read(new Cursor(bytes), bytes.capacity());
            case 5 -> stream.takeControl(new ControlFrame());
            case 6 -> stream.sendControl(FrameType.PING, 0);
            case 7 -> stream.arm(random.nextBoolean() ? POLLIN : POLLOUT, random.nextInt(2), random.nextBoolean());
            default -> stream.review();
        }
        assertThat(stream.unread()).isBetween(0L, (long) Resume.MAX_REPLAY_BYTES);
        assertThat(stream.consumedByPeer()).isBetween(0L, stream.written());
        assertThat(stream.traffic().eagerReceived).isNotNegative();
    }

    private static void takeBackAndClose(LinkStream stream, SimulatedPeers peers) {
        ByteQueue replay = new ByteQueue(peers.environment);
        assertThat(stream.takeBack(replay) + replay.remaining()).isEqualTo(stream.written());
        replay.clear();
        stream.close();
    }

    /** The victim's own table and words are shared too, so it must not rely on what it finds there. */
    @ParameterizedTest
    @CsvSource({"true,false", "false,false", "true,true", "false,true"})
    void garbageThrowsNothingAndLeaksNothing(boolean victimIsConnector, boolean hitsOwnWords) {
        int noticed = 0;
        int seeds = Integer.getInteger("seeds", 10_000) / 20;
        for (long seed = 0; seed < seeds; seed++) {
            Random random = new Random(seed);
            SimulatedPeers peers = new SimulatedPeers(seed, LinkKind.SHM).varyLimits();
            Flow attacked = peers.join();
            Flow bystander = peers.join();
            LinkStream victim = victimIsConnector ? attacked.writer : attacked.reader;
            LinkStream attacker = victimIsConnector ? attacked.reader : attacked.writer;
            peers.newest().peer.acceptor = LinkStream::close;
            ByteBuffer memory = ((SimulatedShmLink) peers.newest()).memory;
            int rarity = 2 << random.nextInt(6);
            for (int step = 0; step < 400; step++) {
                if (random.nextInt(rarity) == 0) {
                    boolean side = hitsOwnWords ? random.nextBoolean() : !victimIsConnector;
                    garble(memory, target(side, victimIsConnector, random), random);
                }
                use(random.nextBoolean() ? victim : attacker, random);
                // The attacker's table holds the bystander's chain too, so only the victim's direction is checked.
                Flow unharmed = victimIsConnector ? bystander : bystander.reversed();
                unharmed.write(random.nextInt(hitsOwnWords ? 1 : 300));
                unharmed.read(random.nextInt(400));
                peers.pass(random.nextInt(50) == 0 ? 250 : 0);
                peers.quiesce();
            }
            assertThat(bystander.writer.failure()).as("seed %d", seed).isNull();
            assertThat(bystander.reader.failure()).as("seed %d", seed).isNull();
            noticed += victim.failure() == null ? 0 : 1;
            takeBackAndClose(victim, peers);
            takeBackAndClose(attacker, peers);
            bystander.close();
            peers.assertNothingLeaks();
        }
        assertThat(noticed).isGreaterThan(seeds / 4);
    }

    /** Any word but those of the slots of stream 1. */
    private static int target(boolean side, boolean victimIsConnector, Random random) {
        return switch (random.nextInt(6)) {
            case 0 -> LAYOUT.successor(side, 1 + random.nextInt(12));
            case 1 ->
                LAYOUT.readyMap(victimIsConnector, random.nextInt(2))
                        + Integer.BYTES * random.nextInt(random.nextBoolean() ? 17 : 48);
            case 2 -> LAYOUT.slot(side, 2 + random.nextInt(LAYOUT.streams() - 2)) + wordOfSlot(random);
            default -> LAYOUT.slot(side, 0) + wordOfSlot(random);
        };
    }

    @Test
    void aMapThatIsAllOnesOpensNoStreamPastTheLast() {
        SimulatedPeers peers = new SimulatedPeers(1, LinkKind.SHM);
        SimulatedShmLink listener = (SimulatedShmLink) peers.openLink().peer;
        for (int index = 0; index < ReadyMap.BYTES; index++) {
            listener.memory.put(LAYOUT.readyMap(false, LinkStream.REACTOR) + index, (byte) -1);
        }
        for (int stream = 0; stream < LAYOUT.streams(); stream++) {
            listener.memory.putInt(LAYOUT.slot(true, stream) + PipeLayout.CONTROLS_SENT, 1);
        }
        listener.acceptor = stream -> {};
        peers.quiesce();
        assertThat(listener.link().openStreams()).isEqualTo(LAYOUT.streams());
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, 4, Resume.MAX_REPLAY_BYTES + 1, Long.MAX_VALUE, Long.MIN_VALUE})
    void aCountThatCannotBeEndsTheStream(long written) {
        SimulatedPeers peers = new SimulatedPeers(1, LinkKind.SHM);
        Flow flow = peers.join();
        flow.write(5);
        flow.reader.poll();
        ((SimulatedShmLink) peers.newest()).memory.putLong(LAYOUT.slot(true, 0) + PipeLayout.WRITTEN, written);
        assertThat(flow.readAll()).isEqualTo(5);
        assertThat(flow.reader.failure().reason()).isEqualTo(Reason.PROTOCOL_ERROR);
        assertThat(flow.reader.outlivesWriter()).isFalse();
    }
}
