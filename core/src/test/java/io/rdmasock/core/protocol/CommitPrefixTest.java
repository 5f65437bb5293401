package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.simulation.Cursor;
import io.rdmasock.core.wire.Commit;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Nonce;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Bytes that look like the start of a COMMIT, at an offset for which the receiver has sent ARMED. */
@ParameterizedClass
@EnumSource(LinkKind.class)
class CommitPrefixTest {
    private final Simulation world;

    private final ByteBuffer commit = ByteBuffer.allocate(Commit.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    private final ByteBuffer read = ByteBuffer.allocate(2 * Commit.BYTES);

    CommitPrefixTest(LinkKind kind) {
        world = Simulation.withRoomyTcp(kind);
    }

    private void arm() {
        world.client.tcp.splitsCommitsAnywhere = true;
        LinkStream sender = world.attachToStranger(world.server, false);
        sender.sendControl(FrameType.MARK, 1, 0, 0);
        world.quiesce();
        ControlFrame heard = new ControlFrame();
        while (heard.type() != FrameType.ARMED) {
            assertThat(sender.takeControl(heard)).isTrue();
        }
        Commit.write(commit, heard.nonce(), new Nonce());
    }

    private void send(int from, int to) {
        world.client.tcp.write(commit, from, to - from);
        world.quiesce();
    }

    /** As an application that waits in a selector. */
    private long readIfReady() {
        boolean isReady = (world.server.stream.flags() & StreamFlags.READABLE) != 0;
        return isReady ? world.server.stream.read(new Cursor(read)) : StreamProtocol.WOULD_BLOCK;
    }

    @ParameterizedTest
    @CsvSource({"1,0", "1,3", "2,3", "7,3"})
    void payloadIsHeldForLessThanASecond(int length, int howTheLinkBreaks) {
        arm();
        world.breakLink(howTheLinkBreaks);
        send(0, length);
        assertThat(readIfReady()).isEqualTo(StreamProtocol.WOULD_BLOCK);
        world.pass(950);
        assertThat(readIfReady()).isEqualTo(length);

        commit.put(length, (byte) ~commit.get(length));
        send(length, length + 3);
        assertThat(readIfReady()).isEqualTo(3);
        assertThat(read.flip()).isEqualTo(commit.slice(0, length + 3));
    }

    @ParameterizedTest
    @CsvSource({"1,700", "8,2500", "31,2500"})
    void aCommitThatArrivesInPartsStillMoves(int firstBytes, int pauseMillis) {
        arm();
        send(0, firstBytes);
        world.pass(pauseMillis);
        send(firstBytes, Commit.BYTES);
        assertThat(readIfReady()).isEqualTo(StreamProtocol.WOULD_BLOCK);
        assertThat(world.server.stream.traffic()).isNotNull();
    }

    /** The kernel reports a reset once, so after a failed write a read finds only the end. */
    @ParameterizedTest
    @CsvSource({"1,false", "7,false", "7,true", "12,false", "12,true"})
    void aCommitThatAResetCutsShortIsNotDelivered(int length, boolean shutsDown) {
        arm();
        send(0, length);
        world.client.tcp.reset();
        world.client.tcp.deliver(1);
        assertThat(world.server.tcp.write(commit, 0, 1)).isEqualTo(Tcp.RESET);
        if (shutsDown) {
            world.server.shutdownOutput();
        }
        world.quiesce();
        assertThat(readIfReady()).isEqualTo(StreamProtocol.FAILED);
    }

    @ParameterizedTest
    @CsvSource({"7,7", "8," + StreamProtocol.FAILED})
    void aFinDeliversOnlyWhatMayBePayload(int length, long result) {
        arm();
        world.server.shutdownOutput();
        send(0, length);
        world.client.tcp.shutdownOutput();
        world.quiesce();
        assertThat(readIfReady()).isEqualTo(result);
    }

    @Test
    void aCommitWhoseStartWasDeliveredResetsTheConnection() {
        arm();
        send(0, 1);
        world.pass(950);
        assertThat(readIfReady()).isOne();
        send(1, Commit.BYTES);
        assertThat(readIfReady()).isEqualTo(StreamProtocol.FAILED);
        assertThat(world.client.tcp.isBroken()).isTrue();
    }
}
