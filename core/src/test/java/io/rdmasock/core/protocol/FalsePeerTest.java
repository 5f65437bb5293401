package io.rdmasock.core.protocol;

import static io.rdmasock.core.link.simulation.Checks.forbid;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.protocol.Simulation.Stamps;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A link's other end that holds no end of the stream, and says whatever would get it through the check. */
@ParameterizedClass
@EnumSource(LinkKind.class)
class FalsePeerTest {
    private static final int MESSAGE_BYTES = 100;

    private final Simulation world;

    private final List<Long> digestsHeard = new ArrayList<>();

    private SimulatedPeer victim;
    private LinkStream liar;

    /** Makes the count from the offset that COUNT names. Null for a liar that never answers. */
    private LongUnaryOperator counts = least -> least;

    FalsePeerTest(LinkKind kind) {
        world = Simulation.withRoomyTcp(kind);
        victim = world.client;
    }

    private void claim(boolean isRequired) {
        liar = world.attachToStranger(victim, isRequired);
    }

    private void claimAsListener(long stamp, boolean isRequired) {
        claim(isRequired);
        liar.sendControl(FrameType.READY, stamp);
        liar.sendControl(FrameType.COUNT, 0);
    }

    /** Agrees with everything, and claims that cuts of its own have been named. */
    private void answer() {
        world.quiesce();
        for (ControlFrame heard = new ControlFrame(); liar.takeControl(heard); ) {
            FrameType type = heard.type();
            if (type == FrameType.COUNT && counts != null) {
                liar.sendControl(FrameType.COUNTED, counts.applyAsLong(heard.first()), Tail.CAPACITY, 0);
            } else if (type == FrameType.COUNTED) {
                liar.sendControl(FrameType.COMPARED, StreamCheck.ENOUGH_ODDS);
            } else if (type == FrameType.DIGEST) {
                digestsHeard.add(heard.first());
                liar.sendControl(FrameType.DIGEST, heard.first() << 48);
            } else if (type == FrameType.MARK) {
                liar.sendControl(FrameType.ARMED, heard.first(), 1, 2);
            }
        }

        world.quiesce();
    }

    /** Returns how many milliseconds the messages took to arrive, with one every millisecond at best. */
    private int talk(int messages) {
        int millis = 0;
        for (long end = victim.written; messages-- > 0; ) {
            end += MESSAGE_BYTES;
            for (; victim.peer.read < end; millis++) {
                forbid(millis == 100_000, "a message never arrives");
                if (victim.written < end) {
                    victim.write((int) (end - victim.written));
                }
                answer();
                answer();
                victim.peer.read(MESSAGE_BYTES);
                world.environment.now += TimeUnit.MILLISECONDS.toNanos(1);
            }
        }
        assertThat(victim.tcp.writtenBytes).as("bytes on TCP").isEqualTo(victim.written);
        return millis;
    }

