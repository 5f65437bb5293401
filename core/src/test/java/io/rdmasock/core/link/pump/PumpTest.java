package io.rdmasock.core.link.pump;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static io.rdmasock.core.link.simulation.Checks.forbid;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.FileSource;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.simulation.Cursor;
import io.rdmasock.core.link.simulation.Flow;
import io.rdmasock.core.link.simulation.InjectedError;
import io.rdmasock.core.link.simulation.SimulatedDirectWrite;
import io.rdmasock.core.link.simulation.SimulatedLink;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Resume;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Streams on a queue pair, with no protocol above them. */
class PumpTest {
    private static final int LARGE = 256 << 10;
    private static final int STALL_MILLIS = 250 * SimulatedLink.REVIEWS_UNTIL_STALL;

    private final SimulatedPeers peers = SimulatedPeers.fullSize(LinkKind.RDMA);

    /** Writes for as long as the stream takes bytes with no time passing. */
    private void fill(Flow flow, int writeBytes) {
        do {
            peers.quiesce();
        } while (flow.write(writeBytes) > 0);
    }

    private void drain(Flow flow) {
        do {
            peers.quiesce();
        } while (flow.readAll() > 0);
    }

    private Flow joinWithGrant() {
        Flow flow = peers.join();
        flow.write(4096);
        drain(flow);
        return flow;
    }

    @Test
    void bytesArriveInOrderWhateverTheStreamsDo() {
        for (long seed = 0; seed < Integer.getInteger("seeds", 10_000) / 20; seed++) {
            Random random = new Random(seed);
            SimulatedPeers world = new SimulatedPeers(seed, LinkKind.RDMA).varyLimits();
            List<Flow> flows = new ArrayList<>(List.of(world.join(), world.join(), world.join()));
            try {
                for (int step = 0; step < 1500; step++) {
                    act(world, flows, random);
                }
                for (int round = 0; round < 1000 && !flows.stream().allMatch(PumpTest::isReadBothWays); round++) {
                    world.pass(1);
                }
                assertThat(flows).allMatch(PumpTest::isReadBothWays);
                assertThat(world.newest().link().failure()).isNull();
                flows.forEach(Flow::close);
                world.assertNothingLeaks();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
            }
        }
    }

    private static boolean isReadBothWays(Flow flow) {
        flow.readAll();
        flow.reversed().readAll();
        return flow.reader.consumed() == flow.writer.written() && flow.writer.consumed() == flow.reader.written();
    }

    private static void act(SimulatedPeers world, List<Flow> flows, Random random) {
        int index = random.nextInt(flows.size());
        Flow flow = random.nextBoolean() ? flows.get(index) : flows.get(index).reversed();
        int length = 1 + random.nextInt(1 << random.nextInt(11));
        switch (random.nextInt(11)) {
            case 10 -> stream(world, flow, random);
            case 0 -> {
                boolean hadRoom = flow.writer.hasRoom();
                forbid(flow.write(length) == 0 && hadRoom, "writable, with no room");
            }
            case 1 -> flow.writer.write((FileSource) new Cursor(flow.next(length)));
            case 2, 3 -> flow.read(length);
            case 4 -> world.environment.now += 100_000;
            case 5 -> {
                if (random.nextInt(20) == 0) {
                    assertThat(flow.takeBack()).isLessThanOrEqualTo(flow.reader.consumed() + flow.reader.unread());
                    flow.close();
                    world.pass(5);
                    flows.set(index, world.join());
                }
            }
            default -> world.advance(random.nextBoolean());
        }
    }

