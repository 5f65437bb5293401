package io.rdmasock.core.link.pipe;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;
import static io.rdmasock.core.link.simulation.Checks.forbid;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.FileSource;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Source;
import io.rdmasock.core.link.simulation.Cursor;
import io.rdmasock.core.link.simulation.Flow;
import io.rdmasock.core.link.simulation.InjectedError;
import io.rdmasock.core.link.simulation.Payload;
import io.rdmasock.core.link.simulation.SimulatedLink;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.link.simulation.SimulatedShmLink;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Pipes with no protocol above them. */
class PipeTest {
    private static final int BLOCK_BYTES = SimulatedShmLink.TINY.blockBytes();

    private final SimulatedPeers peers = new SimulatedPeers(1, LinkKind.SHM);

    private static long fill(Flow flow) {
        return flow.write(Payload.MAX_BYTES);
    }

    /** The larger blocks are those in which small writes touch the lines ahead of them. */
    @ParameterizedTest
    @ValueSource(ints = {128, 4096})
    void bytesArriveInOrderAndAllBlocksReturn(int blockBytes) {
        for (long seed = 0; seed < Integer.getInteger("seeds", 10_000) / 40; seed++) {
            Random random = new Random(seed);
            SimulatedPeers world = new SimulatedPeers(seed, LinkKind.SHM);
            world.pipeLayout = new PipeLayout(4, 48, 180, blockBytes);
            world.varyLimits();
            List<Flow> flows = new ArrayList<>(List.of(world.join(), world.join(), world.join()));
            try {
                for (int step = 0; step < 1000; step++) {
                    act(world, flows, random, 1 + random.nextInt(1 + ((16 * blockBytes) >> random.nextInt(10))));
                    assertThat(world.blocks.used()).isBetween(0L, world.blocks.limit());
                }
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
            }
            flows.forEach(Flow::close);
            world.pass(250);
            assertThat(world.blocks.used()).isZero();
            assertThat(world.links).hasSize(1);
        }
    }

    private static void act(SimulatedPeers world, List<Flow> flows, Random random, int length) {
        int index = random.nextInt(flows.size());
        Flow flow = random.nextBoolean() ? flows.get(index) : flows.get(index).reversed();
        ByteBuffer next = flow.next(length);
        switch (random.nextInt(12)) {
            case 0, 1, 2 -> {
                boolean hadRoom = flow.writer.hasRoom();
                forbid(flow.write(length) == 0 && hadRoom, "writable, with no room");
            }
            case 3 -> flow.writer.tryWrite(next, 0, length);
            case 4 -> flow.writer.write((FileSource) new Cursor(next));
            case 5, 6, 7 -> flow.read(length);
            case 8 -> {
                flow.readAll();
                assertThat(flow.reader.consumed()).isEqualTo(flow.writer.written());
            }
            case 9 -> flow.writer.review();
            case 10 -> flow.writer.link.review(1);
            default -> {
                if (random.nextInt(8) == 0) {
                    flow.reader.close();
                    assertThat(flow.takeBack()).isEqualTo(flow.reader.consumed());
                    flow.writer.close();
                    flows.set(index, world.join());
                }
            }
        }
    }

    @Test
    void aQuietStreamLivesInItsHomeBlock() {
        Flow flow = peers.join();
        for (int i = 0; i < 1000; i++) {
            assertThat(flow.write(1 + i % 48)).isEqualTo(flow.readAll());
        }
        ByteBuffer memory = ((SimulatedShmLink) peers.newest()).memory;
        int blocks = SimulatedShmLink.TINY.block(true, 1);
        assertThat(memory.slice(blocks, memory.capacity() - blocks))
                .isEqualTo(ByteBuffer.allocate(memory.capacity() - blocks));
    }

    @Test
    void aPipeThatRestsGivesItsBlocksBackAndThenTheirPages() {
        Flow flow = peers.join();
        long written = fill(flow);
        flow.writer.review();
        assertThat(peers.blocks.used()).isEqualTo(written - BLOCK_BYTES);
        flow.readAll();
        flow.writer.review();
        assertThat(peers.blocks.used()).isZero();
        peers.pass(750);
        assertThat(((SimulatedShmLink) peers.newest()).fake.discardedBytes).hasValue(written);
        assertThat(fill(flow)).isEqualTo(written).isEqualTo(flow.readAll());
    }