    private void assertEndedForGood() {
        assertThat(victim.linkEnds).extracting(FallbackCause::reason).containsExactly(Reason.OTHER_STREAM);
        assertThat(victim.stream.barred()).isEqualTo(Reason.OTHER_STREAM);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aListenerThatGuessesTheSynIsSentAway(boolean isRequired) {
        claimAsListener(1L << 30, isRequired);
        talk(20);
        assertEndedForGood();
    }

    @ParameterizedTest
    @EnumSource(Stamps.class)
    void aListenerThatClaimsToHaveNoSynFailsAtTheCuts(Stamps stamps) {
        world.useStamps(stamps);
        claimAsListener(Tcp.NO_STAMP, true);
        talk(20);
        assertEndedForGood();
        assertThat(digestsHeard).isEmpty();
    }

    @Test
    void aListenersWordOnItsOwnCutsShowsNothing() {
        claimAsListener(Tcp.NO_STAMP, true);
        for (int round = 0; round < 20; round++) {
            answer();
        }
        assertThat(digestsHeard).isEmpty();
        assertThat(victim.tcp.writtenBytes).isZero();
    }

    @Test
    void aListenerThatKnowsASharedTimestampStillHasToKnowThePayload() {
        world.useStamps(Stamps.SHARED_OFFSET);
        claimAsListener(world.client.tcp.synStamp, true);
        for (int round = 0; round < 20; round++) {
            answer();
        }
        talk(20);
        assertEndedForGood();
    }

    /** Any user of the server's host can see the counts of its sockets. */
    @Test
    void aListenerThatSpiesOnTheCountsFailsAtTheDigestAndLearnsLittle() {
        counts = least -> world.server.stream.tcpBytesRead() + world.server.tcp.unreadBytes();
        claimAsListener(Tcp.NO_STAMP, false);
        talk(20);
        assertEndedForGood();
        assertThat(digestsHeard).singleElement().matches(shown -> shown >>> 16 == 0);
    }

    @Test
    void aListenerThatSkipsTheCheckGetsNoCommit() {
        counts = null;
        claimAsListener(Tcp.NO_STAMP, false);
        liar.sendControl(FrameType.ARMED, 1, 1, 2);
        talk(20);
        assertThat(victim.linkEnds).extracting(FallbackCause::reason).containsExactly(Reason.PROTOCOL_ERROR);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPeerThatNeverCountsDelaysOneMessageBriefly(boolean isListener) {
        counts = null;
        victim = isListener ? world.client : world.server;
        if (isListener) {
            claimAsListener(Tcp.NO_STAMP, false);
        } else {
            claim(false);
            liar.sendControl(FrameType.CUT, 0);
        }
        assertThat(talk(500)).isLessThan(510);
    }

    /** A new JVM is slow to answer, and meanwhile a bulk stream would send megabytes past a required link. */
    @ParameterizedTest
    @CsvSource({"false,4", "true,1000"})
    void onlyARequiredLinkWaitsLongForTheCountOfACut(boolean isRequired, int millis) {
        claimAsListener(Tcp.NO_STAMP, isRequired);
        answer();
        counts = null;
        assertThat(talk(500) - 500).isBetween(millis, millis + 2);
    }

    /** Five cuts of 100 bytes are enough. The peer's counts are true, but it is as slow as one with a crowd to serve. */
    @Test
    void aSlowPeerWastesOnlyOneCut() {
        counts = least -> world.server.stream.tcpBytesRead() + world.server.tcp.unreadBytes();
        claimAsListener(Tcp.NO_STAMP, false);
        answer();
        answer();
        for (int cut = 0; cut < 6; cut++) {
            victim.write(MESSAGE_BYTES);
            world.pass(100);
            answer();
            answer();
        }
        assertThat(digestsHeard).hasSize(1);
    }

    @Test
    void aPeerThatNeverCountsGetsNoMoreTimeFromFurtherWrites() {
        counts = null;
        claimAsListener(Tcp.NO_STAMP, false);
        for (int second = 0; second < 31; second++) {
            talk(1);
            world.pass(1000);
        }
        assertThat(victim.linkEnds).extracting(FallbackCause::reason).containsExactly(Reason.UNPROVEN);
    }

    /** By then the kernel has let the corked bytes go, so a wrong count is not held against the peer. */
    @Test
    void aPeerThatAlwaysCountsLateIsSentAway() {
        claimAsListener(Tcp.NO_STAMP, true);
        answer();
        for (int round = 0; round < 10; round++) {
            victim.write(MESSAGE_BYTES);
            world.pass(210);
            victim.tcp.uncork();
            world.quiesce();
            answer();
        }
        assertThat(victim.linkEnds).extracting(FallbackCause::reason).containsExactly(Reason.UNPROVEN);
    }

    /** Without the SYN, the connector still needs writes of its own, which may depend on the listener's. */
    @ParameterizedTest
    @CsvSource({"SHARED_OFFSET,true", "NONE,false"})
    void aListenerThatHasCutEnoughHoldsItsWritesForARequiredLink(Stamps stamps, boolean holds) {
        world.useStamps(stamps);
        victim = world.server;
        counts = least -> world.client.tcp.unreadBytes() + world.client.read;
        claim(true);
        liar.sendControl(FrameType.CUT, 0);
        answer();
        assertThat(talk(20) >= 1000).isEqualTo(holds);
        assertThat(victim.linkEnds).isEmpty();
    }

    @Test
    void aConnectorGetsOneGuessAtTheDigestAndIsToldNothing() {
        victim = world.server;
        counts = least -> world.client.stream.tcpBytesRead() + world.client.tcp.unreadBytes();
        claim(false);
        liar.sendControl(FrameType.CUT, 0);
        talk(20);
        liar.sendControl(FrameType.DIGEST, 0);
        talk(1);
        assertEndedForGood();
        assertThat(digestsHeard).isEmpty();
    }
}