    /** Makes a run of writes that is most often long enough for some to be held. */
    private static void stream(SimulatedPeers world, Flow flow, Random random) {
        int longest = 1 << random.nextInt(8);
        for (int writes = random.nextInt(8) == 0 ? random.nextInt(200) : 1; writes > 0; writes--) {
            flow.writeQuickly(1 + random.nextInt(longest));
            if (random.nextInt(4) == 0) {
                world.quiesce();
                flow.readAll();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 4096, LARGE})
    void aStoppedReaderTakesItsWindowAndHoldsUpNoOtherStream(int writeBytes) {
        Flow stopped = joinWithGrant();
        Flow other = peers.join();
        for (int round = 0; round < 20; round++) {
            fill(stopped, writeBytes);
            assertThat(other.write(writeBytes)).isPositive();
            peers.pass(3);
            other.readAll();
            assertThat(other.reader.consumed()).isEqualTo(other.writer.written());
        }
        assertThat(stopped.reader.unread()).isLessThanOrEqualTo(Resume.MAX_REPLAY_BYTES);
        drain(stopped);
        assertThat(stopped.reader.consumed()).isEqualTo(stopped.writer.written());
        assertThat(peers.environment.chunksOut()).isZero();
    }

    @Test
    void aLoneReaderThatKeepsUpIsNeverSpilled() {
        Flow flow = joinWithGrant();
        int chunks = peers.environment.chunksTaken;
        for (int i = 0; i < 100; i++) {
            assertThat(flow.write(LARGE)).isEqualTo(LARGE);
            peers.quiesce();
            flow.readAll();
            peers.pass(1);
        }
        assertThat(peers.environment.chunksTaken).isEqualTo(chunks);
    }

    @Test
    void bytesThatNobodyReadsAreAcknowledgedWithinTwoReviews() {
        Flow flow = peers.join();
        flow.write(10);
        peers.quiesce();
        assertThat(flow.writer.isAcknowledged()).isFalse();
        peers.pass(500);
        assertThat(flow.writer.isAcknowledged()).isTrue();
        assertThat(flow.writer.consumedByPeer()).isZero();
        assertThat(flow.readAll()).isEqualTo(10);
    }

    @Test
    void aSpillPastTheProcesssBoundTellsTheOwner() {
        peers.environment.maxQueuedBytes = 1000;
        Flow flow = peers.join();
        AtomicInteger news = new AtomicInteger();
        flow.reader.onNews(news::incrementAndGet);
        flow.write(2000);
        peers.pass(500);
        assertThat(flow.reader.lacksQueueRoom()).isTrue();
        assertThat(news).hasValue(1);
    }

    @ParameterizedTest
    @CsvSource({"2000,2000", "262144,262144", "262144,16384", "16384,262144"})
    void aStreamThatWritesAllTheTimeLeavesAnotherItsTurns(int greedyBytes, int modestBytes) {
        Flow greedy = joinWithGrant();
        Flow modest = peers.join();
        for (int round = 0; round < 200; round++) {
            for (int write = 0; write < 1000 && greedy.writer.hasRoom(); write++) {
                greedy.write(greedyBytes);
            }
            for (int write = 0; write < 1000 && modest.writer.hasRoom(); write++) {
                modest.write(modestBytes);
            }
            peers.quiesce();
            greedy.readAll();
            modest.readAll();
            peers.quiesce();
        }
        assertThat(modest.reader.consumed()).isGreaterThan(200L * PumpSender.PENDING_BYTES / 2);
    }

    /** Credits that ride on the peer's own frames free a little of the granted buffer at a time. */
    @Test
    void aStreamThatNeverRunsEmptyDoesNotStayFirstInLine() {
        SimulatedPeers tiny = new SimulatedPeers(1, LinkKind.RDMA);
        Flow greedy = tiny.join();
        Flow modest = tiny.join();
        greedy.write(PumpSender.PENDING_BYTES);
        modest.write(100);
        for (int round = 0; round < 3; round++) {
            tiny.quiesce();
            greedy.readAll();
            greedy.write(PumpSender.PENDING_BYTES);
        }
        assertThat(modest.readAll()).isEqualTo(100);
    }

    @Test
    void aControlFrameGetsThroughALinkThatIsFull() {
        Flow flow = peers.join();
        Flow other = peers.join();
        fill(flow, 100);
        other.writer.sendControl(FrameType.PING, 0);
        peers.quiesce();
        assertThat(other.reader.takeControl(new ControlFrame())).isTrue();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 1000})
    void aPausedPeerIsNoStall(int writes) {
        Flow flow = peers.join();
        peers.pause(false, true);
        for (int i = 0; i < writes; i++) {
            flow.write(1000);
        }
        peers.pass(10 * STALL_MILLIS);
        assertThat(flow.writer.failure()).isNull();
        assertThat(flow.writer.isInDoubt()).isFalse();
        assertThat(flow.writer.review())
                .as("a verdict on the stream alone")
                .isEqualTo(writes > 1 ? Reason.STALLED : null);
        peers.pause(false, false);
        drain(flow);
        assertThat(flow.reader.consumed()).isEqualTo(flow.writer.written());
    }

    /** The last credits must not go to frames whose arrival nothing confirms. */
    @Test
    void aPausedPeerIsNoStallForATrickleOfWrites() {
        Flow flow = peers.join();
        peers.pause(false, true);
        for (int i = 0; i < 100; i++) {
            flow.write(10);
            flow.writer.sendControl(FrameType.PING, 0);
            peers.pass(600);
        }
        assertThat(flow.writer.link.failure()).isNull();
    }

    @Test
    void aLinkThatDeliversNothingStallsAndLosesNothing() {
        Flow flow = joinWithGrant();
        peers.newest().breakDown(false, false);
        flow.write(LARGE);
        peers.pass(STALL_MILLIS);
        assertThat(flow.writer.isInDoubt()).isTrue();
        assertThat(flow.writer.failure()).isNull();
        peers.pass(750);
        assertThat(flow.writer.failure().reason()).isEqualTo(Reason.STALLED);
        assertThat(flow.takeBack()).isLessThanOrEqualTo(flow.reader.consumed());
    }

