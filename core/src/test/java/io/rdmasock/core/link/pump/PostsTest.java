package io.rdmasock.core.link.pump;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.engine.ScriptedThread;
import io.rdmasock.core.link.simulation.Flow;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.link.simulation.SimulatedQueuePair;
import io.rdmasock.core.wire.FrameType;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How many frames a queue pair posts for a pattern of writes, and when. */
class PostsTest {
    private static final int RUN = 2 * WriteRun.WRITES_PER_SPAN;

    private final SimulatedPeers peers = SimulatedPeers.fullSize(LinkKind.RDMA);
    private final Flow flow = peers.join();
    private final SimulatedQueuePair writersEnd = peers.queuePair();

    @BeforeEach
    void getGrant() {
        flow.write(4096);
        deliver(flow);
        peers.pass(500);
    }

    /** No time passes. Returns how many bytes are left that have not reached the reader. */
    private long deliver(Flow written) {
        peers.quiesce();
        written.readAll();
        peers.quiesce();
        return written.writer.written() - written.reader.consumed();
    }

    private void stream(int writes, int bytes) {
        for (int i = 0; i < writes; i++) {
            assertThat(flow.writeQuickly(bytes)).isEqualTo(bytes);
            deliver(flow);
        }
    }

    private void holdWrite(int bytes) {
        stream(RUN + 1, bytes);
        assertThat(deliver(flow)).isPositive();
    }

    @ParameterizedTest
    @CsvSource({"1,2096", "64,32", "1000,2", "2000,1", "4096,8"})
    void aStreamsWritesShareFrames(int bytes, int writesPerFrame) {
        stream(RUN, bytes);
        int before = writersEnd.framesSent;
        stream(100 * writesPerFrame, bytes);
        // The end of the rendezvous buffer cuts a frame short, and the next run starts singly.
        assertThat(writersEnd.framesSent - before).isBetween(99, 110);
    }

    @Test
    void aRequestIsNeverHeld() {
        for (int i = 0; i < 10 * RUN; i++) {
            for (Flow turn : List.of(flow, flow.reversed())) {
                turn.writeQuickly(8);
                turn.writeQuickly(56);
                assertThat(deliver(turn)).isZero();
            }
        }
    }

    @Test
    void writesWithPausesBetweenThemAreNotHeld() {
        holdWrite(64);
        for (int i = 0; i < 10 * RUN; i++) {
            peers.environment.now += 3_000;
            flow.writeQuickly(64);
            long held = deliver(flow);
            assertThat(i < RUN || held == 0).isTrue();
        }
    }

    @Test
    void aWriteOfAnotherThreadEndsTheRun() throws IOException {
        holdWrite(64);
        assertThat(new ScriptedThread<>(() -> flow.writeQuickly(64)).result()).isEqualTo(64);
        assertThat(deliver(flow)).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {64, 4096})
    void aHeldWriteGoesOutByItself(int bytes) {
        holdWrite(bytes);
        peers.environment.now += 200_000;
        assertThat(deliver(flow)).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {64, 4096})
    void aHeldWriteGoesAheadOfAnyOtherFrame(int bytes) {
        Flow other = peers.join();
        List<Runnable> others = List.of(
                () -> flow.write(100_000),
                () -> other.writeQuickly(1),
                () -> flow.writer.sendControl(FrameType.PING, 0));
        for (Runnable next : others) {
            peers.pass(1);
            holdWrite(bytes);
            next.run();
            assertThat(deliver(flow)).isZero();
            flow.reversed().write(1);
            deliver(flow.reversed());
        }
    }

    /** In one of the two cases, a short write takes the last credit and is held, and the long one after it is queued. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aWriteThatJoinsAHeldFrameOvertakesNoQueuedOne(int framesBefore) {
        peers.join();
        holdWrite(600);
        peers.deliversMeanwhile = false;
        for (int i = 0; i < framesBefore; i++) {
            flow.writeQuickly(2000);
        }
        for (int i = 0; i < 30; i++) {
            flow.writeQuickly(600);
            flow.writeQuickly(2000);
        }
        for (int round = 0; round < 3; round++) {
            peers.pass(1);
            deliver(flow);
        }
        assertThat(deliver(flow)).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {64, 4096})
    void aHeldWriteIsReplayedIfTheLinkFails(int bytes) {
        holdWrite(bytes);
        peers.newest().breakDown(true, true);
        peers.quiesce();
        assertThat(flow.takeBack()).isLessThanOrEqualTo(flow.reader.consumed());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void streamsThatWaitForCreditsShareFrames(boolean linkFails) {
        List<Flow> crowd = Stream.generate(peers::join).limit(800).toList();
        peers.pass(500);
        peers.deliversMeanwhile = false;
        int before = writersEnd.framesSent;
        crowd.forEach(each -> assertThat(each.writeQuickly(64)).isEqualTo(64));
        int singles = writersEnd.framesSent - before;
        while (writersEnd.framesSent - before == singles) {
            peers.advance(true);
            peers.advance(false);
        }
        if (linkFails) {
            peers.newest().breakDown(true, true);
            peers.quiesce();
            for (Flow each : crowd) {
                each.readAll();
                assertThat(each.takeBack()).isLessThanOrEqualTo(each.reader.consumed());
            }
        } else {
            crowd.forEach(each -> assertThat(deliver(each)).isZero());
            assertThat(writersEnd.framesSent - before - singles).isLessThan((crowd.size() - singles) / 12);
        }
    }

    @Test
    void aSmallWriteDoesNotWaitForTheGrantThatALaterOneNeeds() {
        Flow back = flow.reversed();
        while (back.writer.hasRoom() && back.writer.traffic().eagerSent == back.writer.written()) {
            back.write(100);
        }
        long small = back.writer.written();
        back.write(4096);
        for (int i = 0; i < 3; i++) {
            deliver(back);
        }
        assertThat(back.reader.consumed()).isEqualTo(small + 4096);
        assertThat(back.writer.traffic().eagerSent).isEqualTo(small);
    }

    @ParameterizedTest
    @CsvSource({"4096,1", "16384,2", "131072,7"})
    void aWriteOntoAnIdleWireGoesInChunksAndTheNextWhole(int bytes, int chunks) {
        int before = writersEnd.framesSent;
        flow.writeQuickly(bytes);
        assertThat(writersEnd.framesSent - before).isEqualTo(chunks);
        flow.writeQuickly(bytes);
        assertThat(writersEnd.framesSent - before).isEqualTo(chunks + 1);
        assertThat(deliver(flow)).isZero();
    }
}