    @Test
    void stoppedReadersLeaveRoomForOthers() {
        peers.blocks = new Quota(100L * BLOCK_BYTES);
        for (int i = 0; i < 7; i++) {
            assertThat(fill(peers.join())).isGreaterThan(4L * BLOCK_BYTES);
        }
        assertThat(peers.blocks.used()).isLessThan(peers.blocks.limit());
    }

    @Test
    void withoutAnyQuotaEachPipeStillHasOneBlock() {
        peers.blocks = new Quota(0);
        for (int i = 0; i < SimulatedShmLink.TINY.streams(); i++) {
            Flow flow = peers.join();
            assertThat(fill(flow)).isEqualTo(BLOCK_BYTES);
            assertThat(flow.writer.hasRoom()).isFalse();
            flow.readAll();
            assertThat(fill(flow)).isEqualTo(BLOCK_BYTES);
        }
        assertThat(peers.links.get(0).link().open()).isNull();
    }

    @Test
    void aClosedWritersBlocksAndNumberAreKeptUntilItsReaderHasClosed() {
        Flow closed = peers.join();
        long written = fill(closed);
        assertThat(closed.takeBack()).as("the start of the replay").isEqualTo(written);
        closed.writer.close();
        peers.pass(1000);
        Flow other = peers.join();
        assertThat(other.writer.number).isOne();
        fill(other);
        assertThat(closed.readAll()).isEqualTo(written);
        closed.reader.close();
        Flow next = peers.join();
        assertThat(next.writer.number).isZero();
        assertThat(next.readAll()).isZero();
    }

    @Test
    void aPeerThatHasProvedNothingIsSentAllUnreadBytesAgain() {
        Flow flow = peers.joinUnproven(peers.current());
        flow.write(10);
        flow.write(1000);
        flow.read(5);
        assertThat(flow.takeBack()).isEqualTo(5);
    }

    @Test
    void aCopyThatThrowsPublishesNothing() {
        Flow flow = peers.join();
        Source faulty = new Cursor(ByteBuffer.allocate(20), () -> {
            throw new InjectedError();
        });
        assertThatThrownBy(() -> flow.writer.write(faulty)).isInstanceOf(InjectedError.class);
        assertThat(flow.reader.hasBytes()).isFalse();
    }

    @ParameterizedTest
    @EnumSource(SimulatedLink.Waiter.class)
    void onlyAnArmedWaiterIsWokenAndOnlyOnce(SimulatedLink.Waiter waiter) {
        Flow flow = peers.join();
        AtomicInteger wakeUps = new AtomicInteger();
        for (LinkStream end : List.of(flow.writer, flow.reader)) {
            end.onWake(wakeUps::incrementAndGet);
            end.onNews(wakeUps::incrementAndGet);
        }
        flow.write(1);
        peers.quiesce();
        assertThat(wakeUps).hasValue(0);
        peers.newest().peer.await(flow.reader, POLLIN, waiter, wakeUps::incrementAndGet);
        for (int i = 0; i < 2; i++) {
            fill(flow);
            peers.quiesce();
        }
        assertThat(wakeUps).hasValue(1);
        peers.newest().await(flow.writer, POLLOUT, waiter, wakeUps::incrementAndGet);
        flow.readAll();
        peers.quiesce();
        assertThat(wakeUps).hasValue(2);
    }

    @Test
    void controlFramesKeepTheirOrderAndComeBeforeTheClose() {
        Flow flow = peers.join();
        ControlFrame frame = new ControlFrame();
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < LinkStream.MAX_CONTROLS; i++) {
                flow.writer.sendControl(FrameType.MARK, i);
            }
            if (round == 2) {
                flow.writer.close();
            }
            for (int i = 0; i < LinkStream.MAX_CONTROLS; i++) {
                assertThat(flow.reader.failure()).isNull();
                assertThat(flow.reader.takeControl(frame)).isTrue();
                assertThat(frame.first()).isEqualTo(i);
            }
        }
        assertThat(flow.reader.failure()).isNotNull();
    }

    @Test
    void aPeerThatTakesNoControlFramesEndsOnlyThatStream() {
        Flow flow = peers.join();
        for (int i = 0; i <= LinkStream.MAX_CONTROLS; i++) {
            flow.writer.sendControl(FrameType.PONG, 0);
        }
        assertThat(flow.writer.failure().reason()).isEqualTo(Reason.PROTOCOL_ERROR);
        assertThat(flow.writer.link.failure()).isNull();
    }
}