    @Test
    void anIdleLinkThatIsCutIsNoStall() {
        Flow flow = joinWithGrant();
        peers.pass(5000);
        peers.newest().breakDown(false, false);
        peers.pass(2 * STALL_MILLIS);
        assertThat(flow.writer.failure()).isNull();
    }

    /** On iWARP a completion does not show that the frame has arrived. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLongReplayStartsAtWhatTheDeviceHasDelivered(boolean completesOnArrival) {
        peers.completesOnArrival = completesOnArrival;
        Flow flow = joinWithGrant();
        peers.pause(false, true);
        flow.write(LARGE + 5000);
        assertThat(flow.writer.written() - flow.takeBack()).isEqualTo(completesOnArrival ? 5000 : LARGE + 5000 + 4096);
    }

    /** The writer's replay leaves those frames out. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLinkThatEndsKeepsTheFramesThatHaveArrived(boolean byErrorInAStep) {
        Flow flow = joinWithGrant();
        Flow other = peers.join();
        peers.pause(false, true);
        // The second write finds the wire busy, and so goes in chunks that all ask for their completions.
        flow.write(4096);
        flow.write(LARGE);
        long from = flow.takeBack();
        if (byErrorInAStep) {
            peers.environment.faultPoint = () -> {
                throw new InjectedError();
            };
            assertThatThrownBy(() -> other.reader.sendControl(FrameType.PING, 0))
                    .isInstanceOf(InjectedError.class);
            peers.environment.faultPoint = () -> {};
        } else {
            flow.reader.link.fail(FallbackCause.of(Reason.STALLED));
        }
        flow.readAll();
        assertThat(flow.reader.link.failure()).isNotNull();
        assertThat(flow.reader.consumed()).isEqualTo(from).isEqualTo(flow.writer.written());
    }

    @Test
    void aNumberIsFreeOnlyOnceBothEndsHaveClosed() {
        Flow first = peers.join();
        first.write(10);
        first.writer.close();
        assertThat(peers.join().writer.number).isOne();
        first.reversed().write(10);
        first.reader.close();
        peers.quiesce();
        Flow next = peers.join();
        assertThat(next.writer.number).isZero();
        assertThat(next.readAll() + next.reversed().readAll()).isZero();
    }

    @Test
    void aWakeUpThatThrowsEndsTheLinkSoThatNobodySleepsOn() {
        Flow flow = peers.join();
        flow.reader.onWake(() -> {
            throw new StackOverflowError();
        });
        flow.reader.arm(POLLIN, LinkStream.REACTOR, true);
        flow.write(1);
        peers.newest().deliver();
        assertThatThrownBy(flow.reader::poll).isInstanceOf(StackOverflowError.class);
        flow.reader.link.review(SimulatedLink.REVIEWS_UNTIL_STALL);
        assertThat(flow.reader.link.failure()).isNotNull();
    }

    @Test
    void oneWriteAtATimeGoesWithoutACopy() {
        Flow first = joinWithGrant();
        Flow second = peers.join();
        List<SimulatedDirectWrite> writes = new ArrayList<>();
        for (Flow flow : List.of(first, second)) {
            SimulatedDirectWrite write = new SimulatedDirectWrite(flow.next(LARGE));
            assertThat(flow.writer.write(write)).isEqualTo(LARGE);
            writes.add(write);
        }
        assertThat(writes).extracting(write -> write.copied).containsExactly(0, LARGE);
        assertThat(second.writer.endZeroCopy(false)).isTrue();
        assertThat(first.writer.endZeroCopy(false)).isFalse();
        drain(first);
        drain(second);
        assertThat(first.writer.endZeroCopy(false)).isTrue();
        assertThat(first.writer.traffic().zeroCopySent).isEqualTo(LARGE);
    }

    /** The shorter write's last chunk is too short to ask for a completion by itself. */
    @ParameterizedTest
    @ValueSource(ints = {LARGE, LARGE + 5000})
    void aWriteWithoutACopyThatCannotWaitLeavesTheLinkToTheOthers(int bytes) {
        Flow flow = joinWithGrant();
        peers.pause(false, true);
        SimulatedDirectWrite write = new SimulatedDirectWrite(flow.next(bytes));
        flow.writer.write(write);
        assertThat(flow.writer.endZeroCopy(true)).isTrue();
        write.returned();
        assertThat(flow.writer.link.failure()).isNull();
        assertThat(flow.readAll()).isEqualTo(bytes);
    }
}
